---
apiVersion: v2
name: nvidia-device-plugin
version: 0.20.0
description: Stand-in for the lab
