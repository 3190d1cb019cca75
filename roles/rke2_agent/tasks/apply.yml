---
- name: Do the agents' part of the plan
  become: true
  block:
    # A wave is the hosts that go together. Agents come after the servers, whose version they must not pass.
    # Every host includes every wave. With a condition per host, Ansible would order the waves by who answered first.
    - name: Join new agents all at once, then drain and restart the others in batches
      ansible.builtin.include_tasks: wave.yml
      loop: "{{ __rke2_plan.waves | selectattr('role', 'eq', 'agent') }}"
      loop_control:
        loop_var: __rke2_wave
        label: "{{ __rke2_wave.hosts[:6] | join(', ') }}"
