"""Stand-in for local-path-provisioner. As upstream, a helper pod on the node makes and removes each folder."""

from __future__ import annotations

import json
import os
from pathlib import PurePath

from support.kube import Kube, resource
from support.runtime import Json, forever

NAME = os.environ["PROVISIONER_NAME"]
HELPER = json.loads(os.environ["HELPER_POD"])
FOLDER = PurePath(os.environ["FOLDER"])
PROVISIONED_BY, SELECTED_NODE = "pv.kubernetes.io/provisioned-by", "volume.kubernetes.io/selected-node"
VOLUMES = "/api/v1/persistentvolumes"


def _helper_done(kube: Kube, action: str, volume: str, node: str, command: list[str]) -> bool:
    container = {"name": "helper-pod", "image": HELPER["image"], "imagePullPolicy": "IfNotPresent", "command": command}
    spec = {
        "nodeName": node,
        "restartPolicy": "Never",
        "tolerations": HELPER["tolerations"] or [{"key": "node.kubernetes.io/disk-pressure", "operator": "Exists"}],
        "containers": [container | {"volumeMounts": [{"name": "data", "mountPath": str(FOLDER)}]}],
        "volumes": [{"name": "data", "hostPath": {"path": str(FOLDER), "type": "DirectoryOrCreate"}}],
    }
    wanted = resource("v1", "Pod", f"helper-pod-{action}-{volume}", HELPER["namespace"], spec=spec)
    pod = kube.find(kube.path_of(wanted)) or kube.create(wanted)
    if pod["status"]["phase"] in ("Succeeded", "Failed"):
        kube.delete(kube.path_of(wanted))
    return bool(pod["status"]["phase"] == "Succeeded")


def _provision(kube: Kube, claim: Json, name: str) -> None:
    meta, spec = claim["metadata"], claim["spec"]
    if not set(spec["accessModes"]) <= {"ReadWriteOnce", "ReadWriteOncePod"}:
        about = claim | {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
        kube.event(about, "Warning", "ProvisioningFailed", "NodePath only supports ReadWriteOnce and ReadWriteOncePod")
        return
    node, path = meta["annotations"][SELECTED_NODE], str(FOLDER / f"{name}_{meta['namespace']}_{meta['name']}")
    if not _helper_done(kube, "create", name, node, ["mkdir", "-m", "0777", "-p", path]):
        return
    storage_class = kube.get(f"/apis/storage.k8s.io/v1/storageclasses/{spec['storageClassName']}")
    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
    body = {
        "accessModes": spec["accessModes"],
        "capacity": spec["resources"]["requests"],
        "claimRef": {key: meta[key] for key in ("name", "namespace", "uid")},
        "hostPath": {"path": path, "type": "DirectoryOrCreate"},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
        "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
        "storageClassName": spec["storageClassName"],
    }
    volume = resource("v1", "PersistentVolume", name, spec=body)
    volume["metadata"]["annotations"] = {PROVISIONED_BY: NAME, SELECTED_NODE: node}
    kube.create(volume)


def reconcile(kube: Kube) -> None:
    volumes = {volume["metadata"]["name"]: volume for volume in kube.items(VOLUMES)}
    for claim in kube.items("/api/v1/persistentvolumeclaims"):
        notes, name = claim["metadata"].get("annotations", {}), f"pvc-{claim['metadata']['uid']}"
        ours = notes.get("volume.kubernetes.io/storage-provisioner") == NAME
        if ours and SELECTED_NODE in notes and name not in volumes:
            _provision(kube, claim, name)
    for name, volume in volumes.items():
        notes, spec = volume["metadata"].get("annotations", {}), volume["spec"]
        unwanted = (volume["status"]["phase"], spec["persistentVolumeReclaimPolicy"]) == ("Released", "Delete")
        if not unwanted or notes.get(PROVISIONED_BY) != NAME or "deletionTimestamp" in volume["metadata"]:
            continue
        if _helper_done(kube, "delete", name, notes[SELECTED_NODE], ["rm", "-rf", spec["hostPath"]["path"]]):
            kube.delete(f"{VOLUMES}/{name}")


def main() -> None:
    kube = Kube.in_pod()
    forever(lambda: reconcile(kube), 1, "Provisioning")
