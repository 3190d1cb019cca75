"""The dashboards and alerts in the cluster that test_slurm.py leaves, against a Prometheus that scrapes it."""

import json
import re
import time
from string import Template

import pytest
from lab_driver import eventually
from slurm_driver import User, in_pod

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring import _alerts, _dashboards

ada = User("ada", "198.18.0.200")
# Grafana's step for six hours on a wide panel, and the variables that it then sets itself.
STEP = 30
BUILT_IN = {"__interval": "30s", "__rate_interval": "2m", "__range": "6h"}
CARDS = ("agent2 GPU 0", "agent2 GPU 1")


def dashboards(lab):
    """What Grafana's sidecar loads."""
    maps = lab.get("configmaps -A -l grafana_dashboard=1")["items"]
    return [json.loads(text) for item in maps for text in item["data"].values()]


def request(board, target, end):
    """What Grafana asks for one query of a panel. A variable that the dashboard does not define is an error."""
    (variable,) = board["templating"]["list"]
    assert (variable["type"], variable["query"]) == ("datasource", "prometheus")
    values = {**BUILT_IN, variable["name"]: "the-prometheus"}
    assert Template(target["datasource"]["uid"]).substitute(values) == "the-prometheus"
    query = Template(target["expr"]).substitute(values)
    if target["instant"]:
        return "query", {"query": query, "time": end}
    start = end - 3600 * int(re.fullmatch(r"now-(\d+)h", board["time"]["from"])[1])
    return "query_range", {"query": query, "start": start, "end": end, "step": STEP}


def legend(target, labels):
    """A label that the series lacks is an error."""
    return re.sub(r"\{\{(\w+)\}\}", lambda found: labels[found[1]], target["legendFormat"])


