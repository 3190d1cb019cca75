"""Runs of IP addresses, as users write them."""

from __future__ import annotations

import ipaddress
import re
from typing import Any, NamedTuple

from ._errors import InvalidValue

_FORMS = "Write a CIDR, first-last or one address, such as 203.0.113.200-203.0.113.220."


class Span(NamedTuple):
    """A run of addresses, with the text that it came from."""

    text: str
    family: int
    first: int
    last: int

    def overlaps(self, other: Span) -> bool:
        return self.family == other.family and self.first <= other.last and other.first <= self.last


def span(written: Any) -> Span:
    text = re.sub(r"\s*[-\u2013]\s*", "-", str(written).strip())
    try:
        if "/" in text:
            network = ipaddress.ip_network(text, strict=False)
            if ipaddress.ip_interface(text).ip != network[0]:
                raise InvalidValue(f'has "{text}", which does not start its network. Did you mean "{network}"?')
            return Span(str(network), network.version, int(network[0]), int(network[-1]))
        ends = [ipaddress.ip_address(end) for end in text.split("-", 1)]
    except ValueError:
        raise InvalidValue(f'has "{written}", which is not an address range. {_FORMS}') from None
    if ends[0].version != ends[-1].version or int(ends[0]) > int(ends[-1]):
        raise InvalidValue(f'has "{written}", which does not run upwards within one address family. {_FORMS}')
    return Span("-".join(map(str, ends)), ends[0].version, int(ends[0]), int(ends[-1]))
