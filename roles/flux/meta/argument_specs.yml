---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Install Flux on a cluster, and connect it to a Git repository
    description:
      - The role runs once, on the controller, and reaches the cluster through a kubeconfig. It contacts no host.
      - Give each key or certificate as its text, or as the path of a file on the controller. The file may be vaulted.
    options:
      flux_git_url:
        description: The Git repository's URL, as C(ssh://), C(user@host:path) or C(https://). If it is set, C(site.yml) installs Flux.
        type: str
      flux_git_branch:
        description: The branch that the clusters follow.
        type: str
        default: main
      flux_git_path:
        description:
          - The folder of the repository that this cluster applies.
          - C({cluster_name}) stands for C(rke2_cluster_name).
        type: str
        default: clusters/{cluster_name}
      flux_git_ssh_key:
        description: The private key with which Flux reads the repository over SSH. It must have no passphrase.
        type: str
        no_log: true
      flux_git_known_hosts:
        description: The Git server's host keys, in the format of C(known_hosts). They are required for SSH.
        type: str
      flux_git_username:
        description: The user name for HTTPS.
        type: str
        default: git
      flux_git_password:
        description: The password or token for HTTPS. A public repository needs none.
        type: str
        no_log: true
      flux_git_ca:
        description: The CA certificate of the Git server, if it uses HTTPS with a certificate that is not publicly trusted.
        type: str
      flux_sops_key:
        description: >-
          The private key with which Flux decrypts SOPS files. It is an age identity, or an armoured OpenPGP key without a
          passphrase.
        type: str
        no_log: true
      flux_version:
        description: The exact release of Flux to install. It must be 2.7 or later.
        type: str
        default: v2.8.8
      flux_download_url:
        description:
          - The URL under which the controller downloads C(<version>/flux_<number>_<os>_<arch>.tar.gz) and its checksum file.
          - Nothing is downloaded if C(flux) of that version is on the PATH, or if C(rke2_artifacts_dir) is set.
        type: str
        default: https://github.com/fluxcd/flux2/releases/download
      flux_registry:
        description: The registry and path from which Flux's images are pulled.
        type: str
        default: ghcr.io/fluxcd
      flux_extra_components:
        description: >-
          Optional controllers to install, out of C(image-reflector-controller), C(image-automation-controller) and
          C(source-watcher).
        type: list
        elements: str
        default: []
      flux_toleration_keys:
        description: The keys of the taints that Flux's pods tolerate. If the inventory has Slurm, the key of SUNK's lock taint is added.
        type: list
        elements: str
        default: []
      flux_cluster_domain:
        description: The cluster's DNS domain. If unset, it is C(cluster-domain) from RKE2's config, or else C(cluster.local).
        type: str
      flux_kubeconfig:
        description: >-
          The path of the cluster's kubeconfig on the controller. If unset, the kubeconfig that C(site.yml) wrote for this inventory
          is used.
        type: str
      flux_context:
        description: >-
          The context to use in that kubeconfig. If unset, it is C(rke2_cluster_name) for the file that C(site.yml) wrote, and the
          current context for any other file.
        type: str
      flux_wait:
        description: Wait until Flux's controllers are running and have applied the repository.
        type: bool
        default: true
      flux_timeout:
        description: How many seconds a run waits for any one step.
        type: int
        default: 300
      flux_allow_new_source:
        description:
          - >-
            Allow a cluster that already syncs from Git to switch to another repository, branch or folder. Flux then deletes every
            object that the new source does not have.
          - This also allows a run to drop the Git credential or the SOPS key that the cluster has been using.
        type: bool
        default: false
      flux_take_over:
        description: >-
          Manage this cluster's Flux from the playbook again, when its labels say that a Kustomization applies it and none does any
          more. A tenant that was removed from C(flux_tenants) is in that state.
        type: bool
        default: false
  tenants_variables:
    short_description: Bootstrap tenant clusters from the cluster that runs Flux
    description: The role's other variables apply here too.
    options:
      flux_tenants:
        description:
          - The tenant clusters. Each entry is a name, or a map with the keys that docs/gitops.md lists.
          - If you remove a tenant from the list, the management cluster stops managing it, and the tenant keeps its workloads.
        type: list
        elements: raw
        no_log: true
      flux_repository_dir:
        description: The top folder of your clone of C(flux_git_url), on the controller. The tenants' files are written there.
        type: str
      flux_in_git:
        description: >-
          Also write the manifests of the management cluster's own Flux into the repository, so that a pull request can upgrade it.
        type: bool
        default: false
      flux_tenants_apply:
        description: If false, the run only writes the files in your clone, and contacts no cluster.
        type: bool
        default: true
      flux_tenants_wait:
        description: Wait until every tenant syncs from Git. Use this for a run after you have merged the tenants' files.
        type: bool
        default: false
