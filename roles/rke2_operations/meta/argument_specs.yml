---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  snapshot_variables:
    short_description: Take, list or prune etcd snapshots
    options:
      rke2_snapshot_action:
        description: What to do.
        type: str
        choices: [save, list, prune]
        default: save
      rke2_snapshot_name:
        description: The start of the name. RKE2 adds the node and the time.
        type: str
        default: on-demand
      rke2_snapshot_keep:
        description: How many snapshots of that name each server keeps, locally and in S3. Unset, all.
        type: int
      rke2_snapshot_s3:
        description: False leaves S3 out, and true insists on it. Unset, S3 is used if the server has C(etcd-s3).
        type: bool
      rke2_snapshot_server:
        description: The server to use. Unset, the first healthy one saves, and all list and prune.
        type: str
      rke2_snapshot_fetch_dir:
        description: A folder on the controller for a copy of the new snapshot and of the token that it needs.
        type: str
  restore_variables:
    short_description: Restore the cluster from an etcd snapshot, onto the same servers or blank ones
    options:
      rke2_confirm: &confirm
        description: The cluster's name for a restore or a reset, and the value of O(rke2_remove_node) for a removal.
        type: str
      rke2_restore_snapshot:
        description: The snapshot's name, or its path on a server or on the controller.
        type: str
      rke2_restore_from:
        description: Where the snapshot is.
        type: str
        choices: [server, s3, controller]
        default: server
      rke2_restore_server:
        description: The server that loads it. Unset, the one that has the file, or else the first by name.
        type: str
  remove_node_variables:
    short_description: Take one node out of the cluster, and RKE2 off its host
    options:
      rke2_confirm: *confirm
      rke2_remove_node:
        description: The inventory host, or the node's name.
        type: str
      rke2_abandon_volumes:
        description: Remove the node even though it holds the only copy of local volumes.
        type: bool
        default: false
      rke2_keep_snapshots: &keep_snapshots
        description: Keep a wiped server's snapshots and their token in C(/var/backups/kubemesh).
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
        description: Install the updates that the host's repositories offer. False only reboots.
        type: bool
        default: true
      rke2_patch_reboot:
        description: When a host reboots. V(needed) is after a new kernel, C library, systemd or GPU driver.
        type: str
        choices: [needed, always, never]
        default: needed
      rke2_patch_gpu_driver:
        description: Also update the held NVIDIA driver, within its branch.
        type: bool
        default: false
      rke2_patch_timeout:
        description: The limit for a host's updates, and again for its reboot, in seconds.
        type: int
        default: 3600
  diagnose_variables:
    short_description: Name the causes of a sick cluster, and write a support bundle
    options:
      rke2_diagnose_dir:
        description: The folder on the controller for the bundle.
        type: str
        default: ~/kubemesh-diagnosis
  kubeconfig_variables:
    short_description: Give a client a scoped, expiring kubeconfig, or revoke it
    options:
      rke2_client_name:
        description: The client, and so its service account in the namespace C(kubemesh-clients).
        type: str
      rke2_client_state:
        description: V(revoked) ends all the client's tokens, and deletes its file.
        type: str
        choices: [present, revoked]
        default: present
      rke2_client_role:
        description: The role that it gets, in place of any that it had. V(kubemesh-node-manager) can list, label and cordon nodes.
        type: str
        default: view
      rke2_client_role_kind:
        description: The kind of that role.
        type: str
        choices: [ClusterRole, Role]
        default: ClusterRole
      rke2_client_namespace:
        description: The one namespace in which it has the role. Unset, the whole cluster.
        type: str
      rke2_client_ttl:
        description: The life of its token, such as C(8h) or C(30d); at least C(10m).
        type: str
        default: 24h
      rke2_client_path:
        description: Its kubeconfig on the controller. C({cluster_name}) and C({client_name}) are filled in.
        type: str
        default: ~/.kube/{cluster_name}-{client_name}.yaml
