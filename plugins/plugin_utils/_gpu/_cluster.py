"""Decide the cluster's side of GPU support: node labels, the chart, and what each node must advertise."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...module_utils._base._data import Object, Vars
from ...module_utils._gpu._cluster import NAMESPACE, Expectation, Workload
from ...module_utils._gpu._facts import Facts, usable
from .._base import _yaml
from .._base.kube import _lock_toleration
from .._base.kube._chart_values import merge
from .._rke2.plan import _rewritten

RESOURCE = "nvidia.com/gpu"
PRESENT_LABEL = "nvidia.com/gpu.present"
CONFIG_LABEL = "nvidia.com/device-plugin.config"
# The operator manages PRESENT_LABEL itself, on every node where it finds a GPU.
OPERATOR_LABEL = "kubemesh.cluster/gpu-operator"
_FACT_LABELS = ("nvidia.com/gpu.product", "nvidia.com/gpu.count", "nvidia.com/gpu.memory")
LABELS = (PRESENT_LABEL, CONFIG_LABEL, OPERATOR_LABEL, *_FACT_LABELS)
_DEFAULT_CONFIG = "default"
# SELinux keeps an ordinary container from the kubelet's socket. The operator's plugin always has this.
_PRIVILEGED = {"privileged": True}
_TWO_STRATEGIES = (
    'nvidia_gpu_mig_strategy is "single" on some GPU hosts and "mixed" on others, and the GPU Operator takes one for '
    'the cluster. Choose one, and run with every GPU host inside --limit. Or set nvidia_gpu_mode to "device_plugin".'
)
_BASE_TOLERATIONS = (
    {"key": "CriticalAddonsOnly", "operator": "Exists"},
    {"key": RESOURCE, "operator": "Exists", "effect": "NoSchedule"},
)


@dataclass(frozen=True)
class Chart:
    """One of NVIDIA's charts. Releases before `oldest` crash on a GPU that reports no memory."""

    name: str
    title: str
    repository: str
    version: str
    oldest: str
    image: str


CHARTS = {
    "device_plugin": Chart(
        "nvidia-device-plugin",
        "device plugin",
        "https://nvidia.github.io/k8s-device-plugin",
        "0.20.0",
        "0.17.4",
        "nvcr.io/nvidia/k8s-device-plugin",
    ),
    "operator": Chart(
        "gpu-operator",
        "GPU Operator",
        "https://helm.ngc.nvidia.com/nvidia",
        "v26.7.0",
        "v25.10.0",
        "nvcr.io/nvidia/gpu-operator",
    ),
}


@dataclass
class ClusterPlan:
    """The objects of the GPU manifest, or why there can be none."""

    objects: list[Object] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


def config_name(settings: Vars) -> str:
    """Name a host's device plugin config after its content, so that like hosts share one."""
    slices, strategy = settings["nvidia_gpu_time_slices"], settings["nvidia_gpu_mig_strategy"]
    parts = ([f"mig-{strategy}"] if strategy != "none" else []) + ([f"slices-{slices}"] if slices > 1 else [])
    return "-".join(parts) or _DEFAULT_CONFIG


def _config(slices: int, strategy: str) -> str:
    config: Object = {"version": "v1", "flags": {"migStrategy": strategy}}
    if slices > 1:
        config["sharing"] = {"timeSlicing": {"resources": [{"name": RESOURCE, "replicas": slices}]}}
    return _yaml.dump(config)


def mig_problem(settings: Vars, facts: Facts) -> str:
    """Say why the host's MIG layout does not fit its strategy, or nothing."""
    strategy = settings["nvidia_gpu_mig_strategy"]
    gpus = usable(facts["gpus"])
    split = [gpu for gpu in gpus if gpu["mig_mode"] == "enabled"]
    if not split or settings["nvidia_gpu_mode"] == "none":
        return ""
    if strategy == "none":
        return (
            f'nvidia_gpu_mig_strategy is "none", but the GPU at {split[0]["pci_address"]} is in MIG mode, where CUDA '
            'cannot use it whole. Set "single" or "mixed" for this host, or run `nvidia-smi -mig 0`.'
        )
    for gpu in split:
        if not gpu["mig_devices"]:
            return (
                f"the GPU at {gpu['pci_address']} is in MIG mode but has no MIG device. "
                "Declare some in nvidia_gpu_mig_layout, or run `nvidia-smi -mig 0`."
            )
    profiles = {device["profile"] for gpu in split for device in gpu["mig_devices"]}
    if strategy == "single" and (len(profiles) > 1 or len(split) < len(gpus)):
        return (
            'nvidia_gpu_mig_strategy is "single", which needs every GPU split into devices of one profile. '
            'Set "mixed" for this host.'
        )
    return ""


