---
apiVersion: v2
name: rke2-runtimeclasses
version: 0.1.0
description: Stand-in for the lab
