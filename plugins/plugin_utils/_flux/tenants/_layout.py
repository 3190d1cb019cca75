"""The files of the repository for a list of tenants.

Most folders have no kustomization.yaml. Flux then applies every manifest in them, so adding one edits no shared file.
"""

from __future__ import annotations

import hashlib
import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._kube._api import ref
from ..._base import _yaml
from .. import _objects, _sops
from .._objects import CRD, CRD_API, DECRYPTION, SYSTEM
from .._settings import EXTRA_COMPONENTS, Settings
from . import _cni as _tenant_cni
from . import _infrastructure, _keys, _resource_set
from ._resource_set import FLUX_CRDS, secret_files
from ._tenants import RESOURCE_SET, Tenant
from ._tree import File, Tree, kustomize, manifest, slug

TENANT_LABEL = "kubemesh.cluster/tenant"

# Nothing that the management cluster applies is ever deleted by it, whatever leaves Git.
_NEVER_DELETE = {"prune": False, "deletionPolicy": "Orphan"}
_CAPI_README = """\
Put the Cluster API manifests of the tenants here. The management cluster applies every manifest in this folder.

Removing a file deletes nothing: delete a Cluster with kubectl, on purpose.
"""
_COMMON_README = "Put the manifests that every tenant runs here. Each tenant's own Flux applies them.\n"


@dataclass
class Layout:
    files: dict[str, File] = field(default_factory=dict)
    unwanted: list[str] = field(default_factory=list)
    held: list[str] = field(default_factory=list)  # tenants that left the list, and whose files the user has edited
    detached: list[str] = field(default_factory=list)


def management_folder(settings: Settings, tenant: str = "") -> str:
    return posixpath.join(settings["flux_git_path"], "tenants", tenant).rstrip("/")


def sync_file(settings: Settings, tenant: str) -> str:
    return f"{management_folder(settings, tenant)}/kustomizations.yaml"


def capi_file(settings: Settings) -> str:
    return f"{settings['flux_git_path']}/capi.yaml"


def applies_all_of_capi(tree: Tree, path: str) -> bool:
    present = tree.read(path)
    return bool(present and re.search(r"""^ +path: ["']?(\./)?capi/?["']?$""", present.body, re.M))


def capi_folder(settings: Settings, tree: Tree) -> str:
    """One for each management cluster. A cluster that applies all of capi/, as earlier releases had it, goes on so."""
    if applies_all_of_capi(tree, capi_file(settings)):
        return "capi"
    return f"capi/{settings['flux_git_path'].removeprefix('clusters/')}"


def own_flux_file(settings: Settings) -> str:
    return f"{settings['flux_git_path']}/{SYSTEM}/components.yaml"


def own_flux(components: list[Object]) -> File:
    """Flux would delete itself, and with its CRDs every Kustomization, if the file left Git."""

    def is_extra(item: Object) -> bool:
        return item["kind"] == "Deployment" and item["metadata"]["name"] in EXTRA_COMPONENTS

    return manifest(*(_objects.owned(item) if is_extra(item) else _objects.unprunable(item) for item in components))


def _of_tenant(item: Object, tenant: Tenant) -> Object:
    return _objects.owned(item, **{TENANT_LABEL: tenant.name})


def kustomizations(tenant: Tenant) -> list[Object]:
    """What the management cluster runs for a tenant. The last is ready when the tenant is."""

    def part(name: str, **spec: Any) -> Object:
        path = f"clusterconfig/{tenant.name}/{name}"
        item = _objects.kustomization(f"{tenant.name}-{name}", tenant.namespace, path, decryption=DECRYPTION, **spec)
        return _of_tenant(item, tenant)

    if tenant.method == RESOURCE_SET:
        # These objects are on the management cluster, and Cluster API never deletes what they have delivered.
        return [part("resource-set", prune=True)]
    remote = {"kubeConfig": {"secretRef": {"name": tenant.kubeconfig_secret}}, **_NEVER_DELETE}
    # Not `wait`: no pod starts without the CNI, and a CNI may need a resource of stage 2.
    crds = ("gitrepositories.source.toolkit.fluxcd.io", "kustomizations.kustomize.toolkit.fluxcd.io")
    checks = [{"apiVersion": CRD_API, "kind": CRD, "name": name} for name in crds]
    # While it waits, a Kustomization holds one of the controller's four workers.
    waiting = {"dependsOn": [{"name": f"{tenant.name}-stage1"}], "wait": True, "timeout": "1m"}
    return [
        part("stage1", healthChecks=checks, **remote),
        part("stage2", **waiting, **remote),
    ]


def kubeconfig_secret(tenant: Tenant) -> Object:
    data = {"value": _yaml.dump(tenant.kubeconfig)}
    return _of_tenant(_objects.secret(tenant.kubeconfig_secret, tenant.namespace, data), tenant)


