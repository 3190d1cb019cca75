"""The files with which Cluster API delivers both stages."""

from __future__ import annotations

import posixpath
import re

from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._api import Ref
from ..._base import _yaml
from .. import _objects
from ._tenants import RESOURCE_SET, Tenant
from ._tree import File, Tree, kustomize, manifest, slug

API = "addons.cluster.x-k8s.io/v1beta2"
CLUSTER_LABEL = "cluster.x-k8s.io/cluster-name"
FLUX_CRDS = "infrastructure/flux/crds.yaml"
_CONFIG_MAP_LIMIT = 1 << 20


def target(tenant: Tenant) -> Ref:
    return Ref(API, "ClusterResourceSet", f"{tenant.name}-bootstrap", tenant.namespace)


def files_for(tree: Tree, tenant: Tenant, files: dict[str, File], settled: list[str]) -> dict[str, File]:
    """Both stages as ConfigMaps, which Flux fills from the stages' own files, so that edits count here too."""
    base = f"clusterconfig/{tenant.name}"
    folder = f"{base}/resource-set"
    users = [path for path in tree.files(base) if not tree.is_ours(path)]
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
        present = tree.read(path)
        _check_config_map(tenant, path, files[path].text if path in files else present.body if present else "")
    maps = {
        path: slug(f"{tenant.name}-{posixpath.splitext(path.removeprefix(f'{base}/'))[0]}")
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
        f"{folder}/resource-set.yaml": manifest(_objects.new(target(tenant), spec=spec)),
        f"{folder}/kustomization.yaml": kustomize(
            namespace=tenant.namespace,
            resources=["resource-set.yaml", *(path.removeprefix(f"{folder}/") for path in secrets)],
            configMapGenerator=generators,
            generatorOptions={"disableNameSuffixHash": True},
        ),
    }


def _wrapper_name(tenant: Tenant, path: str) -> str:
    return f"{tenant.name}-{posixpath.basename(path).removesuffix('.sops.yaml')}"


def secret_files(tenant: Tenant, name: str, secret: Object) -> dict[str, File]:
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
            f"tenant {tenant.name}: {path} is encrypted, and a ClusterResourceSet would not decrypt it. Move it to "
            f"clusters/{tenant.name}/ and give the tenant a sops_key, or use the method kustomization."
        )
    if len(text.encode()) > _CONFIG_MAP_LIMIT:
        raise KubemeshError(
            f"tenant {tenant.name}: {path} is larger than the 1 MiB that a ClusterResourceSet's ConfigMap holds. "
            "Use the method kustomization."
        )
