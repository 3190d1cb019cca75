#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: node_gpu_facts
short_description: Gather facts about a host's NVIDIA GPUs and their driver
description:
  - Finds NVIDIA GPUs in sysfs, so it works before any driver is installed. Bridges, switches and audio functions are
    not counted.
  - Asks C(nvidia-smi) for the details when the kernel module is loaded. A missing, failing or hanging C(nvidia-smi)
    gives a state and a reason, never a failed task.
author: kubemesh.cluster maintainers (!UNKNOWN)
options:
  timeout:
    description: Seconds that all calls to C(nvidia-smi) may take together.
    type: float
    default: 30
attributes:
  check_mode:
    description: Never changes the host.
    support: full
  diff_mode:
    description: Has nothing to show.
    support: none
  facts:
    description: Sets C(ansible_facts.node_gpu).
    support: full
"""

EXAMPLES = r"""
- name: Gather GPU facts
  kubemesh.cluster.node_gpu_facts:

- name: Require a working driver
  ansible.builtin.assert:
    that: ansible_facts.node_gpu.state == "ready"
    fail_msg: "{{ ansible_facts.node_gpu.reason }}"
"""

RETURN = r"""
ansible_facts:
  description: The facts.
  returned: always
  type: dict
  contains:
    node_gpu:
      description: The host's NVIDIA GPUs and their driver. A value that is not known is null.
      type: dict
      contains:
        state:
          description: Whether the GPUs can be used.
          type: str
          choices: [none, no_driver, reboot_needed, broken, ready]
        reason:
          description: Why the state is what it is.
          type: str
        count:
          description: Number of physical GPUs.
          type: int
        driver_version:
          description: Version of the loaded driver.
          type: str
          sample: "595.80"
        module_flavour:
          description: Flavour of the loaded kernel module.
          type: str
          choices: [open, proprietary]
        toolkit_version:
          description: Version of the NVIDIA Container Toolkit.
          type: str
          sample: 1.20.0
        gpus:
          description: One entry per physical GPU, in PCI order.
          type: list
          elements: dict
          contains:
            name:
              description: Product name.
              type: str
              sample: NVIDIA GB10
            uuid:
              description: The GPU's UUID.
              type: str
            pci_address:
              description: Address as sysfs writes it.
              type: str
              sample: "000f:01:00.0"
            pci_device_id:
              description: PCI device id.
              type: str
              sample: "0x2e12"
            kernel_driver:
              description: The kernel driver that holds the device, such as V(nvidia), V(nouveau) or V(vfio-pci).
              type: str
            architecture:
              description: Known from the device id even with no driver.
              type: str
              sample: Blackwell
            compute_capability:
              description: CUDA compute capability. Old drivers do not report it.
              type: str
              sample: "12.1"
            memory_mib:
              description: The GPU's own memory. Null on a GPU that shares the host's, such as the GB10.
              type: int
            mig_mode:
              description: Null on a GPU without MIG.
              type: str
              choices: [enabled, disabled]
            mig_devices:
              description: The C(profile) and C(uuid) of each MIG device.
              type: list
              elements: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._gpu._facts import collect


def main() -> None:
    module = AnsibleModule(argument_spec={"timeout": {"type": "float", "default": 30}}, supports_check_mode=True)
    if module.params["timeout"] <= 0:
        module.fail_json(msg=f"timeout is {module.params['timeout']:g}; give a number of seconds above 0.")
    module.exit_json(changed=False, ansible_facts={"node_gpu": collect(module.params["timeout"])})


if __name__ == "__main__":
    main()
