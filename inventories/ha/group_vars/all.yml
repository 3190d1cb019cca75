---
rke2_cluster_name: production
rke2_version: v1.35.7+rke2r1

# Your own DNS name or load balancer for the servers' ports 6443 and 9345.
rke2_api_address: k8s.example.com

rke2_server_config:
  ingress-controller: traefik
  etcd-snapshot-retention: 14

cilium_l2_pools:
  - 203.0.113.200-203.0.113.220
cilium_l2_ingress_vip: 203.0.113.200