def panels(lab, prometheus):
    """By title, the last value of each legend; and the titles of the panels with a query that came back empty."""
    prometheus.catch_up()
    # Steps fall on whole minutes, so the newest scrape only shows at the next one. Prometheus looks back from there.
    end = (int(time.time()) // 60 + 1) * 60
    asked = [
        (board, panel, each) for board in dashboards(lab) for panel in board["panels"] for each in panel["targets"]
    ]
    answers = prometheus.ask(*(request(board, target, end) for board, _, target in asked))
    shown, empty = {}, {}
    for (_, panel, target), answer in zip(asked, answers, strict=True):
        last = [(series["metric"], *(series.get("value") or series["values"][-1])) for series in answer["result"]]
        present = [(legend(target, labels), float(value)) for labels, at, value in last if at == end]
        assert len(dict(present)) == len(present), f"{panel['title']} has two lines of one name"
        shown.setdefault(panel["title"], {}).update(present)
        if not present:
            empty[panel["title"]] = panel["fieldConfig"]["defaults"].get("noValue")
    return shown, empty


def alerts_whose_condition_holds(prometheus):
    rules = [rule for group in prometheus.groups for rule in group["rules"]]
    results = prometheus.query(*(rule["expr"] for rule in rules))
    return {rule["alert"] for rule, result in zip(rules, results, strict=True) if result}


@pytest.fixture(scope="module")
def gpu_partition():
    return ada.sh("sinfo -hN -n agent2 -o %R | grep -vx all")


@pytest.fixture(scope="module")
def busy(prometheus, gpu_partition):
    """While Prometheus watches, one job fails and one succeeds. Then one fills agent2, and three wait for it."""
    ada.sh("srun -w agent1 false || srun -w agent1 true")
    ada.start_job("-p all -w agent2 --exclusive --mem=0 --gres=gpu:2")
    ada.sh(f"sbatch -p {gpu_partition} --array=1-3 --wrap true")
    yield
    ada.sh("scancel --me")


@pytest.fixture
def failing_h100(lab):
    """The exporter's stand-in reports the first GPU as an H100 that has fallen off the bus."""
    facts = {"name": "NVIDIA H100 80GB HBM3", "xid": 79, "remap_failed": True}
    inside = "exec -i -n monitoring daemonset/kubemesh-dcgm-exporter --"
    lab.kubectl(f"{inside} tee /run/lab-gpu-facts", stdin=json.dumps(facts))
    yield
    lab.kubectl(f"{inside} rm /run/lab-gpu-facts")


def test_only_panels_that_need_a_data_centre_gpu_are_empty_and_they_say_so(lab, prometheus, busy):
    _, empty = panels(lab, prometheus)
    assert empty == dict.fromkeys(("Tensor cores active", "PCIe traffic"), "Needs a data-centre GPU")


def test_the_panels_show_what_slurm_and_the_gpus_are_doing(lab, prometheus, busy, gpu_partition):
    shown, _ = panels(lab, prometheus)
    cpu_partition = ada.sh("sinfo -hN -n agent1 -o %R | grep -vx all")
    for resource in ("CPUs", "Memory"):
        assert 0 < shown[f"{resource} allocated, by partition"].pop("all") < 100
    assert 0 < shown.pop("Scheduling cycle")["Last cycle"] < 5
    # Earlier tests' jobs count too, for as long as Slurm remembers them.
    failed = int(ada.sh("squeue -h --states=failed | wc -l"))
    numbers = {"Nodes": 2, "Idle": 1, "Allocated": 1, "Drained": 0, "Down": 0, "Not responding": 0}
    numbers |= {"Running": 1, "Pending": 3, "Ended in the last hour": 2, "Failed recently": failed}
    numbers |= {"GPUs in Slurm": 2, "Allocated to jobs": 2, "Mean utilisation": 25, "Power": 21}
    readings = {"Utilisation": 25, "Memory used": 2**29, "Temperature": 40, "Power draw": 10.5, "Last XID error": 0}
    assert failed
    assert shown == {
        **{title: {"": value} for title, value in numbers.items()},
        "Nodes by state": {"Allocated": 1, "Mixed": 0, "Idle": 1, "Drained": 0, "Down": 0},
        **{f"{what} allocated, by node": {"agent1": 0, "agent2": 100} for what in ("CPUs", "Memory")},
        **{f"{what} allocated, by partition": {cpu_partition: 0, gpu_partition: 100} for what in ("CPUs", "Memory")},
        "GPUs allocated, by node": {"agent2": 100},
        "GPUs held by each partition's own jobs": {"all": 100, gpu_partition: 0},
        "Queue": {"Running": 1, "Pending": 3},
        "Jobs per five minutes": {"Submitted": 6, "Ended": 2, "Failed": failed},
        "Running jobs, by partition": {"all": 1},
        "Running jobs, by user": {"ada": 1},
        "Running jobs, by account": {"physics": 1},
        "Pending jobs, by partition": {gpu_partition: 3},
        "Pending jobs, by user": {"ada": 3},
        "Pending jobs, by account": {"physics": 3},
        **{title: dict.fromkeys(CARDS, value) for title, value in readings.items()},
        "Tensor cores active": {},
        "PCIe traffic": {},
    }


def test_prometheus_scrapes_each_source(prometheus):
    def scraped():
        (targets,) = prometheus.query("count by (job) (max_over_time(up[5m]) == 1)")
        return {series["metric"]["job"]: int(series["value"][1]) for series in targets}

    # The five pages of slurmctld have the same labels, and so share one series.
    ours = {"slurm/kubemesh-slurmctld": 1, "monitoring/kubemesh-dcgm-exporter": 1}
    eventually(lambda: len(scraped()) == 4 and scraped()["kubelet"] == 3)
    assert scraped() == {**ours, "apiserver": 1, "kubelet": 3}


def test_no_alert_about_slurm_or_the_gpus_holds_on_a_healthy_cluster(prometheus, busy):
    # The lab's /home and etcd are on the machine's own disk, which may well be full or slow.
    assert alerts_whose_condition_holds(prometheus) <= {
        "SlurmHomeFillingUp",
        "SlurmHomeFull",
        "EtcdSlow",
        "EtcdRequestsFail",
    }


def test_with_faults_no_panel_is_empty_and_every_alert_has_its_series(lab, prometheus, busy, failing_h100):
    in_pod(lab, "slurmctld", "scontrol update nodename=agent1 state=drain reason=test")
    try:
        shown, empty = panels(lab, prometheus)
        holding = alerts_whose_condition_holds(prometheus)
    finally:
        in_pod(lab, "slurmctld", "scontrol update nodename=agent1 state=resume")
    assert empty == {}
    assert shown["Last XID error"] == dict(zip(CARDS, (79, 0), strict=True))
    assert shown["Drained"] == {"": 1}
    assert holding >= {"SlurmNodesDrained", "GpuXidError", "GpuMemoryFailing"}

    # An alert whose selector matches nothing would never fire.
    expressions = " ".join(rule["expr"] for group in prometheus.groups for rule in group["rules"])
    selectors = sorted(set(re.findall(r"\b[A-Za-z]+_\w+\b(?!\()(?:\{.*?\})?", expressions)))
    results = prometheus.query(*(f"count(last_over_time({each}[5m]))" for each in selectors))
    unmatched = [each for each, found in zip(selectors, results, strict=True) if not found]
    # The first appears with etcd's first error. A kubelet in a container may not find its disk, and then has no others.
    assert [
        each for each in unmatched if not each.startswith(("etcd_request_errors_total", "kubelet_volume_stats_"))
    ] == []
    ((namespace, claim),) = set(re.findall(r'namespace="(.*?)", persistentvolumeclaim="(.*?)"', expressions))
    assert lab.get(f"pvc -n {namespace} {claim}")["spec"]["accessModes"] == ["ReadWriteMany"]

    def fired():
        (found,) = prometheus.ask(("alerts", {}))
        return {each["labels"]["alertname"]: each["annotations"]["summary"] for each in found["alerts"]}

    assert eventually(lambda: fired().get("GpuXidError")).startswith("GPU 0 of agent2 reported XID 79.")


@pytest.mark.parametrize(("backend", "scope"), [("sunk", {}), ("sunk", {"cluster": "c"}), ("slinky", {"cluster": "c"})])
def test_the_queries_for_sunk_and_for_gke_evaluate(prometheus, backend, scope):
    """The lab has neither's series, so this shows only that Prometheus takes them. Unit tests check their values."""
    boards = _dashboards.dashboards(backend, True, scope)
    queries = [query.promql for board in boards for row in board.rows for panel in row for query in panel.queries]
    queries += [rule["expr"] for rule in _alerts.groups(backend, True, "slurm", "slurm-home")["groups"][0]["rules"]]
    answers = prometheus.ask(*(("query", {"query": query}) for query in queries))
    assert {answer["resultType"] for answer in answers} == {"vector"}
