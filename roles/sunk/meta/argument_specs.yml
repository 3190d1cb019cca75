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
          Versions by C(cert-manager), C(moco), C(local-path), C(prometheus), C(dcgm), C(gcm), C(device-plugin) or
          C(authentik). Unset, an installed chart stays as it is.
        type: dict
        default: {}
      sunk_chart_values:
        description: Raw values, laid on top of ours, by C(slurm), C(operator) or a key of O(sunk_chart_versions).
        type: dict
        default: {}
      sunk_images:
        description: Other images, by C(login), C(compute), C(directory), C(nfs), C(mysql) or C(busybox).
        type: dict
        default: {}
      sunk_image_pull_secrets:
        description: Secrets in O(sunk_namespace) with which Slurm's pods pull their images.
        type: list
        default: []
      sunk_startup_scripts:
        description: Scripts that run as root when a pod starts, by C(login) or C(compute). Each is text, or a file on the controller.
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
      sunk_cgroups:
        description: Confine each job to its CPUs, memory and GPUs. This needs cgroup v2 on the compute hosts.
        type: bool
        default: true
      sunk_device_plugin:
        description: Install NVIDIA's device plugin where the cluster has none. For RKE2 hosts, use the group C(gpu_nodes).
        type: bool
        default: false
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
        description: The size of in-cluster NFS. Unset, 100Gi, or 10Gi for the minimal profile on GKE.
        type: str
      sunk_home_storage_class:
        description: The StorageClass of in-cluster NFS. Unset, that of Slurm's other volumes.
        type: str
      sunk_home_nfs:
        description: An NFS export for C(/home), as C(server:/path), in place of in-cluster NFS.
        type: str
      sunk_home_claim:
        description: A ReadWriteMany claim in O(sunk_namespace) for C(/home), in place of in-cluster NFS.
        type: str
      sunk_home_move:
        description: >-
          Lets a run put C(/home) in another place. V(copy) copies the files there, and V(switch) is for a place that
          has them already.
        type: str
        choices: [copy, switch]
      sunk_mounts:
        description: >-
          More folders for login and compute pods. Each has a C(path), one of C(nfs) (C(server:/path)), C(claim) and
          C(host_path), and optionally C(read_only).
        type: list
        default: []
      sunk_database:
        description: An external MySQL or MariaDB in place of MOCO, with C(host), C(user), C(password), C(port) and C(name).
        type: dict
      sunk_users:
        description:
          - >-
            Each has a C(name) and C(ssh_keys) (keys, or files on the controller). Optional for the login are C(uid),
            C(groups), C(shell) and C(sudo), and for Slurm C(account), C(accounts), C(qos), C(max_gpus) and C(admin).
          - Unset, the first run makes one user, named after whoever runs Ansible and with that person's public key.
        type: list
      sunk_ldap:
        description: >-
          The site's directory in place of the built-in one, with C(uri) and C(base), and optionally C(bind_dn),
          C(password), C(schema), C(start_tls), C(ca_file), C(group), C(group_dn), C(everyone) and C(client).
        type: dict
      sunk_authentik:
        description: Install the identity provider authentik, to serve as the directory that O(sunk_ldap) names.
        type: bool
        default: false
      sunk_login_service:
        description: How SSH is reached. Unset, LoadBalancer for production or with C(cilium_l2_pools), and else NodePort.
        type: str
        choices: [ClusterIP, NodePort, LoadBalancer]
      sunk_login_address:
        description: A fixed address for SSH, from the load balancer's pool.
        type: str
      sunk_partitions:
        description: >-
          Each has a C(name), and optionally C(groups) (all by default), C(max_time), C(default), C(accounts), C(qos)
          and C(priority). An entry named C(all), or after a node group, changes that partition.
        type: list
        default: []
      sunk_accounts:
        description: >-
          Each has a C(name), and optionally C(parent), C(fair_share), C(qos), C(max_time), C(max_jobs) and C(max_gpus).
        type: list
        default: []
      sunk_qos:
        description: >-
          Each has a C(name), and optionally C(priority), C(preempt), C(when_preempted) (C(requeue) or C(cancel)),
          C(max_time), C(max_jobs) and C(max_gpus).
        type: list
        default: []
      sunk_enforce_limits:
        description: >-
          Hold jobs to their limits, and refuse unknown accounts and QOS. Unset, this is on for a new Slurm, and one
          that exists stays as it is.
        type: bool
      sunk_slurm_conf:
        description: Keys of C(slurm.conf), such as C(MaxArraySize).
        type: dict
        default: {}
      sunk_prolog:
        description: A script that runs as root on a node before each job. It is text, or a file on the controller.
        type: str
      sunk_epilog:
        description: The same as O(sunk_prolog), for after each job.
        type: str
      sunk_monitoring:
        description: Scrape Slurm with the cluster's Prometheus or one of ours, and add alert rules.
        type: bool
        default: true
      sunk_grafana:
        description: With O(sunk_monitoring), add the dashboards, and Grafana where Prometheus is installed too.
        type: bool
        default: true
      sunk_gpu_metrics:
        description: With O(sunk_monitoring), scrape the GPUs, and install the DCGM exporter where none runs.
        type: bool
        default: true
      sunk_gpu_check:
        description: Check the GPUs every minute and before each GPU job, and drain a node on which one has failed.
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
        description: >-
          The node label that names a node's switch. Unset, Slinky takes C(topology.kubernetes.io/zone), and SUNK
          generates its own topology.
        type: str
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
      sunk_copy_timeout:
        description: Seconds for one copy in a backup, a restore or a move of C(/home).
        type: int
        default: 86400
  backup_variables:
    short_description: Back up accounting, the controller's state, Slurm's keys and /home
    options:
      sunk_backup_dir: &backup_dir
        description: The folder on the controller that holds the backups.
        type: path
        default: ~/slurm-backups
      sunk_backup_mount: &backup_mount
        description: In place of O(sunk_backup_dir), a folder under a path of O(sunk_mounts).
        type: str
      sunk_backup_home: &backup_home
        description: Include C(/home).
        type: bool
        default: true
      sunk_backup_keep:
        description: After a backup, delete all but this many of the newest. V(0) keeps all.
        type: int
        default: 0
  restore_variables:
    short_description: Load a backup into this Slurm
    options:
      sunk_restore_backup:
        description: The backup's name, or V(latest).
        type: str
      sunk_confirm: &confirm
        description: The value of C(sunk_cluster_name).
        type: str
      sunk_backup_dir: *backup_dir
      sunk_backup_mount: *backup_mount
      sunk_backup_home: *backup_home
  acceptance_variables:
    short_description: Run a suite of real jobs, and print a table of the results
    options:
      sunk_acceptance_user:
        description: Who runs the jobs. Unset, the user whose key the controller has, or else the first.
        type: str
      sunk_acceptance_image:
        description: The image for the pyxis job. Unset, C(busybox) of O(sunk_images).
        type: str
      sunk_acceptance_nccl_image:
        description: An image with C(all_reduce_perf), for the NCCL job. Unset, the compute image must have that program.
        type: str
  remove_variables:
    short_description: Take Slurm off the cluster
    options:
      sunk_confirm: *confirm
      sunk_remove_data:
        description: Also delete in-cluster homes, the accounting database and the controller's state.
        type: bool
        default: false
