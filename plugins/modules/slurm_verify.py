#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: slurm_verify
short_description: Check a Slurm that the role C(sunk) installed
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description:
  - Checks the pods, C(sinfo), a user's home and the metrics, and waits through start-up delays.
  - Fails if other users can replace a home, if a mount is missing, or if SSH is not at its fixed address.
  - Nodes that are not Ready, or that an administrator or the GPU check has drained, are noted and left out.
  - A failure says what was seen, and what that usually means. It never reports a change.
extends_documentation_fragment: kubemesh.cluster.slurm
attributes:
  check_mode:
    description: Submits no job.
    support: full
  diff_mode:
    description: Shows no diff.
    support: none
options:
  jobs:
    description:
      - In each node group that has an idle node, also run C(srun) as the user, pass a file through C(/home) in both
        directions, and list the GPUs from a job.
    type: bool
    default: false
  user:
    description: Whose home and jobs to check. Unset, the first user by name who has no limits of their own.
    type: str
  timeout:
    description: Seconds to wait, for all checks together.
    type: int
    default: 900
"""

EXAMPLES = r"""
- name: Slurm runs alice's jobs
  kubemesh.cluster.slurm_verify:
    kubeconfig: ~/.kube/rke2.yaml
    jobs: true
    user: alice
"""

RETURN = r"""
passed:
  description: The checks that passed.
  type: list
  elements: str
  returned: when the cluster has Slurm
  sample: [pods, sinfo, user, srun as alice in cpu, shared /home in cpu, login, metrics]
notes:
  description: What was left out, and why.
  type: list
  elements: str
  returned: when the cluster has Slurm
problems:
  description: What failed, each with its advice.
  type: list
  elements: str
  returned: when the cluster has Slurm
jobs_ran:
  description: Whether any job was submitted.
  type: bool
  returned: when the cluster has Slurm
login:
  description: Where SSH is served. With C(forward), that is once the port is forwarded to C(service).
  type: dict
  returned: success
  sample: {host: 203.0.113.13, port: 30022, namespace: slurm, service: slurm-login-main}
"""

from dataclasses import asdict

from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import run_module
from ..module_utils._kube._api import CONNECTION, Api
from ..module_utils._slurm import _login
from ..module_utils._slurm import _verify as _slurm_verify

OPTIONS = {
    **CONNECTION,
    "jobs": {"type": "bool", "default": False},
    "user": {"type": "str"},
    "timeout": {"type": "int", "default": 900},
}


def work(args: Vars, check_mode: bool) -> Vars:
    api = Api(args["kubeconfig"], args["context"])
    verifier = _slurm_verify.Verifier(api, args["timeout"])
    report = verifier.run(args["jobs"] and not check_mode, args["user"])
    if report.problems:
        raise KubemeshError("\n- ".join(["Slurm is not healthy.", *report.problems]), **asdict(report))
    return {**asdict(report), "login": _login.login_address(api, verifier.slurm)}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
