---
- name: Check mode wrote nothing
  hosts: all
  gather_facts: false
  become: true
  tasks:
    - name: Look for anything that a real run leaves
      ansible.builtin.find:
        paths: [/etc, /var/lib, /var/cache, /usr/local/bin, /etc/sysctl.d, /etc/modules-load.d]
        patterns: [rancher, "*kubemesh*", "rke2*"]
        file_type: any
      register: left
      failed_when: left.matched > 0
      when: not lab_prepared | default(false)
