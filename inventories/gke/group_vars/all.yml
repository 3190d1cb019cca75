---
# Only the project is required. See docs/gke.md.
gke_project: my-project
gke_zone: us-central1-a

# Nodes that run no jobs, for DNS, konnectivity and Slurm's own pods.
gke_system_pool: {nodes: 2, disk_gb: 50}
gke_cpu_pool: {name: cpu-4, machine_type: e2-standard-4, nodes: 2}
gke_gpu_pools:
  - {name: l4, machine_type: g2-standard-4, nodes: 1}

# /home on Filestore, from 1 TiB, in place of an NFS server in the cluster:
# gke_filestore: true

# CoreWeave's SUNK in place of Slinky, with the URL that comes with the licence:
# sunk_chart_repo: https://charts.example.com/sunk
# sunk_chart_version: 7.5.0
