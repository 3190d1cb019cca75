"""Kubernetes quantities."""

from __future__ import annotations

import math
import re
from fractions import Fraction
from typing import Any

_SUFFIXES = {
    "": Fraction(1),
    **{suffix: Fraction(1, 1000**power) for power, suffix in enumerate("mun", 1)},
    **{suffix: Fraction(1000**power) for power, suffix in enumerate("kMGTPE", 1)},
    **{f"{suffix}i": Fraction(1024**power) for power, suffix in enumerate("KMGTPE", 1)},
}


def parse(quantity: Any) -> Fraction | None:
    match = re.fullmatch(r"(\d{1,30}(?:\.\d{1,30})?(?:[eE][-+]?\d{1,2})?)([A-Za-z]*)", str(quantity))
    return Fraction(match[1]) * _SUFFIXES[match[2]] if match and match[2] in _SUFFIXES else None


def count(quantity: Any) -> int:
    return math.floor(parse(quantity) or 0)


def mib(quantity: Any) -> int:
    return count(quantity) >> 20


def millicores(quantity: Any) -> int:
    return math.ceil((parse(quantity) or 0) * 1000)
