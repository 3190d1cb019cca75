"""What the flux actions share. Each reads the variables itself, so that no secret is in an argument or a result."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ...module_utils._base._errors import KubemeshError
from ...module_utils._slurm import _lock as _slurm_lock
from .._base import _controller_tools, _groups, _variable_names
from .._base._action import Action, Vars, local_files, readable, templated
from .._base._errors import InvalidValue, refusal
from .._base._local_files import LocalFiles
from . import _api, _release, _settings, _sops
from ._settings import Settings


class FluxAction(Action):
    def read(self, task_vars: Vars) -> tuple[Settings, LocalFiles]:
        return read(task_vars, self._templar, self._loader)

    def shown(self, lines: list[str], changed: bool = False, **more: Any) -> Vars:
        return {"changed": changed, "msg": readable(lines), "_ansible_verbose_always": True, **more}


def read(task_vars: Vars, templar: Any, loader: Any) -> tuple[Settings, LocalFiles]:
    values, problems = templated(task_vars, templar, [*_settings.names(), *_settings.BORROWED])
    local = local_files(task_vars, loader)
    settings = _settings.resolve(values, local, problems)
    settings.problems += _variable_names.problems(name for name in map(str, task_vars) if name.startswith("flux"))
    return settings, local


def with_lock(settings: Settings, task_vars: Vars, templar: Any) -> Settings:
    """For this cluster alone: a tenant names its own taints."""
    slurm = _groups.slurm_hosts(task_vars, templar.template) or task_vars.get("sunk_chart_repo")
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
    if not settings.kubeconfig:
        yield "rke2_kubeconfig_path is empty, and Flux needs a kubeconfig. Set that, or flux_kubeconfig."


def install_problems(settings: Settings) -> list[str]:
    return [
        *settings.problems,
        *cluster_problems(settings),
        *key_problems(settings["flux_sops_key"], "flux_sops_key", required=False),
        *_release.air_gap_problems(settings),
    ]


def require(problems: list[str]) -> None:
    if problems:
        raise KubemeshError(refusal(list(dict.fromkeys(problems))))


def connect(settings: Settings) -> _api.Api:
    return _api.Api(settings.kubeconfig, settings.context)
