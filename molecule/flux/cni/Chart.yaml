---
apiVersion: v2
name: mesh
description: A made-up CNI for the tests. It runs nothing.
version: 1.0.0
