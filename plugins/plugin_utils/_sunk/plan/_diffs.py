"""What --diff shows of Slurm's plan. It holds no secret."""

from __future__ import annotations

from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of, ref
from ..._base import _masking, _yaml
from ._observe import Observed
from ._releases import Wanted, as_stored
from ._stages import Plan


def _as_far_as(live: Any, wanted: Any) -> Any:
    """Without the fields that the API server adds."""
    if isinstance(live, dict) and isinstance(wanted, dict):
        return {key: _as_far_as(live[key], own) for key, own in wanted.items() if key in live}
    if isinstance(live, list) and isinstance(wanted, list):
        return [*map(_as_far_as, live, wanted), *live[len(wanted) :]]
    return live


def _text(data: Object | None) -> str:
    return _yaml.dump(_masking.masked(as_stored(data))) if data else ""


def add(plan: Plan, seen: Observed, releases: dict[str, Wanted]) -> None:
    for key, each in releases.items():
        if each.changes:
            plan.add_diff(f"the values of {key}", _text(each.installed_values), _text(each.values))
    for item in plan.objects:
        # A dashboard is one long line of JSON.
        if item["kind"] != "Secret" and "grafana_dashboard" not in item["metadata"].get("labels", {}):
            plan.add_diff(str(ref(item)), _text(_as_far_as(seen.get(path_of(item)), item)), _text(item))
