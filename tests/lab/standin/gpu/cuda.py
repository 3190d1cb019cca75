"""What the stand-in for libcuda's cuInit gives, as the place of the error in that library's table."""

from __future__ import annotations

from . import kernel, smi


def main() -> int:
    if problem := smi.failure():
        return 3 if problem[0] == 18 else 1
    return 2 if kernel.fabric_is_down() else 0
