---
argument_specs:
  main:
    short_description: Install, join or change the RKE2 servers of the play
    description: Takes the variables of the role rke2, and changes no host but the play's servers.
    options: {}
