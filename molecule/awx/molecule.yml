---
# No hosts: the tests run the playbook next to a stand-in for the API of AWX, with no route out.
ansible:
  playbooks:
    create: ../shared/no_lab.yml
    destroy: ../shared/no_lab.yml
scenario:
  test_sequence: [verify]
