---
apiVersion: v2
name: slurm-operator
version: 1.2.1
description: Stand-in for the lab
annotations:
  definitions: slinky.slurm.net/v1beta1 Accounting Controller LoginSet NodeSet RestApi Token
  older: 1.2.0
