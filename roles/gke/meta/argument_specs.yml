---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Make a GKE cluster in a Google Cloud project, and put Slurm on it
    description: The role runs on the controller, as gcloud's active account. It installs Slurm with the role sunk and its variables.
    options:
      gke_project:
        description: The ID of the Google Cloud project. It is required, because gcloud's default project is never used.
        type: str
      gke_zone:
        description: The zone in which the cluster and its nodes run.
        type: str
        default: us-central1-a
      gke_cluster_name:
        description: The name of the GKE cluster.
        type: str
        default: slurm
      gke_release_channel:
        description: The GKE release channel that a new cluster follows.
        type: str
        choices: [rapid, regular, stable, extended]
        default: regular
      gke_network:
        description: The VPC network in which a new cluster is created.
        type: str
        default: default
      gke_subnetwork:
        description: The subnetwork in which a new cluster is created. If unset, GKE creates one that only this cluster uses.
        type: str
      gke_cpu_pool:
        description: >-
          The node pool for CPU jobs, as a map with C(name) (default C(cpu-4)), C(machine_type) (C(e2-standard-4)), C(nodes) (2) and
          C(disk_gb) (100).
        type: dict
        default: {}
      gke_gpu_pools:
        description:
          - >-
            The node pools for GPU jobs. Each is a map with C(name) (default C(gpu)), C(machine_type) (C(g2-standard-4)), C(nodes)
            (1) and C(disk_gb) (100).
          - >-
            C(driver) chooses GKE's C(default) or C(latest) driver. An N1 machine type also needs C(gpu_type), and C(gpus) sets its
            number of GPUs.
        type: list
        elements: raw
        default: []
      gke_system_pool:
        description:
          - A separate node pool for everything except Slurm's compute pods. The other pools are then tainted.
          - Give true, or a map with C(name) (default C(system)), C(machine_type) (C(e2-standard-4)), C(nodes) (2) and C(disk_gb) (100).
          - If unset, a new cluster gets this pool with SUNK, and not with Slinky.
        type: raw
      gke_filestore:
        description:
          - Keep C(/home) on Filestore, in place of an NFS server in the cluster.
          - Give true, or a map with C(tier) (default C(BASIC_HDD)), C(size_gb) (the tier's smallest size) and C(clients).
          - Only the nodes, and the address ranges that you list in C(clients), can mount it.
        type: raw
        default: false
      gke_maintenance_window:
        description:
          - When GKE may replace nodes, as a map with C(days) (default C([saturday])), C(start) (the hour in UTC, 0) and C(hours) (12).
          - If unset, a new cluster gets those defaults, and an existing cluster keeps its window. If false, no window is set or changed.
        type: raw
      gke_hold_node_upgrades:
        description: >-
          Stop GKE from upgrading nodes until the support for their minor version ends. The nodes get no security patches meanwhile.
        type: bool
        default: false
      gke_node_service_account:
        description:
          - The email address of the service account for new nodes, or V(default) for Compute Engine's default account.
          - If unset, a new cluster gets the account C(kubemesh-nodes), and a new pool uses the same account as the cluster's other pools.
        type: str
      gke_kubeconfig_path:
        description: >-
          The file on the controller to which the cluster's kubeconfig is written. It must hold no other cluster. C({context})
          stands for C(gke_<project>_<zone>_<cluster name>).
        type: str
        default: ~/.kube/{context}.yaml
      gke_timeout:
        description: How many seconds a run waits for one Google Cloud operation, or for the nodes to be ready.
        type: int
        default: 2400
  teardown_variables:
    short_description: Delete the cluster and its monitoring, and list the disks that remain
    options:
      gke_teardown_confirm:
        description: Confirms the teardown. Give the cluster's name, or nothing is deleted.
        type: str
      gke_teardown_filestore:
        description: Also delete the Filestore instance, and with it every user's home.
        type: bool
        default: false
