---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Make a GKE cluster in a Google Cloud project, and put Slurm on it
    description: Runs on the controller, with gcloud's active account. The role sunk and its variables do the Slurm part.
    options:
      gke_project:
        description: The id of the Google Cloud project. It is required, and gcloud's default project is never used.
        type: str
      gke_zone:
        description: The zone of the cluster and its nodes.
        type: str
        default: us-central1-a
      gke_cluster_name:
        description: The name of the cluster.
        type: str
        default: slurm
      gke_release_channel:
        description: The release channel of a new cluster.
        type: str
        choices: [rapid, regular, stable, extended]
        default: regular
      gke_network:
        description: The VPC network of a new cluster.
        type: str
        default: default
      gke_subnetwork:
        description: The subnetwork of a new cluster. Unset, GKE makes one for this cluster alone.
        type: str
      gke_cpu_pool:
        description:
          - The pool of CPU nodes, as a map of C(name), C(machine_type), C(nodes) and C(disk_gb).
          - Their defaults are C(cpu-4), C(e2-standard-4), 2 and 100.
        type: dict
        default: {}
      gke_gpu_pools:
        description:
          - Pools of GPU nodes, as maps with the keys of O(gke_cpu_pool), which default to C(gpu), C(g2-standard-4), 1 and 100.
          - C(driver) is C(default) or C(latest). An N1 machine also needs C(gpu_type), and takes C(gpus).
        type: list
        elements: raw
        default: []
      gke_system_pool:
        description:
          - A pool for everything but Slurm's compute nodes, which are then tainted.
          - True, or a map with the keys of O(gke_cpu_pool), which default to C(system), C(e2-standard-4), 2 and 100.
          - Unset, a cluster that is made for SUNK gets one.
        type: raw
      gke_filestore:
        description:
          - Keep C(/home) on Filestore, and not on an NFS server in the cluster.
          - True, or a map of C(tier) and C(size_gb), which default to C(BASIC_HDD) and the tier's smallest size.
          - Only the nodes may mount it, and the address ranges in the key C(clients).
        type: raw
        default: false
      gke_maintenance_window:
        description:
          - When GKE may replace nodes, as a map of C(days), C(start) (the hour in UTC) and C(hours).
          - Their defaults are C([saturday]), 0 and 12. Unset, a new cluster gets those, and another keeps what it has.
          - False leaves the window alone.
        type: raw
      gke_hold_node_upgrades:
        description: Keep GKE from upgrading nodes until their minor version's support ends. They then get no patches.
        type: bool
        default: false
      gke_node_service_account:
        description:
          - The service account of new nodes, or V(default) for Compute Engine's.
          - Unset, a new cluster gets C(kubemesh-nodes), and a new pool gets that of the other pools.
        type: str
      gke_kubeconfig_path:
        description: The cluster's own kubeconfig on the controller. C({context}) is C(gke_<project>_<zone>_<cluster name>).
        type: str
        default: ~/.kube/{context}.yaml
      gke_timeout:
        description: Seconds to wait for one of Google's operations, or for the nodes.
        type: int
        default: 2400
  teardown_variables:
    short_description: Delete the cluster and its monitoring, and list the disks that remain
    options:
      gke_teardown_confirm:
        description: The cluster's name. Without it nothing is deleted.
        type: str
      gke_teardown_filestore:
        description: Also delete the Filestore instance, with every home folder.
        type: bool
        default: false
