"""Raw values for Slurm's chart that would do nothing, or stop the controller."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base._data import Values
from ..._base._errors import closest
from . import _slurm_conf
from ._conf_keys import BY_LOWER
from ._types import Settings

_SHARED = "accounting controller imagePullSecrets nameOverride fullnameOverride"
_SUNK = f"{_SHARED} cleanupCompleting compute login munge nsscache rest scheduler slurmConfig syncer"
# The top-level keys of each chart: Slinky's from the chart itself, and SUNK's from CoreWeave's documents.
_KEYS = {
    "Slinky": f"""{_SHARED} asciiArt clusterName configFiles epilogScripts epilogSlurmctldScripts extraObjects global
        imagePullPolicy jwksKeys jwtKey loginsetDefaults loginsets namespaceOverride nodesetDefaults nodesets partitions
        priorityClass prologScripts prologSlurmctldScripts restapi slurmKey sssd vendor""".split(),
    "SUNK 7": f"{_SUNK} clusterName directoryService global moco mysql secretJob sssdContainer".split(),
    "SUNK 8": f"{_SUNK} database partitions slurmCluster storage".split(),
}
_INSTEAD = {"slurmConfig": "sunk_slurm_conf", "partitions": "sunk_partitions", "prologScripts": "sunk_prolog"}


def _map(value: object) -> Values:
    return value if isinstance(value, dict) else {}


def problems(settings: Settings) -> Iterator[str]:
    """A key that is far from every known one may be a newer chart's, or a newer Slurm's."""
    raw, slinky = settings["sunk_chart_values"].get("slurm", {}), settings["sunk_backend"] == "slinky"
    own = "Slinky" if slinky else f"SUNK {settings['sunk_generation']}"
    for key in (str(key) for key in raw if own in _KEYS and key not in _KEYS[own]):
        about = f'sunk_chart_values has "{key}" under slurm, which the chart of {own} would ignore'
        if others := [name for name, keys in _KEYS.items() if key in keys]:
            yield f"{about}: it is for {others[0]}. " + (f"Use {_INSTEAD[key]}." if key in _INSTEAD else "Remove it.")
        elif near := closest(key, _KEYS[own], 0.85):
            yield f'{about}. Did you mean "{near}"?'
    conf = _map(raw.get("controller")).get("extraConfMap") if slinky else raw.get("slurmConfig")
    for key in (str(key) for key in _map(conf) if str(key).lower() not in BY_LOWER):
        if near := _slurm_conf.nearest_key(key, 0.9):
            yield f'sunk_chart_values has "{key}" for slurm.conf, on which Slurm stops. Did you mean "{near}"?'
