---
apiVersion: v2
name: longhorn
version: 1.12.1
description: Stand-in for the lab
