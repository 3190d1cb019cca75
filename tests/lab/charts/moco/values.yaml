---
replicaCount: 2
crds: {enabled: true}
resources:
  requests: {cpu: 100m, memory: 20Mi}
