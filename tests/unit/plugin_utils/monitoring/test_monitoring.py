"""What is installed for monitoring, and how a cluster's own Prometheus is used."""

import dataclasses
import json

import crd_schemas
import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring import _monitoring
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring._found import Found
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring._monitoring import (
    DCGM,
    STACK,
    Placement,
    Wanted,
)

LOCK = {"key": "sunk.coreweave.com/lock", "operator": "Exists", "effect": "NoExecute"}
CPUS = Wanted("slinky", "slurm", Placement([LOCK]), storage_class="local-path")
GPUS = dataclasses.replace(CPUS, gpus=Placement([LOCK]), runtime_class="nvidia")
EVERYTHING = {"podMonitorSelector": {}, "podMonitorNamespaceSelector": {}}


def metadata(namespace, release):
    return {"name": "theirs", "namespace": namespace, "annotations": {"meta.helm.sh/release-name": release}}


def prometheus(namespace="observe", release="theirs", **spec):
    return {"metadata": metadata(namespace, release), "spec": spec}


def workload(image, namespace="observe", release="theirs", **container):
    template = {"spec": {"containers": [{"image": image, **container}]}}
    spec = {"selector": {"matchLabels": {"app": "theirs"}}, "template": template}
    return {"metadata": metadata(namespace, release), "spec": spec}


def plan(wanted=CPUS, **found):
    return _monitoring.plan(wanted, Found(**found))


def charts(made):
    return [chart for chart, _ in made.releases]


def of_kind(made, kind):
    return [item for item in made.objects if item["kind"] == kind]


def test_a_bare_cluster_gets_the_stack_and_dcgm_only_with_gpus():
    assert charts(plan()) == [STACK]
    made = plan(GPUS)
    assert charts(made) == [STACK, DCGM]
    assert [item["metadata"]["namespace"] for item in of_kind(made, "PodMonitor")] == ["slurm", "monitoring"]
    boards = [json.loads(text) for item in of_kind(made, "ConfigMap") for text in item["data"].values()]
    assert [board["title"] for board in boards] == ["Slurm cluster overview", "Slurm jobs", "Slurm GPUs"]


def test_our_own_releases_are_not_mistaken_for_the_clusters():
    ours = {"namespace": "monitoring", "release": STACK.release}
    images = ("quay.io/prometheus/prometheus:v3", "quay.io/prometheus-operator/prometheus-operator:v0.93.1")
    workloads = [workload(image, **ours) for image in images]
    workloads.append(workload("nvcr.io/nvidia/k8s/dcgm-exporter:4", "monitoring", DCGM.release))
    assert plan(GPUS, prometheuses=[prometheus(**ours), prometheus(**EVERYTHING)], workloads=workloads) == plan(GPUS)


def test_the_users_own_stack_under_the_usual_name_is_left_alone():
    selector = {"matchLabels": {"release": "kube-prometheus-stack"}}
    theirs = prometheus("monitoring", "kube-prometheus-stack", **{**EVERYTHING, "podMonitorSelector": selector})
    made = plan(prometheuses=[theirs], workloads=[workload("grafana/grafana@sha256:00", "graphs")])
    assert charts(made) == []
    (monitor,) = of_kind(made, "PodMonitor")
    assert monitor["metadata"]["labels"]["release"] == "kube-prometheus-stack"
    boards = [item for item in of_kind(made, "ConfigMap") if "grafana_dashboard" in item["metadata"]["labels"]]
    assert {item["metadata"]["namespace"] for item in boards} == {"graphs"}


def test_alert_rules_go_where_a_prometheus_takes_them_or_into_a_file():
    (ours,) = of_kind(plan(), "PrometheusRule")
    rules = {"ruleSelector": {"matchLabels": {"team": "hpc"}}}
    (theirs,) = of_kind(plan(prometheuses=[prometheus(**EVERYTHING, **rules)]), "PrometheusRule")
    assert (theirs["metadata"]["namespace"], theirs["metadata"]["labels"]["team"]) == ("observe", "hpc")
    made = plan(prometheuses=[prometheus(**EVERYTHING)])
    (file,) = (item["data"]["alerts.yml"] for item in of_kind(made, "ConfigMap") if "alerts.yml" in item["data"])
    assert (yaml.safe_load(file), of_kind(made, "PrometheusRule")) == (ours["spec"], [])
    assert any("Load the ConfigMap slurm/kubemesh-alerts" in note for note in made.notes)


def test_without_grafana_there_is_no_dashboard():
    made = plan(dataclasses.replace(CPUS, grafana=False))
    assert (dict(made.releases)[STACK]["grafana"]["enabled"], of_kind(made, "ConfigMap")) == (False, [])


