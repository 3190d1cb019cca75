"""The lab's files in .lab/, or in .lab/NAME/: host list, inventory and SSH settings."""

from __future__ import annotations

import json
import shlex
import shutil
from dataclasses import asdict

from . import gpus, layout, rpms, slurm
from .layout import MIRROR_ADDRESS, SSH_SOCKETS, STATE, Host, LabError
from .machine import call

HOST_LIST = STATE / "hosts.json"
SSH_CONFIG = STATE / "ssh_config"
KEY = STATE / "id_ed25519"


def create(hosts: list[Host]) -> None:
    layout.MIRROR_FILES.mkdir(parents=True, exist_ok=True)
    if not KEY.exists():
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "kubemesh-lab", "-f", KEY)
    save(hosts)
    SSH_CONFIG.write_text(_ssh_config(hosts))
    (STATE / "hosts").write_text(_inventory(hosts))


def clear() -> None:
    for path in (HOST_LIST, SSH_CONFIG, STATE / "hosts", STATE / "kubeconfig"):
        path.unlink(missing_ok=True)
    forget_ssh_connections()


def forget_ssh_connections() -> None:
    shutil.rmtree(SSH_SOCKETS, ignore_errors=True)
    SSH_SOCKETS.mkdir(mode=0o700, exist_ok=True)


def save(hosts: list[Host]) -> None:
    HOST_LIST.write_text(json.dumps([asdict(host) for host in hosts], indent=2) + "\n")


def load() -> list[Host]:
    if not HOST_LIST.exists():
        raise LabError("the lab is not up. Run: tests/lab/lab up")
    return [Host(**entry) for entry in json.loads(HOST_LIST.read_text())]


def find(name: str) -> Host:
    hosts = {host.name: host for host in load()}
    if name not in hosts:
        raise LabError(f"there is no host {name}. The lab has: {', '.join(hosts)}")
    return hosts[name]


def _ssh_config(hosts: list[Host]) -> str:
    podman = shutil.which("podman")
    entries = [
        f"Host {host.address} {host.name}\n"
        f"  ProxyCommand {podman} exec -i {host.container} /usr/lib/lab/bin/busybox nc 127.0.0.1 22\n"
        for host in hosts
    ]
    # Any other name or address is unreachable, without a packet being sent.
    return "".join(entries) + (
        "Host *\n"
        "  ProxyCommand false\n"
        f"  User {layout.USER}\n"
        f'  IdentityFile "{KEY}"\n'
        "  IdentitiesOnly yes\n"
        "  KexAlgorithms curve25519-sha256\n"
        "  StrictHostKeyChecking no\n"
        "  UserKnownHostsFile /dev/null\n"
        "  LogLevel ERROR\n"
    )


def _inventory(hosts: list[Host]) -> str:
    variables = {
        "ansible_user": layout.USER,
        "ansible_ssh_private_key_file": KEY,
        "ansible_ssh_common_args": f"-F {shlex.quote(str(SSH_CONFIG))}",
        "ansible_control_path_dir": SSH_SOCKETS,
        "ansible_python_interpreter": "/usr/bin/python3",
        "rke2_config": json.dumps(layout.CLUSTER_RANGES),
        "rke2_kubeconfig_path": STATE / "kubeconfig",
    }
    if not layout.real_rke2():
        variables["rke2_download_url"] = f"http://{MIRROR_ADDRESS}/releases/download"
        variables["rke2_channel_url"] = f"http://{MIRROR_ADDRESS}/channels"
    if any(host.gpu for host in hosts):
        variables |= gpus.VARIABLES
    if any(host.slurm for host in hosts):
        variables |= slurm.VARIABLES
    if any(host.rpm for host in hosts):
        variables["rke2_rpm_url"] = rpms.URL
    sections = {
        "rke2_servers": [f"{h.name} ansible_host={h.address}" for h in hosts if h.name.startswith("server")],
        "rke2_agents": [f"{h.name} ansible_host={h.address}" for h in hosts if h.name.startswith("agent")],
        "gpu_nodes": [host.name for host in hosts if host.gpu],
        "all:vars": [f"{name}={value}" for name, value in variables.items()],
    }
    return "\n".join("".join(f"{line}\n" for line in [f"[{name}]", *lines]) for name, lines in sections.items())
