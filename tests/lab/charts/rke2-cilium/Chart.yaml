---
apiVersion: v2
name: rke2-cilium
version: 0.1.0
description: Stand-in for the lab
