---
apiVersion: v2
name: local-path-provisioner
version: 0.0.37
description: Stand-in for the lab
