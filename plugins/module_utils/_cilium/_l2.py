"""Cilium's address pools and announcement policy in the cluster."""

from __future__ import annotations

import json
from typing import TypedDict

from .._base import _paths, _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube import _helm_charts
from .._kube._kubectl import Kubectl, condition
from . import _cilium

POOLS = "ciliumloadbalancerippools"
POLICIES = "ciliuml2announcementpolicies"
KINDS = {"CiliumLoadBalancerIPPool": POOLS, "CiliumL2AnnouncementPolicy": POLICIES}
VIP_ANNOTATION = "lbipam.cilium.io/ips"


class Observed(TypedDict):
    versions: dict[str, str]  # by resource
    objects: list[Object]


class Applied(TypedDict):
    objects: list[Object]
    versions: dict[str, str]
    vip: str | None


class Status(TypedDict):
    problems: list[str]
    announcer: str | None
    port: int  # of the ingress address; 0 where its Service takes only some clients


def served(kubectl: Kubectl) -> dict[str, str]:
    """The newest API version of each of the two resources that the cluster serves."""
    found = {}
    for version in ("cilium.io/v2alpha1", "cilium.io/v2"):
        for resource in (kubectl.get(f"/apis/{version}") or {}).get("resources", []):
            if resource["name"] in KINDS.values():
                found[resource["name"]] = version
    return found


def wait_for_crds(kubectl: Kubectl, timeout: int) -> dict[str, str]:
    watch = _cilium.watch_of(kubectl)
    versions = _wait.poll(lambda: served(kubectl), lambda found: len(found) == len(KINDS), timeout, 2, watch.gives_up)
    if len(versions) < len(KINDS) and watch.causes:
        raise KubemeshError(f"Cilium's operator has not registered the load balancer CRDs: {watch.causes[0]}")
    if len(versions) < len(KINDS):
        pods = kubectl.items("/api/v1/namespaces/kube-system/pods?labelSelector=io.cilium/app=operator")
        phases = ", ".join(f"{pod['metadata']['name']} is {pod['status'].get('phase')}" for pod in pods)
        raise KubemeshError(
            f"Cilium's load balancer CRDs did not appear within {timeout} s. Its operator registers them: "
            f"{phases or 'it has no pod; see the job helm-install-rke2-cilium'}."
        )
    return versions


def observe(kubectl: Kubectl) -> Observed:
    versions = served(kubectl)
    return {"versions": versions, "objects": _present(kubectl, versions)}


def _present(kubectl: Kubectl, versions: dict[str, str]) -> list[Object]:
    return [item for resource, version in versions.items() for item in kubectl.items(f"/apis/{version}/{resource}")]


def _key(item: Object) -> tuple[str, str]:
    return KINDS[item["kind"]], item["metadata"]["name"]


def _ours(item: Object) -> bool:
    return bool(_paths.OWNER_LABEL.items() <= item["metadata"].get("labels", {}).items())


def differences(found: list[Object], objects: list[Object]) -> tuple[list[Object], list[tuple[str, str]]]:
    """The wanted objects that are missing or differ, and the resource and name of ours that are no longer wanted."""
    present = {_key(item): item for item in found}
    wanted = {_key(item): item for item in objects}
    for resource, name in wanted.keys() & present.keys():
        if not _ours(present[resource, name]):
            raise KubemeshError(
                f'{resource} "{name}" exists and is not ours. Give the pool another name in cilium_l2_pools, or hand '
                f"it over: kubectl label {resource} {name} {_paths.OWNER_SELECTOR} --overwrite"
            )
    differing = [item for key, item in wanted.items() if _set(present.get(key, {}).get("spec", {})) != item["spec"]]
    return differing, [key for key, item in present.items() if _ours(item) and key not in wanted]


def _set(spec: Object) -> Object:
    return {key: value for key, value in spec.items() if value is not False}  # the API fills in `disabled: false`


