"""Where SSH is served."""

from __future__ import annotations

from typing import TypedDict

from .._base._data import Object
from .._kube._api import Reader
from .._kube._kubectl import is_ready
from ._slurm import Slurm


class Login(TypedDict, total=False):
    """Empty where there is no way in."""

    service: str
    namespace: str
    host: str
    port: int
    forward: bool


def login_address(api: Reader, slurm: Slurm) -> Login:
    """Where SSH is served. Without an outside address, `service` is what to forward a port to."""
    pods = [pod["metadata"].get("labels", {}).items() for pod in slurm.pods("login")]
    for service in api.items(f"/api/v1/namespaces/{slurm.namespace}/services"):
        spec = service["spec"]
        port = next((port for port in spec.get("ports", []) if port["port"] == 22), None)
        if port and spec.get("selector") and any(spec["selector"].items() <= labels for labels in pods):
            found: Login = {"service": service["metadata"]["name"], "namespace": slurm.namespace}
            for ingress in service["status"].get("loadBalancer", {}).get("ingress", []):
                return {**found, "host": ingress.get("ip") or ingress["hostname"], "port": 22}
            if "nodePort" in port:
                return {**found, "host": _node_address(api, slurm, spec), "port": port["nodePort"]}
            return {**found, "host": "localhost", "port": 2222, "forward": True}
    return {}


def _node_address(api: Reader, slurm: Slurm, service: Object) -> str:
    local = service.get("externalTrafficPolicy") == "Local"
    hosting = {pod["spec"].get("nodeName") for pod in slurm.pods("login")}
    nodes = [node for node in api.items("/api/v1/nodes") if not local or node["metadata"]["name"] in hosting]
    addresses = {each["type"]: each["address"] for each in max(nodes, key=is_ready)["status"]["addresses"]}
    return str(addresses.get("ExternalIP") or addresses["InternalIP"])
