"""Read what the GPU plan must know about a host, and finish a driver's installation."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TypedDict

from .._base._errors import KubemeshError
from .._base._paths import DEFAULT_DATA_DIR
from . import _cuda, _services
from . import _facts as facts
from ._facts import Facts, read, run, which

NOUVEAU_FILE = "etc/modprobe.d/kubemesh-nouveau.conf"
_DKMS_CERTIFICATES = ("var/lib/dkms/mok.pub", "var/lib/shim-signed/mok/MOK.der")
# In the order in which RKE2 looks for them.
_TEMPLATES = ("config-v3.toml.tmpl", "config.toml.tmpl")
_HANDLER = re.compile(r"""^\s*\[.*\.runtimes\.["']?nvidia["']?\]""", re.MULTILINE)
_DRIVER_PACKAGE = re.compile(r"nvidia|^libcuda(debugger)?1$|^libnvcuvid1$|^libnvoptix1$|^cuda-drivers")
# These carry NVIDIA's name but not the driver's version.
_OTHER_PACKAGE = re.compile(
    r"container|docker|nvidia-cuda-(toolkit|dev|gdb)|nvidia-gpu-firmware|firmware-nvidia-graphics|-egl-|^nvidia-prime"
    r"|^linux-(?!modules-nvidia-\d)"
)
# A package that follows the newest kernel of a kind, and so has headers of the same name.
_KERNEL_SERIES = re.compile(r"linux-image-(?!.*(?:dbg|unsigned|extra|template|\d+\.\d+\.\d+))([a-z].*)")


class System(TypedDict):
    id: str
    like: list[str]
    version: str
    codename: str
    machine: str
    kernel: str
    dgx: bool


class Source(TypedDict):
    """A package repository."""

    name: str
    url: str
    suite: str
    components: list[str]
    key: str


class Containerd(TypedDict):
    runtime: bool
    handler: bool
    template: str | None
    template_allows_handler: bool


class GpuHost(TypedDict, total=False):
    """Outside the GPU group, or with no GPU, it has `facts` alone."""

    facts: Facts
    system: System
    driver_packages: dict[str, bool]  # whether each is held
    kernel_series: list[str]
    headers: bool
    module_built: bool
    module_loaded: bool
    secure_boot: bool
    dkms_key_enrolled: bool
    nouveau_blocked: bool
    initramfs_tool: str | None
    nvswitch: bool
    nvlink5: bool
    services: _services.Services
    cuda_problem: str
    kernel_outdated: bool  # the driver can be had only for newer kernels
    sources: list[Source]
    containerd: Containerd


def _must(name: str, *arguments: str, timeout: float = 120) -> str:
    output = run([which(name) or name, *arguments], timeout)
    if output.rc != 0:
        cause = f"did not end within {timeout:g} seconds" if output.rc is None else f"failed: {output.text[-1000:]}"
        raise KubemeshError(f"`{' '.join((name, *arguments))}` {cause.strip()}")
    return output.text


def _system() -> System:
    lines = (line.partition("=") for line in read(facts.ROOT / "etc/os-release").splitlines())
    release = {key: value.strip("\"'") for key, _sign, value in lines}
    return {
        "id": release.get("ID", ""),
        "like": release.get("ID_LIKE", "").split(),
        "version": release.get("VERSION_ID", ""),
        "codename": release.get("VERSION_CODENAME", ""),
        "machine": os.uname().machine,
        "kernel": os.uname().release,
        "dgx": (facts.ROOT / "etc/dgx-release").exists(),
    }


def _packages() -> dict[str, bool]:
    """Map each installed package to whether it is held."""
    if which("dpkg-query"):
        listing = _must("dpkg-query", "--show", "--showformat=${Package} ${db:Status-Abbrev}\\n")
        rows = (line.split() for line in listing.splitlines())
        return {row[0]: row[1][0] == "h" for row in rows if len(row) == 2 and row[1][1:2] == "i"}
    if which("rpm"):
        locks = read(facts.ROOT / "etc/dnf/plugins/versionlock.list")
        locked = set(re.findall(r"^([^#!\s]\S*?)-\d+:", locks, re.MULTILINE))
        return {name: name in locked for name in _must("rpm", "--query", "--all", "--queryformat=%{NAME}\\n").split()}
    return {}


def _driver_packages(packages: dict[str, bool]) -> dict[str, bool]:
    return {
        name: held
        for name, held in sorted(packages.items())
        if _DRIVER_PACKAGE.search(name) and not _OTHER_PACKAGE.search(name)
    }


def _source(path: Path, url: str, suite: str = "", components: str = "", key: str = "") -> Source:
    # A mirror's URL may hold a password, and what is observed ends up in the output.
    public = re.sub(r"//[^/@]*@", "//", url).rstrip("/")
    return {"name": path.stem, "url": public, "suite": suite, "components": components.split(), "key": key}


def _one_line_sources(path: Path) -> list[Source]:
    sources = []
    for options, url, suite, components in re.findall(
        r"^[ \t]*deb[ \t]+(?:\[(.*?)\][ \t]+)?(\S+)[ \t]+(\S+)([^#\n]*)", read(path), re.MULTILINE
    ):
        key = re.search(r"signed-by=(\S+)", options)
        sources.append(_source(path, url, suite, components, key[1] if key else ""))
    return sources


def _deb822_sources(path: Path) -> list[Source]:
    sources = []
    for stanza in re.split(r"\n[ \t]*\n", read(path)):
        fields = {key.lower(): value.strip() for key, value in re.findall(r"^([\w-]+):(.*)", stanza, re.MULTILINE)}
        if "deb" in fields.get("types", "").split() and fields.get("enabled") != "no":
            key = (fields["signed-by"] or "inline") if "signed-by" in fields else ""
            sources += [
                _source(path, url, suite, fields.get("components", ""), key)
                for url in fields.get("uris", "").split()
                for suite in fields.get("suites", "").split()
            ]
    return sources


def _yum_sources(path: Path) -> list[Source]:
    sources = []
    for section in re.split(r"^\[", read(path), flags=re.MULTILINE)[1:]:
        url = re.search(r"^(?:baseurl|metalink|mirrorlist)\s*=\s*(\S+)", section, re.MULTILINE)
        if url and not re.search(r"^enabled\s*=\s*(0|false|no)", section, re.MULTILINE | re.IGNORECASE):
            sources.append(_source(path, url[1].replace("$basearch", os.uname().machine)))
    return sources


def _sources() -> list[Source]:
    readers = (
        ("etc/apt/sources.list", _one_line_sources),
        ("etc/apt/sources.list.d/*.list", _one_line_sources),
        ("etc/apt/sources.list.d/*.sources", _deb822_sources),
        ("etc/yum.repos.d/*.repo", _yum_sources),
    )
    return [found for pattern, reader in readers for path in sorted(facts.ROOT.glob(pattern)) for found in reader(path)]


def _numbers(release: str) -> list[int]:
    return list(map(int, re.findall(r"\d+", release)))


def _is_behind(running: str, series: list[str]) -> bool:
    """Ubuntu's signed module for an older kernel asks for the driver of its day, which is no longer on offer."""
    needs = run([which("apt-cache") or "apt-cache", "depends", *(f"linux-image-{name}" for name in series)], 60).text
    newest = re.findall(r"Depends: linux-image-(\d\S+)", needs)
    return bool(newest) and all(_numbers(each) > _numbers(running) for each in newest)


def _is_outdated(running: str) -> bool:
    """Distributions keep only their last kernels' headers. It goes by the lists that the host has, and fetches none."""
    if program := which("apt-cache"):
        offered = re.findall(r"^linux-headers-(\d\S+)$", run([program, "pkgnames", "linux-headers-"], 60).text, re.M)
    else:
        query = (
            "--cacheonly",
            "--quiet",
            "repoquery",
            "--queryformat=%{version}-%{release}.%{arch}\\n",
            "kernel-devel",
        )
        offered = re.findall(r"^\d\S+$", run([which("dnf") or "dnf", *query], 60).text, re.M)
    alike = [each for each in offered if _numbers(each)[:2] == _numbers(running)[:2]]
    return running.partition("+64k")[0] not in offered and any(_numbers(each) > _numbers(running) for each in alike)


def _dkms_key_enrolled() -> bool:
    mokutil = which("mokutil")
    return mokutil is not None and any(
        "is already" in (said := run([mokutil, "--test-key", str(facts.ROOT / path)], 10).text)
        and "request" not in said
        for path in _DKMS_CERTIFICATES
        if (facts.ROOT / path).exists()
    )


def _nouveau_blocked(kernel: str) -> bool:
    """Tell whether our blacklist exists and the initramfs, which loads nouveau first, was built after it."""
    blacklist = facts.ROOT / NOUVEAU_FILE
    images = (facts.ROOT / "boot" / name for name in (f"initrd.img-{kernel}", f"initramfs-{kernel}.img"))
    return blacklist.exists() and all(
        image.stat().st_mtime >= blacklist.stat().st_mtime for image in images if image.exists()
    )


def _containerd(data_dir: str) -> Containerd:
    folder = facts.ROOT / data_dir.lstrip("/") / "agent/etc/containerd"
    name = next((name for name in _TEMPLATES if (folder / name).exists()), None)
    text = read(folder / name) if name else ""
    return {
        "runtime": which("nvidia-container-runtime") is not None,
        "handler": bool(_HANDLER.search(read(folder / "config.toml"))),
        "template": f"{data_dir}/agent/etc/containerd/{name}" if name else None,
        "template_allows_handler": not name
        or bool(re.search(r'template\s+"base"|\.ExtraRuntimes', text) or _HANDLER.search(text)),
    }


def observe(gpu_node: bool, data_dir: str = DEFAULT_DATA_DIR) -> GpuHost:
    """Describe a host for the GPU plan. Outside the GPU group, or with no GPU, only sysfs is read."""
    gpus = facts.scan()
    if not gpu_node or not gpus:
        return {"facts": {"count": len(gpus), "gpus": gpus}}
    system = _system()
    packages = _packages()
    secure_boot, found, nvswitch = facts.secure_boot(), facts.collect(), facts.has_nvswitch()
    headers, ready = (facts.ROOT / "lib/modules" / system["kernel"] / "build").exists(), found["state"] == "ready"
    series = sorted(m[1] for name in packages if (m := _KERNEL_SERIES.fullmatch(name)))
    if secure_boot and system["id"] == "ubuntu":
        outdated = found["state"] == "no_driver" and _is_behind(system["kernel"], series)
    else:
        outdated = not (headers or ready) and _is_outdated(system["kernel"])
    return {
        "facts": found,
        "system": system,
        "driver_packages": _driver_packages(packages),
        "kernel_series": series,
        "headers": headers,
        "kernel_outdated": outdated,
        "module_built": system["kernel"] in facts.kernels_with_module(),
        "module_loaded": facts.module_loaded(gpus),
        "secure_boot": secure_boot,
        "dkms_key_enrolled": secure_boot and _dkms_key_enrolled(),
        "nouveau_blocked": _nouveau_blocked(system["kernel"]),
        "initramfs_tool": next((tool for tool in ("update-initramfs", "dracut") if which(tool)), None),
        "nvswitch": nvswitch,
        "nvlink5": facts.has_nvlink5(),
        "services": _services.observe(),
        "cuda_problem": ((_cuda.fabric_problem() if nvswitch else "") or _cuda.problem()) if ready else "",
        "sources": _sources(),
        "containerd": _containerd(data_dir),
    }


def build(check_mode: bool, kernel: str = "") -> bool:
    """Build the module for a kernel, by default the running one, if there is none. Return whether that was needed."""
    which_kernel, kernel = "the kernel" if kernel else "the running kernel,", kernel or os.uname().release
    if kernel in facts.kernels_with_module():
        return False
    if not check_mode:
        said = _must("dkms", "autoinstall", "-k", kernel, timeout=1800) if which("dkms") else ""
        if kernel not in facts.kernels_with_module():
            raise KubemeshError(
                f"The NVIDIA driver is installed but has no module for {which_kernel} {kernel}. "
                f"See /var/lib/dkms/nvidia*/*/build/make.log, or boot a kernel that has one. {said[-500:]}".strip()
            )
    return True


def load(check_mode: bool) -> bool:
    """Load the module if it is not loaded. Return whether that was needed."""
    if facts.module_loaded(facts.scan()):
        return False
    if not check_mode:
        try:
            _must("modprobe", "nvidia")
        except KubemeshError as error:
            hint = (
                "Secure Boot is on: enrol the module's key with `mokutil --import`, or turn Secure Boot off."
                if facts.secure_boot()
                else "`dmesg` names the cause; often the driver's branch or flavour does not suit the GPU."
            )
            raise KubemeshError(f"{error}. {hint}") from error
    return True