@pytest.mark.parametrize(
    ("where", "namespace"),
    [
        (None, "observe"),
        ({}, "slurm"),
        ({"matchLabels": {"watched": "yes"}}, "observe"),
        ({"matchExpressions": [{"key": "watched", "operator": "DoesNotExist"}]}, "slurm"),
        ({"matchExpressions": [{"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": ["slurm"]}]},
         "observe"),
    ],
)  # fmt: skip
def test_the_monitor_goes_where_their_prometheus_looks(where, namespace):
    selector = {"matchExpressions": [{"key": "team", "operator": "In", "values": ["hpc", "web"]}]}
    made = plan(
        prometheuses=[prometheus(), prometheus(podMonitorSelector=selector, podMonitorNamespaceSelector=where)],
        namespaces=[{"metadata": {"name": "observe", "labels": {"watched": "yes"}}}],
    )
    (monitor,) = of_kind(made, "PodMonitor")
    assert made.problems == []
    assert (monitor["metadata"]["namespace"], monitor["metadata"]["labels"]["team"]) == (namespace, "hpc")
    assert monitor["spec"]["namespaceSelector"] == {"matchNames": ["slurm"]}


@pytest.mark.parametrize(
    ("spec", "fix"),
    [
        ({}, "Give it a podMonitorSelector"),
        ({"podMonitorSelector": {}, "ignoreNamespaceSelectors": True}, "no PodMonitor from namespace slurm"),
    ],
)
def test_a_prometheus_that_would_ignore_the_scrape_is_reported(spec, fix):
    made = plan(prometheuses=[prometheus(**spec)])
    (problem,) = made.problems
    assert "observe/theirs" in problem and fix in problem
    assert charts(made) == []


def test_a_prometheus_without_the_operator_gets_annotated_services():
    made = plan(workloads=[workload("registry.example:5000/prom/prometheus:v3")])
    assert charts(made) == of_kind(made, "PodMonitor") == []
    paths = {item["metadata"]["annotations"]["prometheus.io/path"] for item in of_kind(made, "Service")}
    assert paths > {"/metrics/nodes", "/metrics/jobs", "/metrics/partitions", "/metrics/scheduler"}


def test_no_second_operator_or_dcgm_exporter_is_installed():
    exporter = workload("nvcr.io/nvidia/k8s/dcgm-exporter:4", "gpu-operator", ports=[{"name": "m", "containerPort": 1}])
    made = plan(GPUS, workloads=[exporter, workload("quay.io/prometheus-operator/prometheus-operator:v0.90.0")])
    ((chart, values),) = made.releases
    assert chart == STACK and values["prometheusOperator"]["enabled"] is False
    spec = of_kind(made, "PodMonitor")[1]["spec"]
    assert spec["namespaceSelector"]["matchNames"] == ["gpu-operator"]
    assert (spec["selector"], spec["podMetricsEndpoints"][0]["port"]) == ({"matchLabels": {"app": "theirs"}}, "m")


@pytest.mark.parametrize("backend", ["sunk", "slinky"])
def test_monitors_fit_the_real_crd(upstream, backend):
    monitors = of_kind(plan(dataclasses.replace(GPUS, backend=backend)), "PodMonitor")
    assert len(monitors) == 2
    for monitor in monitors:
        crd_schemas.validate(monitor, upstream / "crds/podmonitor.yaml")


def test_dcgm_values_keep_to_the_real_chart_and_its_tolerations(upstream):
    defaults = yaml.safe_load((upstream / f"charts/dcgm-exporter-{DCGM.version}.values.yaml").read_text())
    values = dict(plan(GPUS).releases)[DCGM]
    assert values.keys() <= defaults.keys()
    assert all(toleration in values["tolerations"] for toleration in [*defaults["tolerations"], LOCK])


def test_what_is_scraped_is_named_for_verification():
    assert [(source.proof, namespace) for source, namespace in plan(GPUS).sources] == [
        ("slurm_nodes_idle", "slurm"),
        ("DCGM_FI_DEV_GPU_TEMP", "monitoring"),
    ]


def test_an_exporter_that_cannot_be_scraped_and_a_missing_grafana_are_reported():
    made = plan(GPUS, prometheuses=[prometheus(**EVERYTHING)], workloads=[workload("nvidia/dcgm-exporter:4")])
    assert len(made.sources) == len(of_kind(made, "PodMonitor")) == 1
    assert "until it has a named port" in made.notes[0]
    assert "slurm/kubemesh-dashboard-*" in made.notes[-1]


def test_gkes_collectors_are_not_taken_for_a_prometheus():
    collector = workload("gke.gcr.io/prometheus-engine/prometheus:v2", "gmp-system")
    assert charts(plan(workloads=[collector])) == [STACK]


def test_a_prometheus_agent_is_found_through_the_api():
    served = {"/apis/monitoring.coreos.com/v1alpha1/prometheusagents": [prometheus(**EVERYTHING)]}
    made = _monitoring.plan(CPUS, Found.read(lambda path: served.get(path, [])))
    assert (charts(made), len(of_kind(made, "PodMonitor"))) == ([], 1)


def test_all_that_is_made_is_marked_as_ours():
    made = [*plan(GPUS).objects, *plan(workloads=[workload("prom/prometheus:v3")]).objects]
    assert all(_monitoring.LABELS.items() <= item["metadata"]["labels"].items() for item in made)
