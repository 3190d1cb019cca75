"""Checks of variables' values, for every role. Messages follow the variable's name."""

from __future__ import annotations

import ipaddress
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any, Callable

from ...module_utils._base._data import Vars
from . import _spec
from ._errors import InvalidValue, suggestion
from ._local_files import path_of
from .kube import _quantities

Check = Callable[[Any], Any]


def text(pattern: str, fix: str) -> Check:
    def check(value: Any) -> str:
        if isinstance(value, (bool, float)) or not re.fullmatch(pattern, str(value), re.ASCII):
            raise InvalidValue(f'is "{value}". {fix}')
        return str(value)

    return check


def choice(*choices: str) -> Check:
    return text("|".join(choices), f"Use one of: {', '.join(choices)}.")


def number(lowest: int, highest: int = 2**31 - 1) -> Check:
    def check(value: Any) -> int:
        if not re.fullmatch(r"\d{1,20}", str(value), re.ASCII) or not lowest <= int(value) <= highest:
            raise InvalidValue(f'is "{value}". Use a whole number from {lowest} to {highest}.')
        return int(value)

    return check


def each(check: Check) -> Check:
    """For a list, or for its items with commas between them. Their order stays."""

    def listed(value: Any) -> list[Any]:
        items = value if isinstance(value, list) else [part.strip() for part in str(value).split(",")]
        return list(dict.fromkeys(map(check, items)))

    return listed


def size(value: Any) -> str:
    if str(value) != "0" and (not _quantities.mib(value) or str(value)[-1].isdigit()):
        raise InvalidValue(f'is "{value}". Write a size with its unit, such as 512Mi or 16Gi.')
    return str(value)


def secret(value: Any) -> str:
    if not isinstance(value, str) or re.search(r"[\r\n]|^\s|\s$", value):
        raise InvalidValue("is not one line of text without space at its ends. Put it in quotes.")
    return value


def file_mode(value: Any) -> str:
    # A number up to 511 may be what YAML has made of an octal one.
    if not re.fullmatch("0?[0-7]{3}", str(value)) or (isinstance(value, int) and value <= 0o777):
        raise InvalidValue(f'was read as {value}. Write an octal mode in quotes, such as "0640".')
    return str(value).zfill(4) if isinstance(value, int) else str(value)


flag: Check = _spec.boolean


def fields(written: Any, checks: Mapping[str, Check], required: Iterable[str] = ()) -> Vars:
    """The keys that are set, each through its check."""
    if not isinstance(written, dict):
        raise InvalidValue(f"is not a map. Its keys are {', '.join(checks)}.")
    found = {}
    for key, value in written.items():
        if key not in checks:
            raise InvalidValue(f'has "{key}". ' + suggestion(str(key), checks, f"Its keys are {', '.join(checks)}."))
        try:
            if value not in (None, ""):
                found[key] = checks[key](value)
        except InvalidValue as error:
            raise InvalidValue(f"has a {key} that {error}") from None
    for key in required:
        if key not in found:
            raise InvalidValue(f"has no {key}. Add it.")
    return found


def named(written: list[Any], checks: Mapping[str, Check], by: str = "name") -> list[Vars]:
    """A list of such maps with distinct names, sorted by name."""
    found: dict[str, Vars] = {}
    for place, entry in enumerate(written, 1):
        try:
            item = fields(entry, checks, [by])
        except InvalidValue as error:
            which = f'"{entry[by]}"' if isinstance(entry, dict) and by in entry else place
            raise InvalidValue(f"entry {which} {error}") from None
        if found.setdefault(item[by], item) is not item:
            raise InvalidValue(f'has "{item[by]}" twice. Keep one.')
    return [found[name] for name in sorted(found)]


def address(text: Any) -> str:
    try:
        return str(ipaddress.ip_address(str(text)))
    except ValueError:
        raise InvalidValue(
            f'has "{text}", which is not an IP address. Write one address, with no prefix length.'
        ) from None


def is_address(text: str | None) -> bool:
    try:
        ipaddress.ip_address(text or "")
    except ValueError:
        return False
    return True


def not_a_folder(path: str) -> str:
    if path.endswith("/") or (path and os.path.isdir(path_of(path))):
        raise InvalidValue(f'is "{path}", which is a folder. Name the file.')
    return path


def positive_seconds(seconds: int) -> int:
    if seconds < 1:
        raise InvalidValue(f"is {seconds}. Give a number of seconds above zero.")
    return seconds
