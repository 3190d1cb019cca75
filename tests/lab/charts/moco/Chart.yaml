---
apiVersion: v2
name: moco
version: 0.26.0
description: Stand-in for the lab
annotations:
  definitions: moco.cybozu.com/v1beta2 MySQLCluster
