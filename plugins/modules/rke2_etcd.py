#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_etcd
short_description: "Internal: Read the health of this server's etcd member"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Returns C(healthy) and the member list.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  timeout:
    description: Seconds to give an unhealthy member.
    type: int
    default: 0
"""

EXAMPLES = r"""
- name: Read the health of this server's etcd member
  kubemesh.cluster.rke2_etcd:
    timeout: 20
"""


from ..module_utils._base import _wait
from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._rke2 import _etcd

OPTIONS = {
    **DATA_DIR,
    "timeout": {"type": "int", "default": 0},
}


def work(args: Vars, _check_mode: bool) -> _etcd.Etcd:
    return _wait.poll(lambda: _etcd.observe(args["data_dir"]), lambda seen: bool(seen["healthy"]), args["timeout"])


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
