---
all:
  vars:
    rke2_timeout: 120
