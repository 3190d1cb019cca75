"""What --diff shows of Slurm's plan. It holds no secret."""

from __future__ import annotations

from typing import Any

from ....module_utils._base import _secrets
from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of, ref
from ..._base import _yaml
from ._observe import Observed
from ._releases import Wanted, as_stored
from ._stages import Plan


def _masked(data: Any, secret: bool = False) -> Any:
    if isinstance(data, dict):
        named = _secrets.is_key(data.get("name", ""))
        of_secret = ("data", "stringData") if data.get("kind") == "Secret" else ("value",) if named else ()
        # SSSD's file holds the bind password.
        return {
            key: _masked(own, secret or _secrets.is_key(key) or key in (*of_secret, "conf"))
            for key, own in data.items()
        }
    if isinstance(data, list):
        return [_masked(item, secret) for item in data]
    if not isinstance(data, str):
        return _secrets.HIDDEN if secret and not isinstance(data, bool) else data
    lines = (_secrets.blanked(line, *_secrets.within(line.strip())) for line in _secrets.blanked(data).split("\n"))
    return _secrets.HIDDEN if secret else "\n".join(lines)


def _as_far_as(live: Any, wanted: Any) -> Any:
    """Without the fields that the API server adds."""
    if isinstance(live, dict) and isinstance(wanted, dict):
        return {key: _as_far_as(live[key], own) for key, own in wanted.items() if key in live}
    if isinstance(live, list) and isinstance(wanted, list):
        return [*map(_as_far_as, live, wanted), *live[len(wanted) :]]
    return live


def _text(data: Object | None) -> str:
    return _yaml.dump(_masked(as_stored(data))) if data else ""


def add(plan: Plan, seen: Observed, releases: dict[str, Wanted]) -> None:
    for key, each in releases.items():
        if each.changes:
            plan.add_diff(f"the values of {key}", _text(each.installed_values), _text(each.values))
    for item in plan.objects:
        # A dashboard is one long line of JSON.
        if item["kind"] != "Secret" and "grafana_dashboard" not in item["metadata"].get("labels", {}):
            plan.add_diff(str(ref(item)), _text(_as_far_as(seen.get(path_of(item)), item)), _text(item))