def allocatable(settings: Vars, facts: Facts) -> dict[str, int]:
    """Count what the node must advertise, by resource name."""
    counts: Counter[str] = Counter()
    strategy = settings["nvidia_gpu_mig_strategy"]
    for gpu in usable(facts["gpus"]):
        if strategy == "none" or gpu["mig_mode"] != "enabled":
            counts[RESOURCE] += settings["nvidia_gpu_time_slices"]
        elif strategy == "single":
            counts[RESOURCE] += settings["nvidia_gpu_time_slices"] * len(gpu["mig_devices"])
        else:
            counts.update(f"nvidia.com/mig-{device['profile']}".replace("+", ".") for device in gpu["mig_devices"])
    return dict(counts)


def _label_value(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9_.]+", "-", text)[:63].strip("-_.")


def node_labels(settings: Vars, facts: Facts, current: Mapping[str, str]) -> dict[str, str]:
    """Return the labels that a GPU node should have. `current` is what it has now.

    A node whose driver does not work keeps what it has: a new one gets no plugin pod that could only crash, and
    one that awaits a reboot keeps the pod that still runs.
    """
    operator = settings["nvidia_gpu_mode"] == "operator"
    if facts["state"] != "ready":
        keys = (OPERATOR_LABEL, CONFIG_LABEL) if operator else (PRESENT_LABEL, CONFIG_LABEL, *_FACT_LABELS)
        return {key: current[key] for key in keys if key in current}
    labels = {OPERATOR_LABEL if operator else PRESENT_LABEL: "true"}
    if config_name(settings) != _DEFAULT_CONFIG and settings["nvidia_gpu_mode"] != "none":
        labels[CONFIG_LABEL] = config_name(settings)
    if not operator:  # The operator's feature discovery writes these same labels.
        gpus = usable(facts["gpus"])
        products = {gpu["name"] or "unknown" for gpu in gpus}
        memory = [gpu["memory_mib"] or 0 for gpu in gpus]
        product = _label_value(products.pop()) if len(products) == 1 else "mixed"
        values = (product, len(gpus), min(memory, default=0))
        labels.update({key: str(value) for key, value in zip(_FACT_LABELS, values) if value})
    return labels


def tolerations(taints: Iterable[Object]) -> list[dict[str, str]]:
    """Tolerate these taints, whatever their value."""
    return [{"key": taint["key"], "operator": "Exists", "effect": taint["effect"]} for taint in taints]


def _unique(items: Iterable[Object]) -> list[Object]:
    by_text = {json.dumps(item, sort_keys=True): item for item in items}
    return [by_text[text] for text in sorted(by_text)]


def _mig_strategies(configs: Mapping[str, str]) -> set[str]:
    return {_yaml.load_map(text).get("flags", {}).get("migStrategy", "none") for text in configs.values()} - {"none"}


def _values(mode: str, tolerated: list[Object], configs: dict[str, str]) -> Object:
    if mode == "device_plugin":
        values: Object = {
            "runtimeClassName": "nvidia",
            # The chart's default affinity must match as well, and it accepts this label.
            "nodeSelector": {PRESENT_LABEL: "true"},
            "tolerations": tolerated,
        }
        # Any config makes the chart add a sidecar and SYS_ADMIN, so there is none until a host needs one.
        return values | ({"config": {"default": _DEFAULT_CONFIG, "map": configs}} if len(configs) > 1 else {})
    strategies = _mig_strategies(configs) or {"none"}
    return {
        # The operator's driver does not suit older GPUs, and its toolkit restarts RKE2 with no drain or quorum check.
        "driver": {"enabled": False},
        "toolkit": {"enabled": False},
        "migManager": {"enabled": False},
        # This overrides each node's config, which makes no difference to a node without MIG. Helm 4 cannot apply an
        # empty one, so only a cluster that runs with two strategies already is left with that.
        "mig": {"strategy": strategies.pop() if len(strategies) == 1 else ""},
        "daemonsets": {"tolerations": tolerated},
        "devicePlugin": {
            "config": {"create": True, "name": "device-plugin-configs", "default": _DEFAULT_CONFIG, "data": configs}
        },
        "node-feature-discovery": {"worker": {"nodeSelector": {OPERATOR_LABEL: "true"}, "tolerations": tolerated}},
    }


class _Deployed(NamedTuple):
    mode: str | None
    tolerations: list[Object]
    configs: dict[str, str]
    privileged: bool = False


def _deployed(current: Sequence[Object]) -> _Deployed:
    """Read the chart's settings back from the manifest."""
    for item in current:
        for mode, chart in CHARTS.items():
            if item["kind"] == "HelmChart" and item["metadata"]["name"] == chart.name:
                values = _yaml.load_map(item["spec"]["valuesContent"])
                if mode == "operator":
                    configs = values["devicePlugin"]["config"]["data"]
                    return _Deployed(mode, values["daemonsets"]["tolerations"], configs)
                configs = values.get("config", {}).get("map", {})
                return _Deployed(mode, values["tolerations"], configs, values.get("securityContext") == _PRIVILEGED)
    return _Deployed(None, [], {})


def _namespace() -> Object:
    # The plugin mounts host paths, which the CIS profile's default pod standard forbids.
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}}


