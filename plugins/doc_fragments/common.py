"""Documentation that modules share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  data_dir:
    description: RKE2's C(data-dir) on the host.
    type: path
    default: /var/lib/rancher/rke2
"""

    ENVIRONMENT = r"""
options:
  environment:
    description: C(rke2_environment) as JSON. Its proxy settings are used.
    type: str
"""

    INTERNAL = r"""
options: {}
notes:
  - Internal to this collection's roles. Its options and results can change in any release.
"""
