"""An automation client's service account, its one binding, and its tokens."""

from __future__ import annotations

import base64
import json
import time
from typing import Any, NamedTuple

from .._base import _paths, _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl

# Apart from the namespaces that clients work in, so that none can make itself a longer-lived token.
NAMESPACE = "kubemesh-clients"
CLIENT_LABEL = "kubemesh.cluster/client"
_RBAC = "rbac.authorization.k8s.io"
NODE_MANAGER = "kubemesh-node-manager"
_NODE_RULES = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["get", "list", "watch", "patch", "update"]}]
_ACCOUNTS = f"/api/v1/namespaces/{NAMESPACE}/serviceaccounts"


class Grant(NamedTuple):
    kind: str  # ClusterRole or Role
    role: str
    namespace: str | None  # None for the whole cluster


def _path(kind: str, name: str, namespace: str | None) -> str:
    return f"/apis/{_RBAC}/v1{f'/namespaces/{namespace}' if namespace else ''}/{kind.lower()}s/{name}"


def _binding_path(binding: Object) -> str:
    namespace = binding["metadata"].get("namespace")
    return _path("RoleBinding" if namespace else "ClusterRoleBinding", binding["metadata"]["name"], namespace)


def expiry(token: str) -> int:
    """When a service account's token ends; 0 for anything else."""
    try:
        return int(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    except (IndexError, KeyError, TypeError, ValueError):
        return 0


class Client:
    """`changes` says what was done or, in check mode, would be."""

    def __init__(self, kubectl: Kubectl, name: str, check_mode: bool) -> None:
        self.kubectl, self.name, self.check_mode = kubectl, name, check_mode
        self.account = f"{_ACCOUNTS}/{name}"
        self.changes: list[str] = []

    def grant(self, grant: Grant, seconds: int, token: str) -> dict[str, Any]:
        """Returns a new token, unless the given one is good for at least half of `seconds`, and no longer than all."""
        wanted = self._binding(grant)
        if grant[:2] == ("ClusterRole", NODE_MANAGER):
            self._provide_node_role()
        else:
            self._check(grant)
        account, binding = self._ours(self.account), self._ours(_binding_path(wanted))
        right = binding is not None and all(binding.get(key) == wanted[key] for key in ("roleRef", "subjects"))
        for other in self._bindings():
            if not (right and _binding_path(other) == _binding_path(wanted)):
                self._delete(_binding_path(other), f"unbind {other['roleRef']['name']}")
        if self.kubectl.get(f"/api/v1/namespaces/{NAMESPACE}") is None:
            metadata = {"name": NAMESPACE, "labels": _paths.OWNER_LABEL}
            self._create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}, f"create {NAMESPACE}")
        if account is None:
            body = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": self._metadata(self.name, NAMESPACE)}
            self._create({**body, "automountServiceAccountToken": False}, "create the service account")
        if not right:
            self._create(wanted, f"bind {grant.role} in {grant.namespace or 'the whole cluster'}")
        if account and seconds / 2 <= expiry(token) - time.time() <= seconds and self._accepts(token):
            return {"expires": expiry(token)}
        self.changes.append("issue a token")
        if self.check_mode:
            return {"expires": int(time.time()) + seconds}
        request = {"kind": "TokenRequest", "spec": {"expirationSeconds": seconds}}
        issued = _wait.retry(lambda: self._post(f"{self.account}/token", request))["status"]["token"]
        return {"token": issued, "expires": expiry(issued)}

    def revoke(self) -> None:
        """Tokens are bound to the account's uid, so all of them end with it."""
        account = self._ours(self.account)
        for binding in self._bindings():
            self._delete(_binding_path(binding), f"unbind {binding['roleRef']['name']}")
        if account:
            self._delete(self.account, "delete the service account")

    def _provide_node_role(self) -> None:
        """One that exists may have been given more rules, and stays as it is."""
        if self.kubectl.get(_path("ClusterRole", NODE_MANAGER, None)) is None:
            metadata = {"name": NODE_MANAGER, "labels": _paths.OWNER_LABEL}
            role = {"apiVersion": f"{_RBAC}/v1", "kind": "ClusterRole", "metadata": metadata, "rules": _NODE_RULES}
            self._create(role, f"create the role {NODE_MANAGER}")

    def _check(self, grant: Grant) -> None:
        if grant.namespace and self.kubectl.get(f"/api/v1/namespaces/{grant.namespace}") is None:
            raise KubemeshError(f'rke2_client_namespace is "{grant.namespace}", which does not exist. Create it first.')
        if self.kubectl.get(_path(grant.kind, grant.role, grant.namespace if grant.kind == "Role" else None)) is None:
            raise KubemeshError(
                f'rke2_client_role is "{grant.role}", and there is no such {grant.kind}. Create it first, or use '
                f"view, edit, admin, cluster-admin or {NODE_MANAGER}."
            )

    def _ours(self, path: str) -> Object | None:
        found = self.kubectl.get(path)
        if found and found["metadata"].get("labels", {}).get(CLIENT_LABEL) != self.name:
            raise KubemeshError(f"{path} exists, and kubeconfig.yml did not make it. Choose another rke2_client_name.")
        return found

    def _bindings(self) -> list[Object]:
        paths = (f"/apis/{_RBAC}/v1/{kind}" for kind in ("clusterrolebindings", "rolebindings"))
        return [
            item for path in paths for item in self.kubectl.items(f"{path}?labelSelector={CLIENT_LABEL}={self.name}")
        ]

    def _metadata(self, name: str, namespace: str | None) -> Object:
        scope = {"namespace": namespace} if namespace else {}
        return {"name": name, **scope, "labels": {**_paths.OWNER_LABEL, CLIENT_LABEL: self.name}}

    def _binding(self, grant: Grant) -> Object:
        return {
            "apiVersion": f"{_RBAC}/v1",
            "kind": "RoleBinding" if grant.namespace else "ClusterRoleBinding",
            "metadata": self._metadata(f"kubemesh-client-{self.name}", grant.namespace),
            "roleRef": {"apiGroup": _RBAC, "kind": grant.kind, "name": grant.role},
            "subjects": [{"kind": "ServiceAccount", "name": self.name, "namespace": NAMESPACE}],
        }

    def _accepts(self, token: str) -> bool:
        review = {"kind": "TokenReview", "spec": {"token": token}}
        status = self._post("/apis/authentication.k8s.io/v1/tokenreviews", review)["status"]
        return bool(status.get("user", {}).get("username") == f"system:serviceaccount:{NAMESPACE}:{self.name}")

    def _post(self, path: str, body: Object) -> Object:
        text = json.dumps({"apiVersion": "authentication.k8s.io/v1", **body})
        return dict(json.loads(self.kubectl.run("create", "--raw", path, "-f", "-", stdin=text)))

    def _create(self, body: Object, change: str) -> None:
        self.changes.append(change)
        if not self.check_mode:
            self.kubectl.create(body)

    def _delete(self, path: str, change: str) -> None:
        self.changes.append(change)
        if not self.check_mode:
            self.kubectl.run("delete", "--raw", path)
