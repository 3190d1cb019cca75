---
priorityClassName: system-node-critical
serviceMonitor: {enabled: true}
resources:
  requests: {cpu: 100m, memory: 128Mi}
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
