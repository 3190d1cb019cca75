---
# Logs each request that is made with RKE2's admin kubeconfig, once.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [ResponseStarted, ResponseComplete]
rules:
  - level: Metadata
    users: ["system:admin"]
