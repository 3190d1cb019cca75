"""The control plane and kube-proxy as static pods. The kubelet replaces a pod when its file changes."""

from __future__ import annotations

import hashlib
import json
import os
import select
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from support.kube import resource
from support.pods import host_pod
from support.runtime import KUBERNETES, Json, write

from . import hardening, http_proxy
from .config import Config
from .etcd import Etcd, program
from .images import KUBERNETES_IMAGE

# Generous, because all lab hosts share a few cores.
ELECTION = {
    "leader-elect-lease-duration": "20s",
    "leader-elect-renew-deadline": "16s",
    "leader-elect-retry-period": "3s",
}
GRACE_SECONDS = 3
CONTROL_PLANE = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler")


def _file(config: Config, name: str) -> Path:
    return config.agent / "pod-manifests" / f"{name}.yaml"


def remove(config: Config, *names: str) -> None:
    for name in names:
        _file(config, name).unlink(missing_ok=True)


def kill_control_plane(config: Config) -> None:
    """For when the datastore is replaced: the pods outlive the service, and would go on with the old data."""
    remove(config, *CONTROL_PLANE)
    pattern = f"^(/[^ ]+/etcd|{KUBERNETES}/[^/]+/kube-(apiserver|controller-manager|scheduler)) "
    while subprocess.call(["pkill", "-KILL", "--full", pattern]) == 0:
        time.sleep(0.1)


def _write(config: Config, name: str, command: list[str], inputs: list[Path], **extra: Json) -> None:
    """As upstream, a hash of the files that a pod reads makes new certificates restart it."""
    named = [path for word in command[1:] if (path := Path(word.partition("=")[2])).is_absolute() and path.is_file()]
    foreign = [path for path in named if not path.is_relative_to(config.data)]
    inputs = inputs + foreign
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs) + config.release.encode()).hexdigest()
    image = config.text(f"{name}-image", KUBERNETES_IMAGE)
    container = {"name": name, "image": image, "command": command[:1], "args": command[1:], **extra}
    mounts = (str(config.data), "/etc/rancher", *(entry.split(":")[0] for entry in config.each(f"{name}-extra-mount")))
    mounts += tuple({str(p.parent): None for p in foreign if not str(p).startswith(("/etc/rancher/", "/usr/"))})
    mounts += tuple(str(Path(w.partition("=")[2]).parent) for w in command if w.startswith("--audit-log-path=/"))
    env = {"FILE_HASH": digest, "GOGC": "200"} | http_proxy.variables()
    env |= dict(entry.partition("=")[::2] for entry in config.values.get(f"{name}-extra-env", []))
    spec = host_pod(container, env=env, writable=tuple(dict.fromkeys(mounts)))
    spec |= {"priorityClassName": "system-cluster-critical", "terminationGracePeriodSeconds": GRACE_SECONDS}
    pod = resource("v1", "Pod", name, "kube-system", spec=spec)
    pod["metadata"]["labels"] = {"component": name, "tier": "control-plane"}
    write(_file(config, name), json.dumps(pod, indent=1), 0o644)


def _component(config: Config, name: str, defaults: Json, inputs: list[Path], **extra: Json) -> None:
    version = f"v{config.facts['kubernetes']}+{config.release.partition('+')[2]}"
    arguments = config.arguments(f"{name}-arg", defaults | {"version": version})
    _write(config, name, [str(config.programs / name), *arguments], inputs, **extra)


def _processes(config: Config, name: str) -> dict[int, bool]:
    """A component's processes, and whether each belongs to the pod's present file."""
    container = json.loads(_file(config, name).read_text())["spec"]["containers"][0]
    command = "\0".join([*container["command"], *container["args"], ""]).encode()
    marker = f"FILE_HASH={container['env'][0]['value']}".encode()
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            cmdline, environ = (process / "cmdline").read_bytes(), (process / "environ").read_bytes()
            if cmdline.partition(b"\0")[0].endswith(f"/{name}".encode()) and b"FILE_HASH=" in environ:
                found[int(process.name)] = cmdline == command and marker in environ
    return found


def stop_outdated(config: Config, name: str) -> None:
    """A kubelet that has just started would run the new pod beside the old one, which holds the port."""
    for pid in [pid for pid, current in _processes(config, name).items() if not current]:
        with suppress(ProcessLookupError), open(os.pidfd_open(pid), "rb") as process:
            for number in (signal.SIGTERM, signal.SIGKILL):
                signal.pidfd_send_signal(process.fileno(), number)
                if select.select([process], [], [], GRACE_SECONDS)[0]:
                    break


