#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_packages
short_description: "Internal: Download or install RKE2's RPMs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Enables our repositories for this call alone, and keeps the packages from restarting RKE2.
extends_documentation_fragment:
  - kubemesh.cluster.common.environment
  - kubemesh.cluster.common.internal
options:
  manager:
    description: The host's package manager.
    type: str
    choices: [dnf, zypper]
    required: true
  names:
    description: The packages.
    type: list
    elements: str
    required: true
  download_only:
    description: Only fill the package manager's cache.
    type: bool
    default: false
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Download or install RKE2's RPMs
  kubemesh.cluster.rke2_packages:
    manager: dnf
    names: [rke2-selinux]
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import ENVIRONMENT, run_module
from ..module_utils._host import _rpm
from ..module_utils._rke2 import _inputs

OPTIONS = {
    **ENVIRONMENT,
    "manager": {"type": "str", "choices": ["dnf", "zypper"], "required": True},
    "names": {"type": "list", "elements": "str", "required": True},
    "download_only": {"type": "bool", "default": False},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    for service in ("rke2-server", "rke2-agent"):
        _inputs.record(service)
    environment = json.loads(args["environment"] or "{}")
    _rpm.install(args["manager"], args["names"], args["download_only"], environment, args["timeout"])
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
