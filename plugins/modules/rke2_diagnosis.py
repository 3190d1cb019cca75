#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: rke2_diagnosis
short_description: "Internal: Name the causes, and write the support bundle"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: It runs on the controller.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
options:
  step:
    description: V(ask) gives each host's arguments for C(rke2_diagnose), and V(judge) reads the answers.
    type: str
    choices: [ask, judge]
    required: true
"""

EXAMPLES = r"""
- name: Name the causes, and write the support bundle
  kubemesh.cluster.rke2_diagnosis:
    step: ask
"""
