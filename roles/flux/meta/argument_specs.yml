---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Install Flux on a cluster, and connect it to a Git repository
    description:
      - Runs once, on the controller, through a kubeconfig. It contacts no host.
      - Each key or certificate is a path on the controller, which may be vaulted, or the text itself.
    options:
      flux_git_url:
        description: The repository, as C(ssh://), C(user@host:path) or C(https://). Setting it turns Flux on in site.yml.
        type: str
      flux_git_branch:
        description: The branch that the clusters follow.
        type: str
        default: main
      flux_git_path:
        description:
          - The folder of the repository that this cluster syncs.
          - C({cluster_name}) stands for C(rke2_cluster_name).
        type: str
        default: clusters/{cluster_name}
      flux_git_ssh_key:
        description: The private key for SSH, without a passphrase.
        type: str
        no_log: true
      flux_git_known_hosts:
        description: The Git server's host keys, in the format of C(known_hosts). Required for SSH.
        type: str
      flux_git_username:
        description: The user for HTTPS.
        type: str
        default: git
      flux_git_password:
        description: The password or token for HTTPS. A public repository needs none.
        type: str
        no_log: true
      flux_git_ca:
        description: The CA certificate of an HTTPS server that is not publicly trusted.
        type: str
      flux_sops_key:
        description: The private key for SOPS, which is an age identity or an armoured OpenPGP key without a passphrase.
        type: str
        no_log: true
      flux_version:
        description: The release of Flux, 2.7 or later.
        type: str
        default: v2.8.8
      flux_download_url:
        description:
          - Where the controller finds C(<version>/flux_<number>_<os>_<arch>.tar.gz) and its checksum file.
          - Not used when C(flux) of that version is on the PATH, or with C(rke2_artifacts_dir).
        type: str
        default: https://github.com/fluxcd/flux2/releases/download
      flux_registry:
        description: The registry and path of Flux's images.
        type: str
        default: ghcr.io/fluxcd
      flux_extra_components:
        description: Any of C(image-reflector-controller), C(image-automation-controller) and C(source-watcher).
        type: list
        elements: str
        default: []
      flux_toleration_keys:
        description: The keys of the taints that Flux tolerates. With Slurm on, its lock is added.
        type: list
        elements: str
        default: []
      flux_cluster_domain:
        description: The cluster's DNS domain. Unset, RKE2's C(cluster-domain), or else C(cluster.local).
        type: str
      flux_kubeconfig:
        description: The cluster's kubeconfig on the controller. Unset, the one that site.yml writes.
        type: str
      flux_context:
        description: The context in it. Unset, the current one of O(flux_kubeconfig), or else C(rke2_cluster_name).
        type: str
      flux_wait:
        description: Wait until the controllers run and the repository is applied.
        type: bool
        default: true
      flux_timeout:
        description: The limit of each wait, in seconds.
        type: int
        default: 300
      flux_allow_new_source:
        description:
          - Let a cluster that has synced move to another repository, branch or folder. Flux deletes what that one lacks.
          - Also lets it do without the credential or the SOPS key that it has been using.
        type: bool
        default: false
      flux_take_over:
        description: Manage a Flux that is marked as applied from Git and no longer is, as on a detached tenant.
        type: bool
        default: false
  tenants_variables:
    short_description: Bootstrap tenant clusters from the cluster that runs Flux
    description: It also reads the role's other variables.
    options:
      flux_tenants:
        description:
          - The tenants, each a name or a map. docs/gitops.md lists the keys.
          - One that leaves the list is detached, and keeps all that it runs.
        type: list
        elements: raw
        no_log: true
      flux_repository_dir:
        description: The top of your clone of C(flux_git_url), on the controller.
        type: str
      flux_in_git:
        description: Also write the management cluster's own Flux into its folder, so that a pull request upgrades it.
        type: bool
        default: false
      flux_tenants_apply:
        description: When false, only the working tree is written, and no cluster is contacted.
        type: bool
        default: true
      flux_tenants_wait:
        description: Wait until every tenant syncs itself. For a run after the merge.
        type: bool
        default: false
