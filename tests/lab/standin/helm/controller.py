"""Turns each HelmChart, with its HelmChartConfig, into a Job that installs it or, once it is deleted, uninstalls it."""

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
FINALIZER = "wrangler.cattle.io/on-helm-chart-remove"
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
    """The Secret that holds what a Job is to install."""
    return f"/api/v1/namespaces/{namespace}/secrets/chart-values-{name}"


def _key(item: Json) -> tuple[str, str]:
    return item["metadata"]["namespace"], item["metadata"]["name"]


class HelmController:
    def __init__(self, kube: Kube, tolerations: list[Json], *, repeats: bool) -> None:
        """From the release that knows `retry`, it `repeats` a Job that has ended without deploying its chart."""
        self.kube, self.tolerations, self.repeats = kube, tolerations, repeats
        self._deployed: set[str] = set()

    def reconcile(self) -> None:
        configs = {_key(config): config.get("spec", {}) for config in self.kube.get(f"{API}/helmchartconfigs")["items"]}
        jobs = {_key(job): job for job in self.kube.items(f"/apis/batch/v1/jobs?labelSelector={LABEL}")}
        for chart in self.kube.get(f"{API}/helmcharts")["items"]:
            namespace, name = _key(chart)
            order = self._order(chart, configs.get((namespace, name), {}))
            if "deletionTimestamp" in chart["metadata"]:
                self._uninstall(chart, order, jobs.get((namespace, f"helm-delete-{name}")))
            elif self._is_due(jobs.get((namespace, f"helm-install-{name}")), name, order):
                self._start_job(chart, "install", order)

    def _is_due(self, job: Json | None, name: str, order: Json) -> bool:
        if not job or job["spec"]["template"]["metadata"]["annotations"][HASH] != _digest(order):
            return True
        if not (self.repeats and job["status"].get("succeeded")) or job["metadata"]["uid"] in self._deployed:
            return False
        stored = self.kube.items(
            f"/api/v1/namespaces/{order['namespace']}/secrets?labelSelector=owner=helm,name={name}"
        )
        revisions = {
            int(item["metadata"]["labels"]["version"]): item["metadata"]["labels"]["status"] for item in stored
        }
        if revisions and revisions[max(revisions)] == "deployed":
            self._deployed.add(job["metadata"]["uid"])
        return job["metadata"]["uid"] not in self._deployed

    def _order(self, chart: Json, config: Json) -> Json:
        namespace, spec, layers = chart["metadata"]["namespace"], chart["spec"], []
        for source in (spec, config):
            layers += [source.get("valuesContent", ""), json.dumps(source.get("values", {}))]
            for entry in source.get("valuesSecrets", []):
                data = secret_data(self.kube.find(f"/api/v1/namespaces/{namespace}/secrets/{entry['name']}") or {})
                layers += [data.get(key, "") for key in entry.get("keys", [])]
        login = spec.get("authSecret", {}).get("name")
        return {
            **({"login": f"/api/v1/namespaces/{namespace}/secrets/{login}"} if login else {}),
            **{key: spec.get(key) for key in ("chart", "chartContent", "repo", "version", "createNamespace", "set")},
            "namespace": spec.get("targetNamespace") or namespace,
            "values": layers,
            "failurePolicy": config.get("failurePolicy") or spec.get("failurePolicy", "reinstall"),
            "tolerations": self.tolerations,
        }

    def _start_job(self, chart: Json, verb: str, order: Json) -> None:
        namespace, name = _key(chart)
        container = {"name": "helm", "image": JOB_IMAGE, "command": python("helm.job", verb, namespace, name)}
        pod = host_pod(container, env=LOCAL_API | {"HOME": "/tmp"})
        pod |= {"restartPolicy": "OnFailure", "serviceAccountName": f"helm-{name}", "tolerations": self.tolerations}
        pod["terminationGracePeriodSeconds"] = 30
        if chart["spec"].get("bootstrap"):
            pod |= {
                "tolerations": BOOTSTRAP_TOLERATIONS + self.tolerations,
                "nodeSelector": {"node-role.kubernetes.io/control-plane": "true"},
            }
        template = {"metadata": {"labels": {LABEL: name}, "annotations": {HASH: _digest(order)}}, "spec": pod}
        spec = {"backoffLimit": 1000, "template": template}
        job = resource("batch/v1", "Job", f"helm-{verb}-{name}", namespace, spec=spec)
        job["metadata"]["labels"] = {LABEL: name}
        if verb == "install":
            self.kube.patch(self.kube.path_of(chart), {"metadata": {"finalizers": [FINALIZER]}})
        self.kube.delete(f"/apis/batch/v1/namespaces/{namespace}/jobs/helm-install-{name}")
        data = {"order": json.dumps(order)}
        values = secret(f"chart-values-{name}", namespace, "helmcharts.helm.cattle.io/values", data)
        for item in (*admin_account(f"helm-{name}", namespace), values, job):
            self.kube.apply(item, "helm-controller")
        status = {"jobName": job["metadata"]["name"], "conditions": [{"type": "JobCreated", "status": "True"}]}
        self.kube.patch(f"{self.kube.path_of(chart)}/status", {"status": status})

    def _uninstall(self, chart: Json, order: Json, job: Json | None) -> None:
        namespace, name = _key(chart)
        if not job:
            self._start_job(chart, "delete", order)
        elif job["status"].get("succeeded"):
            account = [self.kube.path_of(item) for item in admin_account(f"helm-{name}", namespace)]
            self.kube.patch(self.kube.path_of(chart), {"metadata": {"finalizers": None}})
            for path in (
                *account,
                order_path(namespace, name),
                f"/apis/batch/v1/namespaces/{namespace}/jobs/helm-delete-{name}",
            ):
                self.kube.delete(path)


def _digest(order: Json) -> str:
    return f"SHA256={hashlib.sha256(json.dumps(order, sort_keys=True).encode()).hexdigest().upper()}"
