"""What a host is, apart from RKE2."""

from __future__ import annotations

import contextlib
import glob
import grp
import os
import pwd
import re
import shutil
import socket
from typing import TypedDict

from .._base import _files, _paths, _systemd
from . import _firewall, _network, _pod_rules

# Each kernel module, with a path that exists when it is loaded or built in.
MODULES = {"overlay": "/sys/module/overlay", "br_netfilter": "/proc/sys/net/bridge"}

SYSCTLS = (
    "net.ipv4.ip_forward",
    "net.ipv4.conf.all.forwarding",
    "net.ipv6.conf.all.forwarding",
    "net.bridge.bridge-nf-call-iptables",
    "net.bridge.bridge-nf-call-ip6tables",
    "fs.inotify.max_user_instances",
    "fs.inotify.max_user_watches",
    "vm.overcommit_memory",
    "vm.panic_on_oom",
    "kernel.panic",
    "kernel.panic_on_oops",
)
_UNITS = ("firewalld", "fapolicyd", "NetworkManager", "wicked", "nm-cloud-setup.service", "nm-cloud-setup.timer")
_FILES = (_paths.NETWORK_MANAGER, _paths.FAPOLICYD, *_paths.REPOSITORIES.values())


class System(TypedDict):
    id: str
    like: str
    version: str


class Machine(TypedDict):
    hostname: str
    os: System
    machine: str
    kernel: str
    package_manager: str | None  # one that installs RPMs
    netfilter: list[str]
    transactional: bool
    upstream_repository: bool
    selinux_enforcing: bool
    selinux_policy: bool
    selinux_aliases: list[str]
    units: list[str]  # those that are enabled or active
    firewalls: dict[str, list[_firewall.RuleFields]]
    untracked: list[str]
    files: dict[str, str]
    fapolicyd_rules: list[str]
    etcd_account: bool
    free_bytes: int
    disk_bytes: int
    prefix: str
    prefix_writable: bool
    interfaces: list[str]
    addresses: list[_network.Address]
    default_route: bool
    listening: list[int]
    modules: dict[str, str]  # loaded, loadable or missing
    modules_at_boot: list[str]
    sysctls: dict[str, int | None]
    sysctls_at_boot: dict[str, str]


def observe(data_dir: str, prefix: str) -> Machine:
    """`prefix` is where RKE2's programs are, or would go."""
    system, units = os.uname(), _systemd.units(*_UNITS)
    disk = shutil.disk_usage(_files.nearest(data_dir))
    return {
        "hostname": socket.gethostname(),
        "os": os_release(),
        "machine": system.machine,
        "kernel": system.release,
        "package_manager": next((name for name in _paths.REPOSITORIES if shutil.which(name)), None),
        "netfilter": [name for name in ("iptables", "nft") if shutil.which(name, path=_paths.SERVICE_PATH)],
        "transactional": os.path.exists("/usr/sbin/transactional-update"),
        "upstream_repository": _has_upstream_repository(),
        "selinux_enforcing": _files.read("/sys/fs/selinux/enforce") == "1",
        "selinux_policy": any(glob.glob(f"{top}/selinux/*/active/modules/*/rke2") for top in ("/var/lib", "/etc")),
        "selinux_aliases": _selinux_aliases(),
        "units": [name for name, unit in units.items() if unit.enabled or unit.state == "active"],
        "firewalls": _firewall.observe(units["firewalld"].state == "active"),
        "untracked": _pod_rules.untracked(),
        "files": {path: text for path in _FILES if (text := _files.read(path)) is not None},
        "fapolicyd_rules": (_files.read("/etc/fapolicyd/compiled.rules") or "").splitlines(),
        "etcd_account": _has_etcd_account(),
        "free_bytes": disk.free,
        "disk_bytes": disk.total,
        "prefix": prefix,
        "prefix_writable": _files.is_writable(f"{prefix}/bin"),
        "interfaces": _network.interfaces(),
        "addresses": _network.addresses(),
        "default_route": _network.has_default_route(),
        "listening": _network.listening_ports(),
        "modules": {name: _module_state(name, system.release) for name in MODULES},
        "modules_at_boot": (_files.read(_paths.MODULES_LOAD) or "").splitlines(),
        "sysctls": {name: _sysctl(name) for name in SYSCTLS},
        "sysctls_at_boot": dict(re.findall(r"^([\w.-]+)\s*=\s*(\S+)", _files.read(_paths.SYSCTL_FILE) or "", re.M)),
    }


def os_release() -> System:
    text = _files.read("/etc/os-release") or _files.read("/usr/lib/os-release") or ""
    fields = dict(re.findall(r"""^(\w+)=["']?(.*?)["']?$""", text, re.M))
    return {"id": fields.get("ID", ""), "like": fields.get("ID_LIKE", ""), "version": fields.get("VERSION_ID", "")}


def _has_upstream_repository() -> bool:
    """Whether the repositories of RKE2's own installer are enabled."""
    paths = (f"{os.path.dirname(path)}/rancher-rke2.repo" for path in _paths.REPOSITORIES.values())
    return any(re.search(r"^enabled\s*=\s*1", _files.read(path) or "", re.M) for path in paths)


def _selinux_aliases() -> list[str]:
    """The folders that `semanage fcontext --equal` has labelled like RKE2's own."""
    text = "".join(_files.read(path) or "" for path in glob.glob("/etc/selinux/*/contexts/files/file_contexts.subs"))
    return re.findall(rf"^(\S+)\s+{_paths.DEFAULT_DATA_DIR}$", text, re.M)


def _has_etcd_account() -> bool:
    with contextlib.suppress(KeyError):
        return bool(pwd.getpwnam("etcd") and grp.getgrnam("etcd"))
    return False


def _module_state(name: str, release: str) -> str:
    if os.path.exists(MODULES[name]) or f"\t{name}\n" in (_files.read("/proc/filesystems") or ""):
        return "loaded"
    return "loadable" if f"/{name}.ko" in (_files.read(f"/lib/modules/{release}/modules.dep") or "") else "missing"


def _sysctl(name: str) -> int | None:
    value = _files.read("/proc/sys/" + name.replace(".", "/"))
    return int(value) if value else None
