"""Stand-in for slurm-operator: turns each custom resource into workloads, under upstream's names."""

from __future__ import annotations

import base64

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from support.owned import Operator, owned
from support.runtime import Json, forever, merge

from . import config, pods, workers
from .config import API
from .control import Control

CGROUP_CONF = {"cgroup.conf": "CgroupPlugin=cgroup/v2\nIgnoreSystemd=yes\n"}
FILE_LISTS = ("configFileRefs", "prologScriptRefs", "epilogScriptRefs")


def _child(owner: Json, api_version: str, kind: str, name: str, /, **fields: object) -> Json:
    return owned(owner, pods.labels(owner), api_version, kind, name, **fields)


def _beside(operator: Operator, owner: Json, plural: str, name: str, api: str = "/api/v1") -> Json:
    return operator.kube.get(f"{api}/namespaces/{owner['metadata']['namespace']}/{plural}/{name}")


def _secret_value(operator: Operator, owner: Json, reference: Json) -> bytes:
    data = _beside(operator, owner, "secrets", reference["name"]).get("data", {})
    if reference["key"] not in data:
        raise OSError(f"secret key '{reference['key']}' not found")
    return base64.b64decode(data[reference["key"]])


def _cluster(operator: Operator, owner: Json) -> Json:
    return _beside(operator, owner, "controllers", owner["spec"]["controllerRef"]["name"], API)


def _service(owner: Json, name: str, number: int, *more: Json) -> Json:
    given, app = owner["spec"].get("service", {}), pods.COMPONENTS[owner["kind"]][0]
    port = {"name": app, "port": given.get("port") or number, "targetPort": app}
    port |= {"nodePort": given["nodePort"]} if given.get("nodePort") else {}
    spec = given.get("spec", {}) | {"selector": pods.selector(owner), "ports": [port, *more]}
    return merge({"metadata": given.get("metadata", {})}, _child(owner, "v1", "Service", name, spec=spec))


def _workload(owner: Json, kind: str, name: str, template: Json, **spec: object) -> Json:
    spec |= {"selector": {"matchLabels": pods.selector(owner)}, "template": template}
    if kind == "StatefulSet":
        spec |= {"serviceName": name, "podManagementPolicy": "Parallel"}
    else:
        spec["replicas"] = owner["spec"].get("replicas", 1)
    return _child(owner, "apps/v1", kind, name, spec=spec)


def controller(operator: Operator, owner: Json) -> None:
    spec, meta = owner["spec"], owner["metadata"]
    name, conf_name = f"{meta['name']}-controller", f"{meta['name']}-config"
    sources: list[Json] = [{"configMap": {"name": conf_name}}]
    files: list[str] = []
    for reference in (reference for key in FILE_LISTS for reference in spec.get(key) or []):
        keys = sorted(_beside(operator, owner, "configmaps", reference["name"])["data"])
        items = [{"key": key, "path": key} for key in keys]
        sources += [{"configMap": {"name": reference["name"], "items": items}}] if items else []
        files += keys
    nodesets = operator.kube.items(f"{API}/namespaces/{meta['namespace']}/nodesets")
    own = [nodeset for nodeset in nodesets if nodeset["spec"]["controllerRef"]["name"] == meta["name"]]
    conf = config.slurm_conf(owner, own, files)
    template, claims = pods.controller(owner, sources, conf), []
    persistence = dict(spec.get("persistence", {}))
    enabled, existing = persistence.pop("enabled", True), persistence.pop("existingClaim", "")
    if enabled and not existing:
        claims.append({"metadata": {"name": "statesave"}, "spec": persistence})
    else:
        source: Json = {"persistentVolumeClaim": {"claimName": existing}} if enabled else {"emptyDir": {}}
        template["spec"]["volumes"].append({"name": "statesave", **source})
    of_cluster = {pods.CLUSTER_LABEL: meta["name"]}
    headless = {"clusterIP": "None", "publishNotReadyAddresses": True, "selector": of_cluster}
    budget = {"maxUnavailable": 0, "selector": {"matchLabels": of_cluster | {workers.PROTECTED: "true"}}}
    operator.keep(
        _child(
            owner,
            "v1",
            "ConfigMap",
            conf_name,
            data={"slurm.conf": conf} | ({} if "cgroup.conf" in files else CGROUP_CONF),
        ),
        _service(owner, name, config.METRICS_PORT, {"name": "rpc", "port": config.SLURMCTLD_PORT}),
        owned(owner, {}, "v1", "Service", pods.workers_service(owner), spec=headless),
        owned(owner, {}, "policy/v1", "PodDisruptionBudget", f"slurm-workers-pdb-{meta['name']}", spec=budget),
        _workload(owner, "StatefulSet", name, template, volumeClaimTemplates=claims),
    )