def wait_until_running(config: Config, name: str) -> None:
    for _ in range(20):
        if any(_processes(config, name).values()):
            return
        time.sleep(0.25)
    raise OSError(f"pod {name} is not running; see /var/log/pods/kube-system_{name}-*")


def etcd(config: Config, arguments: list[str]) -> None:
    _write(config, "etcd", [str(program(config, "etcd")), *arguments], sorted((config.tls / "etcd").glob("*.crt")))


def apiserver(config: Config, store: Etcd) -> None:
    tls = config.tls
    defaults = {
        "advertise-address": config.text("advertise-address", config.node_ips[0]),
        "allow-privileged": True,
        "anonymous-auth": False,
        "api-audiences": f"https://kubernetes.default.svc.{config.text('cluster-domain')},rke2",
        "authorization-mode": "Node,RBAC",
        "client-ca-file": tls / "client-ca.crt",
        "enable-admission-plugins": "NodeRestriction",
        "enable-bootstrap-token-auth": True,
        "encryption-provider-config": config.server / "cred/encryption-config.json",
        "encryption-provider-config-automatic-reload": True,
        **{f"etcd-{kind}": path for kind, path in store.client_files.items()},
        "etcd-servers": store.endpoints,
        "kubelet-certificate-authority": tls / "server-ca.crt",
        "kubelet-client-certificate": tls / "client-kube-apiserver.crt",
        "kubelet-client-key": tls / "client-kube-apiserver.key",
        "kubelet-preferred-address-types": "InternalIP",
        "profiling": False,
        "proxy-client-cert-file": tls / "client-auth-proxy.crt",
        "proxy-client-key-file": tls / "client-auth-proxy.key",
        "requestheader-allowed-names": "system:auth-proxy",
        "requestheader-client-ca-file": tls / "request-header-ca.crt",
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-username-headers": "X-Remote-User",
        "service-account-issuer": f"https://kubernetes.default.svc.{config.text('cluster-domain')}",
        "service-account-key-file": tls / "service.key",
        "service-account-signing-key-file": tls / "service.key",
        "service-cluster-ip-range": ",".join(config.each("service-cidr")),
        "service-node-port-range": config.text("service-node-port-range", "30000-32767"),
        "tls-cert-file": tls / "serving-kube-apiserver.crt",
        "tls-private-key-file": tls / "serving-kube-apiserver.key",
        **hardening.apiserver_arguments(config),
    }
    _component(config, "kube-apiserver", defaults, [tls / "serving-kube-apiserver.crt", tls / "etcd/client.crt"])


def _leader_elected(config: Config, name: str, identity: str, defaults: Json) -> None:
    if config.enabled(f"disable-{name.removeprefix('kube-')}"):
        remove(config, name)
        return
    common = {"kubeconfig": config.server / f"cred/{identity}.kubeconfig", "secure-port": 0, "profiling": False}
    _component(config, name, common | ELECTION | defaults, [config.tls / f"client-{identity}.crt"])


def controllers(config: Config) -> None:
    defaults = {
        "allocate-node-cidrs": True,
        "cluster-cidr": ",".join(config.each("cluster-cidr")),
        "cluster-signing-cert-file": config.tls / "client-ca.crt",
        "cluster-signing-key-file": config.tls / "client-ca.key",
        "controllers": "*,tokencleaner",
        "flex-volume-plugin-dir": "/tmp/volume-plugins",
        "kube-api-qps": 100,
        "kube-api-burst": 200,
        "root-ca-file": config.tls / "server-ca.crt",
        "service-account-private-key-file": config.tls / "service.key",
        "service-cluster-ip-range": ",".join(config.each("service-cidr")),
        # One identity for all controllers saves some forty token requests at each start.
        "kubeconfig": config.server / "cred/supervisor.kubeconfig",
    }
    _leader_elected(config, "kube-controller-manager", "controller", defaults)
    _leader_elected(config, "kube-scheduler", "scheduler", {})


def kube_proxy(config: Config, cluster_cidrs: list[str]) -> None:
    defaults = {
        "cluster-cidr": ",".join(cluster_cidrs),
        "conntrack-max-per-core": 0,
        "conntrack-tcp-timeout-close-wait": "0s",
        "conntrack-tcp-timeout-established": "0s",
        "hostname-override": config.node_name,
        "iptables-localhost-nodeports": False,
        "kubeconfig": config.agent / "kubeproxy.kubeconfig",
        "oom-score-adj": 0,
        "proxy-mode": "iptables",
    }
    security = {"capabilities": {"add": ["NET_ADMIN"]}}
    _component(config, "kube-proxy", defaults, [config.agent / "server-ca.crt"], securityContext=security)
