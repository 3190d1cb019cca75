"""Pod specs for stand-ins. Every lab image is busybox; real programs come from the host's /usr."""

from __future__ import annotations

from .runtime import CODE, Json

LOCAL_API = {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": "6443"}


def python(module: str, *args: str) -> list[str]:
    return ["/usr/bin/python3", str(CODE / "launch.py"), module, *args]


def host_pod(container: Json, *, env: dict[str, str] | None = None, writable: tuple[str, ...] = ()) -> Json:
    """A pod spec on the host's network that sees the host's programs, the lab's code and some folders."""
    folders = ["/usr", "/etc/alternatives", "/opt/lab", *writable]
    variables: list[Json] = [{"name": name, "value": value} for name, value in (env or {}).items()]
    variables.append({"name": "NODE_NAME", "valueFrom": {"fieldRef": {"fieldPath": "spec.nodeName"}}})
    mounts = [{"name": f"host{n}", "mountPath": p, "readOnly": p not in writable} for n, p in enumerate(folders)]
    return {
        "hostNetwork": True,
        "terminationGracePeriodSeconds": 1,
        "containers": [container | {"imagePullPolicy": "IfNotPresent", "env": variables, "volumeMounts": mounts}],
        "volumes": [
            {"name": f"host{n}", "hostPath": {"path": path, "type": "DirectoryOrCreate"}}
            for n, path in enumerate(folders)
        ],
    }
