---
# The documented defaults that do not work outside CoreWeave.
operator:
  resources:
    requests: {cpu: 8, memory: 32Gi}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: node.coreweave.cloud/class, operator: In, values: [cpu]}]
  podMonitor: {enabled: true}
  vmPodScrape: {enabled: true}
moco: {enabled: true}
