#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_client
short_description: "Internal: Grant or revoke a client's access"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: The module runs on a server. The action of this name keeps the client's kubeconfig. Run it with C(no_log).
extends_documentation_fragment:
  - kubemesh.cluster.common
  - kubemesh.cluster.common.internal
options:
  name:
    description: The client.
    type: str
    required: true
  state:
    description: What to do.
    type: str
    choices: [present, revoked]
    default: present
  role:
    description: The role to bind.
    type: str
    default: view
  role_kind:
    description: Its kind.
    type: str
    choices: [ClusterRole, Role]
    default: ClusterRole
  namespace:
    description: The namespace to bind it in. Unset, the whole cluster.
    type: str
  seconds:
    description: The life of a new token.
    type: int
    default: 86400
  token:
    description: The token that the client has, to keep if it is still good.
    type: str
"""

EXAMPLES = r"""
- name: Grant or revoke a client's access
  kubemesh.cluster.rke2_client:
    name: ci
  no_log: true
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._operations._client_access import Client, Grant

OPTIONS = {
    **DATA_DIR,
    "name": {"type": "str", "required": True},
    "state": {"type": "str", "choices": ["present", "revoked"], "default": "present"},
    "role": {"type": "str", "default": "view"},
    "role_kind": {"type": "str", "choices": ["ClusterRole", "Role"], "default": "ClusterRole"},
    "namespace": {"type": "str"},
    "seconds": {"type": "int", "default": 86400},
    "token": {"type": "str", "no_log": True},
}


def work(args: Vars, check_mode: bool) -> Vars:
    client, result = Client(Kubectl(args["data_dir"]), args["name"], check_mode), {}
    if args["state"] == "revoked":
        client.revoke()
    else:
        grant = Grant(args["role_kind"], args["role"], args["namespace"])
        result = client.grant(grant, args["seconds"], args["token"] or "")
    return {"changed": bool(client.changes), "changes": client.changes, **result}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
