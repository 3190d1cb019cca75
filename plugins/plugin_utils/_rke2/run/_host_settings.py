"""The settings of every host of a play. Hosts whose variables are alike share them, and are resolved once."""

from __future__ import annotations

import copy
from collections.abc import Iterable
from dataclasses import asdict
from typing import TypedDict

from ....module_utils._base._data import Vars
from ..._base._variables import Variables, plain
from ..plan import _addon
from ..plan._addon import Addons
from ..settings._settings import Settings


class Member(TypedDict):
    kind: int
    ansible_host: str | None


class Fleet(TypedDict):
    """Holds secrets. The roles read it as a part of `__rke2_inventory`."""

    kinds: list[Vars]  # each is the fields of Settings
    hosts: dict[str, Member]


def resolve(addons: Addons, roles: dict[str, str], hosts: Iterable[tuple[str, Variables]]) -> Fleet:
    """`roles` has the hosts that are part of the cluster."""
    fleet, names = Fleet(kinds=[], hosts={}), (*_addon.variable_names(addons), "ansible_host")
    kinds: dict[object, int] = {}
    for host, variables in hosts:
        if host not in roles:
            continue
        (values, problems), others = variables.read(names), variables.names()
        address = values.pop("ansible_host", None)
        # Files are found from the inventory's folder. With repr, 1, True and "1" stay apart.
        likeness = (roles[host], repr(sorted(values.items())), *problems, variables.raw.get("inventory_dir"))
        kind = kinds.setdefault((likeness, frozenset(others)), len(kinds))
        if kind == len(fleet["kinds"]):
            settings = _addon.settings(addons, roles[host], values, others, variables.local_files())
            settings.problems += problems
            fleet["kinds"].append(plain(asdict(settings)))
        fleet["hosts"][host] = {"kind": kind, "ansible_host": address}
    return fleet


def of_host(fleet: Fleet, host: str) -> Settings:
    member = fleet["hosts"][host]
    return Settings(**plain({**fleet["kinds"][member["kind"]], "ansible_host": member["ansible_host"]}))


def of_all(fleet: Fleet) -> dict[str, Settings]:
    """Hosts of one kind share their values and their config, so neither may be changed."""
    kinds, found = [Settings(**plain(fields)) for fields in fleet["kinds"]], {}
    for host, member in plain(fleet["hosts"]).items():
        found[host] = copy.copy(kinds[member["kind"]])
        found[host].ansible_host = member["ansible_host"]
    return found
