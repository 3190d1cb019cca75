"""Documentation that the modules which run gcloud share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  target:
    description: The cluster.
    type: dict
    required: true
    suboptions:
      project:
        description: The id of the Google Cloud project.
        type: str
        required: true
      zone:
        description: The cluster's zone.
        type: str
        required: true
      cluster:
        description: The cluster's name.
        type: str
        required: true
      timeout:
        description: Seconds to wait for one of Google's operations.
        type: int
        required: true
requirements:
  - gcloud
"""

    PROJECT = r"""
options:
  settings:
    description: From M(kubemesh.cluster.gke_settings).
    type: dict
  seen:
    description: From M(kubemesh.cluster.gke_observe).
    type: dict
"""
