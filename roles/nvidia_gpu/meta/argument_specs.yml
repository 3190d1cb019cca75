---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Take hosts with NVIDIA GPUs to allocatable nvidia.com/gpu
    description:
      - Installs the driver and the container toolkit on the hosts in C(gpu_nodes), labels their nodes, deploys the
        device plugin or the GPU Operator, and verifies what each node advertises.
    options:
      nvidia_gpu_group:
        description: The inventory group that holds the hosts with GPUs. Each of them must also be a server or an agent.
        type: str
        default: gpu_nodes
      nvidia_gpu_mode:
        description:
          - >-
            What advertises the GPUs to Kubernetes: NVIDIA's device plugin or the GPU Operator. V(none) prepares and labels the
            hosts, and deploys neither.
          - To switch between the plugin and the operator, run once with V(none). The value must be the same on every GPU host.
        type: str
        choices: [device_plugin, operator, none]
        default: device_plugin
      nvidia_gpu_time_slices:
        description: How many pods can share each GPU of this host, by time slicing. V(1) means no sharing.
        type: int
        default: 1
      nvidia_gpu_mig_strategy:
        description: >-
          How this host's MIG devices are advertised. V(single) advertises each as C(nvidia.com/gpu), and V(mixed) by its profile,
          as in C(nvidia.com/mig-1g.10gb).
        type: str
        choices: [none, single, mixed]
        default: none
      nvidia_gpu_mig_layout:
        description:
          - >-
            The MIG devices to create on each GPU, as a list of profiles such as C([3g.40gb, 3g.40gb]). They are created again at
            every boot.
          - To split only some GPUs, give a map from a GPU's index to its list. If unset, no GPU is split.
        type: raw
        default: []
      nvidia_gpu_install_driver:
        description: Install the NVIDIA driver on a host that has none. A working driver is never replaced.
        type: bool
        default: true
      nvidia_gpu_driver_branch:
        description: The driver branch to install, such as V(580). V(auto) chooses one that suits the host's GPUs and distribution.
        type: str
        default: auto
      nvidia_gpu_driver_flavour:
        description: Which kernel modules to install. V(auto) uses the open modules if all of the host's GPUs support them.
        type: str
        choices: [auto, open, proprietary]
        default: auto
      nvidia_gpu_driver_packages:
        description: Driver packages to install from the host's own repositories, in place of those that the role would choose.
        type: list
        elements: str
        default: []
      nvidia_gpu_hold_driver:
        description: >-
          Hold the driver's packages at their version, so that an unattended upgrade cannot install libraries that do not match the
          loaded kernel module.
        type: bool
        default: true
      nvidia_gpu_driver_repo_url:
        description: The URL of NVIDIA's driver repositories, or of a mirror. It is used on Debian and the RHEL family.
        type: str
        default: https://developer.download.nvidia.com/compute/cuda/repos
      nvidia_gpu_driver_key_url:
        description: The URL of the key that signs the driver repository. If empty, NVIDIA's key file in that repository is used.
        type: str
        default: ""
      nvidia_gpu_epel_url:
        description: The URL of EPEL or of a mirror, from which the RHEL family gets DKMS. It is not used on a host that already has EPEL.
        type: str
        default: https://dl.fedoraproject.org/pub/epel
      nvidia_gpu_install_toolkit:
        description: Install the NVIDIA Container Toolkit on a host that does not have it.
        type: bool
        default: true
      nvidia_gpu_toolkit_version:
        description: >-
          The exact version of the toolkit, such as V(1.20.0). If empty, a host keeps the version that it has, and a host with none
          gets 1.20.0.
        type: str
        default: ""
      nvidia_gpu_toolkit_repo_url:
        description: The URL of the toolkit's repositories, or of a mirror.
        type: str
        default: https://nvidia.github.io/libnvidia-container
      nvidia_gpu_toolkit_key_url:
        description: The URL of the key that signs the toolkit repository. If empty, the file C(gpgkey) in that repository is used.
        type: str
        default: ""
      nvidia_gpu_chart_repo:
        description: >-
          The Helm repository or C(oci://) path that holds the chart of the device plugin or the GPU Operator. If empty, NVIDIA's
          repository is used. The value must be the same on every GPU host.
        type: str
        default: ""
      nvidia_gpu_chart_version:
        description: >-
          The version of that chart. If empty, it is 0.20.0 for the device plugin and v26.7.0 for the GPU Operator. The value must
          be the same on every GPU host.
        type: str
        default: ""
      nvidia_gpu_chart_values:
        description: >-
          Helm values for that chart, merged over those that the role sets. Your tolerations are added to the role's. The value must
          be the same on every GPU host.
        type: dict
        default: {}
      nvidia_gpu_test_pod:
        description: Also check this host by running a pod that requests a GPU and runs C(nvidia-smi).
        type: bool
        default: false
      nvidia_gpu_test_image:
        description: The image of that test pod. Any image with glibc works, because the toolkit mounts C(nvidia-smi) into it.
        type: str
        default: docker.io/library/debian:13-slim
