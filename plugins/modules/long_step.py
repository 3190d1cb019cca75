#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: long_step
short_description: "Internal: Run a slow module, and show progress"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Runs a module that can take minutes, and shows that it is still at work. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Run a slow module, and show progress
  kubemesh.cluster.long_step:
    ansible.builtin.reboot: {}
"""
