"""kubeconfig.yml: a client's access, and the file that holds it."""

from __future__ import annotations

import base64
import os
import re
from typing import TypedDict

from ...module_utils._base._data import Vars
from ...module_utils._base._errors import KubemeshError
from ...module_utils._operations._client_access import NODE_MANAGER
from ...module_utils._rke2 import _token_store
from .._base import _yaml
from .._base._errors import InvalidValue
from .._base._local_files import lost_with_a_job
from .._base.kube import _kubeconfig_file
from .._rke2.plan import _kubeconfig
from .._rke2.plan._state import Cluster, Findings
from . import _operation
from ._operation import Controller, Operation, Place

_LABEL = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")
# The API's own bounds.
SHORTEST, LONGEST = 600, 1 << 32


class ClientFile(TypedDict):
    path: str
    cluster: str
    user: str
    ca: str
    address: dict[str, str]


class ClientSteps(TypedDict):
    api: Place
    access: Vars  # the arguments of the module rke2_client
    file: ClientFile


def decide(cluster: Cluster, controller: Controller, findings: Findings) -> Operation:
    values = {key.removeprefix("rke2_client_"): value for key, value in cluster.leading.values.items()}
    seconds = _check_values(values, findings)
    _operation.check_settled(cluster, findings)
    api = _operation.api_server(cluster, findings)
    if api is None or findings.refusals:
        return Operation()
    name, cluster_name = values["name"], cluster.leading["rke2_cluster_name"]
    written = values["path"].replace("{cluster_name}", cluster_name).replace("{client_name}", name)
    path, admin = os.path.realpath(os.path.expanduser(written)), cluster.leading.kubeconfig
    if (
        cluster.leading["rke2_job"]
        and values["state"] == "present"
        and (lost := lost_with_a_job("rke2_client_path", path))
    ):
        findings.refuse(None, lost)
    file: ClientFile = {
        "path": path,
        "address": {},
        "cluster": cluster_name,
        "user": f"{name}@{cluster_name}",
        "ca": api.rke2["ca"] or "",
    }
    existing = controller.read(path)
    try:
        if admin and path == os.path.realpath(admin):
            raise InvalidValue("is the admin kubeconfig")
        token_in(existing, file)
    except InvalidValue as error:
        if values["state"] == "present":
            findings.refuse(None, f"{path} {error}, and is not overwritten. Set rke2_client_path to another file.")
        file["path"], existing = "", None
    file["address"] = _kubeconfig.endpoint(cluster, [api, *(s for s in cluster.members if s is not api)], existing)
    access = {key: values[key] for key in ("name", "state", "role", "role_kind", "namespace")}
    scope = f"the namespace {values['namespace']}" if values["namespace"] else "the whole cluster"
    granted = f"{name} gets the {values['role_kind']} {values['role']} in {scope}, with a token for {values['ttl']}."
    return Operation(
        lines=[granted if values["state"] == "present" else f"{name} loses its access, and all its tokens end."],
        has_work=False,  # the action tells
        steps=ClientSteps(api=_operation.address(api), access={**access, "seconds": seconds}, file=file),
        lease=_operation.lease(cluster, controller, findings),
    )


def _check_values(values: Vars, findings: Findings) -> int:
    """Returns the token's life in seconds."""
    if not values["name"]:
        findings.refuse(None, "rke2_client_name is not set. Name the client, such as ci.")
    for key in ("name", "namespace"):
        if values[key] and not _LABEL.fullmatch(values[key]):
            findings.refuse(None, f'rke2_client_{key} is "{values[key]}". Use up to 63 of a-z, 0-9 and "-".')
    if not re.fullmatch(r"\w[\w.:-]*", values["role"]):
        findings.refuse(None, f'rke2_client_role is "{values["role"]}". Give the name of a role, such as view.')
    if values["role_kind"] == "Role" and not values["namespace"]:
        findings.refuse(None, "rke2_client_role_kind is Role, which lives in a namespace. Set rke2_client_namespace.")
    if (values["role_kind"], values["role"]) == ("ClusterRole", NODE_MANAGER) and values["namespace"]:
        findings.refuse(None, f"{NODE_MANAGER} is for nodes, which are in no namespace. Unset rke2_client_namespace.")
    try:
        seconds = _token_store.seconds(values["ttl"])
    except KubemeshError:
        seconds = 0
    if not SHORTEST <= seconds < LONGEST:
        findings.refuse(
            None, f'rke2_client_ttl is "{values["ttl"]}". Use a duration of 10m or more, such as 8h or 30d.'
        )
    return seconds


def token_in(existing: str | None, file: ClientFile) -> str:
    """The token in the client's file. Raises unless the file is empty, or holds this client of this cluster alone."""
    _kubeconfig_file.check_owner(existing, file["cluster"], file["ca"])
    config = _kubeconfig_file.load(existing)
    users, clusters = _kubeconfig_file.entries(config, "user"), _kubeconfig_file.entries(config, "cluster")
    for other in sorted(users.keys() - {file["user"]}) + sorted(clusters.keys() - {file["cluster"]}):
        raise InvalidValue(f'also holds "{other}"')
    return str(users.get(file["user"], {}).get("token", ""))


def render(file: ClientFile, namespace: str | None, token: str) -> str:
    cluster = {"certificate-authority-data": base64.b64encode(file["ca"].encode()).decode(), **file["address"]}
    context = {"cluster": file["cluster"], "user": file["user"], **({"namespace": namespace} if namespace else {})}
    return _yaml.dump(
        {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": file["cluster"], "cluster": cluster}],
            "users": [{"name": file["user"], "user": {"token": token}}],
            "contexts": [{"name": file["user"], "context": context}],
            "current-context": file["user"],
        }
    )
