# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
name: failure_text
short_description: The cause in a failed task's result
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Internal to this collection's roles.
options:
  _input:
    description: The result, such as C(ansible_failed_result).
    type: dict
    required: true
"""

from typing import Any, Callable

from ..plugin_utils._base._variables import plain
from ..plugin_utils._rke2.run import _progress


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"failure_text": lambda result: _progress.failure_text(plain(result))}
