"""The alert rules, run by Prometheus's own engine."""

import subprocess

import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._monitoring import _alerts

HOME = '{namespace="slurm", persistentvolumeclaim="slurm-home"}'
GPU = '{gpu="1", Hostname="g1", UUID="GPU-1"}'
CERTIFICATES = "apiserver_client_certificate_expiration_seconds_bucket"
REQUESTS = "etcd_request_duration_seconds_bucket"
SILENT = {"slinky": "slurm_nodes_noresp", "sunk": "slurm_nodes_not_responding"}
HEALTHY = {
    "slurm_nodes_idle": 4,
    "slurm_nodes_down": 0,
    "slurm_nodes_drain": 0,
    f"DCGM_FI_DEV_XID_ERRORS{GPU}": 0,
    f"DCGM_FI_DEV_ROW_REMAP_FAILURE{GPU}": 0,
    f"kubelet_volume_stats_capacity_bytes{HOME}": 100,
    f"kubelet_volume_stats_available_bytes{HOME}": 50,
    f"kubelet_volume_stats_inodes{HOME}": 100,
    f"kubelet_volume_stats_inodes_free{HOME}": 50,
    'kubelet_volume_stats_capacity_bytes{namespace="shop", persistentvolumeclaim="full"}': 100,
    'kubelet_volume_stats_available_bytes{namespace="shop", persistentvolumeclaim="full"}': 0,
    "etcd_requests_total": "0+100x99",
    "etcd_request_errors_total": "0+1x99",
    f'{REQUESTS}{{operation="get", le="1"}}': "0+100x99",
    f'{REQUESTS}{{operation="get", le="2"}}': "0+100x99",
    f'{REQUESTS}{{operation="get", le="+Inf"}}': "0+100x99",
    "apiserver_storage_size_bytes": 10**8,
    f'{CERTIFICATES}{{le="604800"}}': 0,
    f'{CERTIFICATES}{{le="2592000"}}': 0,
    f'{CERTIFICATES}{{le="31104000"}}': "0+1000x99",
    f'{CERTIFICATES}{{le="+Inf"}}': "0+1000x99",
}


def faults(backend):
    return [
        ({}, []),
        ({"slurm_nodes_down": 1}, ["SlurmNodesDown"]),
        ({SILENT[backend]: 1}, ["SlurmNodesDown"]),
        ({"slurm_nodes_drain": 2}, ["SlurmNodesDrained"]),
        ({"slurm_nodes_drain": "0x80 1x19"}, []),
        ({"slurm_nodes_idle": "4x10 stale"}, ["SlurmNotScraped"]),
        ({f"DCGM_FI_DEV_XID_ERRORS{GPU}": 79}, ["GpuXidError"]),
        ({f"DCGM_FI_DEV_XID_ERRORS{GPU}": 13}, []),
        ({f"DCGM_FI_DEV_ROW_REMAP_FAILURE{GPU}": 1}, ["GpuMemoryFailing"]),
        ({f"kubelet_volume_stats_available_bytes{HOME}": 10}, ["SlurmHomeFillingUp"]),
        ({f"kubelet_volume_stats_inodes_free{HOME}": 0}, ["SlurmHomeFillingUp", "SlurmHomeFull"]),
        ({"etcd_request_errors_total": "0+10x99"}, ["EtcdRequestsFail"]),
        ({f'{REQUESTS}{{operation="get", le="1"}}': "0+90x99"}, ["EtcdSlow"]),
        ({"apiserver_storage_size_bytes": 1.9e9}, ["EtcdNearlyFull"]),
        ({f'{CERTIFICATES}{{le="2592000"}}': "0+1x99"}, ["CertificateExpiresSoon"]),
    ]


@pytest.mark.parametrize("backend", SILENT)
def test_each_fault_fires_its_alert_and_no_other(tmp_path, backend):
    rules, tests = _alerts.groups(backend, True, "slurm", "slurm-home"), []
    for changed, firing in faults(backend):
        series = {**HEALTHY, **changed}.items()
        samples = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
        query = 'count by (alertname) (ALERTS{alertstate="firing"})'
        tests.append(
            {
                "name": str(changed),
                "interval": "1m",
                "input_series": [{"series": k, "values": v if isinstance(v, str) else f"{v}x99"} for k, v in series],
                "promql_expr_test": [{"expr": query, "eval_time": "95m", "exp_samples": samples}],
            }
        )
    (tmp_path / "rules.yml").write_text(yaml.safe_dump(rules))
    (tmp_path / "tests.yml").write_text(yaml.safe_dump({"rule_files": ["rules.yml"], "tests": tests}))
    done = subprocess.run(["promtool", "test", "rules", "tests.yml"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    tested = {name for _, firing in faults(backend) for name in firing}
    assert tested == {rule["alert"] for rule in rules["groups"][0]["rules"]}
