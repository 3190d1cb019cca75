---
controller:
  service:
    enabled: false
    type: LoadBalancer
