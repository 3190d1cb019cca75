"""Where a host's RKE2 comes from: a download, the air-gap folder, or RPMs; and its SELinux policy."""

from __future__ import annotations

from typing import TypedDict
from urllib.parse import quote

from .....module_utils._base import _paths
from .....module_utils._host import _rpm
from ...settings._version import Version
from .._state import Findings, Host, removal_command
from . import _artifacts, _host_setup

POLICY = "rke2-selinux"


class Tarball(TypedDict):
    path: str  # on the host
    # Either these two, or else the file on the controller.
    url: str
    checksums: str
    file: str


class Packages(TypedDict):
    manager: str
    path: str
    repositories: str
    first: list[str]
    turn: list[str]  # installed when the node starts or restarts


def check_method(host: Host, findings: Findings) -> None:
    asked, method = host.wanted["rke2_install_method"], host.install_method
    if asked not in ("auto", method):
        findings.refuse(
            host,
            f'rke2_install_method is "{asked}", and {host.rke2["binary"]} came by the {method} method. Set that, or '
            f"run {removal_command(host.node_name)} and let it join anew.",
        )
    if method == "rpm" and host.machine["upstream_repository"]:
        findings.note(
            host, "rancher-rke2.repo is enabled, so a system update would upgrade RKE2 and restart it. Remove the file."
        )


def tarball(host: Host, version: Version, folder: _artifacts.Folder | None, findings: Findings) -> Tarball:
    name = _artifacts.tarball_name(host.architecture)
    path = f"{_paths.DOWNLOAD_DIR}/{name}"
    if folder:
        return {
            "path": path,
            "url": "",
            "checksums": "",
            "file": folder.verified(version, host.architecture, name, host, findings),
        }
    base = f"{host.wanted['rke2_download_url']}/{quote(str(version))}"
    return {
        "path": path,
        "file": "",
        "url": f"{base}/{name}",
        "checksums": f"{base}/{_artifacts.checksums_name(host.architecture)}",
    }


def _tree(host: Host) -> str:
    """The part of the repositories that serves this system, as RKE2's installer chooses it."""
    system = host.machine["os"]
    if host.machine["package_manager"] == "zypper":
        return "slemicro" if system["id"] in ("sles", "sle-micro", "sl-micro") else "microos"
    major = system["version"].partition(".")[0]
    return f"centos/{major if major in ('8', '9', '10') else '8'}"


def _repositories(host: Host, version: Version) -> str:
    site = host.wanted["rke2_rpm_url"]
    channel = f"{site}/rke2/{host.wanted['rke2_rpm_channel']}"
    urls = {
        _rpm.COMMON_REPOSITORY: f"{channel}/common/{_tree(host)}/noarch",
        _rpm.RELEASE_REPOSITORY: f"{channel}/1.{version.minor}/{_tree(host)}/{host.machine['machine']}",
    }
    # Cached metadata would be that of the previous minor, or lack the newest release.
    fresh = "autorefresh=1" if host.machine["package_manager"] == "zypper" else "metadata_expire=0"
    return _paths.HEADER + "\n".join(
        f"[{name}]\nname={name}\nbaseurl={url}\nenabled=0\n{fresh}\ngpgcheck=1\nrepo_gpgcheck=1\ngpgkey={site}/public.key\n"
        for name, url in urls.items()
    )


def _against_packages(host: Host) -> str | None:
    if host.machine["package_manager"] is None:
        return "the host has neither dnf nor zypper"
    if host.machine["transactional"]:
        return "the host takes packages only with a reboot, through transactional-update"
    if host.wanted["rke2_artifacts_dir"] and "rke2_rpm_url" not in host.wanted.given:
        return "rke2_artifacts_dir holds no RPMs, and rke2_rpm_url names no mirror"
    return None


def packages(host: Host, version: Version, installing: bool, findings: Findings) -> Packages | None:
    machine, by_rpm = host.machine, installing and host.install_method == "rpm"
    first = [POLICY] if machine["selinux_enforcing"] and not machine["selinux_policy"] else []
    modules = _host_setup.missing_modules_package(host)
    if modules and (host.member or _against_packages(host)):
        (findings.note if host.member else findings.refuse)(
            host, f"its kernel lacks the netfilter modules that pods need. Install the package {modules}."
        )
    elif modules:
        first.append(modules)
    if not (by_rpm or (first and not host.member)):
        return None
    if obstacle := _against_packages(host):
        if by_rpm:
            fix = "Upgrade the package yourself" if host.rke2["binary"] else "Set rke2_install_method to tarball"
            findings.refuse(host, f"RKE2 is to come from RPMs, and {obstacle}. {fix}, or mend that.")
        else:
            findings.refuse(
                host,
                f"SELinux is enforcing, and RKE2's policy is missing, which cannot be installed since {obstacle}. "
                f"Install the package {POLICY} with container-selinux.",
            )
        return None
    manager, number = str(machine["package_manager"]), str(version)[1:].replace("+", "~").replace("-", "~")
    return {
        "manager": manager,
        "path": _paths.REPOSITORIES[manager],
        "repositories": _repositories(host, version),
        "first": first,
        "turn": [f"rke2-{host.role}{'=' if manager == 'zypper' else '-'}{number}"] if by_rpm else [],
    }
