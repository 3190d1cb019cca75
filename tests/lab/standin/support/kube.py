"""A small Kubernetes client. Failures are OSErrors."""

from __future__ import annotations

import base64
import http.client
import json
import os
import socket
import ssl
import threading
from pathlib import Path

from .runtime import Json, timestamp

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
NODES = "/api/v1/nodes"
SYSTEM = "/api/v1/namespaces/kube-system"


class ApiError(OSError):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Kube:
    def __init__(self, host: str, port: int, context: ssl.SSLContext, token_file: Path | None = None) -> None:
        self._address, self._context, self._token_file = (host, port), context, token_file
        self._local = threading.local()
        self._kinds: dict[tuple[str, str], Json] = {}

    @classmethod
    def local(cls, ca: Path, pair: Path) -> Kube:
        context = ssl.create_default_context(cafile=ca)
        context.load_cert_chain(f"{pair}.crt", f"{pair}.key")
        return cls("127.0.0.1", 6443, context)

    @classmethod
    def in_pod(cls) -> Kube:
        context = ssl.create_default_context(cafile=SERVICE_ACCOUNT / "ca.crt")
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"])
        return cls(host, port, context, SERVICE_ACCOUNT / "token")

    def request(self, method: str, path: str, body: object = None, content_type: str = "application/json") -> Json:
        headers = {"Content-Type": content_type}
        if self._token_file:
            headers["Authorization"] = f"Bearer {self._token_file.read_text()}"
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPSConnection(*self._address, context=self._context, timeout=15)
        connection = self._local.connection
        try:
            connection.request(method, path, None if body is None else json.dumps(body, default=str), headers)
            response = connection.getresponse()
            data = response.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise OSError(f"https://{self._address[0]}:{self._address[1]}: {error}") from error
        answer: Json = (
            json.loads(data) if data.startswith(b"{") else {"message": f"{response.status} {response.reason}"}
        )
        if response.status >= 400:
            raise ApiError(response.status, answer["message"])
        return answer

    def get(self, path: str) -> Json:
        return self.request("GET", path)

    def find(self, path: str) -> Json | None:
        return self._unless_missing("GET", path)

    def items(self, path: str) -> list[Json]:
        """A list; empty also when its CRD does not exist."""
        return list((self.find(path) or {}).get("items") or [])

    def patch(self, path: str, change: Json) -> Json:
        return self.request("PATCH", path, change, "application/merge-patch+json")

    def delete(self, path: str) -> bool:
        return self._unless_missing("DELETE", f"{path}?propagationPolicy=Background") is not None

    def _unless_missing(self, method: str, path: str) -> Json | None:
        try:
            return self.request(method, path)
        except ApiError as error:
            if error.status == http.client.NOT_FOUND:
                return None
            raise

    def path_of(self, item: Json, namespace: str = "default") -> str:
        version, kind = item["apiVersion"], item["kind"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if (version, kind) not in self._kinds:
            resources = (self.find(root) or {}).get("resources", [])
            self._kinds |= {(version, entry["kind"]): entry for entry in resources if "/" not in entry["name"]}
        if not (resource := self._kinds.get((version, kind))):
            raise ApiError(404, f"the server could not find the requested resource ({kind} in {version})")
        if resource["namespaced"]:
            root += f"/namespaces/{item['metadata'].get('namespace') or namespace}"
        return f"{root}/{resource['name']}/{item['metadata']['name']}"

    def apply(self, item: Json, manager: str = "rke2", namespace: str = "default") -> Json:
        path = f"{self.path_of(item, namespace)}?fieldManager={manager}&force=true"
        return self.request("PATCH", path, item, "application/apply-patch+yaml")

    def apply_set(self, items: list[Json], previous: list[str], manager: str, namespace: str = "default") -> list[str]:
        """Applies what it can, raising the first error. Then prunes the earlier paths that are gone."""
        errors = []
        for item in items:
            try:
                self.apply(item, manager, namespace)
            except ApiError as error:
                errors.append(error)
        if errors:
            raise errors[0]
        paths = [self.path_of(item, namespace) for item in items]
        kept = {_without_version(path) for path in paths}
        for path in previous:
            if _without_version(path) not in kept:
                self.delete(path)
        return paths

    def create(self, item: Json) -> Json:
        return self.request("POST", self.path_of(item).rpartition("/")[0], item)

    def event(self, about: Json, kind: str, reason: str, message: str) -> None:
        meta = about["metadata"]
        subject = {"apiVersion": about["apiVersion"], "kind": about["kind"]}
        subject |= {key: meta[key] for key in ("name", "namespace", "uid")}
        event = resource("v1", "Event", f"{meta['name']}.{reason.lower()}", meta["namespace"], involvedObject=subject)
        event |= {"type": kind, "reason": reason, "message": message, "lastTimestamp": timestamp()}
        self.apply(event | {"source": {"component": "deploy", "host": socket.gethostname()}})


def _without_version(path: str) -> list[str] | str:
    parts = path.split("/")
    return "/".join(parts[:3] + parts[4:]) if parts[1] == "apis" else path


def resource(api_version: str, kind: str, name: str, namespace: str = "", /, **fields: object) -> Json:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def owner_reference(owner: Json) -> Json:
    identity = {key: owner["metadata"][key] for key in ("name", "uid")}
    return {"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **identity}


def secret(name: str, namespace: str, kind: str, data: dict[str, str]) -> Json:
    encoded = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
    return resource("v1", "Secret", name, namespace, type=kind, data=encoded)


def secret_data(item: Json) -> dict[str, str]:
    return {key: base64.b64decode(value).decode() for key, value in (item.get("data") or {}).items()}


def role_binding(name: str, role: str, subject: Json) -> Json:
    group = "rbac.authorization.k8s.io"
    reference = {"apiGroup": group, "kind": "ClusterRole", "name": role}
    return resource(f"{group}/v1", "ClusterRoleBinding", name, roleRef=reference, subjects=[subject])


def admin_account(name: str, namespace: str) -> list[Json]:
    subject = {"kind": "ServiceAccount", "name": name, "namespace": namespace}
    return [
        resource("v1", "ServiceAccount", name, namespace),
        role_binding(f"{namespace}-{name}", "cluster-admin", subject),
    ]
