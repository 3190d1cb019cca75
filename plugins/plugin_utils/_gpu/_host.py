"""Decide what to do on one host so that its GPUs can serve containers."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...module_utils._base._data import Vars
from ...module_utils._gpu import _services
from ...module_utils._gpu._facts import COMMUNITY_DRIVERS, Facts, usable
from ...module_utils._gpu._host import Containerd, GpuHost
from . import _mig
from . import _packages as packages
from ._cluster import mig_problem
from ._packages import Packages, RefusedError, Repository

# For a dkms that lacks generate_mok. It uses a key that it finds at these paths.
_MAKE_KEY = (
    "openssl req -new -x509 -nodes -days 36500 -subj /CN=DKMS -newkey rsa:2048 "
    "-keyout /var/lib/dkms/mok.key -outform DER -out /var/lib/dkms/mok.pub"
)


@dataclass
class HostPlan:
    """One host's share of the plan.

    `tasks` names files of the role, to run in that order before RKE2 starts or restarts, and `changes` says the same
    for people. `restart` and `reboot` are reasons; whether either may happen, and when, is the caller's decision.
    """

    tasks: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)
    restart: str = ""
    reboot: str = ""
    repositories: list[Repository] = field(default_factory=list)
    signing_keys: list[Repository] = field(default_factory=list)
    streams: list[str] = field(default_factory=list)
    batches: list[list[str]] = field(default_factory=list)
    initramfs: list[str] = field(default_factory=list)
    block_nouveau: bool = False
    hold: bool = False
    manager: str = ""  # that holds the packages
    build: bool = False
    load: bool = False
    branch: str = ""  # of a driver that is to be installed
    services: list[str] = field(default_factory=list)
    mig_unit: str | None = None  # None leaves it as it is, and empty text removes it
    split: bool = False  # the MIG devices are to be made anew, which ends what uses them

    def add(self, change: str, wanted: Packages) -> None:
        """Install `wanted`, and say so as `change`."""
        self.changes.append(change)
        self.repositories += wanted.repositories
        self.signing_keys += [repository for repository in wanted.repositories if repository.key_url]
        self.streams += [wanted.stream] if wanted.stream else []
        self.batches += [batch for batch in wanted.batches if batch]


def _rival(host: GpuHost) -> str | None:
    drivers = (gpu["kernel_driver"] for gpu in host["facts"]["gpus"])
    return next((driver for driver in drivers if driver in COMMUNITY_DRIVERS), None)


def _install_driver(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    if not settings["nvidia_gpu_install_driver"]:
        raise RefusedError(
            f"{host['facts']['reason']}, and nvidia_gpu_install_driver is false. Install the driver, or set it to true."
        )
    if settings["nvidia_gpu_driver_packages"]:
        names = list(settings["nvidia_gpu_driver_packages"])
        plan.add(f"install the NVIDIA driver ({', '.join(names)})", Packages(batches=[packages.headers(host), names]))
    elif host["system"]["dgx"]:
        raise RefusedError("DGX OS ships its own NVIDIA driver, and it is missing. Restore it from DGX OS's packages.")
    else:
        driver = packages.choose(settings, host)
        if host["secure_boot"] and packages.uses_dkms(host) and not host["dkms_key_enrolled"]:
            make_key = _MAKE_KEY if packages.distribution(host["system"]) == "debian12" else "dkms generate_mok"
            raise RefusedError(
                "Secure Boot is on, so the kernel would refuse the NVIDIA module that DKMS builds here. Either turn "
                "Secure Boot off in the firmware, or enrol DKMS's key: install dkms and mokutil, run "
                f"`{make_key}` and `mokutil --import /var/lib/dkms/mok.pub`, reboot, and confirm at the console."
            )
        wanted, plan.branch = packages.driver_packages(settings, host, driver), str(driver.branch)
        plan.add(f"install NVIDIA driver {driver.branch} ({driver.flavour} modules)", wanted)
    plan.build = True


def _note_kept_driver(plan: HostPlan, settings: Vars, facts: Facts) -> None:
    for variable, running in (
        ("nvidia_gpu_driver_branch", (facts["driver_version"] or "").partition(".")[0]),
        ("nvidia_gpu_driver_flavour", facts["module_flavour"]),
    ):
        if running and settings[variable] not in ("auto", running):
            plan.notes.append(
                f'{variable} is "{settings[variable]}", but the driver ({running}) works and is left alone. '
                "To replace it, see docs/gpus.md#update-or-replace-the-driver."
            )


def _plan_driver(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    facts = host["facts"]
    ours = settings["nvidia_gpu_install_driver"] and not host["system"]["dgx"]
    if facts["state"] == "ready":
        _note_kept_driver(plan, settings, facts)
        return
    if host["module_loaded"]:
        if facts["state"] == "reboot_needed":
            plan.reboot = facts["reason"]
        else:
            plan.notes.append(f"the NVIDIA driver is broken: {facts['reason']}.")
        return
    installed = host["driver_packages"]
    providers = [name for name in installed if re.search(r"(?<!no-)dkms|kmod-nvidia|^linux-modules-", name)]
    # nvidia-smi with no package that provides a module is an installation that did not finish.
    if facts["state"] == "no_driver" or (ours and installed and not providers and not host["module_built"]):
        _install_driver(plan, settings, host)
    elif not host["module_built"]:
        if not ours or not any("dkms" in name for name in providers):
            plan.notes.append(f"{facts['reason']}. Install that module, or boot a kernel that has one.")
            return
        plan.add("build the NVIDIA module for the running kernel", Packages(batches=[packages.headers(host)]))
        plan.build = True
    rival, outdated = _rival(host), plan.build and host["kernel_outdated"]
    if (plan.build or rival) and ours and not host["nouveau_blocked"]:
        plan.changes.append("blacklist nouveau")
        plan.block_nouveau = True
        commands = {"update-initramfs": ["update-initramfs", "-u", "-k", "all"], "dracut": ["dracut", "--force"]}
        plan.initramfs = commands.get(host["initramfs_tool"] or "", [])
    if outdated:
        _replace_kernel(plan, settings, host)
    elif not rival:
        plan.changes.append("load the NVIDIA module")
        plan.load = True
    elif plan.block_nouveau or host["nouveau_blocked"]:
        plan.reboot = f"{rival} holds the GPU"
    else:
        plan.notes.append(f"{facts['reason']}. Blacklist it, rebuild the initramfs and reboot.")


def _replace_kernel(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    """The packages build the module for the new kernel as they are installed."""
    can = bool(packages.newest_kernel(host))
    needs = "the headers of" if packages.uses_dkms(host) else "a signed build for"
    if not (can and settings["rke2_allow_reboot"]):
        raise RefusedError(
            f"the NVIDIA module needs {needs} the running kernel, {host['system']['kernel']}, and only newer "
            f"kernels' are on offer. Update the host and reboot it{', or pass -e rke2_allow_reboot=true' * can}."
        )
    plan.changes.append("install the newest kernel")
    plan.build, plan.reboot = False, "its kernel is replaced"


def _plan_services(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    facts, services = host["facts"], host["services"]
    ours = settings["nvidia_gpu_install_driver"] and not host["system"]["dgx"]
    version, due = plan.branch or facts["driver_version"], set(services["stopped"])
    if not (plan.branch or plan.load or plan.build or host["module_loaded"]):
        return
    if not host["nvswitch"]:
        due.discard(_services.FABRIC)
    elif _services.FABRIC not in services["installed"] and ours and version:
        plan.add("install Fabric Manager", Packages(batches=[packages.fabric_manager(host, version)]))
        due.add(_services.FABRIC)
    elif _services.FABRIC not in services["installed"]:
        plan.notes.append("its GPUs are joined by NVSwitch. Install nvidia-fabricmanager at the driver's version.")
    # Debian's own driver does not bring the daemon along.
    debians = "nvidia-smi" in host["driver_packages"] and str(version).startswith(f"{packages.DEBIAN_13_BRANCH}.")
    if ours and debians and _services.PERSISTENCE not in services["installed"]:
        plan.add("install nvidia-persistenced", Packages(batches=[["nvidia-persistenced"]]))
        due.add(_services.PERSISTENCE)
    elif plan.branch:
        due.add(_services.PERSISTENCE)
    # Under a driver that does not work, they could only fail.
    plan.services = sorted(due, reverse=True) if facts["state"] == "ready" or plan.load or plan.batches else []
    plan.changes += [f"start {name.removesuffix('.service')}" for name in plan.services]


def _plan_mig(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    facts = host["facts"]
    layout = _mig.wanted(settings, facts)
    if (layout or facts["state"] == "ready") and (problem := mig_problem(settings, _mig.once_made(layout, facts))):
        raise RefusedError(problem)
    unit = _services.mig_unit(layout) if layout else ""
    works = facts["state"] == "ready" or (plan.load and not plan.reboot)
    plan.split = works and not _mig.is_made(layout, facts)
    if plan.split or unit != host["services"]["mig_unit"]:
        plan.mig_unit = unit
        plan.changes.append(
            "make its MIG devices" if plan.split else f"{'make' if unit else 'no longer make'} its MIG devices at boot"
        )


def _plan_hold(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    installed = host["driver_packages"]
    names = [*installed, *(name for batch in plan.batches for name in batch)]
    # Ubuntu's prebuilt modules follow the kernel and demand a matching driver: held, a new kernel would get none.
    prebuilt = any(name.startswith("linux-modules-nvidia-") for name in names)
    if not settings["nvidia_gpu_hold_driver"] or host["system"]["dgx"] or prebuilt:
        return
    if plan.build or plan.batches or not all(installed.values()):
        plan.manager = packages.manager(host["system"])
        lock = ["python3-dnf-plugin-versionlock"] if plan.manager == "dnf" else []
        plan.add("hold the driver's packages", Packages(batches=[lock]))
        plan.hold = True


def _plan_toolkit(plan: HostPlan, settings: Vars, host: GpuHost) -> None:
    wanted = settings["nvidia_gpu_toolkit_version"].partition("-")[0]
    present = host["containerd"]["runtime"]
    if not settings["nvidia_gpu_install_toolkit"]:
        if not present:
            raise RefusedError(
                "nvidia-container-runtime is not in /usr/bin or /usr/local/bin, and nvidia_gpu_install_toolkit is "
                "false. Install the NVIDIA Container Toolkit, or set it to true."
            )
    elif not present or (wanted and wanted != host["facts"]["toolkit_version"] and not host["system"]["dgx"]):
        change = f"install NVIDIA Container Toolkit {wanted or packages.TOOLKIT_VERSION}"
        plan.add(change, packages.toolkit_packages(settings, host))


def _plan_handler(plan: HostPlan, containerd: Containerd, running: bool) -> None:
    if not containerd["template_allows_handler"]:
        plan.notes.append(
            f"{containerd['template']} is your own file and is left alone, but it keeps the nvidia handler out of "
            'containerd\'s config. Start it with {{ template "base" . }}, or remove it.'
        )
        return
    if containerd["template"]:
        plan.notes.append(
            f"{containerd['template']} is your own file and is left alone. RKE2 adds the nvidia handler by itself; "
            "the template must not define it a second time."
        )
    # RKE2 looks for runtimes only when it starts. The RuntimeClass exists either way, so it proves nothing.
    if running and not containerd["handler"]:
        plan.restart = "containerd has no nvidia handler yet"


def _plan(settings: Vars, host: GpuHost, running: bool) -> HostPlan:
    facts, group = host["facts"], settings["nvidia_gpu_group"]
    if not facts["count"]:
        raise RefusedError(
            f"is in {group}, but no NVIDIA GPU is on its PCI bus. Check `lspci -d 10de:`, or take it out of the group."
        )
    if not usable(facts["gpus"]):
        raise RefusedError(f"is in {group}, but {facts['reason']}. Release one, or take the host out of the group.")
    plan = HostPlan()
    _plan_driver(plan, settings, host)
    _plan_services(plan, settings, host)
    _plan_mig(plan, settings, host)
    _plan_hold(plan, settings, host)
    _plan_toolkit(plan, settings, host)
    _plan_handler(plan, host["containerd"], running)
    plan.tasks += [packages.manager(host["system"])] if plan.batches else []
    plan.tasks += ["nouveau"] if plan.block_nouveau else []
    plan.tasks += ["activate"] if plan.hold or plan.build or plan.load else []
    plan.tasks += ["services"] if plan.services else []
    if plan.split and running:
        plan.restart = plan.restart or "its MIG devices change"
    elif plan.mig_unit is not None:
        plan.tasks.append("mig")
    return plan


def plan_host(settings: Vars, host: GpuHost, *, running: bool) -> HostPlan:
    """Plan one GPU host from what was observed on it. `running` is whether RKE2 runs there."""
    try:
        return _plan(settings, host, running)
    except RefusedError as refusal:
        return HostPlan(refusals=[str(refusal)])


def unused_gpus(settings: Vars, host: GpuHost) -> str:
    """The note for a host outside the GPU group, or nothing."""
    count = len(usable(host["facts"]["gpus"]))
    found = "an NVIDIA GPU" if count == 1 else f"{count} NVIDIA GPUs"
    return f"has {found} but is not in {settings['nvidia_gpu_group']}, so pods cannot ask for one." if count else ""


def host_problem(settings: Vars, host: GpuHost) -> str:
    """Say why a prepared host, with RKE2 running, cannot serve its GPUs; or nothing."""
    if not host["facts"]["count"]:
        return "no NVIDIA GPU is on its PCI bus"
    facts, containerd = host["facts"], host["containerd"]
    if facts["state"] != "ready":
        return str(facts["reason"])
    if not containerd["handler"]:
        cause = f"see {containerd['template']}" if containerd["template"] else "RKE2 must restart to find the toolkit"
        return f"containerd has no nvidia handler; {cause}"
    try:
        if not _mig.is_made(_mig.wanted(settings, facts), facts):
            return f"its MIG devices are not those of nvidia_gpu_mig_layout; see `journalctl -u {_services.MIG}`"
    except RefusedError as refusal:
        return str(refusal)
    return mig_problem(settings, facts) or host["cuda_problem"]
