#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_lease
short_description: "Internal: Hold the Lease against concurrent runs"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Takes, renews or releases the Lease.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  identity:
    description: Who this run is.
    type: str
    required: true
  state:
    description: What to do.
    type: str
    choices: [held, released]
    default: held
  seconds:
    description: How long the Lease lasts unless renewed.
    type: int
    default: 1800
  replaces:
    description: A holder that is known to be gone.
    type: str
"""

EXAMPLES = r"""
- name: Hold the Lease against concurrent runs
  kubemesh.cluster.rke2_lease:
    identity: operator@laptop
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube import _lease
from ..module_utils._kube._kubectl import Kubectl

OPTIONS = {
    **DATA_DIR,
    "identity": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["held", "released"], "default": "held"},
    "seconds": {"type": "int", "default": 1800},
    "replaces": {"type": "str"},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    kubectl = Kubectl(args["data_dir"])
    if args["state"] == "held":
        _lease.hold(kubectl, args["identity"], args["seconds"], args["replaces"])
    else:
        _lease.release(kubectl, args["identity"])
    return {"held": args["state"] == "held"}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
