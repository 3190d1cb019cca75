---
apiVersion: v2
name: dcgm-exporter
version: 4.8.2
description: Stand-in for the lab
