---
# Only pods that tolerate this land here. The device plugin is given the toleration.
rke2_node_taints:
  - gpu=true:NoSchedule
