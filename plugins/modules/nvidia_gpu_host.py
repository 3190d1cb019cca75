#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: nvidia_gpu_host
short_description: Finish an NVIDIA driver's installation and describe the host (internal)
description:
  - Does what depends on the outcome of the package installation, then reads the host's GPU state.
    With no options it only reads.
author: kubemesh.cluster maintainers (!UNKNOWN)
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  hold:
    description: Hold every installed package of the driver, dependencies included.
    type: bool
    default: false
  build:
    description: Have DKMS build the module if the running kernel has none.
    type: bool
    default: false
  load:
    description: Load the kernel module.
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
- name: Hold and load the driver
  kubemesh.cluster.nvidia_gpu_host:
    hold: true
    load: true
"""

RETURN = r"""
held:
  description: The packages that were not held before.
  returned: success
  type: list
  elements: str
gpu:
  description: The host's GPU state afterwards, as the plan reads it.
  returned: success
  type: dict
"""

from typing import Any

from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._gpu._host import build, hold, load, observe


def work(params: dict[str, Any], check_mode: bool) -> dict[str, Any]:
    built = params["build"] and build(check_mode)
    held = hold(check_mode) if params["hold"] else []
    loaded = params["load"] and load(check_mode)
    return {"changed": bool(built or held or loaded), "held": held, "gpu": observe(True, params["data_dir"])}


def main() -> None:
    switches = {name: {"type": "bool", "default": False} for name in ("hold", "build", "load")}
    run_module(work, {**switches, **DATA_DIR})


if __name__ == "__main__":
    main()
