---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Bring the hosts of the play to a verified RKE2 cluster, or change it safely
    description:
      - The role checks the inventory, reads the hosts' state, prints a plan, changes only what differs, and verifies the result.
      - The roles rke2_server and rke2_agent take the same variables.
    options:
      rke2_servers_group:
        description: The inventory group that holds the servers.
        type: str
        default: rke2_servers
      rke2_agents_group:
        description: The inventory group that holds the agents.
        type: str
        default: rke2_agents
      rke2_cluster_name:
        description: The cluster's name. The kubeconfig uses it for its context, cluster and user.
        type: str
        default: kubemesh
      rke2_kubeconfig_path:
        description:
          - The file on the controller to which the admin kubeconfig is written. With an empty string, none is written.
          - C({cluster_name}) stands for O(rke2_cluster_name).
        type: str
        default: ~/.kube/{cluster_name}.yaml
      rke2_job:
        description:
          - Set this when AWX or Semaphore runs the playbook, as the supplied templates do.
          - >-
            The admin kubeconfig is then deleted when the run ends. A path for a file that must be kept, such as a backup, is
            refused if it is in the job's home or project folder.
        type: bool
        default: false
      rke2_files_dir:
        description:
          - >-
            A folder to search for the files that other variables name by a relative path. It is searched after the inventory's
            folder, and is itself relative to the current folder.
          - Set it for AWX, which gives a job the inventory without the files beside it.
        type: str
      rke2_fail_on_drift:
        description: Make C(site.yml --check) fail if it would change the nodes, Slurm or Flux.
        type: bool
        default: false
      rke2_version:
        description:
          - The exact RKE2 release to run, such as C(v1.34.3+rke2r1).
          - If unset, a running cluster keeps its version, and a new cluster gets the current release of O(rke2_channel).
        type: str
      rke2_channel:
        description: The release channel from which a new cluster takes its version. It is looked up once, and never upgrades a cluster.
        type: str
        default: stable
      rke2_channel_url:
        description: The URL at which O(rke2_channel) is looked up. The request comes from the first server, and not from the controller.
        type: str
        default: https://update.rke2.io/v1-release/channels
      rke2_download_url:
        description: The URL under which hosts download C(<version>/rke2.linux-<arch>.tar.gz) and its checksum file.
        type: str
        default: https://github.com/rancher/rke2/releases/download
      rke2_install_method:
        description:
          - How RKE2 is installed. V(auto) uses RPMs on the RHEL family and SLES 16, and the tarball on other systems and in an air gap.
          - A host that already has RKE2 keeps its method.
        type: str
        choices: [auto, tarball, rpm]
        default: auto
      rke2_rpm_url:
        description: The URL of RKE2's RPM repositories, or of a mirror that has the same paths and C(public.key).
        type: str
        default: https://rpm.rancher.io
      rke2_rpm_channel:
        description: Which of RKE2's RPM repositories to use. A new release appears in V(latest) before it appears in V(stable).
        type: str
        choices: [stable, latest]
        default: stable
      rke2_artifacts_dir:
        description:
          - >-
            For an air gap, the folder on the controller that C(playbooks/download.yml) fills. Hosts get RKE2 from there, and do not
            download it.
          - If O(rke2_version) is unset, a new cluster gets the newest release in the folder.
        type: path
      rke2_architectures:
        description: >-
          The architectures for which C(playbooks/download.yml) downloads files: C(amd64), C(arm64) or both. If unset, the playbook
          connects to the hosts to find out.
        type: list
        elements: str
        default: []
      rke2_environment:
        description:
          - Environment variables for the RKE2 service. C(HTTP_PROXY), C(HTTPS_PROXY) and C(NO_PROXY) also apply to the hosts' downloads.
          - The nodes' networks, the API address, and the pod and service ranges are added to the service's C(NO_PROXY).
        type: dict
        default: {}
      rke2_firewall:
        description: >-
          What to do on a host that runs ufw or firewalld. V(open) opens the cluster's ports, V(leave) changes nothing, and
          V(disable) turns the firewall off.
        type: str
        choices: [open, leave, disable]
        default: open
      rke2_audit_policy:
        description: A file on the controller that holds the API server's audit policy.
        type: path
      rke2_admission_config:
        description: A file on the controller that holds the API server's admission configuration. It replaces the one that RKE2 supplies.
        type: path
      rke2_config:
        description:
          - Keys of RKE2's C(config.yaml), for every node. A key that only servers accept is written only on servers.
          - >-
            The next three variables are merged over this one. A later value replaces an earlier one, C(key+) appends to a list, and
            null removes a key.
        type: dict
        default: {}
      rke2_server_config:
        description: Keys of C(config.yaml) for servers, merged over O(rke2_config).
        type: dict
        default: {}
      rke2_agent_config:
        description: Keys of C(config.yaml) for agents, merged over O(rke2_config).
        type: dict
        default: {}
      rke2_host_config:
        description: Keys of C(config.yaml) for one host, merged over the three variables above.
        type: dict
        default: {}
      rke2_extra_config_keys:
        description: >-
          Keys of C(config.yaml) to accept although this collection does not know them. Use it for keys that a newer RKE2 has added.
        type: list
        elements: str
        default: []
      rke2_token:
        description: The server token, which C(rotate_token.yml) and C(restore.yml) use too. If unset, a new cluster gets a random one.
        type: str
        no_log: true
      rke2_api_address:
        description:
          - A DNS name or address that you provide, such as a load balancer's, and that leads to ports 6443 and 9345 of the servers.
          - It is added to the API's certificate and written to the kubeconfig, and agents join through it.
        type: str
      rke2_api_vip:
        description:
          - An unused address on the servers' network. kube-vip assigns it to one server at a time, as a floating address for the API.
          - It is added to the API's certificate. The kubeconfig and the agents use it, unless O(rke2_api_address) is also set.
        type: str
      rke2_api_vip_image:
        description: The container image of kube-vip.
        type: str
        default: ghcr.io/kube-vip/kube-vip:v1.2.3
      rke2_node_name:
        description: The node's name in Kubernetes. If unset, it is the hostname in lower case. A node that has joined keeps its name.
        type: str
      rke2_node_ip:
        description:
          - The node's IP address, or one IPv4 and one IPv6 address for dual stack. A node that has joined keeps its address.
          - If unset, the host's address on the servers' network is used.
        type: list
        elements: str
        default: []
      rke2_node_interface:
        description: The network interface whose address the node uses. Set this or O(rke2_node_ip).
        type: str
      rke2_node_labels:
        description: The node's labels, as a map. Each run sets them through the Kubernetes API, with no restart.
        type: raw
        default: {}
      rke2_node_taints:
        description: The node's taints, each as C(key=value:Effect). Each run sets them through the Kubernetes API, with no restart.
        type: list
        elements: str
        default: []
      rke2_registries:
        description: >-
          The content of RKE2's C(registries.yaml). Give its TLS files as paths on the controller, and they are copied to the nodes.
        type: dict
        default: {}
      rke2_chart_values:
        description: >-
          Helm values for the charts that come with RKE2, as a map from a chart's name to its values. They are merged over the
          values that the collection sets.
        type: dict
        default: {}
      rke2_manifests:
        description: >-
          Kubernetes manifests to apply. Each entry is the path of a file on the controller, or a map with C(name) and C(content).
        type: list
        elements: raw
        default: []
      rke2_charts:
        description:
          - Your own Helm charts, which are installed in the order of this list. Each entry has C(name), C(repo) and C(version).
          - It can also have C(chart), C(namespace), C(values), C(username), C(password), C(ca_file), C(plain_http), C(wait) and C(state).
          - >-
            To uninstall a chart, set C(state: absent). A chart that you only remove from the list stays installed.
        type: list
        elements: raw
        default: []
      rke2_host_files:
        description:
          - >-
            Text files to put on the host because RKE2's config refers to them. Each entry has C(dest), either C(src) or C(content),
            and optionally C(mode).
          - Changing a file restarts RKE2 on the node.
        type: list
        elements: raw
        default: []
      rke2_maintenance:
        description: >-
          Set this on a host to drain its node and have runs skip it, so that you can switch it off. Unset it to bring the host
          back.
        type: bool
        default: false
      rke2_batch_size:
        description: How many agents restart at the same time, as a number or as a percentage of all agents.
        type: str
        default: 20%
      rke2_drain:
        description: Drain each node before it restarts. In a cluster of one node, that node is never drained.
        type: bool
        default: true
      rke2_timeout:
        description: How many seconds a run waits for any one step, such as a drain or a node becoming Ready.
        type: int
        default: 600
      rke2_allow_restart:
        description: Allow a run to restart RKE2. If false, the run writes the changes and reports the nodes that still need a restart.
        type: bool
        default: true
      rke2_allow_reboot:
        description: Allow C(site.yml) to reboot a host. It does so only when a GPU driver needs it.
        type: bool
        default: false
      rke2_before_restart_tasks:
        description: A file of your own Ansible tasks, which run on each node before it is drained and restarted.
        type: str
      rke2_while_drained_tasks:
        description: A file of your own Ansible tasks, which run on each node after it is drained and before it restarts.
        type: str
      rke2_after_restart_tasks:
        description: A file of your own Ansible tasks, which run on each node after it has restarted and been uncordoned.
        type: str
      rke2_break_lease:
        description: >-
          Take over the Lease with which another run has locked the cluster. Pass this for one run, and only if you know that the
          other run has ended.
        type: bool
        default: false
