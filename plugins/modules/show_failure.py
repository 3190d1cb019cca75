#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: show_failure
short_description: "Internal: Fail with a message"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Unlike C(fail), it has Ansible print the message once. It runs on the controller.
extends_documentation_fragment: kubemesh.cluster.common.internal
options:
  msg:
    description: The message.
    type: str
"""

EXAMPLES = r"""
- name: Fail with a message
  kubemesh.cluster.show_failure:
    msg: The host was not reset.
"""
