"""How far the tenants are: as the management cluster sees them, and on each tenant that can be reached."""

from __future__ import annotations

from ....module_utils._base._errors import KubemeshError
from ....module_utils._base._paths import OWNER_SELECTOR
from ....module_utils._kube._api import Api, collection, ref
from ..._base._errors import InvalidValue
from .. import _status
from .._objects import KUSTOMIZE_API, ROOT_SYNC, SYSTEM
from .._status import Status
from .._sync import Sync
from . import _guard, _layout, _resource_set
from ._tenants import RESOURCE_SET, Tenant


class Progress:
    def __init__(self, api: Api, tenants: list[Tenant], waiting: bool) -> None:
        self.api, self.tenants, self.waiting = api, tenants, waiting
        self._sync = Sync(api, ask=waiting)
        self._inside: dict[str, Sync | None] = {}

    def look(self) -> list[list[Status]]:
        source = self._sync.source()
        # It brings the tenants' Kustomizations from the merge. What else it applies is not the tenants' concern.
        self._sync.kustomization(ROOT_SYNC)
        return [[source], *map(self._tenant, self.tenants)]

    def _tenant(self, tenant: Tenant) -> list[Status]:
        found = self._sync.in_turn(map(ref, _layout.kustomizations(tenant)))
        if tenant.method == RESOURCE_SET:
            found.append(self._delivery(tenant))
        elif not tenant.kubeconfig and not self.api.get(tenant.secret_ref.path):
            waits = "does not exist yet; Cluster API makes it with the cluster"
            found.insert(0, Status(tenant.secret_ref, False, waits))
        if self.waiting and all(status.ready for status in found):
            found += [status._replace(tenant=tenant.name) for status in self._on(tenant)]
        return found

    def _delivery(self, tenant: Tenant) -> Status:
        target, selector = _resource_set.target(tenant), f"{_resource_set.CLUSTER_LABEL}={tenant.name}"
        if self.api.items(collection("cluster.x-k8s.io/v1beta2", "Cluster", tenant.namespace, selector)):
            return _status.of(target, self.api.get(target.path), "ResourcesApplied")
        return Status(target, False, f"no Cluster in {tenant.namespace} has the label {selector} yet")

    def _on(self, tenant: Tenant) -> list[Status]:
        """Stage 2 stays ready while the tenant is at an older commit, or its infrastructure fails."""
        if tenant.name not in self._inside:
            try:
                api = _guard.connect(self.api, tenant)
            except (InvalidValue, KubemeshError):
                api = None
            self._inside[tenant.name] = Sync(api) if api else None
        if not (sync := self._inside[tenant.name]):
            return []
        found = [sync.source(), sync.kustomization(ROOT_SYNC)]
        listed = sync.api.items(collection(KUSTOMIZE_API, "Kustomization", SYSTEM, OWNER_SELECTOR))
        parts = [ref(item) for item in listed if ref(item) != ROOT_SYNC and not item["spec"].get("suspend")]
        return [*found, *(sync.kustomization(target, now=found[-1].ready) for target in parts)]
