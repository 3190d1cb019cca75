# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: l2_staged
short_description: Cilium's pools and policy for the planned L2 settings
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Internal to the role cilium_l2. Returns the C(objects), and the C(text) of the staged file.
positional: versions
options:
  _input:
    description: The plan's L2 values.
    type: dict
    required: true
  versions:
    description: The API version that the cluster serves for each resource.
    type: dict
    required: true
"""

from typing import Any, Callable

from ..plugin_utils._base._variables import plain
from ..plugin_utils._cilium import _pools


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"l2_staged": lambda values, versions: _pools.staged(plain(values), plain(versions))}
