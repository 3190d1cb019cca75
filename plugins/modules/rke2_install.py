#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_install
short_description: "Internal: Unpack a verified release"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Unpacks the tarball so that an interrupt never leaves half a release, and starts nothing.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  archive:
    description: The tarball on the host. It is deleted afterwards.
    type: path
    required: true
  version:
    description: The version that it must hold.
    type: str
    required: true
  role:
    description: Which service this host runs.
    type: str
    choices: [server, agent]
    required: true
"""

EXAMPLES = r"""
- name: Unpack a verified release
  kubemesh.cluster.rke2_install:
    archive: /var/cache/kubemesh/rke2.tar.gz
    version: v1.34.3+rke2r1
    role: agent
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._rke2 import _inputs, _release

OPTIONS = {
    "archive": {"type": "path", "required": True},
    "version": {"type": "str", "required": True},
    "role": {"type": "str", "choices": ["server", "agent"], "required": True},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    _inputs.record(f"rke2-{args['role']}")
    _release.install(args["archive"], args["version"])
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
