"""The dashboards' queries, run by Prometheus's own engine over series named as upstream's exporters name them."""

import itertools
import shutil
import subprocess

import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring import _dashboard_formats, _dashboards

NODE, PARTITION = 'node="n1"', 'partition="all"'
STEADY, RISING = "{}+0x70", "0+2x70"
# From the dashboards that CoreWeave publishes, and from Slurm 26.05's metrics/openmetrics plugin.
SLURM = {
    "sunk": {
        "": "nodes_total=4 nodes_idle=1 nodes_mix=1 nodes_alloc=1 nodes_drain=0 nodes_down=1 nodes_not_responding=1 "
        "queue_running=3 queue_pending=2 queue_failed=4 scheduler_cycle_last_seconds=0.25 "
        "scheduler_jobs_submitted scheduler_jobs_completed scheduler_jobs_failed=0",
        NODE: "node_cpu_total=8 node_cpu_alloc=2 node_mem_total=100 node_mem_alloc=50 "
        "node_gpu_total=2 node_gpu_alloc=1",
        PARTITION: "partition_cpu_total=8 partition_cpu_alloc=2 partition_mem_total=100 partition_mem_alloc=50 "
        "partition_gpu_total=2 partition_gpu_alloc=1",
        f'user="ada", account="users", {PARTITION}': "jobs_running=1 jobs_pending=1",
    },
    "slinky": {
        "": "nodes=4 nodes_idle=1 nodes_mixed=1 nodes_alloc=1 nodes_drain=0 nodes_down=1 nodes_noresp=1 "
        "jobs_running=3 jobs_pending=2 jobs_failed=4 schedule_cycle_last=250000 "
        "sdiag_jobs_submitted sdiag_jobs_completed sdiag_jobs_failed=0",
        NODE: "node_cpus=9 node_cpus_effective=8 node_cpus_alloc=2 "
        "node_memory_bytes=120 node_memory_effective_bytes=100 node_memory_alloc_bytes=50 "
        "node_gpus=2 node_gpus_alloc=1",
        PARTITION: "partition_cpus=9 partition_nodes_cpus_efctv=8 partition_nodes_cpus_alloc=2 "
        "partition_nodes_mem_tot=120 partition_nodes_mem_avail=100 "
        "partition_nodes_mem_alloc=50 partition_gpus=2 partition_jobs_gpus_alloc=1 "
        "partition_jobs_running=1 partition_jobs_pending=1",
        'username="ada"': "user_jobs_running=1 user_jobs_pending=1",
        'account="users"': "account_jobs_running=1 account_jobs_pending=1",
    },
}
DCGM = (
    "DEV_GPU_UTIL=80 DEV_POWER_USAGE=70 DEV_FB_USED=1 DEV_GPU_TEMP=60 "
    "PROF_PIPE_TENSOR_ACTIVE=0.5 PROF_PCIE_TX_BYTES=10 PROF_PCIE_RX_BYTES=20"
)
# By panel: the value of each query.
EXPECTED = {
    "Nodes": [4], "Idle": [1], "Allocated": [1], "Drained": [0], "Down": [1], "Not responding": [1],
    "Nodes by state": [1, 1, 1, 0, 1],
    **{f"{what} allocated, by {by}": [share] for what, share in (("CPUs", 25), ("Memory", 50), ("GPUs", 50))
       for by in ("node", "partition")},
    "Running": [3], "Pending": [2], "Ended in the last hour": [120], "Failed recently": [4],
    "Queue": [3, 2], "Jobs per five minutes": [10, 10, 4], "Scheduling cycle": [0.25],
    **{f"{state} jobs, by {by}": [1] for state in ("Running", "Pending") for by in ("partition", "user", "account")},
    "GPUs in Slurm": [2], "Allocated to jobs": [1], "Mean utilisation": [80], "Power": [70], "Utilisation": [80],
    "Memory used": [2**20], "Tensor cores active": [50], "Temperature": [60], "Power draw": [70],
    "PCIe traffic": [10, 20], "Last XID error": [0],
}  # fmt: skip
LABELS = {"node": "n1", "partition": "all", "user": "ada", "username": "ada", "account": "users"}
LABELS.update(host="n1", gpu="0")


def series(backend, host_label, cluster, factor=1):
    """Each figure twice, as while a pod is being replaced."""
    groups = [("slurm_", labels, figures) for labels, figures in SLURM[backend].items()]
    groups.append(("DCGM_FI_", f'{host_label}="n1", gpu="0"', DCGM))
    for (prefix, labels, figures), pod in itertools.product(groups, ("old", "new")):
        for name, _, value in (figure.partition("=") for figure in figures.split()):
            selector = ", ".join(filter(None, [labels, f'instance="{pod}"', f'cluster="{cluster}"']))
            values = STEADY.format(factor * float(value)) if value else RISING
            yield {"series": f"{prefix}{name}{{{selector}}}", "values": values}


