"""Stopping RKE2 and taking it off a host. Each step can be repeated, and our state folder goes last."""

from __future__ import annotations

import contextlib
import glob
import json
import os
import re
from typing import Any

from .._base import _files, _paths, _process, _systemd
from .._base._data import Object
from .._base._errors import KubemeshError
from .._host import _firewall
from .._rke2 import _backups, _host_files, _inputs, _vip
from . import _kept_snapshots, _nfs_clients

SERVICES = ("rke2-server", "rke2-agent")
SET_ASIDE = "before-restore-"

# Only these are removed from the data folder, since a custom one may hold other things.
_DATA = ("agent", "bin", "data", "server", f"{SET_ASIDE}*")
_RKE2 = (_paths.CONFIG_DIR, os.path.dirname(_paths.NODE_PASSWORD))
_OURS = (
    _paths.MODULES_LOAD,
    _paths.NFSD_AT_BOOT,
    _paths.SYSCTL_FILE,
    _paths.NETWORK_MANAGER,
    _paths.FAPOLICYD,
    *_paths.REPOSITORIES.values(),
    *(_paths.UNIT_DROP_IN.format(service=name) for name in SERVICES),
    _paths.DOWNLOAD_DIR,
    "/run/kubemesh",
    _paths.STATE_DIR,
)
_MOUNTED = ("/var/lib/kubelet/", "/run/k3s/", "/run/cilium/")
# Removing a pinned link detaches its eBPF program.
_CILIUM = (
    "/sys/fs/bpf/cilium",
    "/sys/fs/bpf/tc/globals/cilium_*",
    "/run/cilium",
    "/etc/sysctl.d/99-zzz-override_cilium.conf",
)
_CILIUM_LINK = re.compile(r"cilium_\w+|lxc_health|lxc[0-9a-f]{12}")
_CILIUM_TABLES = ("2004", "2005")


def stop(timeout: int) -> bool:
    """Stop the service for good. Pods go on, and with them a server's etcd member."""
    units = _systemd.units(*SERVICES)
    running = [name for name, unit in units.items() if unit.enabled or unit.state not in ("inactive", "failed")]
    if running:
        _process.run(["systemctl", "disable", "--now", *running], timeout)
    return bool(running)


def kill_pods(data_dir: str, timeout: int) -> None:
    _nfs_clients.release(timeout)
    if script := _script("rke2-killall.sh"):
        _process.run([script], timeout, env={"RKE2_DATA_DIR": data_dir})
    _vip.release(data_dir)


def traces(data_dir: str) -> list[str]:
    scripts = filter(None, (_inputs.binary(), _script("rke2-uninstall.sh")))
    return [*scripts, *_existing(*_RKE2, *_in_data(data_dir), *_OURS)]


def uninstall(data_dir: str, snapshot_dir: str, keep_snapshots: bool, timeout: int) -> dict[str, Any]:
    unwanted = [] if keep_snapshots else _existing(_backups.FOLDER)
    found = traces(data_dir)
    if found:
        os.makedirs(_paths.STATE_DIR, mode=0o700, exist_ok=True)  # by which a later run knows to finish
        stop(timeout)
        if keep_snapshots:
            _kept_snapshots.move_to_safety(data_dir, snapshot_dir)
        kill_pods(data_dir, timeout)
        _unmount(timeout)
        _clear_cilium()
        _firewall.remove_ours()
        _remove_rke2(data_dir, timeout)
    _remove(unwanted + _existing(*_OURS), timeout)
    for name in SERVICES:
        with contextlib.suppress(OSError):  # it is not there, or holds the user's own drop-ins
            os.rmdir(os.path.dirname(_paths.UNIT_DROP_IN.format(service=name)))
    return {"changed": bool(found or unwanted), "kept": _existing(_backups.FOLDER)}


def _script(name: str) -> str | None:
    return next(iter(_existing(*(f"{os.path.dirname(binary)}/{name}" for binary in _paths.BINARIES))), None)


def _existing(*patterns: str) -> list[str]:
    return [path for pattern in patterns for path in glob.glob(pattern)]


