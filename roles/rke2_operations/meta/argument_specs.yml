---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  snapshot_variables:
    short_description: Take, list or prune etcd snapshots
    options:
      rke2_snapshot_action:
        description: Whether to save a new snapshot, list the snapshots, or delete old ones.
        type: str
        choices: [save, list, prune]
        default: save
      rke2_snapshot_name:
        description: The first part of the snapshot's name. RKE2 appends the node's name and the time.
        type: str
        default: on-demand
      rke2_snapshot_keep:
        description: How many snapshots with that name each server keeps, on its disk and in S3. If unset, all are kept.
        type: int
      rke2_snapshot_s3:
        description: If false, S3 is not used. If true, S3 is required. If unset, S3 is used when the server's config has C(etcd-s3).
        type: bool
      rke2_snapshot_server:
        description: >-
          The server to work on. If unset, the first healthy server saves the snapshot, and listing and pruning cover all servers.
        type: str
      rke2_snapshot_fetch_dir:
        description: A folder on the controller that receives a copy of the new snapshot, and of the token that is needed to restore it.
        type: str
  restore_variables:
    short_description: Restore the cluster from an etcd snapshot, onto the same servers or blank ones
    options:
      rke2_confirm: &confirm
        description: >-
          Confirms the operation. For a restore or a reset, give the cluster's name. To remove a node, repeat the value of
          O(rke2_remove_node).
        type: str
      rke2_restore_snapshot:
        description: The snapshot to restore, as its name, or as its path on a server or on the controller.
        type: str
      rke2_restore_from:
        description: Where the snapshot is stored.
        type: str
        choices: [server, s3, controller]
        default: server
      rke2_restore_server:
        description: The server that loads the snapshot. If unset, it is the server that has the file, or else the first server by name.
        type: str
  remove_node_variables:
    short_description: Take one node out of the cluster, and RKE2 off its host
    options:
      rke2_confirm: *confirm
      rke2_remove_node:
        description: The node to remove, as its inventory hostname or its name in Kubernetes.
        type: str
      rke2_abandon_volumes:
        description: Remove the node even if it holds the only copy of a local volume. That volume's data is lost to the cluster.
        type: bool
        default: false
      rke2_keep_snapshots: &keep_snapshots
        description: Before a server is wiped, move its snapshots and their token to C(/var/backups/kubemesh). If false, they are deleted.
        type: bool
        default: true
  reset_variables:
    short_description: Take RKE2 and its data off the hosts
    options:
      rke2_confirm: *confirm
      rke2_keep_snapshots: *keep_snapshots
  rotate_token_variables:
    short_description: Make rke2_token, or a random token, the cluster's server token
    options: {}
  rotate_certs_variables:
    short_description: Renew the leaf certificates of the nodes, in a rolling restart
    options: {}
  rotate_encryption_key_variables:
    short_description: Encrypt the cluster's Secrets with a new key
    options: {}
  patch_variables:
    short_description: Update the hosts' packages, and reboot those that need it, in a rolling restart
    options:
      rke2_patch_packages:
        description: Install the updates that the host's repositories offer. If false, the playbook only reboots hosts.
        type: bool
        default: true
      rke2_patch_reboot:
        description: >-
          When to reboot a host. V(needed) reboots it if its kernel, C library, systemd or GPU driver has changed since it booted,
          or if C(/run/reboot-required) exists.
        type: str
        choices: [needed, always, never]
        default: needed
      rke2_patch_gpu_driver:
        description: Also update the NVIDIA driver, whose packages are otherwise held. The driver stays on its branch.
        type: bool
        default: false
      rke2_patch_timeout:
        description: How many seconds a host may take to install its updates. The same limit applies to its reboot.
        type: int
        default: 3600
  diagnose_variables:
    short_description: Name the causes of a sick cluster, and write a support bundle
    options:
      rke2_diagnose_dir:
        description: The folder on the controller to which the support bundle is written.
        type: str
        default: ~/kubemesh-diagnosis
  kubeconfig_variables:
    short_description: Give a client a scoped, expiring kubeconfig, or revoke it
    options:
      rke2_client_name:
        description: A name for the client. Its ServiceAccount in the namespace C(kubemesh-clients) gets this name.
        type: str
      rke2_client_state:
        description: Whether the client has access. V(revoked) invalidates all of its tokens and deletes its kubeconfig file.
        type: str
        choices: [present, revoked]
        default: present
      rke2_client_role:
        description: >-
          The RBAC role to give the client, in place of any role that it had. The role V(kubemesh-node-manager) can list, label and
          cordon nodes.
        type: str
        default: view
      rke2_client_role_kind:
        description: Whether O(rke2_client_role) names a ClusterRole or a Role.
        type: str
        choices: [ClusterRole, Role]
        default: ClusterRole
      rke2_client_namespace:
        description: The namespace in which the client has its role. If unset, the role applies to the whole cluster.
        type: str
      rke2_client_ttl:
        description: How long the client's token is valid, such as C(8h) or C(30d). The minimum is C(10m).
        type: str
        default: 24h
      rke2_client_path:
        description: >-
          The file on the controller to which the client's kubeconfig is written. C({cluster_name}) and C({client_name}) stand for
          those names.
        type: str
        default: ~/.kube/{cluster_name}-{client_name}.yaml
