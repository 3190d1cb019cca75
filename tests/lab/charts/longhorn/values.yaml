---
global:
  tolerations: []
persistence:
  defaultClass: true
  defaultClassReplicaCount: 3
