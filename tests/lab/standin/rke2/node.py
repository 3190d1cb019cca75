"""What servers and agents both run: containerd, the kubelet, kube-proxy and the Node's annotations."""

from __future__ import annotations

import base64
import hashlib
import json
import os
import re
import socket
import subprocess
import time
from pathlib import Path

from support.kube import NODES, Kube
from support.runtime import CODE, PROGRAMS, Json, link, log, retry, spawn, write

from . import containerd, http_proxy, image_sources, pki, static_pods
from .config import Config, persistent_secret

PASSWORD_FILE = Path("/etc/rancher/node/password")
SECRET_KEY = re.compile(r"(agent-)?token|datastore-endpoint|etcd-s3-(access-key|secret-key|session-token)")
KUBECONFIGS = {
    "kubelet": "client-kubelet",
    "kubeproxy": "client-kube-proxy",
    "rke2controller": "client-rke2-controller",
}


def password() -> str:
    return persistent_secret(PASSWORD_FILE, 16)


def _unpack_runtime(config: Config, sources: image_sources.Sources) -> None:
    folder = config.unpacked / "bin"
    if not folder.exists():
        sources.require_runtime()
    programs = [config.programs / "kubectl", config.programs / "kubelet", CODE / "rke2/crictl"]
    for program in programs + [PROGRAMS / name for name in ("containerd", "containerd-shim-runc-v2", "ctr", "runc")]:
        link(folder / program.name, program)
    link(config.data / "bin", folder)
    write(config.agent / "etc/crictl.yaml", f"runtime-endpoint: unix://{containerd.SOCKET}\n")
    os.environ["PATH"] = f"{folder}:{os.environ['PATH']}"


def _kubelet_command(config: Config, cluster: Json) -> list[str]:
    settings = {
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": str(config.agent / "client-ca.crt")}},
        "cgroupDriver": "cgroupfs",
        "clusterDNS": cluster["ClusterDNSs"],
        "clusterDomain": cluster["ClusterDomain"],
        "containerRuntimeEndpoint": f"unix://{containerd.SOCKET}",
        "crashLoopBackOff": {"maxContainerRestartPeriod": "10s"},
        "evictionHard": {"nodefs.available": "0%", "imagefs.available": "0%"},
        "failSwapOn": False,
        "featureGates": {"KubeletInUserNamespace": True, "KubeletCrashLoopBackOffMax": True},
        "fileCheckFrequency": "5s",
        "healthzBindAddress": "::1" if ":" in config.node_ips[0] else "127.0.0.1",
        "imageGCHighThresholdPercent": 100,
        "localStorageCapacityIsolation": False,
        "nodeStatusUpdateFrequency": "4s",
        "resolvConf": "",
        "staticPodPath": str(config.agent / "pod-manifests"),
        "syncFrequency": "15s",
        "tlsCertFile": str(config.agent / "serving-kubelet.crt"),
        "tlsPrivateKeyFile": str(config.agent / "serving-kubelet.key"),
    }
    file = config.agent / "etc/kubelet.conf.d/00-rke2-defaults.conf"
    write(file, json.dumps(settings, indent=1))
    defaults = {
        "config": file,
        "hostname-override": config.node_name,
        "housekeeping-interval": "60s",
        "kubeconfig": config.agent / "kubelet.kubeconfig",
        "node-ip": ",".join(config.node_ips),
        "node-labels": ",".join(config.each("node-label")),
        "version": config.release,
        "volume-plugin-dir": "/var/lib/kubelet/volumeplugins",
    }
    if taints := config.each("node-taint"):
        defaults["register-with-taints"] = ",".join(taints)
    return ["kubelet", *config.arguments("kubelet-arg", defaults)]


def _keep_kubelet_running(config: Config, command: list[str]) -> None:
    """As upstream: a kubelet that exits is only logged and retried, and its reason is in kubelet.log."""
    file = config.agent / "logs/kubelet.log"
    file.parent.mkdir(exist_ok=True)
    log(f"Running kubelet {' '.join(command[1:])}")
    while True:
        with file.open("a") as output:
            status = subprocess.call(command, stdout=output, stderr=output)
        log(f"Kubelet exited: exit status {status}", "error")
        time.sleep(5)


def start(config: Config, cluster: Json) -> None:
    """Needs the node's certificates in the agent folder."""
    http_proxy.exempt(cluster)
    sources = image_sources.Sources(config)
    _unpack_runtime(config, sources)
    (config.agent / "pod-manifests").mkdir(exist_ok=True)
    Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
    for name, pair in KUBECONFIGS.items():
        pki.write_kubeconfig(config.agent / f"{name}.kubeconfig", config.agent / "server-ca.crt", config.agent / pair)
    if cluster["DisableKubeProxy"]:
        static_pods.remove(config, "kube-proxy")
    else:
        static_pods.kube_proxy(config, cluster["ClusterIPRanges"])
    containerd.start(config)
    sources.load()
    spawn(_keep_kubelet_running, config, _kubelet_command(config, cluster))


def annotate(config: Config) -> None:
    """Waits for the Node, which may be an old one, and merges node-label into it."""
    arguments = [config.role]
    for key, values in config.values.items():
        for value in values:
            arguments += [f"--{key}", "********" if SECRET_KEY.fullmatch(key) else value]
    annotations = {
        "rke2.io/hostname": config.node_name,
        "rke2.io/internal-ip": ",".join(config.node_ips),
        "rke2.io/node-args": json.dumps(arguments, separators=(",", ":")),
        "rke2.io/node-config-hash": base64.b32encode(hashlib.sha256(str(arguments).encode()).digest()).decode(),
    }
    labels = dict(label.partition("=")[::2] for label in config.each("node-label"))
    labels["node.kubernetes.io/instance-type"] = "rke2"
    kube = Kube.local(config.agent / "server-ca.crt", config.agent / "client-kubelet")
    change = {"metadata": {"annotations": annotations, "labels": labels}}
    retry(lambda: kube.patch(f"{NODES}/{config.node_name}", change), "Failed to set annotations and labels on node")
    log(f"Annotations and labels have been set successfully on node: {config.node_name}")


class Notifier:
    """Takes systemd's socket out of the environment, or containerd would report readiness in our place."""

    def __init__(self) -> None:
        self._address = os.environ.pop("NOTIFY_SOCKET", "")

    def ready(self) -> None:
        if self._address:
            with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
                channel.sendto(b"READY=1\n", re.sub("^@", "\0", self._address))
