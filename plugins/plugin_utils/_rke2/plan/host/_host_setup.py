"""What a host needs before RKE2 runs well on it: its kernel, the CIS profile's account, fapolicyd, NetworkManager."""

from __future__ import annotations

import re
from typing import TypedDict

from .....module_utils._base import _paths
from .....module_utils._host import _rpm
from .....module_utils._rke2 import _release
from .._state import Host

_AT_LEAST = {
    "net.ipv4.ip_forward": 1,
    "net.bridge.bridge-nf-call-iptables": 1,
    "fs.inotify.max_user_instances": 8192,
    "fs.inotify.max_user_watches": 524288,
}
_CIS = {"vm.overcommit_memory": 1, "vm.panic_on_oom": 0, "kernel.panic": 10, "kernel.panic_on_oops": 1}
_PLUGIN_LINKS = ("cilium_*", "lxc*", "cali*", "flannel*", "tunl*", "vxlan*.calico", "wireguard.cali", "wg-v6.cali")
# They add a routing table that takes pods' traffic away from the network plugin, and have no setting against it.
_CLOUD_SETUP = ("nm-cloud-setup.timer", "nm-cloud-setup.service")


class Kernel(TypedDict):
    modules: list[str]
    modules_at_boot: str  # the new text of our file; empty when it is right
    sysctls: dict[str, int]
    first: bool  # our file of sysctls has none yet, so it need not be edited one by one


class System(TypedDict):
    """What is not due is false or empty."""

    etcd_account: bool
    fapolicyd: str
    network_manager: str
    snapshot_dir: str
    disable_units: list[str]


def missing_modules_package(host: Host) -> str:
    """From EL 10 on, they are in a package of their own. RKE2's RPM asks for it, but not for the running kernel's."""
    machine = host.machine
    if machine["modules"]["br_netfilter"] != "missing" or not re.search(r"\.el[1-9]\d", machine["kernel"]):
        return ""
    return _rpm.kernel_package(machine["kernel"], "modules-extra")


def kernel_steps(host: Host) -> Kernel | None:
    """The modules to load and the sysctls to set, now or for the next boot. A higher limit is never lowered."""
    machine, config = host.machine, host.wanted.config
    coming = {"br_netfilter": "loadable"} if missing_modules_package(host) and not host.member else {}
    modules = {**machine["modules"], **coming}
    available = [name for name, state in modules.items() if state != "missing"]
    wanted = dict(_AT_LEAST)
    if ":" in "".join(host.node_ip):
        wanted.update({"net.ipv6.conf.all.forwarding": 1, "net.bridge.bridge-nf-call-ip6tables": 1})
    if "wicked" in machine["units"]:  # it turns forwarding off again, unless it finds this very name in sysctl.d
        wanted["net.ipv4.conf.all.forwarding"] = 1
    sysctls = {}
    for name, least in wanted.items():
        now = machine["sysctls"][name]
        if name.startswith("net.bridge.") and "br_netfilter" not in available:
            continue
        # A switch that is on may have been turned on by a program, and be off after a reboot.
        if (now or 0) < least or (least == 1 and name not in machine["sysctls_at_boot"]):
            sysctls[name] = least
    if config.get("profile") == "cis" or config.get("protect-kernel-defaults"):
        for name, value in _CIS.items():
            if machine["sysctls"][name] != value or str(machine["sysctls_at_boot"].get(name)) != str(value):
                sysctls[name] = value
    at_boot = _paths.HEADER + "".join(f"{name}\n" for name in sorted(available))
    steps: Kernel = {
        "modules": [name for name in available if modules[name] == "loadable"],
        "modules_at_boot": at_boot if at_boot.splitlines() != machine["modules_at_boot"] else "",
        "sysctls": sysctls,
        "first": not machine["sysctls_at_boot"],
    }
    return steps if steps["modules"] or steps["modules_at_boot"] or sysctls else None


def _fapolicyd(host: Host, data_dir: str) -> str:
    machine = host.machine
    # A space would end the rule's field. Only an adopted cluster has such a folder, and it runs by the user's own rule.
    data = [] if " " in data_dir else [data_dir]
    folders = dict.fromkeys(("/var/lib/rancher", *data, "/opt/cni", "/run/k3s", "/var/lib/kubelet"))
    places = [f"dir={folder}/" for folder in folders if not folder.startswith("/var/lib/rancher/")]
    # What an RPM brings is trusted already. The tarball's programs are not.
    programs = ("bin/rke2", _release.CANDIDATE, "bin/rke2-killall.sh", "bin/rke2-uninstall.sh")
    places += [f"path={machine['prefix']}/{name}" for name in programs if host.install_method == "tarball"]
    rules = [f"allow perm=any all : {place}" for place in places]
    text = _paths.HEADER + "".join(f"{rule}\n" for rule in rules)
    in_force = machine["files"].get(_paths.FAPOLICYD) == text and set(rules) <= set(machine["fapolicyd_rules"])
    return "" if in_force else text


def _network_manager(host: Host) -> str:
    # A section of our own, since a second unmanaged-devices would replace the user's.
    links = ";".join(f"interface-name:{name}" for name in _PLUGIN_LINKS)
    text = f"{_paths.HEADER}[device-kubemesh]\nmatch-device={links}\nmanaged=0\n"
    return "" if host.machine["files"].get(_paths.NETWORK_MANAGER) == text else text


def system_steps(host: Host, data_dir: str) -> System | None:
    machine, units = host.machine, host.machine["units"]
    steps: System = {
        "etcd_account": host.role == "server" and "profile" in host.wanted.config and not machine["etcd_account"],
        "fapolicyd": _fapolicyd(host, data_dir) if "fapolicyd" in units else "",
        "network_manager": _network_manager(host) if "NetworkManager" in units else "",
        "snapshot_dir": (host.rke2["missing_snapshot_dir"] or "") if host.member and host.shape.etcd else "",
        "disable_units": [name for name in _CLOUD_SETUP if name in units],
    }
    return steps if any(steps.values()) else None
