# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: slurm_hosts
short_description: The hosts that run Slurm's jobs
version_added: 0.1.0
author: kubemesh.cluster maintainers (!UNKNOWN)
description: The group C(slurm_nodes), or the one that C(sunk_nodes_group) names.
"""

EXAMPLES = r"""
- name: Add Slurm if it has hosts
  ansible.builtin.include_role:
    name: kubemesh.cluster.sunk
  when: query('kubemesh.cluster.slurm_hosts') | length > 0
"""

RETURN = r"""
_raw:
  description: Their names in the inventory.
  type: list
  elements: str
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils import _groups


class LookupModule(LookupBase):
    def run(self, terms: list[Any], variables: dict[str, Any], **kwargs: Any) -> list[str]:
        return _groups.slurm_hosts(variables, self._templar.template)
