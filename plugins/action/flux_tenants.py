"""Writes the tenants into the working tree, and plans the management cluster's part. Refusals come before both."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Iterator

from ..module_utils._base import _files
from ..module_utils._base._data import Object, Vars
from ..module_utils._base._errors import KubemeshError
from ..module_utils._kube._api import Api, ref
from ..plugin_utils._base import _controller_tools
from ..plugin_utils._base._action import Planner
from ..plugin_utils._base._errors import InvalidValue, require, some
from ..plugin_utils._base._local_files import lost_with_a_job
from ..plugin_utils._base._plans import to_show
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._base.kube import _access
from ..plugin_utils._flux import _action as _flux_action
from ..plugin_utils._flux import _changes as _flux_changes
from ..plugin_utils._flux import _release as _flux_release
from ..plugin_utils._flux import _settings as _flux_settings
from ..plugin_utils._flux import _sops as _flux_sops
from ..plugin_utils._flux._settings import Settings
from ..plugin_utils._flux.tenants import _guard as _tenant_guard
from ..plugin_utils._flux.tenants import _infrastructure, _keys, _tenants
from ..plugin_utils._flux.tenants import _layout as _tenant_layout
from ..plugin_utils._flux.tenants import _management as _tenant_management
from ..plugin_utils._flux.tenants import _notes as _tenant_notes
from ..plugin_utils._flux.tenants._tenants import Tenant
from ..plugin_utils._flux.tenants._tree import Edits, Tree
from ..plugin_utils._rke2 import _cluster_access

_GIT = _controller_tools.Program("git", "https://git-scm.com/downloads")


class ActionModule(Planner):
    def work(self, args: Vars, variables: Variables) -> Vars:
        (settings, local), check_mode = _flux_action.read(variables), self._task.check_mode
        tenants, problems = _tenants.parse(settings, local)
        settings = _flux_action.with_lock(settings, variables)
        tree = Tree(_flux_settings.locate(settings["flux_repository_dir"] or ".", local))
        require([*settings.problems, *problems, *_problems(settings, tenants, tree)])
        if _cluster_access.is_job(variables):
            require(filter(None, [lost_with_a_job("flux_repository_dir", str(tree.root))]))
        with contextlib.ExitStack() as stack:
            api = _flux_action.connect(settings) if settings["flux_tenants_apply"] else None
            require(list(_tenant_management.problems(api, settings, tenants)) if api else [])
            flux = stack.enter_context(_flux_release.program(settings, check_mode))
            components = functools.partial(_flux_release.components, flux)
            notes = _guard(api, settings, tenants, tree, components(settings))
            sops = functools.cache(lambda key: stack.enter_context(_flux_sops.opened(key)))
            shared = _keys.shared_key(settings, tree, sops(settings["flux_sops_key"])) if tenants else None
            for tenant in tenants:
                tenant.settings.shared_key = shared.identity if shared else ""
            planner = _tenant_layout.Planner(
                settings, tree, components, lambda key: sops(key).recipients, shared=shared
            )
            layout = planner.layout(tenants)
            edits = tree.plan(layout.files, layout.unwanted, sops(settings["flux_sops_key"]))
            notes += _keys.notes(tree, tenants, planner.recipients, shared)
            changes = _flux_changes.Changes()
            if api:
                syncs = list(_syncs(settings, tenants, tree, edits))
                changes = _tenant_management.plan(api, settings, tenants, syncs, layout.held)
                if later := _tenant_management.left_to_the_merge(tree, changes):
                    changes.create = [item for item in changes.create if ref(item) not in later]
                    notes.append(f"The merge creates {some(map(str, later))}, since Git already has those folders.")
            where = [_access.line(api, settings.access)] if api else []
            lines = [*where, *_tenant_notes.lines(tree, layout, edits, tenants), *changes.lines(), *notes]
            diffs = list(_diffs(tree, edits)) if self._task.diff else []
            if not check_mode:
                tree.carry_out(edits)
        if edits and not check_mode:
            lines.append(f"Next: commit and push {tree.root}. Flux acts once it is on {settings['flux_git_branch']}.")
        return {
            "changed": bool(edits),
            "shown": to_show(lines, bool(edits or changes), diffs),
            "work": _flux_changes.work(changes, settings.access, settings["flux_timeout"]) if changes else None,
            "report": bool(api and tenants),
        }


def _guard(api: Api | None, settings: Settings, tenants: list[Tenant], tree: Tree, flux: list[Object]) -> list[str]:
    """Raises if the merge would harm a cluster's Flux or its workloads. Returns notes."""

    def is_new(tenant: Tenant) -> bool:
        return not tree.read(_tenant_layout.sync_file(settings, tenant.name))

    problems, notes = _tenant_guard.check(api, tenants, flux, is_new)
    if api and settings["flux_in_git"]:
        problems += _tenant_management.own_flux_problems(api, settings, flux)
    require(problems)
    return notes


def _problems(settings: Settings, tenants: list[Tenant], tree: Tree) -> Iterator[str]:
    needed = {
        "flux_tenants": "List the tenants, or set it to [] to detach them all.",
        "flux_repository_dir": "Name your clone of the repository.",
        "flux_sops_key": "Make a key with `age-keygen`: secrets go to Git only encrypted.",
    }
    for name, fix in needed.items():
        if settings[name] is None and not any(problem.startswith(f"{name} ") for problem in settings.problems):
            yield f"{name} is not set. {fix}"
    if settings["flux_repository_dir"] and not os.path.exists(tree.root / ".git"):
        yield f"flux_repository_dir is {tree.root}, which is not the top of a Git working tree. Clone the repository."
    charts = any(tenant.cni and tenant.cni.chart for tenant in tenants)
    yield from _controller_tools.problems(
        "A tenant", [_GIT, _controller_tools.SOPS, *([_controller_tools.HELM] * charts)]
    )
    yield from _flux_action.key_problems(settings["flux_sops_key"], "flux_sops_key", required=True)
    for tenant in tenants:
        yield from _flux_action.key_problems(tenant.settings["flux_sops_key"], f"tenant {tenant.name}: sops_key", True)
        yield from (f"tenant {tenant.name}: {each}" for each in _infrastructure.problems(tree, tenant.infrastructure))
    yield from _flux_release.air_gap_problems(settings)
    if settings["flux_tenants_apply"]:
        yield from _flux_action.cluster_problems(settings)
    elif settings["flux_tenants_wait"]:
        yield "flux_tenants_wait needs the management cluster, and flux_tenants_apply is false. Change one."


def _syncs(settings: Settings, tenants: list[Tenant], tree: Tree, edits: Edits) -> Iterator[Object]:
    """The management cluster's Kustomizations as the working tree has them, with the user's edits."""
    paths = [_tenant_layout.sync_file(settings, tenant.name) for tenant in tenants]
    for path in [_tenant_layout.capi_file(settings), *paths] if tenants else []:
        try:
            yield from (item for item in tree.documents(path, edits) if ref(item).kind == "Kustomization")
        except (InvalidValue, KeyError, TypeError):
            raise KubemeshError(f"{tree.root / path} is not a valid manifest. Correct it, or delete it.") from None


def _diffs(tree: Tree, edits: Edits) -> Iterator[dict[str, str]]:
    """Without the encrypted files, and without Flux's own thousands of lines when they are new."""
    for path in (*edits.write, *edits.remove):
        before, after = _files.read(str(tree.root / path)) or "", edits.write.get(path, "")
        if not path.endswith(".sops.yaml") and ((before and after) or len(before + after) < 8192):
            yield {"before_header": path, "after_header": path, "before": before, "after": after}
