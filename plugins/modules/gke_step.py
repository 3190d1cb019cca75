#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_step
short_description: "Internal: Take one planned step in Google Cloud"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Runs gcloud, and waits for the operation that it starts.
extends_documentation_fragment:
  - kubemesh.cluster.gke
  - kubemesh.cluster.common.internal
options:
  step:
    description: A step of the plan.
    type: dict
    required: true
    suboptions:
      what:
        description: The step in words, for messages.
        type: str
        required: true
      argv:
        description: The arguments for gcloud, without the project and the output format.
        type: list
        elements: str
        required: true
      operation:
        description: The type of GKE operation that the command starts, if it does.
        type: str
        default: ""
      flags_file:
        description: Flags that gcloud takes only from a file.
        type: dict
        default: {}
"""

EXAMPLES = r"""
- name: Take one planned step in Google Cloud
  kubemesh.cluster.gke_step:
    target: {project: my-project, zone: us-central1-a, cluster: slurm, timeout: 2400}
    step:
      what: enable the Filestore API
      argv: [services, enable, file.googleapis.com]
"""


import json
import tempfile

from ..module_utils._base._data import Vars
from ..module_utils._base._module import run_module
from ..module_utils._gke import _gcloud
from ..module_utils._gke import _operations as _gke_operations

STEP = {
    "what": {"type": "str", "required": True},
    "argv": {"type": "list", "elements": "str", "required": True},
    "operation": {"type": "str", "default": ""},
    "flags_file": {"type": "dict", "default": {}},
}
OPTIONS = {**_gcloud.OPTIONS, "step": {"type": "dict", "required": True, "options": STEP}}


def work(args: Vars, _check_mode: bool) -> Vars:
    gcloud, step = _gcloud.Gcloud(**args["target"]), args["step"]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(step["flags_file"], file)
        file.flush()
        argv = [*step["argv"], *[f"--flags-file={file.name}"] * bool(step["flags_file"])]
        if step["operation"]:
            _gke_operations.perform(gcloud, step["what"], argv, step["operation"])
        else:
            gcloud.finished(*argv, timeout=max(gcloud.timeout, _gcloud.CALL_TIMEOUT))
    return {"changed": True}


def main() -> None:
    run_module(work, OPTIONS, supports_check_mode=False)


if __name__ == "__main__":
    main()
