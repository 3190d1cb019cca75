#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_health
short_description: "Internal: Check Slurm from a server"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Makes the checks of M(kubemesh.cluster.slurm_verify) with no kubeconfig on the controller, and submits no job. It also
  fails for a failed GPU, and for a group in which no node takes jobs.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  timeout:
    description: Seconds to wait.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Check Slurm
  kubemesh.cluster.slurm_health:
"""

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._api import ServerApi
from ..module_utils._slurm._verify import Verifier

OPTIONS = {**DATA_DIR, "timeout": {"type": "int", "default": 60}}


def work(args: Vars, _check_mode: bool) -> Vars:
    report = Verifier(ServerApi(args["data_dir"]), args["timeout"], strict=True).run(False, None)
    notes = [f"Note: {note}" for note in report.notes]
    if report.problems:
        raise KubemeshError("\n".join(["Slurm is not healthy.", *(f"- {each}" for each in report.problems), *notes]))
    return {"lines": [f"Slurm passed: {', '.join(report.passed)}.", *notes]}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