def _helm_chart(chart: Chart, settings: Vars, values: Object, policy: str) -> Object:
    repository = (settings["nvidia_gpu_chart_repo"] or chart.repository).rstrip("/")
    oci = repository.startswith("oci://")
    return {
        "apiVersion": "helm.cattle.io/v1",
        "kind": "HelmChart",
        # The chart needs none of RKE2's settings, and this keeps RKE2 from rewriting the file.
        "metadata": {"name": chart.name, "namespace": "kube-system", "annotations": {_rewritten.ANNOTATION: "false"}},
        "spec": {
            **({"chart": f"{repository}/{chart.name}"} if oci else {"repo": repository, "chart": chart.name}),
            "version": settings["nvidia_gpu_chart_version"] or chart.version,
            "targetNamespace": NAMESPACE,
            "failurePolicy": policy,
            "valuesContent": _yaml.dump(values),
        },
    }


def _rivals(mode: str, deployed: str | None, workloads: Sequence[Workload]) -> list[str]:
    if deployed not in (None, mode):
        return [
            f'nvidia_gpu_mode is "{mode}", but the cluster runs the {CHARTS[str(deployed)].title}, and the two must '
            "never run together. Run once with nvidia_gpu_mode=none to remove it, then run again."
        ]
    for workload in workloads:
        where = f"{workload['kind']} {workload['namespace']}/{workload['name']}"
        if workload["namespace"] != NAMESPACE:
            return [
                f'nvidia_gpu_mode is "{mode}", but {where} already manages the GPUs. '
                "Remove it, or keep it and set nvidia_gpu_mode to none."
            ]
        if workload["mode"] != mode:
            return [f'nvidia_gpu_mode is "{mode}", but {where} is still being removed. Run again when it is gone.']
    return []


def plan_cluster(
    hosts: Sequence[Vars],
    *,
    complete: bool,
    current: Sequence[Object],
    workloads: Sequence[Workload],
    slurm: bool = False,
    selinux: bool | None = None,
    policy: str = "abort",
) -> ClusterPlan:
    """Plan the GPU manifest.

    `hosts` holds the settings of the GPU hosts in this run, and `complete` is whether those are all of them.
    `current` is what the manifest holds now; `workloads` comes from `module_utils._gpu_cluster.workloads`.
    `selinux` is whether any GPU host enforces it, or None when this run cannot tell.
    """
    if not hosts and not complete:
        return ClusterPlan([dict(item) for item in current])
    mode = hosts[0]["nvidia_gpu_mode"] if hosts else "none"
    if mode == "none":
        # The namespace stays: it holds Helm's record of the release, which the uninstall job needs.
        return ClusterPlan([_namespace()] if current else [])
    deployed = _deployed(current)
    if refusals := _rivals(mode, deployed.mode, workloads):
        return ClusterPlan(refusals=refusals)
    tolerated: list[Object] = [*_BASE_TOLERATIONS, *tolerations(t for host in hosts for t in host["rke2_node_taints"])]
    extra = hosts[0]["nvidia_gpu_chart_values"]
    tolerated += (extra.get("daemonsets", {}) if mode == "operator" else extra).get("tolerations", [])
    configs = {_DEFAULT_CONFIG: _config(1, "none")}
    tolerated += _lock_toleration.with_lock([]) if slurm else []
    if not complete:
        tolerated += deployed.tolerations
        configs |= deployed.configs
    for host in hosts:
        configs[config_name(host)] = _config(host["nvidia_gpu_time_slices"], host["nvidia_gpu_mig_strategy"])
    if mode == "operator" and len(_mig_strategies(configs)) > max(1, len(_mig_strategies(deployed.configs))):
        return ClusterPlan(refusals=[_TWO_STRATEGIES])
    values = merge(_values(mode, _unique(tolerated), configs), extra)
    if mode == "device_plugin" and (deployed.privileged if selinux is None else selinux):
        values.setdefault("securityContext", dict(_PRIVILEGED))
    (values["daemonsets"] if mode == "operator" else values)["tolerations"] = _unique(tolerated)
    values = _lock_toleration.tolerating(CHARTS[mode].name, values) if slurm else values
    return ClusterPlan([_namespace(), _helm_chart(CHARTS[mode], hosts[0], values, policy)])


def images(hosts: Sequence[Vars]) -> list[str]:
    """The image of the chart, unless the user's values name another, and those of the test pods."""
    found = [host["nvidia_gpu_test_image"] for host in hosts if host["nvidia_gpu_test_pod"]]
    chart, own = CHARTS.get(hosts[0]["nvidia_gpu_mode"]), hosts[0]["nvidia_gpu_chart_values"].get("image") or {}
    if chart:
        tag = "v" + (hosts[0]["nvidia_gpu_chart_version"] or chart.version).lstrip("v")
        found.append(f"{own.get('repository') or chart.image}:{own.get('tag') or tag}")
    return found


def expectation(node: str, settings: Vars, facts: Facts) -> Expectation:
    """Describe a node to the module `nvidia_gpu_verify`."""
    return {
        "name": node,
        "resources": allocatable(settings, facts),
        "tolerations": tolerations(settings["rke2_node_taints"]),
        "test_image": settings["nvidia_gpu_test_image"] if settings["nvidia_gpu_test_pod"] else "",
    }
