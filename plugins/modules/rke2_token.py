#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_token
short_description: Read RKE2's join tokens, and manage bootstrap tokens
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description:
  - Runs on an RKE2 server, as root.
  - Reads the server or agent token and checks the CA hash in it against the server's CA.
  - Creates and deletes bootstrap tokens, which join agents only and can expire.
notes:
  - The result holds a secret. Set C(no_log) on the task. Error messages never hold one.
extends_documentation_fragment: kubemesh.cluster.common
attributes:
  check_mode:
    description: Reports what would change. A bootstrap token that would be created is not returned.
    support: full
  diff_mode:
    description: Shows no diff, since it would hold the secret.
    support: none
options:
  kind:
    description:
      - V(agent) joins agents. V(server) joins servers, decrypts snapshots and amounts to cluster-admin.
      - V(bootstrap) manages the token named by O(id).
    type: str
    choices: [agent, server, bootstrap]
    default: agent
  state:
    description: Whether the bootstrap token exists. The other two kinds cannot be deleted.
    type: str
    choices: [present, absent]
    default: present
  id:
    description: The public part of a bootstrap token, six lower-case letters or digits. Needed with O(kind=bootstrap).
    type: str
  ttl:
    description:
      - How long a new bootstrap token lives, such as V(30m), V(24h) or V(7d); V(0) for ever.
      - A live token keeps its expiry. An expired one is replaced.
    type: str
    default: 24h
  description:
    description: A note on the bootstrap token, shown by C(rke2 token list).
    type: str
  wait:
    description: Wait for the server or agent token, which RKE2 writes during its first start.
    type: bool
    default: false
  wait_timeout:
    description: Seconds to wait.
    type: int
    default: 300
  verify_ca:
    description: Fail unless the server or agent token carries the hash of this server's CA.
    type: bool
    default: true
"""

EXAMPLES = r"""
- name: Read the agent token once the server has written it
  kubemesh.cluster.rke2_token:
    wait: true
  register: agent
  no_log: true

- name: Let a rack of agents join for two hours
  kubemesh.cluster.rke2_token:
    kind: bootstrap
    id: rack07
    ttl: 2h
  register: rack
  no_log: true

- name: Withdraw that token
  kubemesh.cluster.rke2_token:
    kind: bootstrap
    id: rack07
    state: absent
"""

RETURN = r"""
token:
  description: The token in its full form, with the CA hash.
  returned: when the token exists
  type: str
  sample: K10<CA hash>::node:<password>
ca_hash:
  description: The SHA-256 hash of the cluster's CA, as tokens carry it.
  returned: when O(state=present)
  type: str
is_server_token:
  description: Whether this is the server token. The agent token is too, on a cluster with no C(agent-token) set.
  returned: for the server and agent tokens
  type: bool
id:
  description: The id of the bootstrap token.
  returned: for a bootstrap token
  type: str
expires:
  description: When the bootstrap token expires, in UTC; null for never.
  returned: for a bootstrap token that exists
  type: str
  sample: "2027-01-01T12:00:00Z"
"""


from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import DATA_DIR, run_module
from ..module_utils._kube._kubectl import Kubectl
from ..module_utils._rke2 import _token_store

OPTIONS = {
    **DATA_DIR,
    "kind": {"type": "str", "choices": ["agent", "server", "bootstrap"], "default": "agent"},
    "state": {"type": "str", "choices": ["present", "absent"], "default": "present"},
    "id": {"type": "str"},
    "ttl": {"type": "str", "default": "24h"},
    "description": {"type": "str"},
    "wait": {"type": "bool", "default": False},
    "wait_timeout": {"type": "int", "default": 300},
    "verify_ca": {"type": "bool", "default": True},
}


def work(args: Vars, check_mode: bool) -> Vars:
    if args["kind"] == "bootstrap":
        token = _token_store.BootstrapToken(Kubectl(args["data_dir"]), args["data_dir"], args["id"])
        if args["state"] == "absent":
            return token.delete(check_mode)
        return token.ensure(args["ttl"], args["description"], check_mode)
    if args["state"] == "absent" or args["id"]:
        raise KubemeshError(f"id and state=absent are for kind=bootstrap, and kind is {args['kind']}.")
    timeout = args["wait_timeout"] if args["wait"] else 0
    return _token_store.read(args["data_dir"], args["kind"], timeout, args["verify_ca"])


def main() -> None:
    run_module(work, OPTIONS, required_if=[("kind", "bootstrap", ["id"])])


if __name__ == "__main__":
    main()
