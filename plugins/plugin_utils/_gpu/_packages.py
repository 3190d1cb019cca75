"""Choose the NVIDIA driver for a host's GPUs, and the packages that provide it and the toolkit."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...module_utils._base._data import Vars
from ...module_utils._gpu import _host as gpu_host
from ...module_utils._gpu._facts import Gpu, usable
from ...module_utils._gpu._host import GpuHost
from ...module_utils._host import _rpm

CURRENT_BRANCH = 595
LAST_LEGACY_BRANCH = 580
DEBIAN_13_BRANCH = 550
TOOLKIT_VERSION = "1.20.0"

_LEGACY = ("Maxwell", "Pascal", "Volta")
_GRACE_HOPPER = ("0x2342", "0x2348")
_GB10 = "0x2e12"
_TOOLKIT = (
    "nvidia-container-toolkit",
    "nvidia-container-toolkit-base",
    "libnvidia-container-tools",
    "libnvidia-container1",
)
_NVIDIA_KEYS = {
    "debian12": "3bf863cc.pub",
    "debian13": "8793F200.pub",
    "rhel8": "D42D0685.pub",
    "rhel9": "D42D0685.pub",
    "rhel10": "CDF6BA43.pub",
}
_OLDEST_BRANCH = {"debian12": 570, "debian13": 590, "rhel10": 580}
_BY_HAND = "Install the driver yourself, or name its packages in nvidia_gpu_driver_packages."


class RefusedError(Exception):
    """The host cannot be given what its settings ask for. The text says why, and the fix."""


@dataclass(frozen=True)
class Repository:
    """A package source to add. `key_file` is on the host; it is fetched from `key_url` if there is one."""

    name: str
    url: str
    key_url: str = ""
    key_file: str = ""
    suite: str = "/"
    components: tuple[str, ...] = ()
    signed_metadata: bool = False


@dataclass
class Packages:
    """What to add to a host. Each of `batches` is one transaction."""

    repositories: list[Repository] = field(default_factory=list)
    batches: list[list[str]] = field(default_factory=list)
    stream: str = ""


@dataclass(frozen=True)
class Driver:
    """A driver branch and the flavour of its kernel modules."""

    branch: int
    flavour: str


def distribution(system: gpu_host.System) -> str:
    """Name the system as NVIDIA's repositories do: `ubuntu`, `debian13`, `rhel9`; or nothing."""
    major = system["version"].partition(".")[0]
    family = {system["id"], *system["like"]}
    if "ubuntu" in family:
        return "ubuntu"
    if "debian" in family:
        return f"debian{major}"
    return f"rhel{major}" if family & {"rhel", "centos", "ol"} else ""


def manager(system: gpu_host.System) -> str:
    """Name the package manager, or refuse."""
    name = distribution(system)
    if not name:
        raise RefusedError(
            f"NVIDIA's packages are installed on Ubuntu, Debian and the RHEL family, and this host runs "
            f'"{system["id"]} {system["version"]}". Install the driver and the container toolkit yourself, '
            "and set nvidia_gpu_hold_driver to false."
        )
    return "dnf" if name.startswith("rhel") else "apt"


def _describe(gpu: Gpu) -> str:
    return f"the {gpu['architecture'] or 'new'} GPU at {gpu['pci_address']}"


def _flavour(settings: Vars, legacy: Gpu | None, open_only: Gpu | None) -> str:
    if legacy and open_only:
        raise RefusedError(
            f"{_describe(legacy)} works only with the proprietary modules and {_describe(open_only)} only with the "
            "open ones. A host can load one flavour: move one card, or bind it to vfio-pci."
        )
    flavour: str = settings["nvidia_gpu_driver_flavour"]
    misfit = {"open": legacy, "proprietary": open_only}.get(flavour)
    if misfit:
        raise RefusedError(
            f'nvidia_gpu_driver_flavour is "{flavour}", and those modules do not support {_describe(misfit)}. '
            'Set it to "auto" for this host.'
        )
    return flavour if flavour != "auto" else "proprietary" if legacy else "open"


