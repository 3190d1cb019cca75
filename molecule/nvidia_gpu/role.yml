---
- name: Use the role alone, on the GPU hosts alone
  hosts: gpu_nodes
  gather_facts: false
  roles:
    - kubemesh.cluster.nvidia_gpu
