"""Find a host's NVIDIA GPUs and say whether their driver works."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, TypedDict, cast
from xml.etree import ElementTree

from .._base._data import Object

ROOT = Path("/")
# systemd's default, which is also where RKE2 looks for container runtimes.
SERVICE_PATH = ("usr/local/sbin", "usr/local/bin", "usr/sbin", "usr/bin", "sbin", "bin")
PASSTHROUGH_DRIVERS = ("vfio-pci", "pci-stub")
COMMUNITY_DRIVERS = ("nouveau", "nova_core", "NovaCore")

_VENDOR = "0x10de"
_GPU_CLASSES = ("0x0300", "0x0302")
_SWITCH_CLASS = "0x0680"
_VERSION_MISMATCH = 18
_SECURE_BOOT = "sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
_FIELDS = ("pci.bus_id", "uuid", "driver_version", "memory.total", "compute_cap", "mig.mode.current", "name")

# The first PCI device id of each run of one architecture, as the PCI ID database lists them.
_ARCHITECTURES = (
    (0x0000, "Kepler or older"),
    (0x1340, "Maxwell"),
    (0x15C0, "Pascal"),
    (0x1600, "Maxwell"),
    (0x1700, "Pascal"),
    (0x1740, "Maxwell"),
    (0x1B00, "Pascal"),
    (0x1D80, "Volta"),
    (0x1E00, "Turing"),
    (0x2080, "Ampere"),
    (0x2180, "Turing"),
    (0x2200, "Ampere"),
    (0x2300, "Hopper"),
    (0x2400, "Ampere"),
    (0x2680, "Ada Lovelace"),
    (0x2900, "Blackwell"),
    (0x3400, None),
)


class MigDevice(TypedDict):
    profile: str | None
    uuid: str | None


class Gpu(TypedDict):
    pci_address: str
    pci_device_id: str
    architecture: str | None
    kernel_driver: str | None
    # From nvidia-smi:
    name: str | None
    uuid: str | None
    compute_capability: str | None
    memory_mib: int | None
    mig_mode: str | None
    mig_devices: list[MigDevice]


class Facts(TypedDict, total=False):
    """Where only sysfs was read, it has `count` and `gpus` alone."""

    state: str
    reason: str
    count: int
    driver_version: str | None
    module_flavour: str | None
    toolkit_version: str | None
    gpus: list[Gpu]


class Output(NamedTuple):
    """What a command gave. `rc` is None if it did not end in time."""

    rc: int | None
    text: str


class _SmiError(Exception):
    def __init__(self, state: str, reason: str) -> None:
        super().__init__(reason)
        self.state = state


def read(path: Path) -> str:
    """Return a file's text, or nothing if it cannot be read."""
    try:
        return path.read_text(errors="replace").strip()
    except OSError:
        return ""


def which(name: str, *, also_on_path: bool = False) -> str | None:
    """Find a program where a systemd service would."""
    more = [folder.lstrip("/") for folder in os.get_exec_path() if os.path.isabs(folder)] if also_on_path else []
    return shutil.which(name, path=os.pathsep.join(str(ROOT / folder) for folder in (*SERVICE_PATH, *more)))


