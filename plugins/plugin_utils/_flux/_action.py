"""What the flux actions share. Each reads the variables itself, so that none of them is in a task's arguments."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._kube._api import Api
from ...module_utils._kube._client import Unreachable
from ...module_utils._slurm import _lock as _slurm_lock
from .._base import _controller_tools, _groups, _variable_names
from .._base._errors import InvalidValue
from .._base._local_files import LocalFiles
from .._base._variables import Variables
from .._base.kube import _access
from .._rke2 import _cluster_access
from . import _changes, _release, _settings, _sops
from ._settings import Settings


def read(variables: Variables) -> tuple[Settings, LocalFiles]:
    server = _cluster_access.spokesman(variables)
    (values, problems), local = variables.read(_settings.NAMES, server), variables.local_files(server)
    settings = _settings.resolve(values, local, problems)
    settings.problems += _variable_names.problems(variables.names(), ("flux",))
    return settings, local


def with_lock(settings: Settings, variables: Variables) -> Settings:
    """For this cluster alone: a tenant names its own taints."""
    slurm = _groups.slurm_hosts(variables.raw, variables.template) or variables.raw.get("sunk_chart_repo")
    keys = {*settings["flux_toleration_keys"], *([_slurm_lock.KEY] if slurm else [])}
    return replace(settings, values={**settings.values, "flux_toleration_keys": sorted(keys)})


def key_problems(key: _sops.Key | None, label: str, required: bool) -> list[str]:
    """An age key's form is already checked, so that only encrypting needs age itself."""
    if not key or (key.kind == "age" and not required and not shutil.which(key.reader.name)):
        return []
    if missing := _controller_tools.problems(label, [key.reader]):
        return missing
    try:
        with _sops.opened(key):
            return []
    except InvalidValue as error:
        return [f"{label} {error}"]


def cluster_problems(settings: Settings) -> Iterator[str]:
    yield from _controller_tools.problems("Flux", client=True)
    if not settings.access["kubeconfig"]:
        yield "rke2_kubeconfig_path is empty, and Flux needs a kubeconfig. Set that, or flux_kubeconfig."


def install_problems(settings: Settings) -> list[str]:
    return [
        *settings.problems,
        *cluster_problems(settings),
        *key_problems(settings["flux_sops_key"], "flux_sops_key", required=False),
        *_release.air_gap_problems(settings),
    ]


def connect(settings: Settings) -> Api:
    if not os.path.isfile(path := settings.access["kubeconfig"]):
        raise Unreachable(f"The kubeconfig {path} does not exist. Run site.yml first, or set flux_kubeconfig.")
    try:
        return _access.connect(settings.access, _changes.MANAGER)
    except Unreachable as error:
        raise Unreachable(f"{error} Correct flux_kubeconfig or flux_context.") from None
