---
service:
  enabled: true
  type: ClusterIP
  spec: {}