def apply(kubectl: Kubectl, path: str, objects: list[Object], versions: dict[str, str]) -> list[str]:
    """Apply the staged file, whose content is `objects`, and prune. Returns what changed."""
    present = _present(kubectl, versions)
    differing, stale = differences(present, objects)
    # Pruning comes first: a pool that overlaps an older one allocates nothing.
    for resource, name in stale:
        kubectl.run("delete", "--raw", f"/apis/{versions[resource]}/{resource}/{name}")
    if differing:
        kubectl.run("apply", "--server-side", "--force-conflicts", "--field-manager=kubemesh", "-f", path)
    for item in differing:
        resource, name = _key(item)
        # Applying leaves the fields that somebody else added, such as `disabled: true`.
        if (resource, name) in map(_key, present):
            patch = json.dumps([{"op": "replace", "path": "/spec", "value": item["spec"]}])
            kubectl.run("patch", resource, name, "--type=json", "--field-manager=kubemesh", "--patch", patch)
    return [f"{resource}/{name}" for resource, name in [*map(_key, differing), *stale]]


def status(kubectl: Kubectl, objects: list[Object], versions: dict[str, str], vip: str | None) -> Status:
    present = _present(kubectl, versions)
    differing, stale = differences(present, objects)
    problems = [
        f"{item['kind']} {item['metadata']['name']} is missing or differs from the inventory" for item in differing
    ]
    problems += [f"{resource} {name} is no longer in the inventory" for resource, name in stale]
    for item in present:
        resource, name = _key(item)
        if resource == POOLS and _ours(item):
            conflict = condition(item, "cilium.io/PoolConflict")
            if conflict.get("status") == "True":
                problems.append(
                    f"the pool {name} allocates nothing: {conflict.get('message') or 'it overlaps another'}"
                )
            elif not condition(item, "cilium.io/IPsTotal"):
                problems.append(f"Cilium's operator has not taken up the pool {name}")
    services = kubectl.items("/api/v1/namespaces/kube-system/services") if vip else []
    ingress = [service for service in services if service["metadata"].get("annotations", {}).get(VIP_ANNOTATION) == vip]
    announcer, vip_problem = _announcer(kubectl, vip, ingress) if vip else (None, None)
    specs = (service["spec"] for service in ingress if not service["spec"].get("loadBalancerSourceRanges"))
    ports = [port["port"] for spec in specs for port in spec.get("ports", []) if port.get("protocol", "TCP") == "TCP"]
    return {
        "problems": [*problems, vip_problem] if vip_problem else problems,
        "announcer": announcer,
        "port": 80 if 80 in ports else next(iter(ports), 0),
    }


def wait(kubectl: Kubectl, objects: list[Object], versions: dict[str, str], vip: str | None, timeout: int) -> Status:
    """For the operator to take up the pools, and for the ingress chart to make its Service."""
    operator = "/api/v1/namespaces/kube-system/pods?labelSelector=io.cilium/app=operator"
    charts = [_cilium.CHART, *(("rke2-ingress-nginx", "rke2-traefik") if vip else ())]
    watch = _helm_charts.ChartWatch(kubectl, charts, "kube-system", operator)
    seen = _wait.poll(
        lambda: status(kubectl, objects, versions, vip), lambda seen: not seen["problems"], timeout, 2, watch.gives_up
    )
    return {**seen, "problems": seen["problems"] and seen["problems"] + watch.causes}


def _announcer(kubectl: Kubectl, vip: str, services: list[Object]) -> tuple[str | None, str | None]:
    """The node that announces the ingress address, or why none does."""
    for service in services:
        name = service["metadata"]["name"]
        if vip not in [entry.get("ip") for entry in service["status"].get("loadBalancer", {}).get("ingress", [])]:
            request = condition(service, "cilium.io/IPAMRequestSatisfied")
            cause = request.get("message") or request.get("reason") or f"its type is {service['spec']['type']}"
            return None, f"the Service {name} has not been given {vip}: {cause}"
        lease = f"cilium-l2announce-kube-system-{name}"
        found = kubectl.get(f"/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/{lease}") or {}
        node = found.get("spec", {}).get("holderIdentity")
        return node, None if node else f"{vip} is allocated, but no node holds the Lease {lease} to announce it"
    return None, f"no ingress Service asks for {vip}; see the ingress chart's helm-install job in kube-system"