def choose(settings: Vars, host: GpuHost) -> Driver:
    """Pick the one branch and flavour that suits every GPU of the host."""
    gpus = usable(host["facts"]["gpus"])
    for gpu in gpus:
        if gpu["architecture"] == "Kepler or older":
            raise RefusedError(
                f"no maintained driver supports {_describe(gpu)} (device {gpu['pci_device_id']}). "
                "Take the host out of the GPU group, or bind that card to vfio-pci."
            )
    legacy = next((gpu for gpu in gpus if gpu["architecture"] in _LEGACY), None)
    newest = next((gpu for gpu in gpus if gpu["architecture"] in ("Blackwell", None)), None)
    open_only = newest or next((gpu for gpu in gpus if gpu["pci_device_id"] in _GRACE_HOPPER), None)
    flavour = _flavour(settings, legacy, open_only)
    if settings["nvidia_gpu_driver_branch"] == "auto":
        if not legacy:
            return Driver(CURRENT_BRANCH, flavour)
        # NVIDIA's Debian 13 repository starts at 590, which has dropped these GPUs.
        return Driver(DEBIAN_13_BRANCH if distribution(host["system"]) == "debian13" else LAST_LEGACY_BRANCH, flavour)
    branch = int(settings["nvidia_gpu_driver_branch"])
    first = 580 if any(gpu["pci_device_id"] == _GB10 for gpu in gpus) else 570
    if legacy and branch > LAST_LEGACY_BRANCH:
        limit = f"{LAST_LEGACY_BRANCH} is the last that supports {_describe(legacy)}"
    elif newest and branch < first:
        limit = f"{first} is the first that supports {_describe(newest)}"
    else:
        return Driver(branch, flavour)
    raise RefusedError(f'nvidia_gpu_driver_branch is "{branch}", but {limit}. Set it to "auto" for this host.')


def _foreign_sources(host: GpuHost) -> list[gpu_host.Source]:
    return [source for source in host["sources"] if not source["name"].startswith("kubemesh-")]


def _missing(host: GpuHost, repository: Repository) -> list[Repository]:
    """Leave out a repository that the host already has: apt stops working if one is listed with two keys."""
    known = {source["url"].replace("$(ARCH)", _debian_architecture(host)) for source in _foreign_sources(host)}
    return [] if repository.url in known else [repository]


def _debian_architecture(host: GpuHost) -> str:
    return "arm64" if host["system"]["machine"] == "aarch64" else "amd64"


def _signed(name: str, url: str, key_url: str, *, signed_metadata: bool = False) -> Repository:
    return Repository(name, url, key_url, f"/etc/apt/keyrings/{name}.asc", signed_metadata=signed_metadata)


def _nvidia_repository(settings: Vars, host: GpuHost, driver: Driver) -> list[Repository]:
    name = distribution(host["system"])
    if driver.branch < _OLDEST_BRANCH.get(name, 0):
        raise RefusedError(
            f'nvidia_gpu_driver_branch is "{driver.branch}", but NVIDIA\'s {name} repository has packages for '
            f'{_OLDEST_BRANCH[name]} and later only. Set it to "auto" for this host.'
        )
    architecture = "sbsa" if host["system"]["machine"] == "aarch64" else "x86_64"
    url = f"{settings['nvidia_gpu_driver_repo_url'].rstrip('/')}/{name}/{architecture}"
    key_url = settings["nvidia_gpu_driver_key_url"] or f"{url}/{_NVIDIA_KEYS[name]}"
    return _missing(host, _signed("kubemesh-nvidia-driver", url, key_url))


def _debian_components(host: GpuHost, *wanted: str) -> list[Repository]:
    """Turn on more components of the Debian mirror that the host already uses, under the same key."""
    own = [
        source
        for source in _foreign_sources(host)
        if source["suite"] in (host["system"]["codename"], "stable")
        and (not source["key"] or "debian-archive" in source["key"])
    ]
    missing = tuple(name for name in wanted if not any(name in source["components"] for source in own))
    main = next((source for source in own if "main" in source["components"]), None)
    if not main or not missing:
        return []
    return [Repository("kubemesh-debian-non-free", main["url"], "", main["key"], main["suite"], missing)]


def headers(host: GpuHost) -> list[str]:
    """Name the running kernel's headers, and on apt systems those of the kernels to come."""
    kernel = host["system"]["kernel"]
    if host["kernel_outdated"]:
        return newest_kernel(host)
    if manager(host["system"]) == "apt":
        running = [] if host["headers"] else [kernel]
        return [f"linux-headers-{name}" for name in (*running, *host["kernel_series"])]
    return [] if host["headers"] else [_rpm.kernel_package(kernel, "devel")]


def newest_kernel(host: GpuHost) -> list[str]:
    """With its headers, for a host whose own kernel's are no longer on offer."""
    if manager(host["system"]) == "apt":
        return [f"linux-{part}-{name}" for name in host["kernel_series"] for part in ("image", "headers")]
    return ["kernel", "kernel-devel"] if re.search(r"\.el\d+(_\d+)?\.\w+$", host["system"]["kernel"]) else []


def uses_dkms(host: GpuHost) -> bool:
    """Tell whether a new driver is compiled on the host. Under Secure Boot, Ubuntu's signed modules are used."""
    return not (host["secure_boot"] and distribution(host["system"]) == "ubuntu")


