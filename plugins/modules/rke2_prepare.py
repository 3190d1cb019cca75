#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_prepare
short_description: "Internal: Download a release, and prepare the kernel"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Does in one call what every new host needs.
extends_documentation_fragment:
  - kubemesh.cluster.common.environment
  - kubemesh.cluster.common.internal
options:
  release:
    description: The tarball's C(url), the address of its C(checksums), and the C(path) to keep it at.
    type: dict
  modules:
    description: The kernel modules to load.
    type: list
    elements: str
    default: []
  at_boot:
    description: The new content of our file in C(modules-load.d). Empty leaves it as it is.
    type: str
    default: ""
  sysctls:
    description: Values to set, and to add to our file in C(sysctl.d).
    type: dict
    default: {}
"""

EXAMPLES = r"""
- name: Prepare the kernel
  kubemesh.cluster.rke2_prepare:
    modules: [overlay]
    at_boot: "overlay\n"
"""


import json
import os

from ..module_utils._base import _download
from ..module_utils._base._data import Vars
from ..module_utils._base._module import ENVIRONMENT, run_module
from ..module_utils._host import _kernel

OPTIONS = {
    **ENVIRONMENT,
    "release": {"type": "dict"},
    "modules": {"type": "list", "elements": "str", "default": []},
    "at_boot": {"type": "str", "default": ""},
    "sysctls": {"type": "dict", "default": {}},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    os.environ.update(_download.proxy_variables(json.loads(args["environment"] or "{}")))
    release = args["release"]
    fetched = bool(release) and _download.listed_file(release["url"], release["path"], release["checksums"])
    _kernel.load(args["modules"], args["at_boot"])
    _kernel.add_sysctls(args["sysctls"])
    return {"changed": bool(fetched or args["modules"] or args["at_boot"] or args["sysctls"])}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
