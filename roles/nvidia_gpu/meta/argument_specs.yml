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
        description: The inventory group of the hosts with GPUs. Each must also be a server or an agent.
        type: str
        default: gpu_nodes
      nvidia_gpu_mode:
        description:
          - What advertises the GPUs. V(none) prepares and labels the hosts but deploys nothing.
          - To change between the other two, run once with V(none). The same on every GPU host.
        type: str
        choices: [device_plugin, operator, none]
        default: device_plugin
      nvidia_gpu_time_slices:
        description: How many pods may share each C(nvidia.com/gpu) of this host. V(1) means no sharing.
        type: int
        default: 1
      nvidia_gpu_mig_strategy:
        description: How this host's MIG devices are advertised.
        type: str
        choices: [none, single, mixed]
        default: none
      nvidia_gpu_mig_layout:
        description:
          - The MIG profiles to make on each GPU, now and at every boot, such as C([3g.40gb, 3g.40gb]).
          - A map from a GPU's index to its list splits only those GPUs. Unset, the role partitions nothing.
        type: raw
        default: []
      nvidia_gpu_install_driver:
        description: Install the driver where there is none. A working driver is never replaced.
        type: bool
        default: true
      nvidia_gpu_driver_branch:
        description: The branch to install, such as V(580). V(auto) chooses from the host's GPUs and distribution.
        type: str
        default: auto
      nvidia_gpu_driver_flavour:
        description: The kernel modules to install. V(auto) takes the open ones wherever every GPU supports them.
        type: str
        choices: [auto, open, proprietary]
        default: auto
      nvidia_gpu_driver_packages:
        description: Packages to install from the host's own repositories, in place of the role's choice.
        type: list
        elements: str
        default: []
      nvidia_gpu_hold_driver:
        description: Hold the driver's packages, so that an unattended upgrade cannot break the loaded module.
        type: bool
        default: true
      nvidia_gpu_driver_repo_url:
        description: NVIDIA's driver repositories or a mirror, for Debian and the RHEL family.
        type: str
        default: https://developer.download.nvidia.com/compute/cuda/repos
      nvidia_gpu_driver_key_url:
        description: The key that signs the driver repository. Empty for NVIDIA's key file in that repository.
        type: str
        default: ""
      nvidia_gpu_epel_url:
        description: EPEL or a mirror, for DKMS on the RHEL family. Not used on a host that already has EPEL.
        type: str
        default: https://dl.fedoraproject.org/pub/epel
      nvidia_gpu_install_toolkit:
        description: Install the NVIDIA Container Toolkit where there is none.
        type: bool
        default: true
      nvidia_gpu_toolkit_version:
        description: Exact toolkit version, such as V(1.20.0). Empty keeps what a host has, and otherwise takes 1.20.0.
        type: str
        default: ""
      nvidia_gpu_toolkit_repo_url:
        description: The toolkit's repositories or a mirror.
        type: str
        default: https://nvidia.github.io/libnvidia-container
      nvidia_gpu_toolkit_key_url:
        description: The key that signs the toolkit repository. Empty for C(gpgkey) in that repository.
        type: str
        default: ""
      nvidia_gpu_chart_repo:
        description: A Helm repository or C(oci://) path that holds the chart. Empty for NVIDIA's. The same on every GPU host.
        type: str
        default: ""
      nvidia_gpu_chart_version:
        description: Empty for device plugin 0.20.0 or GPU Operator v26.7.0. The same on every GPU host.
        type: str
        default: ""
      nvidia_gpu_chart_values:
        description: Helm values merged over the role's own. Tolerations are added. The same on every GPU host.
        type: dict
        default: {}
      nvidia_gpu_test_pod:
        description: Verify this host with a pod that asks for a GPU and runs C(nvidia-smi).
        type: bool
        default: false
      nvidia_gpu_test_image:
        description: The test pod's image. Any image with glibc will do, since the toolkit mounts C(nvidia-smi) into it.
        type: str
        default: docker.io/library/debian:13-slim
