#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_kernel_modules
short_description: Load kernel modules, now and at boot
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Does in one call what would take a call of C(modprobe) for each module, and two of C(copy).
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  load:
    description: The modules to load now.
    type: list
    elements: str
    required: true
  at_boot:
    description: The new content of our file in C(modules-load.d). Empty leaves the file as it is.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Load kernel modules, now and at boot
  kubemesh.cluster.rke2_kernel_modules:
    load: [overlay]
    at_boot: "overlay\n"
"""

from typing import Any

from ..module_utils._base import _files, _paths, _process
from ..module_utils._base._module import run_module

OPTIONS = {"load": {"type": "list", "elements": "str", "required": True}, "at_boot": {"type": "str", "required": True}}


def work(args: dict[str, Any], _check_mode: bool) -> dict[str, Any]:
    if args["load"]:
        _process.run(["modprobe", "--all", *args["load"]])
    if args["at_boot"]:
        _files.write(_paths.MODULES_LOAD, args["at_boot"], 0o644)
    return {"changed": bool(args["load"] or args["at_boot"])}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