def accounting(operator: Operator, owner: Json) -> None:
    name = f"{owner['metadata']['name']}-accounting"
    password = _secret_value(operator, owner, owner["spec"]["storageConfig"]["passwordKeyRef"])
    conf = config.slurmdbd_conf(owner, password.decode())
    operator.keep(
        _child(owner, "v1", "Secret", name, stringData={"slurmdbd.conf": conf}),
        _service(owner, name, config.SLURMDBD_PORT),
        _workload(owner, "StatefulSet", name, pods.accounting(owner, name, conf)),
    )


def rest_api(operator: Operator, owner: Json) -> None:
    name = f"{owner['metadata']['name']}-restapi"
    operator.keep(_service(owner, name, 6820), _workload(owner, "Deployment", name, pods.rest_api(owner)))


def _ssh(operator: Operator, owner: Json, settings: Json) -> tuple[list[Json], object]:
    """The sources of sshd's and SSSD's files, and what they hold."""
    name = f"{owner['metadata']['name']}-ssh-config"
    data = {"sshd_config": config.sshd_config(settings), "authorized_keys": settings.get("rootSshAuthorizedKeys", "")}
    sssd = _secret_value(operator, owner, settings["sssdConfRef"]).decode()
    operator.keep(_child(owner, "v1", "ConfigMap", name, data=data))
    return [{"configMap": {"name": name}}, pods.secret_file(settings["sssdConfRef"], "sssd.conf")], (data, sssd)


def _host_key() -> str:
    form = (serialization.Encoding.PEM, serialization.PrivateFormat.OpenSSH, serialization.NoEncryption())
    return Ed25519PrivateKey.generate().private_bytes(*form).decode()


def login(operator: Operator, owner: Json) -> None:
    name = owner["metadata"]["name"]
    keys = _child(owner, "v1", "Secret", f"{name}-ssh-host-keys")
    if not operator.kube.find(operator.kube.path_of(keys)):
        operator.kube.create(keys | {"stringData": {"ssh_host_ed25519_key": _host_key()}})
    sources, inputs = _ssh(operator, owner, owner["spec"])
    sources.append({"secret": {"name": keys["metadata"]["name"]}})
    template = pods.login(owner, _cluster(operator, owner), sources, inputs)
    operator.keep(_service(owner, name, 22), _workload(owner, "Deployment", name, template))


def nodeset(operator: Operator, owner: Json) -> None:
    cluster, ssh = _cluster(operator, owner), owner["spec"].get("ssh", {})
    template = pods.worker(owner, cluster, _ssh(operator, owner, ssh)[0] if ssh.get("enabled") else [])
    control = Control(cluster, _secret_value(operator, cluster, cluster["spec"]["jwtKeyRef"]))
    workers.reconcile(operator, owner, template, control)


def main() -> None:
    operator = Operator("slurm-operator")
    steps = {
        "accountings": accounting,
        "controllers": controller,
        "restapis": rest_api,
        "loginsets": login,
        "nodesets": nodeset,
    }

    def reconcile() -> None:
        for plural, step in steps.items():
            operator.each(f"{API}/{plural}", step)

    forever(reconcile, 2, "Reconciling")
