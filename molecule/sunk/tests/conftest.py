"""A real Prometheus on server1, configured from the cluster's objects as prometheus-operator 0.93 would do it."""

import json
import re
import shutil
import subprocess
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

import pytest
import yaml
from lab_driver import DATA, LAB, container

FOLDER, ADDRESS = "/var/tmp/prometheus", "127.0.0.1:9090"
KUBECONFIG = "/etc/rancher/rke2/rke2.yaml"
META = "__meta_kubernetes_"
# The fields that are translated. Any other fails the test, so that none is ignored by mistake.
SPEC_FIELDS = {"selector", "namespaceSelector", "jobLabel", "endpoints", "podMetricsEndpoints"}
ENDPOINT_FIELDS = {"port", "path", "scheme", "interval", "scrapeTimeout", "honorLabels", "bearerTokenFile", "tlsConfig"}
ENDPOINT_FIELDS |= {"relabelings", "metricRelabelings"}


def selected(lab, prometheus, kind, key):
    """The objects of a kind that the Prometheus object asks for."""
    selector = prometheus["spec"][f"{key}Selector"]
    assert prometheus["spec"][f"{key}NamespaceSelector"] == {}
    assert selector.keys() <= {"matchLabels"}
    labels = selector.get("matchLabels", {}).items()
    return [item for item in lab.get(f"{kind} -A")["items"] if labels <= item["metadata"].get("labels", {}).items()]


def snake_case(fields):
    return {re.sub("[A-Z]", lambda upper: f"_{upper[0].lower()}", key): value for key, value in fields.items()}


def relabelings(monitor, endpoint):
    """They keep the selected pods or Services and the named port, and add the operator's labels."""
    spec, meta, of_pods = monitor["spec"], monitor["metadata"], monitor["kind"] == "PodMonitor"

    def label(name):
        return f"{META}{'pod' if of_pods else 'service'}_label_{re.sub('[^A-Za-z0-9]', '_', name)}"

    assert spec["selector"].keys() == {"matchLabels"}
    kept = {label(name): value for name, value in spec["selector"]["matchLabels"].items()}
    kept[META + ("pod_container_port_name" if of_pods else "endpoint_port_name")] = endpoint["port"]
    copied = {"namespace": "namespace", "pod": "pod_name", "container": "pod_container_name", "service": "service_name"}
    job = f"{meta['namespace']}/{meta['name']}" if of_pods else "$1"
    named = [{"source_labels": [label(spec["jobLabel"])], "regex": "(.+)"}] if "jobLabel" in spec else []
    return [
        {"action": "drop", "source_labels": [f"{META}pod_phase"], "regex": "Failed|Succeeded"},
        *({"action": "keep", "source_labels": [source], "regex": value} for source, value in kept.items()),
        *({"source_labels": [META + source], "target_label": name} for name, source in copied.items()),
        {"source_labels": [f"{META}service_name"], "target_label": "job", "replacement": job},
        *({**rule, "target_label": "job"} for rule in named),
        {"target_label": "endpoint", "replacement": endpoint["port"]},
        *map(snake_case, endpoint.get("relabelings", [])),
    ]


def scrape_configs(monitor):
    spec, meta, of_pods = monitor["spec"], monitor["metadata"], monitor["kind"] == "PodMonitor"
    assert spec.keys() <= SPEC_FIELDS
    namespaces = {"names": spec.get("namespaceSelector", {"matchNames": [meta["namespace"]]})["matchNames"]}
    discovery = {"role": "pod" if of_pods else "endpoints", "kubeconfig_file": KUBECONFIG, "namespaces": namespaces}
    for index, endpoint in enumerate(spec["podMetricsEndpoints" if of_pods else "endpoints"]):
        assert endpoint.keys() <= ENDPOINT_FIELDS
        tls = snake_case(endpoint.get("tlsConfig", {}))
        # In place of what a pod's service account brings.
        if "ca_file" in tls:
            tls["ca_file"] = f"{DATA}/server/tls/server-ca.crt"
        if "bearerTokenFile" in endpoint:
            tls.update(cert_file=f"{FOLDER}/admin.crt", key_file=f"{FOLDER}/admin.key")
        yield {
            "job_name": f"{monitor['kind']}/{meta['name']}/{index}",
            "kubernetes_sd_configs": [discovery],
            # The test's own interval, so that it need not wait. The API server takes longer to answer.
            **dict.fromkeys(("scrape_interval", "scrape_timeout"), "3s" if of_pods else "10s"),
            "metrics_path": endpoint.get("path", "/metrics"),
            "scheme": endpoint.get("scheme", "http"),
            "honor_labels": endpoint.get("honorLabels", False),
            "tls_config": tls,
            "relabel_configs": relabelings(monitor, endpoint),
            "metric_relabel_configs": [*map(snake_case, endpoint.get("metricRelabelings", []))],
        }


