#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_helm_charts
short_description: "Internal: Install and check the user's charts"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs on a server. It returns the problems of C(rke2_charts), and then those of the user's manifests.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  charts:
    description: C(rke2_charts) as JSON, in the form that the settings give it.
    type: str
    required: true
  policy:
    description: Their C(failurePolicy).
    type: str
    required: true
  apply:
    description: Set to false to verify only.
    type: bool
    default: true
  placed:
    description: The HelmCharts in the manifests, each with C(namespace), C(name) and C(pods).
    type: list
    elements: dict
    default: []
  copies:
    description: The checksums of the other servers' manifests, which count as applied too.
    type: list
    elements: str
    default: []
  timeout:
    description: Seconds to wait for each chart.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Install and check the user's charts
  kubemesh.cluster.rke2_helm_charts:
    charts: "[]"
    policy: retry
"""

import json

from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._api import ServerApi
from ..module_utils._rke2 import _own_charts

OPTIONS = {
    **DATA_DIR,
    "charts": {"type": "str", "required": True, "no_log": True},
    "policy": {"type": "str", "required": True},
    "apply": {"type": "bool", "default": True},
    "placed": {"type": "list", "elements": "dict", "default": []},
    "copies": {"type": "list", "elements": "str", "default": []},
    "timeout": {"type": "int", "default": 600},
}


def work(args: Vars, check_mode: bool) -> Vars:
    api, write, timeout = ServerApi(args["data_dir"]), args["apply"] and not check_mode, args["timeout"]
    changed, problems = _own_charts.settle(api, json.loads(args["charts"]), args["policy"], write, timeout)
    problems = problems or list(
        _own_charts.placed_problems(api, args["data_dir"], args["placed"], args["copies"], timeout)
    )
    return {"changed": changed, "problems": problems}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
