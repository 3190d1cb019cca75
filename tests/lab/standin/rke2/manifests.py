"""Applies server/manifests and records each file as an Addon."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

import yaml

from support.kube import ApiError, Kube, resource
from support.runtime import Json, log

from .config import Config

ADDONS = "/apis/k3s.cattle.io/v1/namespaces/kube-system/addons"
OWNED = "lab.kubemesh.io/objects"


def parse(content: bytes) -> list[Json]:
    items: list[Json] = []
    for document in filter(None, yaml.load_all(content, yaml.CSafeLoader)):
        if not isinstance(document, dict):
            raise ValueError("a document is not a mapping")
        items += document["items"] if document.get("kind") == "List" else [document]
    if not all(item.get("apiVersion") and item.get("kind") and item.get("metadata", {}).get("name") for item in items):
        raise ValueError("an object lacks apiVersion, kind or metadata.name")
    return items


def _owned(addon: Json) -> list[str]:
    return list(json.loads(addon["metadata"].get("annotations", {}).get(OWNED, "[]")))


def _disabled(config: Config) -> set[str]:
    """From 1.36, an ingress that is not chosen gets an empty manifest instead."""
    optional = ("cilium", "ingress-nginx", "traefik") if config.minor < 36 else ("cilium",)
    chosen = config.each("cni") + config.each("ingress-controller")
    return {f"rke2-{name}" for name in optional if name not in chosen} | set(config.each("disable"))


class ManifestFolder:
    def __init__(self, config: Config, kube: Kube) -> None:
        self.folder, self.kube, self.disabled = config.server / "manifests", kube, _disabled(config)
        self._applied: dict[Path, int] = {}
        self._errors: dict[Path, str] = {}

    def scan(self) -> None:
        for file in sorted(self.folder.rglob("*")):
            if file.suffix not in (".yaml", ".yml", ".json") or file.name.startswith(".") or not file.is_file():
                continue
            modified = file.stat().st_mtime_ns
            if file.stem in self.disabled:
                self._remove(file)
            elif self._applied.get(file) != modified and not Path(f"{file}.skip").exists() and self._deploy(file):
                self._applied[file] = modified

    def _remove(self, file: Path) -> None:
        path = f"{ADDONS}/{file.name.partition('.')[0]}"
        if addon := self.kube.find(path):
            for owned in [*_owned(addon), path]:
                self.kube.delete(owned)
        file.unlink()

    def _deploy(self, file: Path) -> bool:
        name, content, addon = file.name.partition(".")[0], file.read_bytes(), None
        checksum, reason = hashlib.sha256(content).hexdigest(), "ParseManifestFailed"
        try:
            blank = resource("k3s.cattle.io/v1", "Addon", name, "kube-system", spec={"source": str(file)})
            addon = self.kube.find(f"{ADDONS}/{name}") or self.kube.request("POST", ADDONS, blank)
            if file in self._applied and addon["spec"].get("checksum") == checksum:
                return True
            items, reason = parse(content), "ApplyManifestFailed"
            owned = self.kube.apply_set(items, _owned(addon), f"deploy-{name}")
        except (ApiError, ValueError, AttributeError, yaml.YAMLError) as error:
            if self._errors.get(file) != str(error):
                log(f"Failed to process config: failed to process {file}: {error}", "error")
                if addon:
                    verb = "Parse" if reason.startswith("Parse") else "Applying"
                    self.kube.event(addon, "Warning", reason, f'{verb} manifest at "{file}" failed: {error}')
            self._errors[file] = str(error)
            return False
        self._errors.pop(file, None)
        record = {"metadata": {"annotations": {OWNED: json.dumps(owned)}}}
        self.kube.patch(f"{ADDONS}/{name}", record | {"spec": {"source": str(file), "checksum": checksum}})
        self.kube.event(addon, "Normal", "AppliedManifest", f'Applied manifest at "{file}"')
        return True
