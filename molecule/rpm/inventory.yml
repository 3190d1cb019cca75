---
all:
  vars:
    rke2_timeout: 120
    rke2_version: v1.33.9+rke2r1
