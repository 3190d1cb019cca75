---
all:
  vars:
    rke2_timeout: 120
  hosts:
    server1:
      lab_prepared: true
