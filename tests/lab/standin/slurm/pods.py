"""The pod templates of Slurm's parts, with upstream's labels and container names."""

from __future__ import annotations

import hashlib
import json

from support.owned import listening
from support.runtime import Json, merge

from . import config
from .container import SLURM_UID

AS_SLURM = {"runAsNonRoot": True, "runAsUser": SLURM_UID, "runAsGroup": SLURM_UID, "fsGroup": SLURM_UID}
COMPONENTS = {
    "Controller": ("slurmctld", "controller"),
    "Accounting": ("slurmdbd", "accounting"),
    "RestApi": ("slurmrestd", "restapi"),
    "LoginSet": ("login", "login"),
    "NodeSet": ("slurmd", "worker"),
}
CLUSTER_LABEL = "slinky.slurm.net/cluster"
PRE_STOP = "scontrol update nodename=$(hostname) state=down reason='slurm-operator: Pod is terminating'"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:10]


def selector(owner: Json) -> dict[str, str]:
    app, name = COMPONENTS[owner["kind"]][0], owner["metadata"]["name"]
    return {"app.kubernetes.io/name": app, "app.kubernetes.io/instance": name}


def labels(owner: Json) -> dict[str, str]:
    component = {"app.kubernetes.io/component": COMPONENTS[owner["kind"]][1]}
    return dict(owner["metadata"].get("labels", {})) | selector(owner) | component


def workers_service(controller: Json) -> str:
    return f"slurm-workers-{controller['metadata']['name']}"


def secret_file(reference: Json, path: str) -> Json:
    return {"secret": {"name": reference["name"], "items": [{"key": reference["key"], "path": path}]}}


def _keys(owner: Json) -> list[Json]:
    return [secret_file(owner["spec"][f"{kind}KeyRef"], f"{kind}.key") for kind in ("slurm", "jwt")]


def _laid_over(base: Json, given: Json) -> Json:
    """The user's lists are added to the operator's."""
    given = {key: value for key, value in given.items() if value not in ("", [], {})}
    return merge(base, given | {key: base[key] + given[key] for key in given if isinstance(base.get(key), list)})


def _template(owner: Json, container: Json, pod: Json, files: dict[str, list[Json]], inputs: object = None) -> Json:
    """`files` are the sources of each folder. A change of `inputs` replaces the pods."""
    app, given = COMPONENTS[owner["kind"]][0], owner["spec"].get("template", {})
    volumes, mounts = list(pod.get("volumes", [])), list(container.get("volumeMounts", []))
    for folder, sources in files.items():
        name = folder.strip("/").replace("/", "-")
        volumes.append({"name": name, "projected": {"defaultMode": 0o600, "sources": sources}})
        mounts.append({"name": name, "mountPath": folder, "readOnly": True})
    container = _laid_over(container | {"name": app, "volumeMounts": mounts}, owner["spec"][app] | {"name": app})
    pod = pod | {"automountServiceAccountToken": False, "containers": [container], "volumes": volumes}
    annotations = {"kubectl.kubernetes.io/default-container": app, "slinky.slurm.net/config-hash": digest(inputs)}
    metadata = merge(given.get("metadata", {}), {"labels": labels(owner), "annotations": annotations})
    return {"metadata": metadata, "spec": _laid_over(pod, given.get("spec", {}))}


def _port(name: str, number: int) -> Json:
    return {"ports": [{"name": name, "containerPort": number}]}


def _env(**variables: object) -> Json:
    return {"env": [{"name": name, "value": str(value)} for name, value in variables.items()]}


def controller(owner: Json, sources: list[Json], conf: str) -> Json:
    state = {"name": "statesave", "mountPath": f"/var/spool/slurmctld/{config.cluster_name(owner)}"}
    container = _port("slurmctld", config.METRICS_PORT) | listening(config.SLURMCTLD_PORT)
    container |= _env(METRICS=owner["spec"].get("metrics", {}).get("enabled"), STATE=state["mountPath"])
    container["volumeMounts"] = [state, {"name": "run", "mountPath": "/run/slurmctld"}]
    pod = {"securityContext": AS_SLURM, "volumes": [{"name": "run", "emptyDir": {}}]}
    template = _template(owner, container, pod, {"/etc/slurm": sources + _keys(owner)}, conf)
    template["spec"]["volumes"][1]["projected"]["defaultMode"] = 0o610
    return template


def accounting(owner: Json, conf_secret: str, conf: str) -> Json:
    container = _port("slurmdbd", config.SLURMDBD_PORT) | listening(config.SLURMDBD_PORT)
    folders = {"etc": "/etc/slurm", "run": "/run/slurmdbd"}
    container["volumeMounts"] = [{"name": name, "mountPath": path} for name, path in folders.items()]
    pod = {"securityContext": AS_SLURM, "volumes": [{"name": name, "emptyDir": {}} for name in folders]}
    return _template(owner, container, pod, {"/mnt/slurm": [{"secret": {"name": conf_secret}}, *_keys(owner)]}, conf)


def rest_api(owner: Json) -> Json:
    security = {"runAsNonRoot": True, "runAsUser": 65534, "runAsGroup": 65534}
    return _template(owner, _port("slurmrestd", 6820), {"securityContext": security}, {})


def _member(cluster: Json) -> tuple[Json, str, list[Json]]:
    """What login and worker pods share: DNS settings, where the controller is, and its key."""
    search = f"{workers_service(cluster)}.{cluster['metadata']['namespace']}.svc.cluster.local"
    pod = {"enableServiceLinks": False, "dnsConfig": {"searches": [search]}}
    key = secret_file(cluster["spec"]["slurmKeyRef"], "slurm.key")
    return pod, f"{config.address(cluster)}:{config.SLURMCTLD_PORT}", [key]


def login(owner: Json, cluster: Json, ssh: list[Json], inputs: object) -> Json:
    pod, server, key = _member(cluster)
    probe = {"exec": {"command": ["test", "-S", "/run/slurm/sack.socket"]}, "periodSeconds": 1, "failureThreshold": 600}
    container = _port("login", 22) | _env(CONF_SERVER=server) | {"startupProbe": probe}
    return _template(owner, container, pod, {"/mnt/slurm": key, "/mnt/ssh": ssh}, inputs)


def worker(owner: Json, cluster: Json, ssh: list[Json]) -> Json:
    pod, server, key = _member(cluster)
    pod |= {"subdomain": workers_service(cluster)}
    container = _port("slurmd", config.SLURMD_PORT) | listening(config.SLURMD_PORT)
    container |= _env(CONF_SERVER=server, NODE_CONF=config.node_conf(owner))
    for name, limit, unit in (("POD_CPUS", "cpu", "1"), ("POD_MEMORY", "memory", "1Mi")):
        if limit in owner["spec"]["slurmd"].get("resources", {}).get("limits", {}):
            source = {"resourceFieldRef": {"resource": f"limits.{limit}", "divisor": unit}}
            container["env"].append({"name": name, "valueFrom": source})
    container["securityContext"] = {"privileged": True}
    container["lifecycle"] = {"preStop": {"exec": {"command": ["sh", "-c", PRE_STOP]}}}
    # As upstream, only the NodeSet itself decides when its pods are replaced, and not what SSSD's Secret holds.
    files = {"/mnt/slurm": key} | ({"/mnt/ssh": ssh} if ssh else {})
    template = _template(owner, container, pod, files, owner["spec"].get("ssh"))
    template["metadata"]["labels"][CLUSTER_LABEL] = cluster["metadata"]["name"]
    return template
