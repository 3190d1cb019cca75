"""What a host is, apart from RKE2."""

from __future__ import annotations

import glob
import os
import re
import shutil
import socket
from typing import Any

from . import _files, _network, _paths

# Each kernel module, with a path that exists when it is loaded or built in.
MODULES = {"overlay": "/sys/module/overlay", "br_netfilter": "/proc/sys/net/bridge"}

SYSCTLS = (
    "net.ipv4.ip_forward",
    "net.ipv6.conf.all.forwarding",
    "net.bridge.bridge-nf-call-iptables",
    "net.bridge.bridge-nf-call-ip6tables",
    "fs.inotify.max_user_instances",
    "fs.inotify.max_user_watches",
)


def observe(data_dir: str) -> dict[str, Any]:
    system = os.uname()
    return {
        "hostname": socket.gethostname(),
        "os": _os_release(),
        "machine": system.machine,
        "kernel": system.release,
        "systemd": os.path.isdir("/run/systemd/system"),
        "selinux_enforcing": _files.read("/sys/fs/selinux/enforce") == "1",
        "selinux_policy": bool(glob.glob("/var/lib/selinux/*/active/modules/*/rke2")),
        "ufw": "ENABLED=yes" in (_files.read("/etc/ufw/ufw.conf") or "").split(),
        "free_bytes": shutil.disk_usage(_nearest(data_dir)).free,
        "prefix_writable": os.access(_nearest(f"{_paths.PREFIX}/bin"), os.W_OK),
        "interfaces": _network.interfaces(),
        "addresses": _network.addresses(),
        "listening": _network.listening_ports(),
        "modules": {name: _module_state(name, system.release) for name in MODULES},
        "modules_at_boot": (_files.read(_paths.MODULES_LOAD) or "").splitlines(),
        "sysctls": {name: _sysctl(name) for name in SYSCTLS},
        "sysctls_at_boot": dict(re.findall(r"^([\w.-]+)\s*=\s*(\S+)", _files.read(_paths.SYSCTL_FILE) or "", re.M)),
    }


def _os_release() -> dict[str, str]:
    text = _files.read("/etc/os-release") or _files.read("/usr/lib/os-release") or ""
    fields = dict(re.findall(r"""^(\w+)=["']?(.*?)["']?$""", text, re.M))
    return {"id": fields.get("ID", ""), "like": fields.get("ID_LIKE", ""), "version": fields.get("VERSION_ID", "")}


def _nearest(path: str) -> str:
    while not os.path.exists(path):
        path = os.path.dirname(path) or "/"
    return path


def _module_state(name: str, release: str) -> str:
    if os.path.exists(MODULES[name]) or f"\t{name}\n" in (_files.read("/proc/filesystems") or ""):
        return "loaded"
    return "loadable" if f"/{name}.ko" in (_files.read(f"/lib/modules/{release}/modules.dep") or "") else "missing"


def _sysctl(name: str) -> int | None:
    value = _files.read("/proc/sys/" + name.replace(".", "/"))
    return int(value) if value else None
