#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: gke_kubeconfig
short_description: "Internal: Write a kubeconfig for one GKE cluster"
author: kubemesh.cluster maintainers (!UNKNOWN)
description: Replaces the file by what gcloud writes into an empty one. No other kubeconfig is touched.
extends_documentation_fragment:
  - kubemesh.cluster.gke
  - kubemesh.cluster.common.internal
options:
  path:
    description: The file.
    type: path
    required: true
"""

EXAMPLES = r"""
- name: Write a kubeconfig for one GKE cluster
  kubemesh.cluster.gke_kubeconfig:
    target: {project: my-project, zone: us-central1-a, cluster: slurm, timeout: 2400}
    path: ~/.kube/slurm.yaml
"""

import os
import tempfile

from ..module_utils._base import _files
from ..module_utils._base._data import Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._base._module import run_module
from ..module_utils._gke import _gcloud

OPTIONS = {**_gcloud.OPTIONS, "path": {"type": "path", "required": True}}


def work(args: Vars, check_mode: bool) -> Vars:
    gcloud = _gcloud.Gcloud(**args["target"])
    with tempfile.TemporaryDirectory() as folder:
        scratch = os.path.join(folder, "kubeconfig")
        gcloud.finished(
            "container", "clusters", "get-credentials", gcloud.cluster, f"--location={gcloud.zone}", kubeconfig=scratch
        )
        wanted = _files.read(scratch)
    if not wanted:
        raise KubemeshError(f"gcloud wrote no kubeconfig for cluster {gcloud.cluster}.")
    changed = wanted != _files.read(args["path"])
    if changed and not check_mode:
        _files.write(args["path"], wanted)
    return {"changed": changed}


def main() -> None:
    run_module(work, OPTIONS)


if __name__ == "__main__":
    main()
