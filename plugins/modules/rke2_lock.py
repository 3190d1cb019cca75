#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_lock
short_description: "Internal: Hold a lock on a server against concurrent runs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Takes or releases the lock that stands in for the Lease while no API answers.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  identity:
    description: Who this run is.
    type: str
    required: true
  state:
    description: What to do. V(checked) only looks at O(blank).
    type: str
    choices: [held, released, checked]
    default: held
  seconds:
    description: How long the lock lasts.
    type: int
    default: 1800
  blank:
    description: Fail if the server has cluster data.
    type: bool
    default: false
  replaces:
    description: A holder that is known to be gone.
    type: str
"""

EXAMPLES = r"""
- name: Hold a lock on a server against concurrent runs
  kubemesh.cluster.rke2_lock:
    identity: operator@laptop
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._rke2 import _installation, _lock

OPTIONS = {
    **DATA_DIR,
    "identity": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["held", "released", "checked"], "default": "held"},
    "seconds": {"type": "int", "default": 1800},
    "blank": {"type": "bool", "default": False},
    "replaces": {"type": "str"},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    if args["state"] == "held":
        _lock.hold(args["identity"], args["seconds"], args["replaces"])
    founded = args["blank"] and _installation.holds_server_data(args["data_dir"])
    if args["state"] == "released" or founded:
        _lock.release(args["identity"])
    if founded:
        raise KubemeshError("another run has created a cluster here since this one looked. Run again.")
    return {}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
