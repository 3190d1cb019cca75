#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_patch
short_description: "Internal: Update a host's packages"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Does one step of C(playbooks/patch.yml) on a host. It never reboots.
extends_documentation_fragment:
  - kubemesh.cluster.common.environment
  - kubemesh.cluster.common.internal
options:
  step:
    description:
      - V(look) returns what is C(pending). V(prepare) downloads it, and V(install) installs it.
      - V(check) returns the C(reasons) for a reboot, and fails if the GPUs would not work after one.
      - V(begin) and V(end) set and clear the mark by which a later run finishes this one.
    type: str
    choices: [look, prepare, begin, install, check, end]
    required: true
  packages:
    description: Whether the system's packages take part.
    type: bool
    default: false
  driver:
    description: Whether the GPU driver's packages take part.
    type: bool
    default: false
  ask_reboot:
    description: For V(prepare), have the host count as one that needs a reboot.
    type: bool
    default: false
  timeout:
    description: Seconds to wait for the package manager.
    type: int
    default: 3600
"""

EXAMPLES = r"""
- name: Update a host's packages
  kubemesh.cluster.rke2_patch:
    step: look
    packages: true
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import ENVIRONMENT, run_module
from ..module_utils._host import _reboot
from ..module_utils._operations import _patch

OPTIONS = {
    **ENVIRONMENT,
    "step": {"type": "str", "choices": ["look", "prepare", "begin", "install", "check", "end"], "required": True},
    **{name: {"type": "bool", "default": False} for name in ("packages", "driver", "ask_reboot")},
    "timeout": {"type": "int", "default": 3600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    patch = _patch.Patch(args["packages"], args["driver"], json.loads(args["environment"] or "{}"), args["timeout"])
    step = args["step"]
    if step == "look":
        return {"pending": patch.pending(check_mode)}
    if check_mode:
        return {"changed": step != "check"}
    if step == "check":
        _patch.require_gpu_module()
        return {"reasons": _patch.reboot_reasons()}
    if step == "install":
        patch.install()
    elif step == "prepare":
        if args["packages"]:
            patch.download()
        if args["ask_reboot"]:
            _reboot.ask()
    else:
        _patch.mark(step == "begin")
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
