"""Stand-in for klipper-helm's script: runs Helm as the release's status and the failure policy call for."""

from __future__ import annotations

import base64
import json
import signal
import subprocess
import sys
from pathlib import Path

from support.kube import Kube, secret_data
from support.runtime import TOOLS, Json

from .controller import order_path


def _source(order: Json) -> list[str]:
    if order["chartContent"]:
        Path("/tmp/chart.tgz").write_bytes(base64.b64decode(order["chartContent"]))
        return ["/tmp/chart.tgz"]
    return [order["chart"], *(f"--{key}={order[key]}" for key in ("repo", "version") if order[key])]


def _values(order: Json) -> list[str]:
    options = []
    for number, layer in enumerate(order["values"]):
        Path(f"/tmp/values-{number}.yaml").write_text(layer)
        options.append(f"--values=/tmp/values-{number}.yaml")
    for key, value in (order["set"] or {}).items():
        typed = not isinstance(value, str) or value in ("true", "false", "null")
        options.append(f"--set={key}={value}" if typed else f"--set-string={key}=" + value.replace(",", r"\,"))
    return options


def _latest(kube: Kube, namespace: str, name: str) -> Json:
    stored = kube.items(f"/api/v1/namespaces/{namespace}/secrets?labelSelector=owner=helm,name={name}")
    return max((item["metadata"] for item in stored), key=lambda meta: int(meta["labels"]["version"]), default={})


def main() -> int:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    kube, (verb, namespace, name) = Kube.in_pod(), sys.argv[1:]
    order = json.loads(secret_data(kube.get(order_path(namespace, name)))["order"])
    latest, policy = _latest(kube, order["namespace"], name), order["failurePolicy"]
    status = latest["labels"]["status"] if latest else ""

    def helm(command: str, *options: str) -> int:
        return subprocess.call([TOOLS / "helm", command, name, f"--namespace={order['namespace']}", *options])

    def deploy(command: str) -> int:
        create = ["--create-namespace"] if order["createNamespace"] else []
        login = secret_data(kube.get(order["login"])) if "login" in order else {}
        create += [f"--{key}={value}" for key, value in login.items()]
        return helm(command, *_source(order), *_values(order), *create, "--server-side=false")

    if verb == "delete":
        helm("uninstall", "--ignore-not-found", "--wait")
        return 0
    if status.startswith("pending") or status == "uninstalling":
        # Upstream marks the interrupted revision as failed, with a plugin. Dropping it lets Helm go on too.
        kube.delete(f"/api/v1/namespaces/{order['namespace']}/secrets/{latest['name']}")
        if status == "pending-upgrade":
            return deploy("upgrade")
        status = "failed" if _latest(kube, order["namespace"], name) else ""
    if status in ("", "deployed"):
        return deploy("upgrade" if status else "install")
    if policy == "abort":
        message = "Release status is 'failed' and failure policy is 'abort'; waiting for operator intervention"
        Path("/dev/termination-log").write_text(message)
        print(message)
        return 1
    if policy == "retry":
        deploy("upgrade")
        return 0  # as upstream, whatever became of it
    helm("uninstall", "--wait")
    return deploy("install")
