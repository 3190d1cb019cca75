---
apiVersion: v2
name: slurm
version: 1.2.1
description: Stand-in for the lab
appVersion: "26.05"
annotations:
  older: 1.2.0
