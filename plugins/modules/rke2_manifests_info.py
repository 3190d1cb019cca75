#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_manifests_info
short_description: "Internal: Read the checksums of our manifests"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server, and only reads. Returns C(checksums), a list.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Read the checksums of our manifests
  kubemesh.cluster.rke2_manifests_info:
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._rke2 import _manifests

OPTIONS = {**DATA_DIR}


def work(args: Vars, _check_mode: bool) -> Vars:
    return {"checksums": sorted(_manifests.checksums(args["data_dir"]).values())}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
