---
- name: The account that RKE2's profile runs etcd under exists
  when: __rke2_host.system.etcd_account
  block:
    - name: The group etcd exists
      ansible.builtin.group:
        name: etcd
        system: true

    - name: The user etcd exists
      ansible.builtin.user:
        name: etcd
        group: etcd
        system: true
        create_home: false
        shell: /sbin/nologin

- name: The folder for snapshots exists, which RKE2 would not create
  ansible.builtin.command:
    argv: [install, --directory, --mode=0700, --, "{{ __rke2_host.system.snapshot_dir }}"]
  changed_when: true
  when: __rke2_host.system.snapshot_dir | length > 0

- name: RKE2's programs pass fapolicyd
  when: __rke2_host.system.fapolicyd | length > 0
  block:
    - name: Our rules are in place
      ansible.builtin.copy:
        content: "{{ __rke2_host.system.fapolicyd }}"
        dest: /etc/fapolicyd/rules.d/80-kubemesh.rules
        mode: "0644"

    # Its unit compiles the rules at each start.
    - name: The rules are in force
      ansible.builtin.systemd_service:
        name: fapolicyd
        state: restarted

- name: NetworkManager leaves the pods' links alone
  when: __rke2_host.system.network_manager | length > 0
  block:
    - name: Our section is in place
      ansible.builtin.copy:
        content: "{{ __rke2_host.system.network_manager }}"
        dest: /etc/NetworkManager/conf.d/90-kubemesh.conf
        mode: "0644"

    - name: NetworkManager has read it
      ansible.builtin.systemd_service:
        name: NetworkManager
        state: reloaded

- name: No routes from nm-cloud-setup divert the pods' traffic
  ansible.builtin.systemd_service:
    name: "{{ item }}"
    enabled: false
    state: stopped
  loop: "{{ __rke2_host.system.disable_units }}"
