"""The management cluster's side of the tenants.

It gets the objects that the working tree has for it, ahead of the merge. They point at folders that Git does not have
yet, so nothing reaches a tenant before then. Once Flux has taken one over, Git alone changes it.
"""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._base._data import Object
from ....module_utils._base._paths import OWNER_SELECTOR
from ....module_utils._kube._api import Api, Ref, collection, path_of, ref
from ..._base._errors import InvalidValue, require
from .. import _changes, _install, _objects, _source
from .._changes import Changes
from .._objects import KUSTOMIZE_API, ROOT_SOURCE, ROOT_SYNC, SOPS_SECRET, SYSTEM, labels
from .._settings import Settings
from . import _guard, _kubeconfig, _layout, _resource_set
from ._layout import TENANT_LABEL
from ._tenants import RESOURCE_SET, Tenant
from ._tree import Tree


def problems(api: Api, settings: Settings, tenants: list[Tenant]) -> Iterator[str]:
    source, sync = api.get(ROOT_SOURCE.path), api.get(ROOT_SYNC.path)
    if not source or not sync:
        yield f"The cluster at {api.server} has no Flux that syncs a repository. Run playbooks/flux.yml first."
        return
    if difference := _source.difference(source, sync, settings):
        yield f"{difference}. Correct flux_git_url, flux_git_branch, flux_git_path or flux_kubeconfig."
    elif any(tenant.kubeconfig for tenant in tenants) and not sync["spec"].get("decryption"):
        by_hand = f"In Git, give its {ROOT_SYNC} a decryption with the provider sops and the Secret {SOPS_SECRET}."
        fix = by_hand if _objects.applied_by(sync) else "Run playbooks/flux.yml."
        yield f"The management cluster does not decrypt yet, so the merge would break its sync. {fix}"
    for tenant in tenants:
        yield from (f"tenant {tenant.name}: {problem}" for problem in _tenant_problems(api, tenant))


def own_flux_problems(api: Api, settings: Settings, components: list[Object]) -> Iterator[str]:
    """For flux_in_git."""
    landmark = api.get(_install.LANDMARK.path)
    if (owner := _objects.applied_by(landmark)) and not _install.applies_itself(landmark):
        yield f"flux_in_git is true, and the Kustomization {owner} already applies this cluster's Flux. Unset it."
    else:
        yield from _install.upgrade_problems(api, landmark, settings["flux_version"], components)


def left_to_the_merge(tree: Tree, changes: Changes) -> list[Ref]:
    """The new Kustomizations whose folders Git already has, and which would so apply them at once."""
    new = (item for item in changes.create if item["kind"] == "Kustomization")
    return [ref(item) for item in new if tree.in_git(item["spec"].get("path", "."))]


def _tenant_problems(api: Api, tenant: Tenant) -> Iterator[str]:
    if tenant.method == RESOURCE_SET:
        if not api.serves(_resource_set.API, "ClusterResourceSet"):
            yield f"the management cluster does not serve {_resource_set.API}. Install Cluster API 1.11 or later."
        return
    config, secret = tenant.kubeconfig, api.get(tenant.secret_ref.path)
    if config and secret and not _objects.is_ours(secret):
        yield f"{tenant.secret_ref} was not created by this collection. To use it, remove the tenant's kubeconfig."
    elif not config and secret:
        try:
            if _objects.is_ours(secret):
                raise InvalidValue("came from a kubeconfig file, and would be removed. Set kubeconfig again.")
            config = _guard.stored_kubeconfig(secret)
        except InvalidValue as error:
            yield f"{tenant.secret_ref} {error}"
    if config and _kubeconfig.server(config) == api.server.rstrip("/"):
        yield f"its kubeconfig leads to the management cluster itself, at {api.server}. Give the tenant's own."


def plan(api: Api, settings: Settings, tenants: list[Tenant], syncs: list[Object], held: list[str]) -> Changes:
    """`syncs` are the Kustomizations as the working tree has them. `held` tenants left the list, and stay attached."""
    places = sorted({tenant.namespace for tenant in tenants} - {SYSTEM})
    wanted = [_objects.namespace(name) for name in places if not api.get(Ref("v1", "Namespace", name).path)]
    # A Kustomization reads Secrets only in its own namespace. This key is the one thing that Git cannot bring.
    key = settings["flux_sops_key"].secret_data
    wanted += [_objects.secret(SOPS_SECRET, name, key) for name in ([*places, SYSTEM] if tenants else [])]
    wanted += [_layout.kubeconfig_secret(tenant) for tenant in tenants if tenant.kubeconfig]
    taken = [ref(item) for item in syncs if (live := api.get(path_of(item))) and not _objects.is_ours(live)]
    require([f"{target} exists, and was not created by this collection. Rename one of them." for target in taken])
    names, selector = set(map(ref, [*wanted, *syncs])), f"{OWNER_SELECTOR},{TENANT_LABEL}"
    live_objects = [
        *api.items(collection(KUSTOMIZE_API, "Kustomization", None, selector)),
        *api.items(collection("v1", "Secret", None, selector)),
    ]
    unwanted = [item for item in live_objects if ref(item) not in names and labels(item)[TENANT_LABEL] not in held]
    return _changes.plan(api, [*wanted, *syncs], unwanted)
