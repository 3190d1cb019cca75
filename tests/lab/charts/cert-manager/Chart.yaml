---
apiVersion: v2
name: cert-manager
version: v1.21.1
description: Stand-in for the lab
annotations:
  definitions: cert-manager.io/v1 Certificate Issuer