def _in_data(data_dir: str) -> list[str]:
    """A custom folder counts as RKE2's only once a node has run in it: `data` and `bin` are common names."""
    folder = glob.escape(data_dir)
    signs = ("agent/pod-manifests", "server/manifests", "data/v1.*rke2*", f"{_paths.IMAGES}/{_paths.IMAGE_PREFIX}*")
    used = data_dir == _paths.DEFAULT_DATA_DIR or _existing(*(f"{folder}/{sign}" for sign in signs))
    return [f"{folder}/{name}" for name in _DATA] if used else []


def _remove(paths: list[str], timeout: int) -> None:
    if paths:
        _process.run(["rm", "-rf", "--one-file-system", "--", *paths], timeout)


def _mounts() -> list[str]:
    targets = (line.split()[1] for line in (_files.read("/proc/self/mounts") or "").splitlines())
    unescaped = (re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), target) for target in targets)
    return sorted((target for target in unescaped if target.startswith(_MOUNTED)), reverse=True)


def _unmount(timeout: int) -> None:
    """RKE2's script leaves the mounts of CSI drivers, and deleting through one would empty the volume."""
    for target in _mounts():
        _process.attempt(["umount", target], timeout)
    if left := _mounts():
        raise KubemeshError(
            f"{', '.join(left[:5])} cannot be unmounted, so no data was deleted. Reboot, and run again."
        )


def _listed(*argv: str) -> list[Object]:
    done = _process.attempt(argv)
    try:
        return [] if done.rc else list(json.loads(done.stdout))
    except ValueError:
        return []


def _clear_cilium() -> None:
    """Cilium moves the rule for local addresses to priority 100. That one stays, or the host would go deaf."""
    for link in _listed("ip", "-json", "link", "show"):
        name = link["ifname"]
        if _CILIUM_LINK.fullmatch(name):
            _process.attempt(["ip", "link", "delete", name])  # one end of a pair takes the other with it
            continue
        for side in ("ingress", "egress"):
            for entry in _listed("tc", "-json", "filter", "show", "dev", name, side):
                if entry.get("options", {}).get("bpf_name", "").startswith("cil_"):
                    _process.attempt(["tc", "filter", "delete", "dev", name, side, "pref", str(entry["pref"])])
    for family in ("-4", "-6"):
        for rule in _listed("ip", "-json", family, "rule", "show"):
            if rule.get("table") in _CILIUM_TABLES:
                _process.attempt(
                    ["ip", family, "rule", "delete", "pref", str(rule["priority"]), "table", rule["table"]]
                )
                _process.attempt(["ip", family, "route", "flush", "table", rule["table"]])
    for tool in ("iptables", "ip6tables", "iptables-legacy", "ip6tables-legacy", "iptables-nft", "ip6tables-nft"):
        rules = _process.attempt([f"{tool}-save"]).stdout.splitlines(keepends=True)
        others = [rule for rule in rules if not re.search(r'CILIUM_|--comment "?cilium', rule)]
        if others != rules:
            _process.run([f"{tool}-restore"], stdin="".join(others))
    _remove(_existing(*_CILIUM), 60)


def _remove_rke2(data_dir: str, timeout: int) -> None:
    # The data goes first: the config tells a later run where it is. The script is not told, since it takes everything.
    _remove(_existing(*_in_data(data_dir)), timeout)
    with contextlib.suppress(OSError):
        os.rmdir(data_dir)
    for path in _host_files.modes(_files.read(_paths.HOST_FILES)):
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
    script = _script("rke2-uninstall.sh")
    # It fails on a data folder that is a mount point, with its work done. What is left decides.
    done = _process.attempt([script], timeout) if script else None
    _remove(_existing(*_RKE2), timeout)
    if binary := _inputs.binary():
        cause = f"rke2-uninstall.sh said: {done.complaint}" if done else "There is no rke2-uninstall.sh beside it."
        raise KubemeshError(f"the data is gone, and {binary} is still installed. {cause}")
