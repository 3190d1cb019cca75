"""What an add-on can take part in. docs/contributing.md walks through one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from ....module_utils._base._data import Object, Vars
from ..._base._checks import Check
from ..._base._errors import grouped
from ..._base._local_files import LocalFiles
from ..settings import _inventory, _settings
from ..settings._inventory import Inventory, Problem
from ..settings._settings import Settings
from ._plan import Share
from ._planning import Planning
from ._state import Cluster

S = TypeVar("S", bound=Share)


@dataclass
class Needs:
    """What an air gap needs that no release archive holds."""

    images: set[str] = field(default_factory=set)
    charts: set[str] = field(default_factory=set)  # "<repository> <chart> <version>"
    objects: list[Object] = field(default_factory=list)  # to be searched for more of both
    notes: list[str] = field(default_factory=list)


class Addon(Generic[S]):
    """Override what the add-on needs. The methods are in the order of a run."""

    name: str  # of its role, its tag and its share, and the prefix of its variables
    title: str  # in messages
    has_role = True  # without one, the role rke2 has its tasks and its variables
    cluster_wide: tuple[str, ...] = ()  # variables that must be the same on all hosts
    lists: tuple[str, ...] = ()  # API paths to observe, for `cluster.api["lists"]`

    def refiners(self, local: LocalFiles) -> Mapping[str, Check]:
        return {}

    def problems(self, inventory: Inventory) -> Iterable[Problem]:
        """Those that are found without contacting a host."""
        return ()

    def select(self, run: Planning) -> None:
        """Bring hosts into a run that is for this add-on and not for RKE2."""

    def check(self, run: Planning) -> None:
        """Refuse, now that each node has its name and address."""

    def plan_hosts(self, run: Planning) -> None:
        """Give hosts labels, runtimes and reasons to restart, before their steps are decided."""

    def manifests(self, run: Planning) -> dict[str, str]:
        """Files for every server's manifests folder. One that is left out is emptied, so its objects go."""
        return {}

    def plan(self, run: Planning) -> S | None:
        """Its share, or None when it has nothing to do or to verify. It may add tasks to the hosts' steps."""
        return None

    def diffs(self, cluster: Cluster, share: S) -> list[dict[str, str]]:
        """For --diff, with secrets masked. Those of its manifests are shown anyway."""
        return []

    def report(self, share: S, result: Vars) -> list[str]:
        """Lines below the summary's table. `result` is what its role registered as `__<name>_result`."""
        return []

    def download(self, cluster: Cluster, needs: Needs) -> None:
        """For download.yml."""


Addons = Sequence[Addon[Any]]


def roles(addons: Addons) -> tuple[str, ...]:
    """Those that a run can act for."""
    return ("rke2_server", "rke2_agent", *(addon.name for addon in addons if addon.has_role))


def _prefixes(addons: Addons) -> tuple[str, ...]:
    return tuple(f"{addon.name}_" for addon in addons if addon.has_role)


def variable_names(addons: Addons) -> tuple[str, ...]:
    return _settings.names(*_prefixes(addons))


def settings(addons: Addons, role: str, variables: Vars, other_names: Iterable[str], local: LocalFiles) -> Settings:
    """One host's, for RKE2 and for the add-ons."""
    refiners = {name: check for addon in addons for name, check in addon.refiners(local).items()}
    return _settings.resolve(role, variables, other_names, local, _prefixes(addons), refiners)


def inventory_problems(addons: Addons, inventory: Inventory) -> list[str]:
    found = _inventory.problems(inventory, (name for addon in addons for name in addon.cluster_wide))
    found += (problem for addon in addons if inventory.settings for problem in addon.problems(inventory))
    return grouped(found)
