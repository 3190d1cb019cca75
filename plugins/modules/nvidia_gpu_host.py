#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_gpu_host
short_description: "Internal: Finish an NVIDIA driver's installation and describe the host"
description:
  - Does what depends on the outcome of the package installation, then reads the host's GPU state.
    With no options it only reads.
author: kubemesh.cluster maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  build:
    description: Have DKMS build the module if the running kernel has none.
    type: bool
    default: false
  load:
    description: Load the kernel module.
    type: bool
    default: false
  services:
    description: The driver's daemons to start at boot. One that is not installed is passed over.
    type: list
    elements: str
    default: []
  mig_unit:
    description: The text of the unit that makes the MIG devices; empty to remove it.
    type: str
  now:
    description: Also start those at once.
    type: bool
    default: false
attributes:
  check_mode:
    description: Reports what would change.
    support: full
  diff_mode:
    description: Has nothing to show.
    support: none
"""

EXAMPLES = r"""
- name: Build and load the driver
  kubemesh.cluster.nvidia_gpu_host:
    build: true
    load: true
"""

RETURN = r"""
gpu:
  description: The host's GPU state afterwards, as the plan reads it.
  returned: success
  type: dict
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._gpu import _services
from ..module_utils._gpu._host import build, load, observe


def work(params: Vars, check_mode: bool) -> Vars:
    built = params["build"] and build(check_mode)
    loaded = params["load"] and load(check_mode)
    if not check_mode:
        _services.start(params["services"], params["now"])
        if params["mig_unit"] is not None:
            _services.set_mig(params["mig_unit"], params["now"])
    return {
        "changed": bool(built or loaded or params["services"] or params["mig_unit"] is not None),
        "gpu": observe(True, params["data_dir"]),
    }


def main() -> None:
    switches = {name: {"type": "bool", "default": False} for name in ("build", "load", "now")}
    units = {"services": {"type": "list", "elements": "str", "default": []}, "mig_unit": {"type": "str"}}
    run_module(work, {**switches, **units, **DATA_DIR})


if __name__ == "__main__":
    main()
