---
all:
  vars:
    rke2_timeout: 90
  hosts:
    agent1:
      rke2_node_taints: ["gpu=true:NoSchedule"]
      rke2_node_labels:
        rack: r7
    agent2:
      nvidia_gpu_time_slices: 3
