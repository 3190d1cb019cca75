---
- name: Fetch Debian's NetworkManager into the lab's cache
  hosts: localhost
  gather_facts: false
  vars:
    cache: "{{ lookup('env', 'XDG_CACHE_HOME') or '~/.cache' | expanduser }}/kubemesh-lab"
  tasks:
    - name: Unpack it with its libraries
      ansible.builtin.command:
        argv:
          - mmdebstrap
          - --variant=extract
          - --keyring=/usr/share/keyrings/debian-archive-keyring.gpg
          - --include=network-manager
          - trixie
          - "{{ cache }}/network-manager.partial.tar"
        creates: "{{ cache }}/network-manager.tar"

    - name: Keep it
      ansible.builtin.command:
        argv: [mv, "{{ cache }}/network-manager.partial.tar", "{{ cache }}/network-manager.tar"]
        creates: "{{ cache }}/network-manager.tar"
