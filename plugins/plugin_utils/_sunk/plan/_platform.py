"""GKE's settings for Slurm. Only gke.yml can work them out, so the record keeps them for the other playbooks."""

from __future__ import annotations

import json
from collections.abc import Iterator

from ....module_utils._slurm._record import Record
from ..settings import _settings
from ..settings._types import Settings
from ..values._nodes import GKE_DRIVER_DIR, GKE_POOL_LABEL
from ._observe import Observed

# These differ from one controller to the next.
_ACCESS = ("sunk_kubeconfig", "sunk_context")
_OWN_HOME = ("sunk_home_size", "sunk_home_claim", "sunk_home_storage_class")


def _has_one(settings: Settings) -> bool:
    return settings["platform"] != _settings.NO_PLATFORM


def _on_gke(seen: Observed) -> bool:
    return any(GKE_POOL_LABEL in node.labels for node in seen.nodes)


def to_record(settings: Settings, seen: Observed) -> Record:
    if not _has_one(settings):
        return {"platform": None} if _on_gke(seen) else {}
    defaults = {name: value for name, value in settings["platform"]["defaults"].items() if name not in _ACCESS}
    return {"platform": {**settings["platform"], "defaults": defaults}}


def recalled(settings: Settings, record: Record) -> Settings:
    """The settings as gke.yml would have them, for a run that was given no platform."""
    kept = record.get("platform")
    return _settings.on_platform(settings, kept) if kept and not _has_one(settings) else settings


def problems(settings: Settings, seen: Observed) -> Iterator[str]:
    """`settings` are the recalled ones."""
    if not _has_one(settings) and "platform" not in seen.record and _gke_yml_installed(settings, seen):
        yield (
            "An earlier release of the collection installed this Slurm on GKE, and this run would drop its GKE "
            "settings, such as its node pools. Run playbooks/gke.yml once, which saves them in the cluster. "
            "If you never used gke.yml, run playbooks/sunk.yml once with the variables that Slurm was installed with."
        )
    if settings["platform"]["defaults"].get("sunk_home_nfs"):
        for name in (name for name in _OWN_HOME if settings.get(name)):
            yield f"{name} is set, and /home is on Filestore. Remove it, or run gke.yml without gke_filestore."


def _gke_yml_installed(settings: Settings, seen: Observed) -> bool:
    """A record from before platforms were kept does not say. What only gke.yml would have set does."""
    if not (seen.record and _on_gke(seen)):
        return False
    asked = json.dumps(settings, default=str)
    raw = json.dumps(settings["sunk_chart_values"], default=str)
    control = json.dumps([seen.values.get(key) for key in ("operator", "moco", "cert-manager")], default=str)
    pools = {node.labels.get(GKE_POOL_LABEL) for node in seen.nodes}
    scrapes = seen.get(f"/apis/monitoring.googleapis.com/v1/namespaces/{seen.record['namespace']}/podmonitorings") or {}
    signs = (
        not settings["sunk_node_groups"] and not pools.isdisjoint(seen.record.get("groups", {})),
        not settings["sunk_control_selector"] and GKE_POOL_LABEL in control and GKE_POOL_LABEL not in raw,
        GKE_DRIVER_DIR in json.dumps(seen.values.get("slurm"), default=str) and GKE_DRIVER_DIR not in asked,
        any(item["metadata"]["name"].startswith("kubemesh-") for item in scrapes.get("items", [])),
    )
    return any(signs)
