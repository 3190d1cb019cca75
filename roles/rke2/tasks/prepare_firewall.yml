---
# The comment is how a reset tells these rules from the user's. The plan leaves out those that the user has.
- name: Open RKE2's ports in ufw
  community.general.ufw:
    rule: allow
    route: "{{ item.routed }}"
    proto: "{{ omit if item.protocol == 'any' else item.protocol }}"
    from_ip: "{{ item.source }}"
    to_ip: "{{ item.destination }}"
    to_port: "{{ omit if item.ports == 'any' else item.ports | replace('-', ':') }}"
    comment: kubemesh
  loop: "{{ __rke2_host.firewall.allow.ufw | default([]) }}"
  loop_control:
    label: "{{ item.protocol }}/{{ item.ports }} from {{ item.source }} to {{ item.destination }}"

- name: Open RKE2's ports in firewalld
  kubemesh.cluster.rke2_firewall:
    rules: "{{ __rke2_host.firewall.allow.firewalld | default([]) }}"
    untrack: "{{ __rke2_host.firewall.untrack }}"
  when: "'firewalld' in __rke2_host.firewall.allow or __rke2_host.firewall.untrack | length > 0"

- name: Turn ufw off
  community.general.ufw:
    state: disabled
  when: "'ufw' in __rke2_host.firewall.disable"

- name: Turn firewalld off
  kubemesh.cluster.rke2_firewall:
    disable: true
  when: "'firewalld' in __rke2_host.firewall.disable"
