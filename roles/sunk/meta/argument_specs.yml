---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Slurm on Kubernetes, through to a user's first job
    description: The role runs on the controller, and reaches the cluster through a kubeconfig. See docs/slurm.md.
    options:
      sunk_backend:
        description: >-
          Which operator runs Slurm: the open-source Slinky, or CoreWeave's licensed SUNK. If unset, it is SUNK when
          O(sunk_chart_repo) is set, and Slinky otherwise.
        type: str
        choices: [slinky, sunk]
      sunk_profile:
        description: >-
          How much Slurm reserves. With V(minimal), compute pods request little and share their node with other pods. With
          V(production), they reserve their node, and Slurm's other pods and its volumes are larger.
        type: str
        choices: [minimal, production]
        default: minimal
      sunk_kubeconfig:
        description: >-
          The path of the cluster's kubeconfig on the controller. If unset, the kubeconfig that C(site.yml) wrote for this inventory
          is used.
        type: path
      sunk_context:
        description: >-
          The context to use in that kubeconfig. If unset, it is C(rke2_cluster_name) for the file that C(site.yml) wrote, and the
          current context for any other file.
        type: str
      sunk_nodes_group:
        description: The inventory group that holds the hosts that run jobs.
        type: str
        default: slurm_nodes
      sunk_cluster_name:
        description: The cluster's name in Slurm, which is C(ClusterName) in C(slurm.conf).
        type: str
        default: slurm
      sunk_namespace:
        description: The namespace in which Slurm runs. If unset, it is C(slurm) for Slinky and C(tenant-slurm) for SUNK.
        type: str
      sunk_chart_repo:
        description: >-
          For SUNK only, the chart repository that comes with your licence. It can have any of the forms of O(sunk_chart_mirror).
        type: str
      sunk_chart_repo_username:
        description: The user name for O(sunk_chart_mirror) if that is set, and otherwise for O(sunk_chart_repo).
        type: str
      sunk_chart_repo_password:
        description: The password that goes with O(sunk_chart_repo_username).
        type: str
        no_log: true
      sunk_chart_version:
        description: >-
          The version of Slinky's or SUNK's charts. SUNK requires it. If unset, an installed Slinky keeps its version, and a new one
          gets 1.2.1.
        type: str
      sunk_generation:
        description: >-
          For SUNK only, whether to write values for the chart of SUNK 7 or of SUNK 8. If unset, the major version of
          O(sunk_chart_version) decides.
        type: int
        choices: [7, 8]
      sunk_chart_mirror:
        description: >-
          One place from which to fetch all of the charts. It is a Helm repository's URL, an C(oci://) prefix, or a folder on the
          controller that holds C(<chart>-<version>.tgz) files.
        type: str
      sunk_chart_versions:
        description: >-
          The versions of the supporting charts, as a map with the keys C(cert-manager), C(moco), C(local-path), C(prometheus),
          C(dcgm), C(gcm), C(device-plugin) and C(authentik). An installed chart that you leave out keeps its version.
        type: dict
        default: {}
      sunk_chart_values:
        description: >-
          Helm values to merge over those that the collection sets, as a map from a chart to its values. The keys are C(slurm),
          C(operator) and those of O(sunk_chart_versions).
        type: dict
        default: {}
      sunk_images:
        description: >-
          Container images to use in place of the default ones, as a map with the keys C(login), C(compute), C(directory), C(nfs),
          C(mysql) and C(busybox).
        type: dict
        default: {}
      sunk_image_pull_secrets:
        description: The names of image pull Secrets for Slurm's pods. Create them in O(sunk_namespace) yourself.
        type: list
        default: []
      sunk_startup_scripts:
        description: >-
          Scripts that run as root each time a pod starts, as a map with the keys C(login) and C(compute). Give each script's text,
          or its path on the controller.
        type: dict
        default: {}
      sunk_node_groups:
        description:
          - Groups of compute nodes, each of which becomes a partition. If unset, nodes with the same hardware form a group.
          - >-
            Each entry has a C(name), and either C(nodes) (a list of node names) or C(selector) (a map of node labels). It can also
            have C(cpu), C(memory), C(gpus) and C(gpu_type), which apply to each node and default to what the nodes have.
        type: list
        default: []
      sunk_cgroups:
        description: Confine each job to the CPUs, memory and GPUs that Slurm gave it. The compute hosts need cgroup v2 for this.
        type: bool
        default: true
      sunk_device_plugin:
        description: >-
          Install NVIDIA's device plugin if the cluster has none. For hosts in an RKE2 inventory, use the group C(gpu_nodes)
          instead.
        type: bool
        default: false
      sunk_reserved_memory:
        description: >-
          How much of a compute pod's memory is kept back from jobs. If unset, it is 0 with the minimal profile and 4Gi with the
          production profile.
        type: str
      sunk_control_selector:
        description: >-
          Node labels that select where Slurm's controller, login, database and other supporting pods run. If unset, those pods
          prefer nodes that run no jobs.
        type: dict
        default: {}
      sunk_storage_class:
        description: >-
          The StorageClass for the state of slurmctld, the accounting database and the NFS server for C(/home). If unset, the
          cluster's default or only class is used. A cluster that has no class gets local-path.
        type: str
      sunk_home_size:
        description: >-
          The size of the volume behind C(/home), when the NFS server in the cluster serves it. If unset, it is 100Gi, or 10Gi on
          GKE with the minimal profile.
        type: str
      sunk_home_storage_class:
        description: The StorageClass of that volume. If unset, it is the same as for Slurm's other volumes.
        type: str
      sunk_home_nfs:
        description: Your own NFS export to mount as C(/home), written C(server:/path). No NFS server is then installed in the cluster.
        type: str
      sunk_home_claim:
        description: >-
          Your own ReadWriteMany PersistentVolumeClaim in O(sunk_namespace) to mount as C(/home). No NFS server is then installed in
          the cluster.
        type: str
      sunk_home_move:
        description: >-
          Allow this run to move C(/home) to the place that the other variables now describe. V(copy) copies the files there. Use
          V(switch) if you have copied them yourself.
        type: str
        choices: [copy, switch]
      sunk_mounts:
        description: >-
          More folders to mount in the login and compute pods. Each entry has a C(path), and exactly one of C(nfs) (written
          C(server:/path)), C(claim) and C(host_path). It can also have C(read_only).
        type: list
        default: []
      sunk_database:
        description: >-
          Your own MySQL or MariaDB server for Slurm's accounting, as a map with C(host), C(user), C(password), and optionally
          C(port) and C(name). If unset, the operator MOCO runs MySQL in the cluster.
        type: dict
      sunk_users:
        description:
          - Slurm's users. Each entry has a C(name) and C(ssh_keys) (public keys, or their paths on the controller).
          - >-
            For the Unix account it can also have C(uid), C(groups), C(shell) and C(sudo), and for Slurm C(account), C(accounts),
            C(qos), C(max_gpus) and C(admin).
          - If unset, the first run creates one user, with the name and public key of whoever runs Ansible.
        type: list
      sunk_ldap:
        description: >-
          Your own LDAP directory, to use in place of the built-in one. It is a map with C(uri) and C(base), and optionally
          C(bind_dn), C(password), C(schema), C(start_tls), C(ca_file), C(group), C(group_dn), C(everyone) and C(client).
        type: dict
      sunk_authentik:
        description: Install the identity provider authentik. To use it as Slurm's directory, point O(sunk_ldap) at it.
        type: bool
        default: false
      sunk_login_service:
        description: >-
          The type of the Service through which users reach SSH. If unset, it is LoadBalancer with the production profile,
          C(cilium_l2_pools) or O(sunk_login_address), and NodePort otherwise. On GKE the default is ClusterIP.
        type: str
        choices: [ClusterIP, NodePort, LoadBalancer]
      sunk_login_address:
        description: A fixed IP address for SSH to the login pod. It must be in the load balancer's pool.
        type: str
      sunk_partitions:
        description: >-
          Slurm partitions. Each entry has a C(name), and optionally C(groups) (all node groups by default), C(max_time),
          C(default), C(accounts), C(qos) and C(priority). An entry that is named C(all), or after a node group, changes that
          existing partition.
        type: list
        default: []
      sunk_accounts:
        description: >-
          Slurm accounts. Each entry has a C(name), and optionally C(parent), C(fair_share), C(qos), C(max_time), C(max_jobs) and
          C(max_gpus).
        type: list
        default: []
      sunk_qos:
        description: >-
          Slurm's qualities of service (QOS). Each entry has a C(name), and optionally C(priority), C(preempt), C(when_preempted)
          (C(requeue) or C(cancel)), C(max_time), C(max_jobs) and C(max_gpus).
        type: list
        default: []
      sunk_enforce_limits:
        description: >-
          Make Slurm enforce limits, and reject jobs that name an unknown account or QOS. If unset, a new Slurm enforces them, and
          an installed Slurm keeps its setting.
        type: bool
      sunk_slurm_conf:
        description: Settings for C(slurm.conf), as a map from a key such as C(MaxArraySize) to its value.
        type: dict
        default: {}
      sunk_prolog:
        description: A script that runs as root on each of a job's nodes before the job. Give its text, or its path on the controller.
        type: str
      sunk_epilog:
        description: A script that runs as root on each of a job's nodes after the job. Give its text, or its path on the controller.
        type: str
      sunk_monitoring:
        description: Collect Slurm's metrics with Prometheus, and add alert rules. Prometheus is installed if the cluster has none.
        type: bool
        default: true
      sunk_grafana:
        description: Add Grafana dashboards. If the run installs Prometheus, it installs Grafana too. This needs O(sunk_monitoring).
        type: bool
        default: true
      sunk_gpu_metrics:
        description: Collect the GPUs' metrics, and install NVIDIA's DCGM exporter if the cluster has none. This needs O(sunk_monitoring).
        type: bool
        default: true
      sunk_gpu_check:
        description: Check each node's GPUs about once a minute and before each GPU job, and drain the node in Slurm if a GPU has failed.
        type: bool
        default: true
      sunk_pyxis:
        description: Enable pyxis, with which jobs can run in container images.
        type: bool
        default: false
      sunk_infiniband_resource:
        description: >-
          The resource that your RDMA device plugin advertises, such as C(rdma/rdma_shared_device_a). A node group's compute pods
          request it if all of the group's nodes have it.
        type: str
      sunk_topology:
        description: Make Slurm schedule jobs with a tree topology of network switches.
        type: bool
        default: false
      sunk_topology_label:
        description: >-
          The node label whose value names the node's switch. If unset, Slinky uses C(topology.kubernetes.io/zone), and SUNK
          generates a topology itself.
        type: str
      sunk_health_checks:
        description: >-
          Run the health checks of GCM, Meta's GPU Cluster Monitoring, on the GPU nodes. You must also give its chart's version as
          C(gcm) in O(sunk_chart_versions).
        type: bool
        default: false
      sunk_skypilot_config:
        description: >-
          A file on the controller, such as C(~/.slurm/config), to which the run adds the entry that SkyPilot needs to reach this
          cluster.
        type: path
      sunk_patch_workloads:
        description: >-
          Your own workloads that the run should patch to tolerate SUNK's lock taint, as C(namespace/name) patterns such as
          C(team-a/*).
        type: list
        default: []
      sunk_test_jobs:
        description: Run the test jobs even if the run has changed nothing.
        type: bool
        default: false
      sunk_timeout:
        description: How many seconds a run waits for any one step, such as a pod starting. O(sunk_drain_timeout) limits the wait for jobs.
        type: int
        default: 900
      sunk_drain_timeout:
        description: How many seconds a run waits for running jobs to end, before a change that would kill them.
        type: int
        default: 3600
      sunk_kill_jobs:
        description: Cancel the jobs that are still running after O(sunk_drain_timeout). If false, the run fails and the jobs keep running.
        type: bool
        default: false
      sunk_copy_timeout:
        description: How many seconds one copy of data may take in a backup, a restore or a move of C(/home).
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
        description: A folder for the backups that lies under a path of O(sunk_mounts). If set, it is used in place of O(sunk_backup_dir).
        type: str
      sunk_backup_home: &backup_home
        description: Include C(/home) in the backup or the restore.
        type: bool
        default: true
      sunk_backup_keep:
        description: How many backups to keep. Older ones are deleted after each new backup. V(0) keeps all of them.
        type: int
        default: 0
  restore_variables:
    short_description: Load a backup into this Slurm
    options:
      sunk_restore_backup:
        description: The name of the backup to restore, or V(latest) for the newest.
        type: str
      sunk_confirm: &confirm
        description: Confirms the operation. Give the cluster's name in Slurm, which is the value of C(sunk_cluster_name).
        type: str
      sunk_backup_dir: *backup_dir
      sunk_backup_mount: *backup_mount
      sunk_backup_home: *backup_home
  acceptance_variables:
    short_description: Run a suite of real jobs, and print a table of the results
    options:
      sunk_acceptance_user:
        description: The user who runs the test jobs. If unset, it is the user whose SSH key is on the controller, or else the first user.
        type: str
      sunk_acceptance_image:
        description: The container image for the pyxis test. If unset, the C(busybox) image of O(sunk_images) is used.
        type: str
      sunk_acceptance_nccl_image:
        description: >-
          A container image that has C(all_reduce_perf), for the NCCL test. It needs O(sunk_pyxis). If unset, the test runs only if
          the compute image has that program.
        type: str
  remove_variables:
    short_description: Take Slurm off the cluster
    options:
      sunk_confirm: *confirm
      sunk_remove_data:
        description: Also delete the accounting database, the state of slurmctld, and the homes on the NFS server in the cluster.
        type: bool
        default: false
