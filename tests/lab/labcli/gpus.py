"""GPU hosts, and signed apt repositories that stand in for Debian's, NVIDIA's and the container toolkit's."""

from __future__ import annotations

import functools
import hashlib
import os
import platform
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import formatdate
from pathlib import Path

from .layout import CACHE, CHARTS_URL, CODE, MIRROR_ADDRESS, MIRROR_FILES, Host, content_key
from .machine import call

URL = f"http://{MIRROR_ADDRESS}/gpu"
VARIABLES = {
    "nvidia_gpu_driver_repo_url": f"{URL}/cuda",
    "nvidia_gpu_toolkit_repo_url": f"{URL}/libnvidia-container",
    "nvidia_gpu_chart_repo": CHARTS_URL,
    "nvidia_gpu_test_image": "docker.io/library/busybox:lab",
}
KERNEL = os.uname().release
DEBIAN_ARCH, NVIDIA_ARCH = ("arm64", "sbsa") if platform.machine() == "aarch64" else ("amd64", "x86_64")
LAUNCH = "/usr/bin/python3 /opt/lab/code/standin/launch.py"
CUDA_SOURCE = CODE / "standin/gpu/libcuda.c"
LIBRARY = "usr/lib/nvidia/libnvidia-ml.version"
# NVIDIA's Debian 13 repository has no branch that supports Pascal; Debian's own is too old for Blackwell.
NVIDIA_DRIVERS, DEBIAN_DRIVER = ("590.48.01", "595.91.07", "610.57.04"), "550.163.01"
TOOLKITS = ("1.19.1", "1.20.0", "1.21.0")


@dataclass
class Package:
    name: str
    version: str
    needs: tuple[str, ...] = ()  # at this package's own version
    files: Mapping[str, str | bytes] = field(default_factory=dict)


def run_options(host: Host) -> list[str]:
    """Odd hosts have a GB10 and even ones two GTX 1080."""
    return [f"--env=LAB_GPU={'gb10' if host.number % 2 else 'gtx1080'}"] if host.gpu else []


def _script(command: str) -> str:
    return f"#!/bin/sh\n{command}\n"


def _modules(name: str, module: str, flavour: str, version: str) -> Package:
    build = _script(f"{LAUNCH} gpu.kernel build {module} {flavour} {version}")
    return Package(name, version, files={"DEBIAN/postinst": build})


@functools.cache
def _libcuda() -> bytes:
    with tempfile.NamedTemporaryFile() as library:
        call("gcc", "-shared", "-fPIC", "-o", library.name, CUDA_SOURCE)
        return Path(library.name).read_bytes()


def _daemon(name: str, version: str, start: str) -> Package:
    """As in Ubuntu's packages, the unit is neither enabled nor started."""
    unit = f"[Service]\nType=oneshot\nRemainAfterExit=yes\nRuntimeDirectory={name}\nExecStart={start}\n"
    return Package(name, version, files={f"usr/lib/systemd/system/{name}.service": unit})


def _user_space(name: str, version: str, *needs: str) -> list[Package]:
    return [
        _daemon("nvidia-persistenced", version, f"{LAUNCH} gpu.smi"),
        Package("libnvidia-ml1", version, files={LIBRARY: version}),
        Package("libcuda1", version, files={"usr/lib/libcuda.so.1": _libcuda()}),
        Package(
            name,
            version,
            ("libnvidia-ml1", "libcuda1", *needs),
            {"usr/bin/nvidia-smi": _script(f'{LAUNCH} gpu.smi "$@"')},
        ),
    ]


def _nvidia_driver(version: str) -> list[Package]:
    branch = version[:3]
    pin = f"Package: *nvidia* libcuda1\nPin: version {branch}.*\nPin-Priority: 1000\n"
    return [
        Package(f"nvidia-driver-pinning-{branch}", branch, files={"etc/apt/preferences.d/nvidia-driver-pin": pin}),
        _modules("nvidia-kernel-dkms", "nvidia", "proprietary", version),
        _modules("nvidia-kernel-open-dkms", "nvidia", "open", version),
        *_user_space("nvidia-driver-cuda", version, "nvidia-persistenced"),
        _daemon("nvidia-fabricmanager", version, f"{LAUNCH} gpu.kernel fabric {version}"),
    ]


def _toolkit(version: str) -> list[Package]:
    programs = {
        "usr/bin/nvidia-ctk": _script(f"echo NVIDIA Container Toolkit CLI version {version}"),
        "usr/bin/nvidia-container-runtime": _script(f'exec {LAUNCH} gpu.runtime "$@"'),
    }
    return [
        Package("libnvidia-container1", version),
        Package("libnvidia-container-tools", version, ("libnvidia-container1",)),
        Package("nvidia-container-toolkit-base", version, files=programs),
        Package("nvidia-container-toolkit", version, ("nvidia-container-toolkit-base", "libnvidia-container-tools")),
    ]