def _ubuntu(host: GpuHost, driver: Driver) -> Packages:
    name = f"{driver.branch}-server" + ("-open" if driver.flavour == "open" else "")
    # Without these libraries, pods have no video encoding and no EGL.
    parts = ("nvidia-utils", "libnvidia-decode", "libnvidia-encode", "libnvidia-extra", "libnvidia-gl")
    utilities = [f"{part}-{driver.branch}-server" for part in parts]
    if uses_dkms(host):
        return Packages(batches=[headers(host), [f"nvidia-headless-{name}", *utilities]])
    # The "virtual" kernel series is the generic kernel, and has no module packages of its own.
    series = sorted({name.replace("virtual", "generic") for name in host["kernel_series"]})
    running, kernel = ([], newest_kernel(host)) if host["kernel_outdated"] else ([host["system"]["kernel"]], [])
    modules = [f"linux-modules-nvidia-{name}-{each}" for each in (*running, *series)]
    return Packages(batches=[[*kernel, *modules, f"nvidia-headless-no-dkms-{name}", *utilities]])


def _debian(settings: Vars, host: GpuHost, driver: Driver) -> Packages:
    is_open = driver.flavour == "open"
    if (distribution(host["system"]), driver.branch) == ("debian13", DEBIAN_13_BRANCH):
        names = (
            "nvidia-open-kernel-dkms" if is_open else "nvidia-kernel-dkms",
            "nvidia-smi",
            "libcuda1",
            "nvidia-persistenced",
        )
        return Packages(
            _debian_components(host, "contrib", "non-free", "non-free-firmware"),
            [headers(host), [f"{name}={driver.branch}.*" for name in names]],
        )
    return Packages(
        _nvidia_repository(settings, host, driver) + _debian_components(host, "contrib"),
        [
            # The pin must be in place before apt resolves the driver, or it takes the newest branch.
            [*headers(host), f"nvidia-driver-pinning-{driver.branch}"],
            ["nvidia-kernel-open-dkms" if is_open else "nvidia-kernel-dkms", "nvidia-driver-cuda"],
        ],
    )


def _rhel(settings: Vars, host: GpuHost, driver: Driver) -> Packages:
    major = distribution(host["system"]).removeprefix("rhel")
    is_open = driver.flavour == "open"
    repositories = _nvidia_repository(settings, host, driver)
    if not any("epel" in source["name"] + source["url"] for source in _foreign_sources(host)):
        epel = settings["nvidia_gpu_epel_url"].rstrip("/")
        url = f"{epel}/{major}/Everything/{host['system']['machine']}"
        repositories.append(_signed("kubemesh-epel", url, f"{epel}/RPM-GPG-KEY-EPEL-{major}"))
    names = ("kmod-nvidia-open-dkms" if is_open else "kmod-nvidia-latest-dkms", "nvidia-driver-cuda")
    # RHEL 10 has no module streams, so there the version in the names alone picks the branch.
    stream = "" if major == "10" else f"nvidia-driver:{driver.branch}-{'open' if is_open else 'dkms'}"
    return Packages(repositories, [headers(host), [f"{name}-{driver.branch}.*" for name in names]], stream)


def driver_packages(settings: Vars, host: GpuHost, driver: Driver) -> Packages:
    """List the repositories and packages that put `driver` on the host."""
    system = host["system"]
    name = distribution(system)
    if name == "ubuntu":
        return _ubuntu(host, driver)
    if name not in _NVIDIA_KEYS:
        raise RefusedError(f'no NVIDIA driver packages are known for "{system["id"]} {system["version"]}". {_BY_HAND}')
    return _debian(settings, host, driver) if name.startswith("debian") else _rhel(settings, host, driver)


def fabric_manager(host: GpuHost, version: str) -> list[str]:
    """It runs only with the driver of its own version. `version` is that, or the branch of one that is yet to come."""
    branch, name = int(version.partition(".")[0]), distribution(host["system"])
    from_ubuntu = name == "ubuntu" and not any(
        each in host["driver_packages"] for each in ("nvidia-modprobe", "cuda-drivers")
    )
    exact = f"{version}-*" if "." in version else f"{version}.*"
    if name.startswith("rhel"):
        package = f"nvidia-fabric{'' if branch >= 580 else '-'}manager-{exact}"
    else:
        package = f"nvidia-fabricmanager{f'-{branch}' if from_ubuntu or branch < 580 else ''}={exact}"
    return [package, *(("nvlsm", "infiniband-diags") if host["nvlink5"] else ())]


def toolkit_packages(settings: Vars, host: GpuHost) -> Packages:
    """List the repository and packages of the container toolkit. Its four packages must have one version."""
    base = settings["nvidia_gpu_toolkit_repo_url"].rstrip("/")
    version = settings["nvidia_gpu_toolkit_version"] or TOOLKIT_VERSION
    version += "" if "-" in version else "-1"
    if manager(host["system"]) == "apt":
        url, separator = f"{base}/stable/deb/{_debian_architecture(host)}", "="
    else:
        url, separator = f"{base}/stable/rpm/{host['system']['machine']}", "-"
    key_url = settings["nvidia_gpu_toolkit_key_url"] or f"{base}/gpgkey"
    repository = _signed("kubemesh-nvidia-toolkit", url, key_url, signed_metadata=True)
    return Packages(_missing(host, repository), [[f"{name}{separator}{version}" for name in _TOOLKIT]])
