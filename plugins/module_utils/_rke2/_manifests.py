"""Our files in a server's manifests folder."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Collection

from .._base import _files, _paths
from .._kube._kubectl import Kubectl, warnings_about

ADDONS = "/apis/k3s.cattle.io/v1/namespaces/kube-system/addons"
GPU = "kubemesh-nvidia-gpu.yaml"
EXTRA_PREFIX = "kubemesh-extra-"


def may_be_rewritten(name: str, text: str) -> bool:
    """As it starts, RKE2 writes a file that holds a HelmChart anew, with the cluster's settings and no comments."""
    return (name == GPU or name.startswith(EXTRA_PREFIX)) and bool(re.search(r"\bHelmChart\b", text))


def is_ours(name: str, text: str) -> bool:
    return text.startswith(_paths.MARKER) or may_be_rewritten(name, text)


def addon_name(file_name: str) -> str:
    return file_name.partition(".")[0]


def observe(data_dir: str) -> dict[str, str]:
    """Every manifest by name. Only ours and those that configure a chart come with their text."""
    found, folder = {}, f"{data_dir}/server/manifests"
    for path in glob.glob(f"{glob.escape(folder)}/**/*", recursive=True):
        if path.endswith((".yaml", ".yml", ".json")):
            name, text = os.path.relpath(path, folder), _files.read(path) or ""
            found[name] = text if is_ours(name, text) or "HelmChartConfig" in text else ""
    return found


def checksums(data_dir: str) -> dict[str, str]:
    """Of our files, as RKE2 records them once they are applied."""
    texts = observe(data_dir).items()
    return {name: hashlib.sha256(text.encode()).hexdigest() for name, text in texts if is_ours(name, text)}


def unapplied(kubectl: Kubectl, data_dir: str, copies: Collection[str] = ()) -> list[str]:
    """Our files that RKE2 has not applied as they are now.

    `copies` are the other servers' checksums. The copy that was applied last may be one that RKE2 has rewritten.
    """
    applied = {addon["metadata"]["name"]: addon.get("spec", {}).get("checksum") for addon in kubectl.items(ADDONS)}
    return sorted(
        name for name, own in checksums(data_dir).items() if applied.get(addon_name(name)) not in (own, *copies)
    )


def complaints(kubectl: Kubectl, names: list[str]) -> list[str]:
    """About files that are not applied."""
    return [
        f"RKE2 has not applied the manifest {name}{warnings_about(kubectl, 'kube-system', addon_name(name))}"
        for name in names
    ]
