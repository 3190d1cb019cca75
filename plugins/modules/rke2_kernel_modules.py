#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_kernel_modules
short_description: "Internal: Have kernel modules loaded at boot"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Writes our file in one call, where C(copy) would take two.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  at_boot:
    description: The new content of our file in C(modules-load.d).
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Have kernel modules loaded at boot
  kubemesh.cluster.rke2_kernel_modules:
    at_boot: "overlay\n"
"""


from ..module_utils._base import _files, _paths
from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module

OPTIONS = {"at_boot": {"type": "str", "required": True}}


def work(args: Vars, _check_mode: bool) -> Vars:
    _files.write(_paths.MODULES_LOAD, args["at_boot"], 0o644)
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
