"""Stand-in for nvidia-device-plugin, with its default affinity and tolerations."""

from __future__ import annotations

import hashlib
import json

from support.kube import admin_account, resource
from support.pods import LOCAL_API, host_pod, python
from support.runtime import Json

from . import Release, RenderError

NAME = "nvidia-device-plugin"
IMAGES = ["nvcr.io/nvidia/k8s-device-plugin:v0.20.0"]
GPU_LABELS = {
    "feature.node.kubernetes.io/pci-10de.present": "true",
    "feature.node.kubernetes.io/cpu-model.vendor_id": "NVIDIA",
    "nvidia.com/gpu.present": "true",
}
TERMS = [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]} for key, value in GPU_LABELS.items()]
DEFAULTS: Json = {
    "config": {"name": "", "map": {}, "default": ""},
    "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": TERMS}}},
    "tolerations": [
        {"key": "CriticalAddonsOnly", "operator": "Exists"},
        {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"},
    ],
    "priorityClassName": "system-node-critical",
}


def _default_config(config: Json) -> str:
    if config["name"] and config["map"]:
        raise RenderError("Only one of 'config.name' or 'config.map' should ever be set for a given deployment.")
    default: str = config["default"] or (next(iter(config["map"])) if len(config["map"]) == 1 else "default")
    if config["map"] and not config["default"] and default not in config["map"]:
        raise RenderError("A default config must be provided when more than one configuration is set in 'config.map'.")
    return default


def render(release: Release, values: Json) -> list[Json]:
    if release.namespace == "default":
        raise RenderError("Running in the 'default' namespace is not recommended.")
    config, labels = values["config"], {"app.kubernetes.io/name": NAME}
    container = {"name": f"{NAME}-ctr", "image": IMAGES[0], "command": python("gpu.plugin", release.version)}
    env = LOCAL_API | {"NVIDIA_VISIBLE_DEVICES": "all", "DEFAULT_CONFIG": _default_config(config)}
    pod = host_pod(container, env=env, writable=("/var/lib/kubelet/device-plugins",))
    pod["serviceAccountName"] = NAME
    placement = ("runtimeClassName", "nodeSelector", "affinity", "tolerations", "priorityClassName")
    pod |= {key: values[key] for key in placement if values.get(key)}
    items = admin_account(NAME, release.namespace)
    if config["map"]:
        items.append(resource("v1", "ConfigMap", f"{NAME}-configs", data=config["map"]))
    if config["map"] or config["name"]:
        pod["volumes"].append({"name": "configs", "configMap": {"name": config["name"] or f"{NAME}-configs"}})
        pod["containers"][0]["volumeMounts"].append({"name": "configs", "mountPath": "/available-configs"})
    checksum = hashlib.sha256(json.dumps(config["map"], sort_keys=True).encode()).hexdigest()
    template = {"metadata": {"labels": labels, "annotations": {"checksum/config": checksum}}, "spec": pod}
    daemons = resource("apps/v1", "DaemonSet", NAME, spec={"selector": {"matchLabels": labels}, "template": template})
    daemons["metadata"]["labels"] = labels
    return [*items, daemons]