@dataclass
class Planner:
    settings: Settings
    tree: Tree
    components: Callable[[Settings], list[Object]]
    recipients: Callable[[_sops.Key], list[str]]
    render: Callable[[_tenant_cni.Cni, str], list[Object]] = _tenant_cni.render
    shared: _keys.SharedKey | None = None

    def layout(self, tenants: list[Tenant]) -> Layout:
        layout = Layout(self._shared(tenants) if tenants else {})
        if self.settings["flux_in_git"]:
            layout.files[own_flux_file(self.settings)] = own_flux(self.components(self.settings))
        else:
            layout.unwanted.append(own_flux_file(self.settings))
        for tenant in tenants:
            files, settled = self._tenant(tenant)
            layout.files.update(files)
            folders = (
                f"clusterconfig/{tenant.name}",
                management_folder(self.settings, tenant.name),
                _infrastructure.choices_folder(tenant.name),
            )
            layout.unwanted += [p for f in folders for p in self.tree.files(f) if p not in files and p not in settled]
        for name in self._departed({tenant.name for tenant in tenants}):
            # Only what attaches it goes. The tenant syncs clusters/<name>, and would delete what left that folder.
            paths = self.tree.files(management_folder(self.settings, name))
            untouched = all(map(self.tree.is_ours, paths))
            (layout.detached if untouched else layout.held).append(name)
            layout.unwanted += paths if untouched else []
        return layout

    def _departed(self, listed: set[str]) -> Iterator[str]:
        for path in self.tree.files(management_folder(self.settings)):
            name = posixpath.basename(posixpath.dirname(path))
            present = self.tree.read(path) if path == sync_file(self.settings, name) else None
            if present and name not in listed and TENANT_LABEL in present.body:
                yield name

    def _shared(self, tenants: list[Tenant]) -> dict[str, File]:
        folder = capi_folder(self.settings, self.tree)
        capi = _objects.kustomization("capi", SYSTEM, folder, decryption=DECRYPTION, **_NEVER_DELETE)
        rules = _keys.rules(self.settings, self.tree, tenants, folder, self.recipients, self.shared)
        files = {
            ".sops.yaml": manifest({"creation_rules": rules}, optional=True),
            f"{folder}/README.md": File(_CAPI_README, seed=True),
            "infrastructure/common/README.md": File(_COMMON_README, seed=True),
            FLUX_CRDS: manifest(*(item for item in self.components(self.settings) if item["kind"] == CRD)),
            "infrastructure/flux/kustomization.yaml": kustomize(resources=[posixpath.basename(FLUX_CRDS)]),
            capi_file(self.settings): manifest(capi),
        }
        if self.shared:
            files[_keys.path(self.settings)] = File(secret=self.shared.secret)
        for name in {tenant.namespace for tenant in tenants} - {SYSTEM}:
            files[f"{self.settings['flux_git_path']}/namespaces/{name}.yaml"] = manifest(_objects.namespace(name))
        return files

    def _tenant(self, tenant: Tenant) -> tuple[dict[str, File], list[str]]:
        """Its files, and those of its CNI that are there and need not be rendered again."""
        base, settings = f"clusterconfig/{tenant.name}", tenant.settings
        files = {
            sync_file(self.settings, tenant.name): manifest(*kustomizations(tenant)),
            f"{base}/stage1/flux/kustomization.yaml": kustomize(
                resources=["../../../../infrastructure/flux", "controllers.yaml"]
            ),
            f"{base}/stage1/flux/controllers.yaml": manifest(
                *(o for o in self.components(settings) if o["kind"] != CRD)
            ),
            f"{base}/stage2/flux-sync.yaml": manifest(*_objects.sync(settings)),
            **_infrastructure.files(tenant.name, tenant.infrastructure, settings),
        }
        if tenant.kubeconfig:
            path = f"{management_folder(self.settings, tenant.name)}/kubeconfig.sops.yaml"
            files[path] = File(secret=kubeconfig_secret(tenant))
        for secret in _objects.secrets(settings):
            files.update(secret_files(tenant, secret["metadata"]["name"], secret))
        cni, settled = self._cni(tenant)
        files.update(cni)
        if tenant.method == RESOURCE_SET:
            files.update(_resource_set.files_for(self.tree, tenant, files, settled))
        return files, settled

    def _cni(self, tenant: Tenant) -> tuple[dict[str, File], list[str]]:
        if not tenant.cni:
            return {}, []
        base, recipients = f"clusterconfig/{tenant.name}", self.recipients(self.settings["flux_sops_key"])
        made_from = [tenant.cni.fingerprint(), tenant.method, tenant.namespace, *recipients]
        digest = hashlib.sha256(" ".join(made_from).encode()).hexdigest()[:16]
        # Charts make new certificates each time, and need the network. So the same inputs are rendered once. Each file
        # also tells how many came with it, which shows when one was deleted or never written.
        there = {path: found for path in self.tree.files(base) if (found := self.tree.read(path)) and found.inputs}
        current = [found.inputs for found in there.values() if found.inputs.startswith(digest)]
        stale = any(found.ours and found.inputs not in current for found in there.values())
        if tenant.cni.chart and current and not stale and len(there) >= int(current[0].partition("x")[2]):
            return {}, list(there)
        files: dict[str, File] = {}
        stages: dict[str, list[Object]] = {}
        for item in self.render(tenant.cni, tenant.name):
            target = ref(item)
            if target[:2] == ("v1", "Secret"):
                files.update(secret_files(tenant, slug(f"cni-{target.namespace}-{target.name}"), item))
            else:
                stages.setdefault("stage2" if _tenant_cni.is_custom(item) else "stage1", []).append(item)
        files.update({f"{base}/{stage}/cni.yaml": manifest(*items) for stage, items in stages.items()})
        for file in files.values() if tenant.cni.chart else ():
            file.inputs = f"{digest}x{len(files)}"
        return files, []
