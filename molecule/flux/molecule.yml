---
# No hosts: the tests start bare API servers, and run check mode, converge and a second run next to them.
ansible:
  playbooks:
    create: ../shared/no_lab.yml
    destroy: ../shared/no_lab.yml
scenario:
  test_sequence: [verify]
