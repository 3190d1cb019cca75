"""Partitions, accounts and QOS, as the inventory states them."""

from __future__ import annotations

import graphlib
import re
from collections.abc import Iterator
from typing import Any, cast

from ....module_utils._base._data import Vars
from ..._base import _checks
from ..._base._checks import Check, choice, each, flag, number, text
from ..._base._errors import InvalidValue, some, suggestion
from ._types import Account, Settings

ROOT, NORMAL, USERS = "root", "normal", "users"
UNLIMITED = "UNLIMITED"
name: Check = text(r"[a-z][a-z0-9_-]*", "Use small letters, digits, '_' and '-', with a letter first.")
_TIME = re.compile(r"(?:(\d{1,4})-(\d{1,2})(?::([0-5]\d)(?::([0-5]\d))?)?|(\d{1,5}):([0-5]\d):([0-5]\d))", re.ASCII)


def duration(value: Any) -> str:
    """As Slurm prints it, in whole minutes. 90 and 1:30 are refused, since they are easily taken for hours."""
    if str(value).upper() in (UNLIMITED, "INFINITE"):
        return UNLIMITED
    match = _TIME.fullmatch(str(value))
    parts = [int(part or 0) for part in match.groups()] if match else [0] * 7
    minutes = parts[0] * 1440 + (parts[1] + parts[4]) * 60 + parts[2] + parts[5] + bool(parts[3] + parts[6])
    if not minutes:
        raise InvalidValue(
            f'is "{value}". Write "4:00:00" for hours or "2-00:00:00" for days, in quotes, or {UNLIMITED}.'
        )
    days = f"{minutes // 1440}-" if minutes >= 1440 else ""
    return f"{days}{minutes % 1440 // 60:02}:{minutes % 60:02}:00"


_LIMITS: dict[str, Check] = {"max_time": duration, "max_jobs": number(0), "max_gpus": number(0)}


def _entries(written: list[Any], checks: dict[str, Check]) -> list[Vars]:
    return _checks.named([{"name": entry} if isinstance(entry, str) else entry for entry in written], checks)


def partitions(written: list[Any]) -> list[Vars]:
    checks = {
        "name": text(
            r"(?!default$|auto$)[a-z][a-z0-9_-]{0,39}",
            "Use up to 40 small letters, digits, '_' and '-'; 'default' and 'auto' are taken.",
        ),
        "groups": each(name),
        "max_time": duration,
        "default": flag,
        "accounts": each(name),
        "qos": each(name),
        "priority": number(0, 65533),
    }
    found = _entries(written, checks)
    if len(defaults := [entry["name"] for entry in found if entry.get("default")]) > 1:
        raise InvalidValue(f"makes {some(defaults)} the default. Keep one.")
    return found


def accounts(written: list[Any]) -> list[Account]:
    """Parents come first."""
    checks = {"name": name, "parent": name, "fair_share": number(0), "qos": each(name), **_LIMITS}
    found = {entry["name"]: entry for entry in _entries(written, checks)}
    if ROOT in found:
        raise InvalidValue(f'has "{ROOT}", which is the top account in Slurm. Remove the entry.')
    for entry in found.values():
        if entry.get("parent", ROOT) not in (*found, ROOT):
            fix = suggestion(entry["parent"], found, "Add that account.")
            raise InvalidValue(
                f'entry "{entry["name"]}" has the parent "{entry["parent"]}", which is not listed. {fix}'
            )
    try:
        order = graphlib.TopologicalSorter({own: [entry.get("parent", ROOT)] for own, entry in found.items()})
        return [cast(Account, found[own]) for own in order.static_order() if own != ROOT]
    except graphlib.CycleError as error:
        raise InvalidValue(f"makes an account its own parent: {' > '.join(error.args[1])}. Correct one.") from None


def qos(written: list[Any]) -> list[Vars]:
    checks = {"name": name, "priority": number(0), "preempt": each(name), "when_preempted": choice("requeue", "cancel")}
    found = _entries(written, {**checks, **_LIMITS})
    try:
        graphlib.TopologicalSorter({entry["name"]: entry.get("preempt", []) for entry in found}).prepare()
    except graphlib.CycleError as error:
        raise InvalidValue(f"has a preemption loop: {' > '.join(error.args[1])}. Remove one preempt entry.") from None
    return found


def problems(settings: Settings) -> Iterator[str]:
    """A name with a typo would otherwise become an account without limits, or shut people out."""
    entries = cast(dict[str, list[Vars]], settings)
    users = settings["sunk_users"] or []
    known_qos = {NORMAL, *(entry["name"] for entry in settings["sunk_qos"])}
    listed = {entry["name"] for entry in settings["sunk_accounts"]}
    implied = {own for user in users for own in (user["account"], *user.get("accounts", []))}
    known_accounts = {ROOT, USERS, *(listed or implied)}
    for variable in ("sunk_users", "sunk_partitions", "sunk_accounts", "sunk_qos"):
        for entry in entries[variable] or []:
            named = [("QOS", "sunk_qos", known_qos, own) for key in ("qos", "preempt") for own in entry.get(key, [])]
            own_accounts = filter(None, (entry.get("account"), *entry.get("accounts", [])))
            named += [("account", "sunk_accounts", known_accounts, own) for own in own_accounts]
            for kind, home, known, own in named:
                if own not in known:
                    fix = suggestion(own, known, "Add it there. For one that was made by hand, its name is enough.")
                    yield f'{variable} entry "{entry["name"]}" names the {kind} "{own}", which {home} lacks. {fix}'


def limits_gpus(settings: Settings) -> bool:
    entries = (*settings["sunk_accounts"], *settings["sunk_qos"], *(settings["sunk_users"] or []))
    return any("max_gpus" in entry for entry in entries)
