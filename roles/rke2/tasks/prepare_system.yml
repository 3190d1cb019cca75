---
- name: Add the account that RKE2's profile runs etcd under
  when: __rke2_host.system.etcd_account
  block:
    - name: Add the group etcd
      ansible.builtin.group:
        name: etcd
        system: true

    - name: Add the user etcd
      ansible.builtin.user:
        name: etcd
        group: etcd
        system: true
        create_home: false
        shell: /sbin/nologin

- name: Create the folder for etcd snapshots
  ansible.builtin.command:
    argv: [install, --directory, --mode=0700, --, "{{ __rke2_host.system.snapshot_dir }}"]
  changed_when: true
  when: __rke2_host.system.snapshot_dir | length > 0

- name: Allow RKE2's programs in fapolicyd
  when: __rke2_host.system.fapolicyd | length > 0
  block:
    - name: Write the fapolicyd rules for RKE2
      ansible.builtin.copy:
        content: "{{ __rke2_host.system.fapolicyd }}"
        dest: /etc/fapolicyd/rules.d/80-kubemesh.rules
        mode: "0644"

    # Its unit compiles the rules at each start.
    - name: Restart fapolicyd
      ansible.builtin.systemd_service:
        name: fapolicyd
        state: restarted

- name: Keep NetworkManager off the pods' links
  when: __rke2_host.system.network_manager | length > 0
  block:
    - name: Tell NetworkManager to leave the pods' links alone
      ansible.builtin.copy:
        content: "{{ __rke2_host.system.network_manager }}"
        dest: /etc/NetworkManager/conf.d/90-kubemesh.conf
        mode: "0644"

    - name: Reload NetworkManager
      ansible.builtin.systemd_service:
        name: NetworkManager
        state: reloaded

- name: Disable nm-cloud-setup, whose routes divert the pods' traffic
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: false
    state: stopped
  loop: "{{ __rke2_host.system.disable_units }}"
