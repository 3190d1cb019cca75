---
- name: Check the variables
  kubemesh.cluster.awx_settings:
  register: __awx
  run_once: true

# Included, so that a missing awx.awx is reported above and not as a syntax error.
- name: Create the objects
  ansible.builtin.include_tasks: objects.yml
  run_once: true
