#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: sunk_acceptance
short_description: "Internal: Run Slurm's acceptance suite"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: >-
  Runs real jobs as a user, and prints a table of their results. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Run Slurm's acceptance suite
  kubemesh.cluster.sunk_acceptance:
"""
