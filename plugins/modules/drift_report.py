# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
# The documentation of the action plugin of this name.

from __future__ import annotations

DOCUMENTATION = r"""
module: drift_report
short_description: "Internal: Sum up what a run would change"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Publishes C(kubemesh_drift), and returns a failure for drift if C(rke2_fail_on_drift) is true.
extends_documentation_fragment:
  - kubemesh.cluster.common.internal
"""

EXAMPLES = r"""
- name: Sum up what a run would change
  kubemesh.cluster.drift_report:
"""
