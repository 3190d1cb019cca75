---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Install, join or change the RKE2 servers of the play
    description: The role takes the variables of the role rke2, and changes only the play's servers.
    options: {}
