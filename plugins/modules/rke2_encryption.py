#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_encryption
short_description: "Internal: Take the encryption key's rotation one stage on"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Without a O(stage), it waits for this server's API to load its keys, and returns C(key_names).
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  stage:
    description: The command of C(rke2 secrets-encrypt).
    type: str
    choices: [prepare, rotate, reencrypt, rotate-keys]
  loaded:
    description: The C(key_names) of each API server. They must be this server's.
    type: list
    elements: list
    default: []
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Take the encryption key's rotation one stage on
  kubemesh.cluster.rke2_encryption:
    stage: prepare
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._operations import _key_rotation

OPTIONS = {
    **DATA_DIR,
    "stage": {"type": "str", "choices": ["prepare", "rotate", "reencrypt", "rotate-keys"]},
    "loaded": {"type": "list", "elements": "list", "default": []},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    if args["stage"] is None:
        return {"key_names": _key_rotation.wait_until_loaded(args["data_dir"], args["timeout"])}
    _key_rotation.Rotation(args["data_dir"], args["timeout"]).advance(args["stage"], args["loaded"])
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
