---
# playbooks/site.yml makes one plan, and runs these roles in order:
#   rke2_server, rke2_agent, cilium_l2, nvidia_gpu, sunk, flux
- name: Bring the cluster up, or change it
  ansible.builtin.import_playbook: playbooks/site.yml