def kubelet_service(lab):
    """The operator keeps this Service, for the chart's ServiceMonitor of the kubelets."""
    labels = dict.fromkeys(("k8s-app", "app.kubernetes.io/name"), "kubelet")
    common = {"apiVersion": "v1", "metadata": {"name": "kubelet", "namespace": "kube-system", "labels": labels}}
    ports = [{"name": "https-metrics", "port": 10250}]
    addresses = [address for node in lab.nodes().values() for address in node["status"]["addresses"]]
    nodes = [{"ip": address["address"]} for address in addresses if address["type"] == "InternalIP"]
    return [
        {**common, "kind": "Service", "spec": {"clusterIP": "None", "ports": ports}},
        {**common, "kind": "Endpoints", "subsets": [{"addresses": nodes, "ports": ports}]},
    ]


class Prometheus:
    def __init__(self, lab):
        self.lab = lab
        (own,) = lab.get("prometheuses -A")["items"]
        monitors = [item for key in ("podMonitor", "serviceMonitor") for item in selected(lab, own, f"{key}s", key)]
        self.scrapes = [config for monitor in monitors for config in scrape_configs(monitor)]
        rules = selected(lab, own, "prometheusrules", "rule")
        self.groups = [group for rule in rules for group in rule["spec"]["groups"]]

    def start(self):
        lab = self.lab
        program = shutil.which("prometheus", path=subprocess.check_output([LAB, "path"], text=True).strip())
        config = {"global": {"evaluation_interval": "3s"}, "scrape_configs": self.scrapes, "rule_files": ["rules.yml"]}
        lab.apply(*kubelet_service(lab))
        lab.sh("server1", f"mkdir {FOLDER}; cat > {FOLDER}/prometheus.yml", yaml.safe_dump(config))
        lab.sh("server1", f"cat > {FOLDER}/rules.yml", yaml.safe_dump({"groups": self.groups}))
        admin = yaml.safe_load(lab.sh("server1", f"cat {KUBECONFIG}"))["users"][0]["user"]
        for name, key in (("admin.crt", "client-certificate-data"), ("admin.key", "client-key-data")):
            lab.sh("server1", f"base64 -d > {FOLDER}/{name}", admin[key])
        subprocess.run(["podman", "cp", program, f"{container('server1')}:{FOLDER}"], check=True)
        flags = f"--config.file={FOLDER}/prometheus.yml --storage.tsdb.path={FOLDER}/data"
        flags += f" --web.listen-address={ADDRESS} --scrape.discovery-reload-interval=1s"
        lab.sh("server1", f"systemd-run --collect --unit=prometheus {FOLDER}/prometheus {flags}")
        ready = f"curl -fsS --retry 30 --retry-delay 1 --retry-all-errors {ADDRESS}/-/ready"
        lab.sh("server1", f"{ready} || {{ journalctl -u prometheus -n 10; false; }}")

    def stop(self):
        self.lab.sh("server1", f"systemctl stop prometheus || true; rm -rf {FOLDER}")
        self.lab.kubectl("delete -n kube-system --ignore-not-found service/kubelet endpoints/kubelet")

    def ask(self, *requests):
        """The data of each answer. A request is a path of the API and its parameters, and must succeed."""
        urls = "".join(f'url = "{ADDRESS}/api/v1/{path}?{urlencode(fields)}"\n' for path, fields in requests)
        lines = self.lab.sh("server1", "curl -sS --write-out '\\n' --config -", urls).splitlines()
        answers = [json.loads(line) for line in lines]
        for request, answer in zip(requests, answers, strict=True):
            assert (answer["status"], answer.get("warnings")) == ("success", None), (request, answer)
        return [answer["data"] for answer in answers]

    def query(self, *expressions):
        return [data["result"] for data in self.ask(*(("query", {"query": each}) for each in expressions))]

    def _behind(self, since):
        wanted = {config["job_name"] for config in self.scrapes if config["job_name"].startswith("PodMonitor")}
        targets = self.ask(("targets", {"state": "active"}))[0]["activeTargets"]
        behind = dict.fromkeys(wanted - {target["scrapePool"] for target in targets}, "no target")
        for target in targets:
            fresh = target["health"] == "up" and datetime.fromisoformat(target["lastScrape"]) > since
            if target["scrapePool"] in wanted and not fresh:
                behind[target["scrapeUrl"]] = target["lastError"] or "not scraped"
        return behind

    def catch_up(self):
        """Wait until each scrape of a PodMonitor has a target, and each target has been scraped anew."""
        since = datetime.now(UTC)
        while behind := self._behind(since):
            assert datetime.now(UTC) < since + timedelta(seconds=60), behind
            time.sleep(0.5)


@pytest.fixture(scope="module")
def prometheus(lab):
    server = Prometheus(lab)
    try:
        server.start()
        server.catch_up()
        yield server
    finally:
        server.stop()
