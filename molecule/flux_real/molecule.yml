---
# No hosts: Flux's own controllers, from LAB_REAL, run beside bare API servers and a Git server.
ansible:
  playbooks:
    create: ../shared/no_lab.yml
    destroy: ../shared/no_lab.yml
scenario:
  test_sequence: [verify]
