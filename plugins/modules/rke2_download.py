#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_download
short_description: "Internal: Download a file through the proxy of RKE2"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Retries, checks, and places the file whole. Unlike a task's environment, O(environment) shows in no log.
extends_documentation_fragment:
  - kubemesh.cluster.common.environment
  - kubemesh.cluster.common.internal
options:
  url:
    description: What to download.
    type: str
    required: true
  dest:
    description: Where to put it. Without it, the module only returns the C(location) that O(url) redirects to.
    type: path
  checksums:
    description: The URL of a checksum file that lists the file.
    type: str
"""

EXAMPLES = r"""
- name: Download a file through the proxy of RKE2
  kubemesh.cluster.rke2_download:
    url: https://mirror.example/rke2.linux-amd64.tar.gz
    checksums: https://mirror.example/sha256sum-amd64.txt
    dest: /var/cache/kubemesh/rke2.tar.gz
"""

import json
import os

from ..module_utils._base import _download
from ..module_utils._base._data import Vars
from ..module_utils._base._module import ENVIRONMENT, run_module

OPTIONS = {
    **ENVIRONMENT,
    "url": {"type": "str", "required": True},
    "dest": {"type": "path"},
    "checksums": {"type": "str"},
}


def work(args: Vars, _check_mode: bool) -> Vars:
    os.environ.update(_download.proxy_variables(json.loads(args["environment"] or "{}")))
    if not args["dest"]:
        return {"location": _download.redirect(args["url"])}
    if args["checksums"]:
        return {"changed": _download.listed_file(args["url"], args["dest"], args["checksums"])}
    return {"changed": _download.file(args["url"], args["dest"], None)}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