def run(argv: list[str], timeout: float) -> Output:
    """Run a command, and return in time even if it cannot be killed."""
    try:
        process = subprocess.Popen(  # pylint: disable=ansible-bad-function  # run_command has no time limit
            argv,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={**os.environ, "LC_ALL": "C"},
            start_new_session=True,
        )
    except OSError as error:
        return Output(127, str(error))
    try:
        output = process.communicate(timeout=max(timeout, 0))[0]
    except subprocess.TimeoutExpired:
        # A process stuck inside the driver ignores SIGKILL, so waiting for it must be bounded too.
        with contextlib.suppress(OSError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate(timeout=0.5)
        return Output(None, "")
    return Output(process.returncode, output.decode(errors="replace"))


def architecture(device_id: str) -> str | None:
    """Name the architecture of a PCI device id, or None for one newer than this table."""
    return [name for first, name in _ARCHITECTURES if int(device_id, 16) >= first][-1]


def _pci_devices(classes: tuple[str, ...]) -> list[Path]:
    devices = [
        device
        for device in (ROOT / "sys/bus/pci/devices").glob("*")
        if read(device / "vendor") == _VENDOR and read(device / "class").startswith(classes)
    ]
    return sorted(devices, key=lambda device: [int(part, 16) for part in re.split("[:.]", device.name)])


def scan() -> list[Gpu]:
    """List the GPUs that sysfs shows, in PCI order. This needs no driver and runs no program."""
    gpus = []
    for device in _pci_devices(_GPU_CLASSES):
        device_id = read(device / "device") or "0xffff"
        driver = device / "driver"
        gpu = Gpu(
            pci_address=device.name,
            pci_device_id=device_id,
            architecture=architecture(device_id),
            kernel_driver=Path(os.readlink(driver)).name if driver.is_symlink() else None,
            name=None,
            uuid=None,
            compute_capability=None,
            memory_mib=None,
            mig_mode=None,
            mig_devices=[],
        )
        gpus.append(gpu)
    return gpus


def has_nvswitch() -> bool:
    """Tell whether the GPUs are joined by NVSwitch, which needs NVIDIA's fabric manager."""
    drivers = (os.path.basename(os.path.realpath(device / "driver")) for device in _pci_devices((_SWITCH_CLASS,)))
    return any(driver not in PASSTHROUGH_DRIVERS for driver in drivers) or has_nvlink5()


def has_nvlink5() -> bool:
    """From the B200 on, the switches are not on the PCI bus. A network chip that leads to them is."""
    return any("SW_MNG" in read(path) for path in (ROOT / "sys/class/infiniband").glob("*/device/vpd"))


def usable(gpus: list[Gpu]) -> list[Gpu]:
    """Leave out the GPUs that are reserved for virtual machines."""
    return [gpu for gpu in gpus if gpu["kernel_driver"] not in PASSTHROUGH_DRIVERS]


def secure_boot() -> bool:
    """Tell whether the firmware enforces Secure Boot."""
    return read(ROOT / _SECURE_BOOT).endswith("\x01")


def kernels_with_module() -> list[str]:
    """List the installed kernels that have an NVIDIA module. Debian calls its own `nvidia-current`."""
    return sorted(
        index.parent.name
        for index in (ROOT / "lib/modules").glob("*/modules.dep")
        if re.search(r"/nvidia(-current|-tesla-\d+)?(-open)?\.ko(\.\w+)?:", read(index))
    )


def _value(cell: str | None) -> str | None:
    cell = (cell or "").strip()
    return None if cell in ("", "N/A") or cell.startswith("[") else cell


def _mib(cell: str | None) -> int | None:
    match = re.match(r"\d+", _value(cell) or "")
    return int(match[0]) if match else None


def _mig_mode(cell: str | None) -> str | None:
    return (_value(cell) or "").lower() or None


def _address(bus_id: str) -> str | None:
    """Turn nvidia-smi's 0000000F:01:00.0 into sysfs's 000f:01:00.0."""
    match = re.fullmatch(r"([0-9a-f]{4,8}):([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])", bus_id.strip().lower())
    return f"{int(match[1], 16):04x}:{match[2]}" if match else None


def _parse_csv(text: str) -> dict[str, Object]:
    found = {}
    for line in text.splitlines():
        cells = line.split(",", len(_FIELDS) - 1)
        address = _address(cells[0])
        if address and len(cells) == len(_FIELDS):
            row = dict(zip(_FIELDS, cells))
            found[address] = {
                "name": _value(row["name"]),
                "uuid": _value(row["uuid"]),
                "driver_version": _value(row["driver_version"]),
                "memory_mib": _mib(row["memory.total"]),
                "compute_capability": _value(row["compute_cap"]),
                "mig_mode": _mig_mode(row["mig.mode.current"]),
            }
    return found


def _parse_xml(text: str) -> dict[str, Object]:
    document = re.search(r"<nvidia_smi_log>.*</nvidia_smi_log>", text, re.DOTALL)
    try:
        log = ElementTree.fromstring(document[0] if document else "")
    except ElementTree.ParseError as error:
        raise _SmiError("broken", f"nvidia-smi printed XML that cannot be read: {error}") from error
    version = re.match(r"\d+(\.\d+)+", (log.findtext("kmd_version") or log.findtext("driver_version") or "").strip())
    return {
        _address(gpu.get("id", "")) or "": {
            "name": _value(gpu.findtext("product_name")),
            "uuid": _value(gpu.findtext("uuid")),
            "driver_version": version[0] if version else None,
            "architecture": _value(gpu.findtext("product_architecture")),
            # MIG devices nest a memory figure of their own, so only the direct child will do.
            "memory_mib": _mib(gpu.findtext("fb_memory_usage/total")),
            "mig_mode": _mig_mode(gpu.findtext("mig_mode/current_mig")),
            "mig_devices": [{"profile": None, "uuid": None} for _device in gpu.findall("mig_devices/mig_device")],
        }
        for gpu in log.findall("gpu")
    }


def _parse_mig_devices(listing: str) -> dict[str, list[MigDevice]]:
    by_gpu: dict[str, list[MigDevice]] = {}
    devices: list[MigDevice] = []
    for line in listing.splitlines():
        if gpu := re.match(r"GPU \d+:.*\(UUID: (\S+)\)", line):
            devices = by_gpu.setdefault(gpu[1], [])
        elif mig := re.match(r"\s+MIG (\S+)\s+Device\s+\d+: \(UUID: (\S+)\)", line):
            devices.append({"profile": mig[1], "uuid": mig[2]})
    return by_gpu


def _failure(output: Output, timeout: float) -> _SmiError:
    if output.rc is None:
        return _SmiError("broken", f"nvidia-smi did not answer within {timeout:g} seconds")
    said = " ".join(" ".join(line for line in output.text.splitlines() if not _parse_csv(line)).split())[:300]
    if output.rc == _VERSION_MISMATCH or "version mismatch" in said:
        return _SmiError("reboot_needed", f"the driver's libraries were changed under the loaded module ({said})")
    return _SmiError("broken", f"nvidia-smi exited with {output.rc}: {said or 'no message'}")


def _query(smi: str, gpus: list[Gpu], timeout: float) -> str | None:
    """Fill in `gpus` from nvidia-smi and return the driver's version. All calls share one time limit."""
    deadline = time.monotonic() + timeout

    def ask(*arguments: str) -> Output:
        return run([smi, *arguments], deadline - time.monotonic())

    output = ask("--query-gpu=" + ",".join(_FIELDS), "--format=csv,noheader,nounits")
    found = _parse_csv(output.text)
    # One unknown field fails the whole query, and fields come and go with drivers. XML has no such trap.
    if "not a valid field" in output.text:
        output = ask("-q", "-x")
        found = _parse_xml(output.text) if output.rc == 0 else {}
    version = None
    for gpu in gpus:
        details = found.get(gpu["pci_address"], {})
        version = details.pop("driver_version", None) or version
        gpu.update(cast(Gpu, {key: value for key, value in details.items() if value is not None}))
    if output.rc != 0:
        raise _failure(output, timeout)
    missing = [gpu["pci_address"] for gpu in gpus if gpu["pci_address"] not in found]
    if missing:
        raise _SmiError("broken", f"nvidia-smi does not list the GPU at {', '.join(missing)}; see dmesg")
    if any(gpu["mig_mode"] == "enabled" for gpu in gpus):
        output = ask("-L")
        if output.rc != 0:
            raise _failure(output, timeout)
        listed = _parse_mig_devices(output.text)
        for gpu in gpus:
            gpu["mig_devices"] = listed.get(gpu["uuid"] or "") or gpu["mig_devices"]
    return version


def _why_not_loaded(gpus: list[Gpu], has_smi: bool) -> tuple[str, str]:
    kernel = os.uname().release
    rival = next((gpu["kernel_driver"] for gpu in gpus if gpu["kernel_driver"] in COMMUNITY_DRIVERS), None)
    if not has_smi:
        return "no_driver", "NVIDIA's driver is not installed" + (f"; {rival} holds the GPU" if rival else "")
    if kernel not in kernels_with_module():
        return "broken", f"the driver has no module for the running kernel, {kernel}"
    if rival:
        return "reboot_needed", f"the driver is installed, but {rival} still holds the GPU"
    if secure_boot():
        return "broken", "the driver's module is not loaded, and Secure Boot refuses one without a trusted signature"
    return "reboot_needed", "the driver is installed, but its module is not loaded"


def _toolkit_version(timeout: float) -> str | None:
    ctk = which("nvidia-ctk", also_on_path=True)
    match = re.search(r"version (\d+\.\d+\S*)", run([ctk, "--version"], min(timeout, 5)).text) if ctk else None
    return match[1] if match else None


def module_loaded(gpus: list[Gpu]) -> bool:
    """Tell whether NVIDIA's kernel module is loaded."""
    return (ROOT / "proc/driver/nvidia/version").exists() or any(gpu["kernel_driver"] == "nvidia" for gpu in gpus)


def collect(timeout: float = 30) -> Facts:
    """Return the `node_gpu` facts."""
    gpus = scan()
    ours = usable(gpus)
    smi = which("nvidia-smi", also_on_path=True)
    banner = read(ROOT / "proc/driver/nvidia/version").partition("\n")[0]
    loaded = re.search(r"\s(\d{3,}(\.\d+)+)\s", banner)
    version = loaded[1] if loaded else None
    if not gpus:
        state, reason = "none", "no NVIDIA GPU is on the PCI bus"
    elif not ours:
        state, reason = "no_driver", f"every GPU is bound to {gpus[0]['kernel_driver']}, for virtual machines"
    elif not module_loaded(gpus):
        # nvidia-smi would try to load the module, and gathering facts must change nothing.
        state, reason = _why_not_loaded(ours, bool(smi))
    elif not smi:
        state, reason = "broken", "the driver's module is loaded, but nvidia-smi is not installed"
    else:
        try:
            version = _query(smi, ours, timeout) or version
            state, reason = "ready", "the driver answers for every GPU"
        except _SmiError as error:
            state, reason = error.state, str(error)
    return {
        "state": state,
        "reason": reason,
        "count": len(gpus),
        "driver_version": version,
        "module_flavour": ("open" if "Open Kernel Module" in banner else "proprietary") if banner else None,
        "toolkit_version": _toolkit_version(timeout),
        "gpus": gpus,
    }
