"""Turns each HelmChart, with its HelmChartConfig, into an install Job."""

from __future__ import annotations

import hashlib
import json

from support.kube import Kube, admin_account, resource, secret, secret_data
from support.pods import LOCAL_API, host_pod, python
from support.runtime import Json

JOB_IMAGE = "docker.io/rancher/klipper-helm:lab"
API = "/apis/helm.cattle.io/v1"
LABEL = "helmcharts.helm.cattle.io/chart"
HASH = "helmcharts.helm.cattle.io/configHash"
BOOTSTRAP_TOLERATIONS = [
    {"key": key, "operator": "Exists", "effect": effect}
    for key, effect in {
        "node.kubernetes.io/not-ready": "NoSchedule",
        "node.kubernetes.io/network-unavailable": "NoSchedule",
        "node-role.kubernetes.io/control-plane": "NoSchedule",
        "node-role.kubernetes.io/etcd": "NoExecute",
        "CriticalAddonsOnly": "",
    }.items()
]


def order_path(namespace: str, name: str) -> str:
    """The Secret that holds what a job is to install, and what it has installed."""
    return f"/api/v1/namespaces/{namespace}/secrets/chart-values-{name}"


def _key(item: Json) -> tuple[str, str]:
    return item["metadata"]["namespace"], item["metadata"].get("labels", {}).get(LABEL) or item["metadata"]["name"]


class HelmController:
    def __init__(self, kube: Kube) -> None:
        self.kube = kube

    def reconcile(self) -> None:
        charts = {_key(chart): chart for chart in self.kube.get(f"{API}/helmcharts")["items"]}
        configs = {_key(config): config.get("spec", {}) for config in self.kube.get(f"{API}/helmchartconfigs")["items"]}
        jobs = {_key(job): job for job in self.kube.items(f"/apis/batch/v1/jobs?labelSelector={LABEL}")}
        for key, chart in charts.items():
            order = json.dumps(self._order(chart, configs.get(key, {})), sort_keys=True)
            digest = f"SHA256={hashlib.sha256(order.encode()).hexdigest().upper()}"
            if key not in jobs or jobs[key]["metadata"]["annotations"][HASH] != digest:
                self._start_job(chart, order, digest)
        for key in jobs.keys() - charts.keys():
            self._uninstall(*key)

    def _order(self, chart: Json, config: Json) -> Json:
        namespace, spec, layers = chart["metadata"]["namespace"], chart["spec"], []
        for source in (spec, config):
            layers += [source.get("valuesContent", ""), json.dumps(source.get("values", {}))]
            for entry in source.get("valuesSecrets", []):
                data = secret_data(self.kube.find(f"/api/v1/namespaces/{namespace}/secrets/{entry['name']}") or {})
                layers += [data.get(key, "") for key in entry.get("keys", [])]
        return {
            "chart": spec.get("chart", "").rpartition("/")[2],
            "version": spec.get("version", ""),
            "namespace": spec.get("targetNamespace") or namespace,
            "createNamespace": spec.get("createNamespace", False),
            "values": layers,
            "set": spec.get("set", {}),
            "failurePolicy": config.get("failurePolicy") or spec.get("failurePolicy", "reinstall"),
        }

    def _start_job(self, chart: Json, order: str, digest: str) -> None:
        namespace, name = _key(chart)
        container = {"name": "helm", "image": JOB_IMAGE, "command": python("helm.job", namespace, name)}
        pod = host_pod(container, env=LOCAL_API) | {"restartPolicy": "OnFailure", "serviceAccountName": f"helm-{name}"}
        if chart["spec"].get("bootstrap"):
            pod |= {
                "tolerations": BOOTSTRAP_TOLERATIONS,
                "nodeSelector": {"node-role.kubernetes.io/control-plane": "true"},
            }
        template = {"metadata": {"labels": {LABEL: name}, "annotations": {HASH: digest}}, "spec": pod}
        job = resource(
            "batch/v1", "Job", f"helm-install-{name}", namespace, spec={"backoffLimit": 1000, "template": template}
        )
        job["metadata"] |= template["metadata"]
        self.kube.delete(self.kube.path_of(job))
        values = secret(f"chart-values-{name}", namespace, "helmcharts.helm.cattle.io/values", {"order": order})
        for item in (*admin_account(f"helm-{name}", namespace), values, job):
            self.kube.apply(item, "helm-controller")
        status = {"jobName": f"helm-install-{name}", "conditions": [{"type": "JobCreated", "status": "True"}]}
        self.kube.patch(f"{API}/namespaces/{namespace}/helmcharts/{name}/status", {"status": status})

    def _uninstall(self, namespace: str, name: str) -> None:
        installed = json.loads(secret_data(self.kube.find(order_path(namespace, name)) or {}).get("objects", "[]"))
        account = [self.kube.path_of(item) for item in admin_account(f"helm-{name}", namespace)]
        job = f"/apis/batch/v1/namespaces/{namespace}/jobs/helm-install-{name}"
        for path in (*installed, *account, order_path(namespace, name), job):
            self.kube.delete(path)
