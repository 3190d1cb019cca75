---
- name: Work once, on the controller
  run_once: true
  become: false
  block:
    - name: The working tree and the management cluster have the tenants
      kubemesh.cluster.flux_tenants:
      register: __flux_tenants

    - name: The tenants, as Flux sees them
      kubemesh.cluster.flux_wait:
        tenants: true
      when: __flux_tenants.report
