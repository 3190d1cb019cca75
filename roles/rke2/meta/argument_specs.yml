---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Bring the hosts of the play to a verified RKE2 cluster, or change it safely
    description:
      - Validates the inventory, observes the hosts, plans, applies only what differs, and verifies.
      - Its variables are also those of the roles rke2_server and rke2_agent.
    options:
      rke2_servers_group:
        description: The group of the servers.
        type: str
        default: rke2_servers
      rke2_agents_group:
        description: The group of the agents.
        type: str
        default: rke2_agents
      rke2_cluster_name:
        description: The name of the context, cluster and user in the kubeconfig.
        type: str
        default: kubemesh
      rke2_kubeconfig_path:
        description:
          - Where the admin kubeconfig lands on the controller; empty for nowhere.
          - C({cluster_name}) stands for O(rke2_cluster_name).
        type: str
        default: ~/.kube/{cluster_name}.yaml
      rke2_job:
        description:
          - Set by the templates for AWX and Semaphore. The admin kubeconfig then exists only while the run lasts.
          - A file that is meant to be kept is refused in the job's own home or project folder.
        type: bool
        default: false
      rke2_files_dir:
        description:
          - Another folder in which relative paths are looked for, after the inventory's. It is relative to the current one.
          - For AWX, which keeps the inventory apart from its files.
        type: str
      rke2_fail_on_drift:
        description: With C(--check), end site.yml with a failure if the nodes, Slurm or Flux would change.
        type: bool
        default: false
      rke2_version:
        description:
          - An exact release, such as C(v1.34.3+rke2r1).
          - Unset, a running cluster keeps its version, and a new one takes that of O(rke2_channel).
        type: str
      rke2_channel:
        description: The channel that a new cluster asks once for its version.
        type: str
        default: stable
      rke2_channel_url:
        description: The channel server. The first server asks it, not the controller.
        type: str
        default: https://update.rke2.io/v1-release/channels
      rke2_download_url:
        description: Where hosts find C(<version>/rke2.linux-<arch>.tar.gz) and its checksum file.
        type: str
        default: https://github.com/rancher/rke2/releases/download
      rke2_install_method:
        description:
          - V(auto) takes RPMs on the RHEL family and SLES 16, and the tarball elsewhere and in an air gap.
          - A host keeps the method that it was installed by.
        type: str
        choices: [auto, tarball, rpm]
        default: auto
      rke2_rpm_url:
        description: The site of RKE2's RPM repositories, or a mirror with the same paths and C(public.key).
        type: str
        default: https://rpm.rancher.io
      rke2_rpm_channel:
        description: The RPM repositories' channel. A release reaches V(latest) before V(stable).
        type: str
        choices: [stable, latest]
        default: stable
      rke2_artifacts_dir:
        description:
          - An air-gap folder on the controller, filled by C(playbooks/download.yml). Hosts then download no release.
          - Without O(rke2_version), a new cluster takes the newest release in it.
        type: path
      rke2_architectures:
        description: For C(playbooks/download.yml), C(amd64), C(arm64) or both. Unset, the playbook connects to the host to find out.
        type: list
        elements: str
        default: []
      rke2_environment:
        description:
          - Variables for RKE2's service. C(HTTP_PROXY), C(HTTPS_PROXY) and C(NO_PROXY) serve hosts' downloads too.
          - The nodes' networks, the API address and the cluster's ranges are added to the service's C(NO_PROXY).
        type: dict
        default: {}
      rke2_firewall:
        description: What to do about ufw or firewalld where it is on. V(open) adds the cluster's ports.
        type: str
        choices: [open, leave, disable]
        default: open
      rke2_audit_policy:
        description: The API server's audit policy, as a file on the controller.
        type: path
      rke2_admission_config:
        description: The API server's admission configuration, as a file on the controller, in place of RKE2's.
        type: path
      rke2_config:
        description:
          - RKE2's own keys, for every node. Server-only keys reach servers only.
          - The last value wins, C(key+) appends to a list, and null removes a key.
        type: dict
        default: {}
      rke2_server_config:
        description: RKE2's keys for servers, on top of O(rke2_config).
        type: dict
        default: {}
      rke2_agent_config:
        description: RKE2's keys for agents, on top of O(rke2_config).
        type: dict
        default: {}
      rke2_host_config:
        description: RKE2's keys for one host, on top of the others.
        type: dict
        default: {}
      rke2_extra_config_keys:
        description: Keys to accept unchecked, for an RKE2 that is newer than this collection.
        type: list
        elements: str
        default: []
      rke2_token:
        description: The server token of a new cluster. Unset, RKE2 makes a random one.
        type: str
        no_log: true
      rke2_api_address:
        description:
          - A DNS name or address of your own that leads to the servers' ports 6443 and 9345.
          - It goes into the certificates and the kubeconfig, and agents join through it.
        type: str
      rke2_api_vip:
        description:
          - A free address of the servers' network, which kube-vip keeps on one of them.
          - It goes into the certificates. The kubeconfig and agents use it, unless O(rke2_api_address) is set too.
        type: str
      rke2_api_vip_image:
        description: The image of kube-vip.
        type: str
        default: ghcr.io/kube-vip/kube-vip:v1.2.3
      rke2_node_name:
        description: The node's name. Unset, the lower-cased hostname. A joined node keeps its name.
        type: str
      rke2_node_ip:
        description:
          - The node's address, or one of each family for dual stack. A joined node keeps its address.
          - Unset, the one on the servers' network.
        type: list
        elements: str
        default: []
      rke2_node_interface:
        description: The interface that has the node's address, instead of O(rke2_node_ip).
        type: str
      rke2_node_labels:
        description: A map of labels, kept up through the API.
        type: raw
        default: {}
      rke2_node_taints:
        description: Taints as C(key=value:Effect), kept up through the API.
        type: list
        elements: str
        default: []
      rke2_registries:
        description: The content of RKE2's C(registries.yaml). Its TLS files are paths on the controller.
        type: dict
        default: {}
      rke2_chart_values:
        description: Values for each of RKE2's packaged charts, by chart name, on top of ours.
        type: dict
        default: {}
      rke2_manifests:
        description: Extra manifests, each a path on the controller or a map with C(name) and C(content).
        type: list
        elements: raw
        default: []
      rke2_charts:
        description:
          - Helm charts of your own, installed in this order. Each has C(name), C(repo) and C(version).
          - Optional are C(chart), C(namespace), C(values), C(username), C(password), C(ca_file), C(plain_http),
            C(wait) and C(state).
          - "Only C(state: absent) uninstalls a chart."
        type: list
        elements: raw
        default: []
      rke2_host_files:
        description:
          - Text files that RKE2's config names. Each has C(dest), either C(src) or C(content), and perhaps C(mode).
          - An edit restarts the node.
        type: list
        elements: raw
        default: []
      rke2_maintenance:
        description: Set for a host to drain it and leave it alone. It may then be switched off. Unset it to bring the host back.
        type: bool
        default: false
      rke2_batch_size:
        description: How many agents restart together, as a number or a share of all agents.
        type: str
        default: 20%
      rke2_drain:
        description: Drain a node before it restarts. The only node of a cluster is never drained.
        type: bool
        default: true
      rke2_timeout:
        description: The limit of each wait, in seconds.
        type: int
        default: 600
      rke2_allow_restart:
        description: When false, changes are written, and their restarts stay pending and are reported.
        type: bool
        default: true
      rke2_allow_reboot:
        description: Whether C(site.yml) may reboot a host, which only a GPU driver calls for.
        type: bool
        default: false
      rke2_before_restart_tasks:
        description: A task file of your own, run on each node before it is drained and restarted.
        type: str
      rke2_while_drained_tasks:
        description: A task file of your own, run on each node after its drain and before its restart.
        type: str
      rke2_after_restart_tasks:
        description: A task file of your own, run on each node once it is back and uncordoned.
        type: str
      rke2_break_lease:
        description: Take the Lease over from another run. Pass it once, when you know that run to be dead.
        type: bool
        default: false
