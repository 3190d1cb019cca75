"""Whether CUDA starts. nvidia-smi lists the cards even where it cannot."""

from __future__ import annotations

import re
import sys

from . import _facts as facts

# In a process of its own, which can be given up on. It makes no context, so it takes no memory from running jobs.
_PROGRAM = """
import ctypes
try:
    cuda = ctypes.CDLL("libcuda.so.1")
except OSError as error:
    raise SystemExit(str(error))
name, status = ctypes.c_char_p(), cuda.cuInit(0)
if status:
    cuda.cuGetErrorName(status, ctypes.byref(name))
    raise SystemExit("cuInit gave %s (%d)" % ((name.value or b"an error").decode(), status))
"""
_ADVICE = {
    "SYSTEM_NOT_READY": "The NVSwitch fabric is not up: see `journalctl -u nvidia-fabricmanager`.",
    "MISMATCH": "The driver's library and its module differ. Reboot.",
    "ERROR_UNKNOWN": "Often the module nvidia_uvm cannot load; see `dmesg`.",
    "libcuda": "Install the driver's CUDA library.",
}


def problem(timeout: float = 60) -> str:
    """Empty when it starts."""
    output = facts.run([sys.executable, "-I", "-c", _PROGRAM], timeout)
    if output.rc == 0:
        return ""
    said = f"no answer within {timeout:g} s" if output.rc is None else output.text.strip() or f"status {output.rc}"
    return f"CUDA does not start: {said}. {next((text for sign, text in _ADVICE.items() if sign in said), '')}".strip()


def fabric_problem(timeout: float = 30) -> str:
    """GPUs before Hopper, and older drivers, tell nothing of the fabric."""
    smi = facts.which("nvidia-smi", also_on_path=True) or "nvidia-smi"
    listed = facts.run([smi, "--query-gpu=pci.bus_id,fabric.state,fabric.status", "--format=csv,noheader"], timeout)
    for address, state, status in re.findall(r"^(\w+:\S+), ([^,]+), (.+)$", listed.text, re.M):
        if "N/A" not in state and (state, status.strip()) != ("Completed", "Success"):
            return f'the fabric of the GPU at {address} is "{state}" ({status.strip()}). {_ADVICE["SYSTEM_NOT_READY"]}'
    return ""
