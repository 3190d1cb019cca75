---
- name: Run the jobs of the acceptance suite
  kubemesh.cluster.sunk_acceptance:
  run_once: true
