"""Whether the stages may be applied to a tenant as it is. They replace its Flux, and the sync that it has."""

from __future__ import annotations

import base64
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from ansible import constants

from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import Api, Ref, ref
from ..._base import _yaml
from ..._base._errors import InvalidValue
from .. import _changes, _install, _source
from .._objects import ROOT_SOURCE, ROOT_SYNC, SYSTEM, applied_by
from .._settings import SHARED_KEY
from . import _kubeconfig, _layout
from ._tenants import Tenant

_CONSENT = "set allow_new_source: true on this tenant"


def stored_kubeconfig(secret: Object) -> Object:
    data = secret.get("data") or {}
    if not (encoded := data.get("value") or data.get("value.yaml")):
        raise InvalidValue('has neither the key "value" nor "value.yaml". Put the kubeconfig there.')
    return _kubeconfig.usable(base64.b64decode(encoded).decode(errors="replace"))


def connect(management: Api | None, tenant: Tenant) -> Api | None:
    """None for a cluster that does not exist yet. Raises for one that cannot be reached."""
    secret = management.get(tenant.secret_ref.path) if management and not tenant.kubeconfig else None
    if not (config := tenant.kubeconfig or (secret and stored_kubeconfig(secret))):
        return None
    with tempfile.NamedTemporaryFile("w", dir=constants.DEFAULT_LOCAL_TMP) as file:
        file.write(_yaml.dump(config))
        file.flush()
        api = Api(file.name, None, _changes.MANAGER)
    api.version()
    return api


def check(
    management: Api | None,
    tenants: list[Tenant],
    components: list[Object],
    is_new: Callable[[Tenant], bool],
) -> tuple[list[str], list[str]]:
    """Problems and notes. Without the management cluster, no cluster is contacted."""

    def examine(tenant: Tenant) -> tuple[list[str], list[str]]:
        try:
            if not management and tenant.kubeconfig:
                raise KubemeshError("flux_tenants_apply is false")
            api = connect(management, tenant)
            return list(problems(api, tenant, components)) if api else [], []
        except (InvalidValue, KubemeshError) as error:
            what = f"it was not checked for a Flux of its own ({str(error).rstrip('.')})."
            if tenant.allow_new_source or not is_new(tenant):
                return [], [what] if management else []
            risk = "If it has one, the merge would make that Flux delete what it has applied."
            return [f"{what} {risk} Let this run reach the tenant, or {_CONSENT}."], []

    with ThreadPoolExecutor(max_workers=8) as pool:
        results = list(zip(tenants, pool.map(examine, tenants)))
    found, notes = ([f"tenant {t.name}: {text}" for t, result in results for text in result[part]] for part in (0, 1))
    if not management and (unseen := [tenant.name for tenant in tenants if is_new(tenant) and not tenant.kubeconfig]):
        notes.append(f"Not checked for a Flux of their own, since flux_tenants_apply is false: {', '.join(unseen)}.")
    return found, notes


def problems(api: Api, tenant: Tenant, components: list[Object]) -> Iterator[str]:
    settings = tenant.settings
    landmark, source, sync = (api.get(each.path) for each in (_install.LANDMARK, ROOT_SOURCE, ROOT_SYNC))
    yield from _install.upgrade_problems(api, landmark, settings["flux_version"], components)
    stages = {f"{tenant.namespace}/{ref(item).name}" for item in _layout.kustomizations(tenant)}
    # What moves the management cluster moves the tenants that it already has.
    if tenant.allow_new_source or (applied_by(sync) in stages and settings["flux_allow_new_source"]):
        return
    otherwise = f"Run `flux uninstall` on the tenant first, which leaves its workloads running, or {_CONSENT}."
    if applied_by(sync) in stages:
        otherwise = "Correct flux_git_url or flux_git_branch, or pass flux_allow_new_source=true."
    if found := _source.move(source, sync, settings, _source.readers(api)):
        yield f"{found} {otherwise}"
    elif owners := sorted({applied_by(item) or "" for item in (landmark, sync)} - {"", *stages}):
        yield (
            f"The Kustomization {owners[0]} already manages the tenant's Flux, and would conflict with the "
            f"management cluster. {otherwise}"
        )
    elif source and sync and _source.inventory(sync):
        if source["spec"].get("secretRef") and not settings.credential:
            yield f"Its Flux logs in to the repository, and would lose that login. Set git_password, or {_CONSENT}."
        if _has_own_key(api, sync) and not settings["flux_sops_key"]:
            yield f"Its Flux decrypts with a SOPS key of its own, and would lose it. Set sops_key, or {_CONSENT}."


def _has_own_key(api: Api, sync: Object) -> bool:
    name = (sync["spec"].get("decryption") or {}).get("secretRef", {}).get("name")
    secret = api.get(Ref("v1", "Secret", name, SYSTEM).path) if name else None
    return bool(((secret or {}).get("data") or {}).keys() - {SHARED_KEY})
