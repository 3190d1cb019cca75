"""nvidia_gpu_mig_layout: the MIG devices that a host's GPUs are to have."""

from __future__ import annotations

import re
from typing import Any

from ...module_utils._base._data import Vars
from ...module_utils._gpu._facts import Facts, usable
from .._base import _checks
from .._base._errors import InvalidValue
from ._packages import RefusedError

EVERY = "all"
_PROFILE = _checks.text(
    r"\dg\.\d+gb([+-][a-z.]+)?", "Write profiles as `nvidia-smi mig -lgip` names them, such as 1g.10gb."
)


def parse(written: Any) -> dict[str, list[str]]:
    """The profiles by a GPU's index, or for every GPU."""
    found = {}
    for index, listed in (written if isinstance(written, dict) else {EVERY: written}).items():
        if not re.fullmatch(rf"{EVERY}|0|[1-9]\d?", str(index), re.ASCII):
            raise InvalidValue(f'has "{index}", which is no GPU\'s index. Count from 0, as nvidia-smi does.')
        profiles = listed if isinstance(listed, list) else str(listed or "").replace(",", " ").split()
        # The larger ones fit in only some places, so they go first.
        found[str(index)] = sorted(map(_PROFILE, profiles), reverse=True)
    return {index: profiles for index, profiles in found.items() if profiles}


def wanted(settings: Vars, facts: Facts) -> dict[str, list[str]]:
    """By PCI address."""
    layout, gpus = settings["nvidia_gpu_mig_layout"], usable(facts["gpus"])
    for index in (index for index in layout if index != EVERY and int(index) >= len(gpus)):
        raise RefusedError(
            f"nvidia_gpu_mig_layout names the GPU {index}, and the last one is {len(gpus) - 1}. Correct it."
        )
    own = [(gpu, layout.get(str(index)) or layout.get(EVERY)) for index, gpu in enumerate(gpus)] if layout else []
    for gpu, profiles in own:
        if profiles and facts["state"] == "ready" and gpu["mig_mode"] is None:
            raise RefusedError(
                f"nvidia_gpu_mig_layout splits the {gpu['name']} at {gpu['pci_address']}, which has no MIG. Drop it."
            )
    return {gpu["pci_address"]: profiles for gpu, profiles in own if profiles}


def is_made(layout: dict[str, list[str]], facts: Facts) -> bool:
    made = {gpu["pci_address"]: sorted(str(each["profile"]) for each in gpu["mig_devices"]) for gpu in facts["gpus"]}
    return all(made[address] == sorted(profiles) for address, profiles in layout.items())


def once_made(layout: dict[str, list[str]], facts: Facts) -> Facts:
    after: Facts = {**facts, "gpus": [gpu.copy() for gpu in facts["gpus"]]}
    for gpu in (gpu for gpu in after["gpus"] if gpu["pci_address"] in layout):
        gpu["mig_mode"] = "enabled"
        gpu["mig_devices"] = [{"profile": profile, "uuid": None} for profile in layout[gpu["pci_address"]]]
    return after
