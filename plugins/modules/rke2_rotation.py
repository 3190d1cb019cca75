#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_rotation
short_description: "Internal: Prepare new credentials"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: None of the steps restarts RKE2. Each leaves a restart pending.
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  replaces:
    description: For V(stage), the id of the token that this server was seen with.
    type: str
  step:
    description:
      - V(certificates) asks for new leaf certificates at the next restart.
      - V(stage) writes the new token into this server's configuration, and V(token) makes it the cluster's.
    type: str
    choices: [certificates, stage, token]
    required: true
  secret:
    description: For V(stage), the content of the credentials drop-in. For V(token), the new password.
    type: str
  timeout:
    description: Seconds to wait.
    type: int
    default: 600
"""

EXAMPLES = r"""
- name: Prepare new credentials
  kubemesh.cluster.rke2_rotation:
    step: certificates
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._operations import _token_rotation
from ..module_utils._rke2 import _certificates

OPTIONS = {
    "replaces": {"type": "str"},
    **DATA_DIR,
    "step": {"type": "str", "choices": ["certificates", "stage", "token"], "required": True},
    "secret": {"type": "str", "no_log": True},
    "timeout": {"type": "int", "default": 600},
}
NEEDED = [("step", "stage", ["secret"]), ("step", "token", ["secret"])]


def work(args: Vars, _check_mode: bool) -> Vars:
    if args["step"] == "certificates":
        return {"changed": _certificates.request()}
    if args["step"] == "stage":
        return {"changed": _token_rotation.stage(args["data_dir"], args["secret"], args["replaces"])}
    return {"changed": _token_rotation.rotate(args["data_dir"], args["secret"], args["timeout"])}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False, required_if=NEEDED)


if __name__ == "__main__":
    main()
