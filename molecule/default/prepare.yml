---
- name: Make one agent a minimal host
  hosts: agent2
  gather_facts: false
  become: true
  tasks:
    - name: It has neither iptables nor nft
      ansible.builtin.file:
        path: /usr/sbin/{{ item }}
        state: absent
      loop: [iptables, ip6tables, nft]
