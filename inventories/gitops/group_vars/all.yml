---
rke2_cluster_name: management

flux_git_url: https://git.example.com/platform/fleet.git
flux_git_password: "{{ lookup('env', 'FLUX_GIT_TOKEN') }}"
flux_sops_key: "{{ lookup('env', 'SOPS_AGE_KEY_FILE') }}"

flux_repository_dir: ~/src/fleet
# A pull request then upgrades the management cluster's Flux, together with the tenants'.
flux_in_git: true
flux_tenants:
  # Made by Cluster API, whose Secret shop-kubeconfig need not exist yet.
  - name: shop
    cni: calico
    # Prometheus and Grafana, from infrastructure/monitoring/.
    infrastructure: [monitoring]
  # Made by site.yml from another inventory, so it has its CNI.
  - name: edge
    kubeconfig: ~/.kube/edge.yaml
  # Cluster API delivers the stages itself.
  - name: batch
    method: cluster_resource_set
    cni: cilium
