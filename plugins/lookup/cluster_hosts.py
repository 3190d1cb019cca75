# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: cluster_hosts
short_description: The host pattern of the cluster's servers and agents
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description:
  - For a play's C(hosts). It honours C(rke2_servers_group) and C(rke2_agents_group).
  - It sees them in the inventory only from a playbook's second play on, which is what the example's first is for.
  - With no server in the inventory it matches every host and the controller, so that validation runs and fails,
    where Ansible would skip the play and report success.
options:
  otherwise:
    description: The pattern for an inventory with no server.
    type: str
    default: all:localhost
  part:
    description: Only the hosts for this role's play in C(site.yml), and none if the inventory does not ask for it.
    type: str
    choices: [sunk, flux]
"""

EXAMPLES = r"""
- name: Read the inventory
  hosts: all
  gather_facts: false
  tasks: []

- name: Converge the cluster
  hosts: "{{ lookup('kubemesh.cluster.cluster_hosts') }}"
  roles: [kubemesh.cluster.rke2]
"""

RETURN = r"""
_raw:
  description: The pattern.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..module_utils._base._data import Vars
from ..plugin_utils._base import _groups

NOBODY = "!all"


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: Vars, **kwargs: Any) -> list[str]:
        servers, agents = _groups.names(variables, self._templar.template)
        groups = variables.get("groups", {})
        part = kwargs.get("part")
        if part == "flux":
            url = _groups.value(variables, self._templar.template, groups.get(servers, [])[:1], "flux_git_url")
            return [servers if groups.get(servers) and str(url or "").strip() else NOBODY]
        if part == "sunk" and not _groups.slurm_hosts(variables, self._templar.template):
            return [NOBODY]
        if not groups.get(servers):
            return [kwargs.get("otherwise", "all:localhost")]
        return [":".join(name for name in (servers, agents) if groups.get(name))]
