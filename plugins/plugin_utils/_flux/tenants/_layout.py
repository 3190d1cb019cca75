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
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import Ref, ref
from ..._base import _yaml
from .. import _objects, _sops
from .._objects import CRD, CRD_API, DECRYPTION, SYSTEM
from .._settings import Settings
from . import _cni as _tenant_cni
from ._tenants import RESOURCE_SET, Tenant
from ._tree import File, Tree

TENANT_LABEL = "kubemesh.cluster/tenant"
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
RESOURCE_SET_API = "addons.cluster.x-k8s.io/v1beta2"
FLUX_CRDS = "infrastructure/flux/crds.yaml"

_CONFIG_MAP_LIMIT = 1 << 20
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


def resource_set_ref(tenant: Tenant) -> Ref:
    return Ref(RESOURCE_SET_API, "ClusterResourceSet", f"{tenant.name}-bootstrap", tenant.namespace)


def _manifest(*objects: Object, **options: Any) -> File:
    return File(_yaml.dump(*objects), **options)


def _kustomize(**fields: Any) -> File:
    return _manifest({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", **fields})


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
    return [
        part("stage1", healthChecks=checks, **remote),
        part("stage2", dependsOn=[{"name": f"{tenant.name}-stage1"}], wait=True, **remote),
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

    def layout(self, tenants: list[Tenant]) -> Layout:
        layout = Layout(self._shared(tenants) if tenants else {})
        for tenant in tenants:
            files, settled = self._tenant(tenant)
            layout.files.update(files)
            folders = (f"clusterconfig/{tenant.name}", management_folder(self.settings, tenant.name))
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
        capi = _objects.kustomization("capi", SYSTEM, "capi", decryption=DECRYPTION, **_NEVER_DELETE)
        files = {
            ".sops.yaml": _manifest({"creation_rules": list(self._sops_rules(tenants))}, optional=True),
            "capi/README.md": File(_CAPI_README, seed=True),
            "infrastructure/common/README.md": File(_COMMON_README, seed=True),
            FLUX_CRDS: _manifest(*(item for item in self.components(self.settings) if item["kind"] == CRD)),
            "infrastructure/flux/kustomization.yaml": _kustomize(resources=[posixpath.basename(FLUX_CRDS)]),
            capi_file(self.settings): _manifest(capi),
        }
        for name in {tenant.namespace for tenant in tenants} - {SYSTEM}:
            files[f"{self.settings['flux_git_path']}/namespaces/{name}.yaml"] = _manifest(_objects.namespace(name))
        return files

    def _sops_rules(self, tenants: list[Tenant]) -> Iterator[dict[str, str]]:
        """So that `sops` encrypts the user's own Secrets for the cluster that will decrypt them."""
        keys = {f"(^|/)clusters/{tenant.name}/": tenant.settings["flux_sops_key"] for tenant in tenants}
        for path, key in [*sorted(keys.items()), (r"\.ya?ml$", self.settings["flux_sops_key"])]:
            if key:
                recipients = ",".join(self.recipients(key))
                yield {"path_regex": path, "encrypted_regex": _sops.ENCRYPTED_FIELDS, key.kind: recipients}

    def _tenant(self, tenant: Tenant) -> tuple[dict[str, File], list[str]]:
        """Its files, and those of its CNI that are there and need not be rendered again."""
        base, settings = f"clusterconfig/{tenant.name}", tenant.settings
        shared = _objects.kustomization(
            "infrastructure", SYSTEM, "infrastructure/common", prune=True, deletionPolicy="Orphan"
        )
        shared["spec"].update(_objects.decryption(settings))
        files = {
            sync_file(self.settings, tenant.name): _manifest(*kustomizations(tenant)),
            f"{base}/stage1/flux/kustomization.yaml": _kustomize(
                resources=["../../../../infrastructure/flux", "controllers.yaml"]
            ),
            f"{base}/stage1/flux/controllers.yaml": _manifest(
                *(o for o in self.components(settings) if o["kind"] != CRD)
            ),
            f"{base}/stage2/flux-sync.yaml": _manifest(*_objects.sync(settings)),
            f"clusters/{tenant.name}/infrastructure.yaml": _manifest(shared, seed=True),
        }
        if tenant.kubeconfig:
            path = f"{management_folder(self.settings, tenant.name)}/kubeconfig.sops.yaml"
            files[path] = File(secret=kubeconfig_secret(tenant))
        for secret in _objects.secrets(settings):
            files.update(_secret_files(tenant, secret["metadata"]["name"], secret))
        cni, settled = self._cni(tenant)
        files.update(cni)
        if tenant.method == RESOURCE_SET:
            files.update(self._resource_set(tenant, files, settled))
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
                files.update(_secret_files(tenant, _slug(f"cni-{target.namespace}-{target.name}"), item))
            else:
                stages.setdefault("stage2" if _tenant_cni.is_custom(item) else "stage1", []).append(item)
        files.update({f"{base}/{stage}/cni.yaml": _manifest(*items) for stage, items in stages.items()})
        for file in files.values() if tenant.cni.chart else ():
            file.inputs = f"{digest}x{len(files)}"
        return files, []

    def _resource_set(self, tenant: Tenant, files: dict[str, File], settled: list[str]) -> dict[str, File]:
        """Both stages as ConfigMaps, which Flux fills from the stages' own files, so that edits count here too."""
        base = f"clusterconfig/{tenant.name}"
        folder = f"{base}/resource-set"
        users = [path for path in self.tree.files(base) if not self.tree.is_ours(path)]
        paths = sorted(
            {path for path in (*files, *settled, *users) if re.fullmatch(rf"{base}/.*\.ya?ml", path)}
            - {f"{folder}/resource-set.yaml"}
        )
        paths = [path for path in paths if not re.search(r"/kustomization\.ya?ml$", path)]
        controllers = f"{base}/stage1/flux/controllers.yaml"  # first, for its namespace
        stage1 = [FLUX_CRDS, controllers, *(p for p in paths if p.startswith(f"{base}/stage1/") and p != controllers)]
        stage2 = [path for path in paths if path.startswith(f"{base}/stage2/")]
        secrets = [path for path in paths if path.startswith(f"{folder}/") and path.endswith(".sops.yaml")]
        for path in (*stage1, *stage2):
            present = self.tree.read(path)
            _check_config_map(tenant, path, files[path].text if path in files else present.body if present else "")
        maps = {
            path: _slug(f"{tenant.name}-{posixpath.splitext(path.removeprefix(f'{base}/'))[0]}")
            for path in (*stage1, *stage2)
        }
        resources = [
            *({"kind": "ConfigMap", "name": maps[path]} for path in stage1),
            *({"kind": "Secret", "name": _wrapper_name(tenant, path)} for path in secrets),
            *({"kind": "ConfigMap", "name": maps[path]} for path in stage2),
        ]
        selector = {"matchLabels": {CLUSTER_LABEL: tenant.name}}
        spec = {"clusterSelector": selector, "strategy": "Reconcile", "resources": resources}
        generators = [{"name": name, "files": [f"objects.yaml=../../../{path}"]} for path, name in maps.items()]
        return {
            f"{folder}/resource-set.yaml": _manifest(_objects.new(resource_set_ref(tenant), spec=spec)),
            f"{folder}/kustomization.yaml": _kustomize(
                namespace=tenant.namespace,
                resources=["resource-set.yaml", *(path.removeprefix(f"{folder}/") for path in secrets)],
                configMapGenerator=generators,
                generatorOptions={"disableNameSuffixHash": True},
            ),
        }


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def _wrapper_name(tenant: Tenant, path: str) -> str:
    return f"{tenant.name}-{posixpath.basename(path).removesuffix('.sops.yaml')}"


def _secret_files(tenant: Tenant, name: str, secret: Object) -> dict[str, File]:
    if tenant.method != RESOURCE_SET:
        return {f"clusterconfig/{tenant.name}/stage1/{name}.sops.yaml": File(secret=secret)}
    # Cluster API decrypts nothing. So the Secret travels inside another, which the management cluster decrypts.
    path, data = f"clusterconfig/{tenant.name}/resource-set/{name}.sops.yaml", {"objects.yaml": _yaml.dump(secret)}
    wrapper = _objects.secret(
        _wrapper_name(tenant, path), tenant.namespace, data, "addons.cluster.x-k8s.io/resource-set"
    )
    return {path: File(secret=wrapper)}


def _check_config_map(tenant: Tenant, path: str, text: str) -> None:
    if re.search(r"^sops:", text, re.M):
        raise KubemeshError(
            f"tenant {tenant.name}: {path} is encrypted, and a ClusterResourceSet would deliver it so. Move it to "
            f"clusters/{tenant.name}/ and give the tenant a sops_key, or use the method kustomization."
        )
    if len(text.encode()) > _CONFIG_MAP_LIMIT:
        raise KubemeshError(
            f"tenant {tenant.name}: {path} is larger than the 1 MiB that a ClusterResourceSet's ConfigMap holds. "
            "Use the method kustomization."
        )
