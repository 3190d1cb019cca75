"""What follows when a Node is deleted or asks to leave etcd."""

from __future__ import annotations

from support.kube import NODES, Kube
from support.runtime import Json, log

from . import etcd_upgrade, node_passwords, static_pods
from .config import Config
from .etcd import Etcd

MEMBER_NAME = "etcd.rke2.cattle.io/node-name"
MEMBER_ADDRESS = "etcd.rke2.cattle.io/node-address"
REMOVE = "etcd.rke2.cattle.io/remove"
REMOVED = "etcd.rke2.cattle.io/removed-node-name"
FINALIZER = "wrangler.cattle.io/node"


class NodeController:
    def __init__(self, config: Config, kube: Kube, etcd: Etcd) -> None:
        self.config, self.kube, self.etcd = config, kube, etcd
        self._seen = self._deleted = False

    def still_a_server(self) -> bool:
        """A server that is leaving lets another one lead, and stops its control plane once its Node is gone."""
        try:
            own = self.kube.find(f"{NODES}/{self.config.node_name}")
        except OSError:
            if not self._deleted:
                raise
            own = None
        if not own:
            if self._seen:
                self._deleted = True
                static_pods.remove(self.config, *static_pods.CONTROL_PLANE)
            return not self._seen
        self._seen, self._deleted = True, "deletionTimestamp" in own["metadata"]
        return not self._deleted and own["metadata"].get("annotations", {}).get(REMOVE) != "true"

    def reconcile(self) -> None:
        for node in self.kube.items(NODES):
            if change := self._handle(node["metadata"]):
                version = {"resourceVersion": node["metadata"]["resourceVersion"]}
                self.kube.patch(f"{NODES}/{node['metadata']['name']}", {"metadata": change | version})

    def _handle(self, meta: Json) -> Json:
        annotations, finalizers = meta.get("annotations", {}), meta.get("finalizers", [])
        member = annotations.get(MEMBER_NAME)
        if "deletionTimestamp" in meta:
            if FINALIZER not in finalizers:
                return {}
            if member:
                log("Removing etcd member from cluster due to node delete")
                etcd_upgrade.remove_member(self.etcd, member)
            self.kube.delete(node_passwords.path(meta["name"]))
            return {"finalizers": [entry for entry in finalizers if entry != FINALIZER]}
        if FINALIZER not in finalizers:
            return {"finalizers": [*finalizers, FINALIZER]}
        if member and annotations.get(REMOVE) == "true":
            if REMOVED in annotations and annotations[REMOVED] != member:
                return {"annotations": {REMOVE: None, REMOVED: None}}
            log("Removing etcd member from cluster due to remove annotation")
            etcd_upgrade.remove_member(self.etcd, member)
            return {"annotations": {REMOVED: member, MEMBER_NAME: None, MEMBER_ADDRESS: None}}
        return {}