def _pack(package: Package, repository: Path) -> str:
    """Builds the .deb and returns its entry in the index."""
    version = f"{package.version}-1"
    control = (
        f"Package: {package.name}\nVersion: {version}\nArchitecture: all\nMaintainer: lab\nDescription: stand-in\n"
    )
    if package.needs:
        control += f"Depends: {', '.join(f'{name} (= {version})' for name in package.needs)}\n"
    deb = repository / f"{package.name}_{version.rpartition(':')[2]}_all.deb"
    with tempfile.TemporaryDirectory() as tree:
        for name, content in {"DEBIAN/control": control, **package.files}.items():
            Path(tree, name).parent.mkdir(parents=True, exist_ok=True)
            Path(tree, name).write_bytes(content.encode() if isinstance(content, str) else content)
        call("chmod", "-R", "0755", tree)
        call("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, deb)
    data = deb.read_bytes()
    return f"{control}Filename: {deb.name}\nSize: {len(data)}\nSHA256: {hashlib.sha256(data).hexdigest()}\n\n"


def _publish(repository: Path, key: Path, indexes: dict[str, list[Package]], suite: str = "") -> None:
    """Writes a repository, flat unless it has a suite, signed by a key of its own that is then discarded."""
    folder = repository / "dists" / suite if suite else repository
    release = f"Date: {formatdate(0, usegmt=True)}\n"
    if suite:
        release += f"Codename: {suite}\nArchitectures: {DEBIAN_ARCH}\nComponents: {' '.join(indexes)}\n"
    release += "SHA256:\n"
    for component, packages in indexes.items():
        name = f"{component}/binary-{DEBIAN_ARCH}/Packages" if suite else "Packages"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        index = "".join(_pack(package, repository) for package in packages).encode()
        (folder / name).write_bytes(index)
        release += f" {hashlib.sha256(index).hexdigest()} {len(index)} {name}\n"
    (folder / "Release").write_text(release)
    with tempfile.TemporaryDirectory() as home:
        gpg = ("gpg", "--homedir", home, "--batch", "--passphrase=")
        try:
            call(*gpg, "--quick-generate-key", f"Lab stand-in ({key.name})", "ed25519", "sign", "never")
            call(*gpg, "--output", folder / "InRelease", "--clearsign", folder / "Release")
            call(*gpg, "--output", key, "--armor", "--export")
        finally:
            call("gpgconf", "--homedir", home, "--kill", "gpg-agent")


def _build(root: Path) -> None:
    headers = Package(f"linux-headers-{KERNEL}", "1", files={f"usr/lib/modules/{KERNEL}/build/Makefile": ""})
    legacy = _modules("nvidia-kernel-dkms", "nvidia-current", "proprietary", DEBIAN_DRIVER)
    non_free = [legacy, *_user_space("nvidia-smi", DEBIAN_DRIVER)]
    # With Debian's epoch: libtirpc, which iproute2 needs, breaks every nfs-common below 1:1.2.8.
    mount = _script(f'exec {LAUNCH} addons.nfs mount "$@"')
    nfs = Package("nfs-common", "1:2.8.3", files={"usr/sbin/mount.nfs": mount})
    components = {"main": [headers, nfs], "contrib": [], "non-free": non_free, "non-free-firmware": []}
    _publish(root / "debian", root / "debian/archive-key.asc", components, "trixie")
    cuda = root / "cuda/debian13" / NVIDIA_ARCH
    _publish(cuda, cuda / "8793F200.pub", {"": [item for one in NVIDIA_DRIVERS for item in _nvidia_driver(one)]})
    toolkit = root / "libnvidia-container"
    packages = [item for version in TOOLKITS for item in _toolkit(version)]
    _publish(toolkit / "stable/deb" / DEBIAN_ARCH, toolkit / "gpgkey", {"": packages})


def publish() -> None:
    """Puts the repositories on the lab's mirror."""
    built = CACHE / f"gpu-packages-{content_key(KERNEL, CUDA_SOURCE, Path(__file__))}"
    if not built.exists():
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            _build(Path(scratch, "gpu"))
            Path(scratch, "gpu").rename(built)
    shutil.rmtree(MIRROR_FILES / "gpu", ignore_errors=True)
    shutil.copytree(built, MIRROR_FILES / "gpu")


def use_debian_mirror(host: Host) -> list[str]:
    """The command that gives a host its distribution's `main`, as an installer would."""
    key = "curl --fail --silent --output /etc/apt/trusted.gpg.d/lab.asc"
    source = f"echo deb {URL}/debian trixie main > /etc/apt/sources.list"
    return ["exec", host.container, "sh", "-ec", f"{key} {URL}/debian/archive-key.asc; {source}"]
