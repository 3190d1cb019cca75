"""The final look at nodes and manifests."""

from __future__ import annotations

import glob
import hashlib
import os
from typing import Any

from . import _files, _nodes, _paths, _wait
from ._kubectl import Kubectl, warnings_about

ADDONS = "/apis/k3s.cattle.io/v1/namespaces/kube-system/addons"


def addon_name(file_name: str) -> str:
    return os.path.basename(file_name).partition(".")[0]


def unapplied_manifests(kubectl: Kubectl, data_dir: str) -> list[str]:
    """Our files in the manifests folder that RKE2 has not applied as they are now."""
    applied = {addon["metadata"]["name"]: addon.get("spec", {}).get("checksum") for addon in kubectl.items(ADDONS)}
    texts = {path: _files.read(path) or "" for path in glob.glob(f"{glob.escape(data_dir)}/server/manifests/*.yaml")}
    return sorted(
        os.path.basename(path)
        for path, text in texts.items()
        if text.startswith(_paths.MARKER) and applied.get(addon_name(path)) != hashlib.sha256(text.encode()).hexdigest()
    )


def verify(kubectl: Kubectl, data_dir: str, names: list[str], timeout: int) -> dict[str, Any]:
    """Wait for the named nodes to be Ready and for our manifests to be applied."""

    def look() -> dict[str, Any]:
        nodes = {node["name"]: node for node in map(_nodes.summary, kubectl.items("/api/v1/nodes"))}
        problems = {name: "the node has not registered" for name in names if name not in nodes}
        for name in nodes.keys() & set(names):
            if not nodes[name]["ready"]:
                problems[name] = f"the node is not Ready: {nodes[name]['why_not_ready']}"
        return {"nodes": nodes, "node_problems": problems, "unapplied": unapplied_manifests(kubectl, data_dir)}

    seen = _wait.poll(look, lambda seen: not seen["node_problems"] and not seen["unapplied"], timeout)
    seen["problems"] = [
        f"RKE2 has not applied the manifest {name}{warnings_about(kubectl, 'kube-system', addon_name(name))}"
        for name in seen.pop("unapplied")
    ]
    return {**seen, "settled": not seen["problems"] and not seen["node_problems"]}
