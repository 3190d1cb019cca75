---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Slurm on Kubernetes, through to a user's first job
    description: Runs on the controller, against a kubeconfig. See docs/slurm.md.
    options:
      sunk_backend:
        description: CoreWeave's licensed SUNK, or the open Slinky operator. Unset, SUNK if O(sunk_chart_repo) is set.
        type: str
        choices: [slinky, sunk]
      sunk_profile:
        description: The sizes of the control pods and the volumes, and whether compute pods reserve their node.
        type: str
        choices: [minimal, production]
        default: minimal
      sunk_kubeconfig:
        description: The cluster's kubeconfig on the controller. Unset, the one that the RKE2 inventory writes.
        type: path
      sunk_context:
        description: The context in the kubeconfig. Unset, it is C(rke2_cluster_name) in RKE2's file, and the current one in any other.
        type: str
      sunk_nodes_group:
        description: The inventory group of the compute hosts.
        type: str
        default: slurm_nodes
      sunk_cluster_name:
        description: Slurm's name for the cluster.
        type: str
        default: slurm
      sunk_namespace:
        description: Where Slurm runs. Unset, C(slurm) for Slinky and C(tenant-slurm) for SUNK.
        type: str
      sunk_chart_repo:
        description: The repository of SUNK's charts, which comes with the licence. Takes the forms of O(sunk_chart_mirror).
        type: str
      sunk_chart_repo_username:
        description: For O(sunk_chart_repo), and for O(sunk_chart_mirror) when that is set.
        type: str
      sunk_chart_repo_password:
        description: The password of O(sunk_chart_repo_username).
        type: str
        no_log: true
      sunk_chart_version:
        description: The version of the backend's charts. SUNK needs it. Unset, Slinky stays as it is, or starts at 1.2.1.
        type: str
      sunk_generation:
        description: Which values SUNK's chart takes. Unset, the major of O(sunk_chart_version).
        type: int
        choices: [7, 8]
      sunk_chart_mirror:
        description: >-
          One source for every chart: a Helm repository's URL, an C(oci://) prefix, or a folder on the controller that
          holds C(<chart>-<version>.tgz).
        type: str
      sunk_chart_versions:
        description: >-
          Versions by C(cert-manager), C(moco), C(local-path), C(prometheus), C(dcgm) or C(gcm). Unset, an installed
          chart stays as it is.
        type: dict
        default: {}
      sunk_chart_values:
        description: Raw values, laid on top of ours, by C(slurm), C(operator) or a key of O(sunk_chart_versions).
        type: dict
        default: {}
      sunk_images:
        description: Other images for our own workloads, by C(directory), C(nfs), C(mysql) or C(busybox).
        type: dict
        default: {}
      sunk_node_groups:
        description:
          - Each is a partition. Unset, one is derived for each kind of hardware.
          - >-
            A group has a C(name), and either C(nodes) (node names) or a C(selector) (node labels). C(cpu), C(memory),
            C(gpus) and C(gpu_type) are per node, and derived when unset.
        type: list
        default: []
      sunk_reserved_memory:
        description: Memory of a compute pod that is kept from jobs. Unset, 0 for minimal and 4Gi for production.
        type: str
      sunk_control_selector:
        description: Labels of the nodes for every pod but the compute pods. Unset, they prefer nodes that run no jobs.
        type: dict
        default: {}
      sunk_storage_class:
        description: For the state, the database and in-cluster NFS. Unset, the cluster's own, or else local-path is installed.
        type: str
      sunk_home_size:
        description: The size of in-cluster NFS. Unset, 10Gi for minimal and 100Gi for production.
        type: str
      sunk_home_nfs:
        description: An NFS export for C(/home), as C(server:/path), in place of in-cluster NFS.
        type: str
      sunk_home_claim:
        description: A ReadWriteMany claim in O(sunk_namespace) for C(/home), in place of in-cluster NFS.
        type: str
      sunk_database:
        description: An external MySQL or MariaDB in place of MOCO, with C(host), C(user), C(password), C(port) and C(name).
        type: dict
      sunk_users:
        description:
          - Each has a C(name), C(ssh_keys) (keys, or files on the controller), and optionally C(uid), C(account) and C(admin).
          - Unset, the first run makes one user, named after whoever runs Ansible and with that person's public key.
        type: list
      sunk_ldap:
        description: >-
          The site's directory in place of the built-in one, with C(uri) and C(base), and optionally C(bind_dn),
          C(password), C(schema), C(start_tls), C(ca_file), C(group) and C(client).
        type: dict
      sunk_login_service:
        description: How SSH is reached. Unset, LoadBalancer for production or with C(cilium_l2_pools), and else NodePort.
        type: str
        choices: [ClusterIP, NodePort, LoadBalancer]
      sunk_monitoring:
        description: Scrape Slurm and the GPUs with the cluster's Prometheus or one of ours, and add Grafana dashboards.
        type: bool
        default: true
      sunk_pyxis:
        description: Let jobs run in container images.
        type: bool
        default: false
      sunk_infiniband_resource:
        description: The RDMA device plugin's resource, such as C(rdma/rdma_shared_device_a). Groups that have it ask for it.
        type: str
      sunk_topology:
        description: Schedule with a tree topology.
        type: bool
        default: false
      sunk_topology_label:
        description: For Slinky, the node label that names a node's switch. SUNK generates its own topology.
        type: str
        default: topology.kubernetes.io/zone
      sunk_health_checks:
        description: Run GCM's health checks on the GPU nodes. Needs the C(gcm) version in O(sunk_chart_versions).
        type: bool
        default: false
      sunk_skypilot_config:
        description: A file on the controller, such as C(~/.slurm/config), that gets this cluster's entry for SkyPilot.
        type: path
      sunk_patch_workloads:
        description: Patterns of C(namespace/name) of your own workloads that are to get the lock toleration.
        type: list
        default: []
      sunk_test_jobs:
        description: Submit the test jobs even when nothing changed.
        type: bool
        default: false
      sunk_timeout:
        description: Seconds for each wait but that for jobs.
        type: int
        default: 900
      sunk_drain_timeout:
        description: Seconds to wait for running jobs before a change that would kill them.
        type: int
        default: 3600
      sunk_kill_jobs:
        description: Cancel the jobs that outlast O(sunk_drain_timeout). Otherwise the run fails and they go on.
        type: bool
        default: false
  remove_variables:
    short_description: Take Slurm off the cluster
    options:
      sunk_confirm:
        description: The value of C(sunk_cluster_name).
        type: str
      sunk_remove_data:
        description: Also delete in-cluster homes, the accounting database and the controller's state.
        type: bool
        default: false
