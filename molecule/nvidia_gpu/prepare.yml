---
- name: Boot agent2 as a host whose distribution ships nouveau
  hosts: agent2
  gather_facts: false
  become: true
  tasks:
    - name: Give it nouveau
      ansible.builtin.copy:
        content: ""
        dest: /etc/lab-gpu-nouveau
        mode: "0644"

    - name: Reboot
      ansible.builtin.reboot:
        reboot_timeout: 60