def grafana_queries(backend):
    for board in _dashboards.dashboards(backend, gpus=True):
        for panel in _dashboard_formats.grafana(board)["panels"]:
            yield panel["title"], [(each["expr"], each["legendFormat"]) for each in panel["targets"]]


def cloud_queries(backend):
    for board in _dashboards.dashboards(backend, gpus=True, scope={"cluster": "ours"}):
        for tile in _dashboard_formats.cloud_monitoring(board, "ours")["mosaicLayout"]["tiles"]:
            widget = tile["widget"]
            sets = widget["xyChart"]["dataSets"] if "xyChart" in widget else [widget["scorecard"]]
            queries = [(each["timeSeriesQuery"]["prometheusQuery"], each.get("legendTemplate", "")) for each in sets]
            yield widget["title"], queries


def check(tmp_path, stored, checks):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not on PATH")
    path = tmp_path / "queries.yml"
    path.write_text(yaml.safe_dump({"tests": [{"interval": "1m", "input_series": stored, "promql_expr_test": checks}]}))
    done = subprocess.run(["promtool", "test", "rules", path], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def expect(backend, title, values, at="65m"):
    """That the panel's first query gives these values, by their labels."""
    samples = [{"labels": labels, "value": value} for labels, value in values.items()]
    return {"expr": dict(grafana_queries(backend))[title][0][0], "eval_time": at, "exp_samples": samples}


@pytest.mark.parametrize("backend", ["sunk", "slinky"])
@pytest.mark.parametrize(
    ("queries", "reference", "host_label"),
    [(grafana_queries, "{{%s}}", "Hostname"), (cloud_queries, "${labels.%s}", "hostname")],
)
def test_promtool_gets_the_right_value_and_legend_from_every_query(tmp_path, backend, queries, reference, host_label):
    stored = list(series(backend, host_label, "ours"))
    if queries is cloud_queries:
        stored += series(backend, host_label, "another", factor=3)
    panels, expected = dict(queries(backend)), dict(EXPECTED)
    if backend == "slinky":
        expected["GPUs held by each partition's own jobs"] = expected.pop("GPUs allocated, by partition")
    assert panels.keys() == expected.keys()
    checks = []
    for title, found in panels.items():
        assert len(found) == len(expected[title])
        for (promql, legend), value in zip(found, expected[title]):
            labels = ", ".join(f'{name}="{text}"' for name, text in LABELS.items() if reference % name in legend)
            sample = {"labels": f"{{{labels}}}", "value": value}
            checks.append({"expr": promql, "eval_time": "65m", "exp_samples": [sample]})
    check(tmp_path, stored, checks)


@pytest.mark.parametrize(
    ("counts", "at", "ended"),
    [
        pytest.param({"a": "500+2x10"}, "10m", 20, id="the first hour"),
        pytest.param({"a": "500+2x60 0+2x9"}, "70m", 118, id="midnight"),
        pytest.param({"a": "500+2x30 stale", "b": "_x35 0+2x30"}, "60m", 110, id="a new pod"),
    ],
)
def test_the_jobs_of_the_last_hour_are_counted_across(tmp_path, counts, at, ended):
    stored = [{"series": f'slurm_sdiag_jobs_completed{{instance="{k}"}}', "values": v} for k, v in counts.items()]
    check(tmp_path, stored, [expect("slinky", "Ended in the last hour", {"{}": ended}, at)])


def test_sunks_jobs_add_up_over_their_other_owners(tmp_path):
    stored = [
        {"series": f'slurm_jobs_running{{user="{user}", {PARTITION}, instance="{pod}"}}', "values": STEADY.format(jobs)}
        for user, jobs in (("ada", 1), ("grace", 2))
        for pod in ("old", "new")
    ]
    check(tmp_path, stored, [expect("sunk", "Running jobs, by partition", {f"{{{PARTITION}}}": 3})])


@pytest.mark.parametrize("gpus", [False, True])
def test_panels_fill_the_grid_without_overlap(gpus):
    for board in _dashboards.dashboards("slinky", gpus):
        grafana = [tuple(panel["gridPos"].values()) for panel in _dashboard_formats.grafana(board)["panels"]]
        tiles = _dashboard_formats.cloud_monitoring(board, "c")["mosaicLayout"]["tiles"]
        cloud = [(tile.get("xPos", 0), tile.get("yPos", 0), tile["width"], tile["height"]) for tile in tiles]
        for boxes, columns in ((grafana, 24), (cloud, 48)):
            cells = sorted((y + j, x + i) for x, y, w, h in boxes for i in range(w) for j in range(h))
            assert cells == list(itertools.product(range(cells[-1][0] + 1), range(columns)))


def test_a_cluster_without_gpus_has_no_gpu_panel():
    assert "gpu" not in str(_dashboards.dashboards("sunk", gpus=False)).lower()
