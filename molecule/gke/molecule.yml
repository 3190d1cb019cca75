---
# No hosts: the tests start a bare API server and the stand-ins for Google, and run the playbooks next to them.
ansible:
  playbooks:
    create: ../shared/no_lab.yml
    destroy: ../shared/no_lab.yml
scenario:
  test_sequence: [verify]
