---
# Keeps workloads off the servers.
rke2_node_taints:
  - CriticalAddonsOnly=true:NoExecute
