---
- name: The release is downloaded and verified
  when: __rke2_host.release | length > 0
  block:
    - name: The download folder exists
      ansible.builtin.file:
        path: "{{ __rke2_host.release.path | dirname }}"
        state: directory
        mode: "0755"

    - name: The tarball matches its checksum
      ansible.builtin.get_url:
        url: "{{ __rke2_host.release.url }}"
        checksum: "{{ __rke2_host.release.checksum }}"
        dest: "{{ __rke2_host.release.path }}"
        tmp_dest: "{{ __rke2_host.release.path | dirname }}"
        mode: "0644"
        timeout: 60
      vars:
        ansible_remote_tmp: /tmp # or the module warns that it had to create one in root's home
      retries: 2
      delay: 2

- name: The kernel is ready
  when: __rke2_host.kernel | length > 0
  block:
    - name: Kernel modules are loaded
      community.general.modprobe:
        name: "{{ item }}"
      loop: "{{ __rke2_host.kernel.modules | default([]) }}"

    - name: Kernel modules load at boot
      ansible.builtin.copy:
        content: "{{ __rke2_host.kernel.modules_at_boot }}"
        dest: /etc/modules-load.d/kubemesh.conf
        mode: "0644"
      when: __rke2_host.kernel.modules_at_boot | length > 0

    # No reload: it would also re-apply other files, and undo what Cilium has set on a live node.
    - name: Sysctls are set, now and at boot
      ansible.posix.sysctl:
        name: "{{ item.key }}"
        value: "{{ item.value }}"
        sysctl_file: /etc/sysctl.d/90-kubemesh.conf
        sysctl_set: true
        reload: false
      loop: "{{ __rke2_host.kernel.sysctls | default({}) | dict2items }}"
      loop_control:
        label: "{{ item.key }}"
