"""RKE2's packages, with dnf or zypper. Ansible's dnf module cannot run on EL 8 under a Python that we support."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .._base import _download, _process
from .._base._errors import KubemeshError

# Ours are disabled, so that no system update upgrades RKE2. Each call here enables them for itself.
COMMON_REPOSITORY, RELEASE_REPOSITORY = "kubemesh-rke2-common", "kubemesh-rke2"


def kernel_package(kernel: str, part: str) -> str:
    """The name of a part, such as `devel`, of the kernel with this release."""
    release, __, variant = kernel.partition("+")
    return "-".join(filter(None, ("kernel-uek" if "uek" in release else "kernel", variant, part, release)))


def command(manager: str, packages: Sequence[str], download_only: bool) -> list[str]:
    policy_only = not any(name.startswith(("rke2-server", "rke2-agent")) for name in packages)
    repositories = [COMMON_REPOSITORY] if policy_only else [COMMON_REPOSITORY, RELEASE_REPOSITORY]
    if manager == "zypper":
        enabled = [word for name in repositories for word in ("--plus-content", name)]
        argv = ["zypper", "--non-interactive", "--gpg-auto-import-keys", *enabled, "install", "--oldpackage"]
        return [*argv, *(["--download-only"] if download_only else []), *packages]
    argv = ["dnf", "--assumeyes", *(f"--enablerepo={name}" for name in repositories), "install"]
    return [*argv, *(["--downloadonly"] if download_only else []), *packages]


def install(
    manager: str, packages: Sequence[str], download_only: bool, environment: Mapping[str, str], timeout: int
) -> None:
    # The old package's scriptlet restarts the service, and waits for it with no limit. Offline, systemctl ignores that.
    variables = {**_download.proxy_variables(environment), "SYSTEMD_OFFLINE": "1", "ZYPP_LOCK_TIMEOUT": str(timeout)}
    done = _process.attempt(command(manager, packages, download_only), timeout, env=variables)
    # zypper's 102 and 103 ask for a reboot and for a restart of zypper itself, with the work done.
    if done.rc and not (manager == "zypper" and done.rc in (102, 103)):
        raise KubemeshError(
            f"{manager} cannot {'download' if download_only else 'install'} {', '.join(packages)}. Check rke2_rpm_url "
            f"and rke2_rpm_channel. It said: {_process.without_passwords(done.complaint)}"
        )
    if not download_only:
        _process.run(["systemctl", "daemon-reload"], timeout=120)
