---
apiVersion: v2
name: slurm
version: 7.5.0
description: Stand-in for the lab
annotations:
  older: 7.4.1
