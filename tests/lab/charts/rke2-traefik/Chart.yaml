---
apiVersion: v2
name: rke2-traefik
version: 0.1.0
description: Stand-in for the lab
