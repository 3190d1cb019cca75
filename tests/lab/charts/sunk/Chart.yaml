---
apiVersion: v2
name: sunk
version: 7.5.0
description: Stand-in for the lab
annotations:
  definitions: sunk.coreweave.com/v1alpha1 NodeSet
  older: 7.4.1
