"""The alert rules, for any Slurm backend."""

from __future__ import annotations

import json
from typing import NamedTuple

from ...module_utils._base._data import Object
from ._dashboards import per_gpu, resolved

# The XIDs that NVIDIA puts down to hardware or the driver. Others, such as 13, 31 and 43, are a job's own mistakes.
_XIDS = (48, 62, 64, 74, 79, 92, 95, 119, 120, 140)
_DAY = 86400


class Alert(NamedTuple):
    name: str
    promql: str
    lasting: str
    severity: str
    summary: str


def _slurm() -> list[Alert]:
    return [
        Alert(
            "SlurmNodesDown",
            "max(<nodes_down>) > 0 or max(<nodes_silent>) > 0",
            "10m",
            "critical",
            "{{ $value }} Slurm nodes are down or do not respond. `sinfo -R` names them.",
        ),
        Alert(
            "SlurmNodesDrained",
            "max(<nodes_drained>) > 0",
            "30m",
            "warning",
            "{{ $value }} Slurm nodes take no jobs. `sinfo -R` gives each reason.",
        ),
        Alert(
            "SlurmNotScraped",
            "absent(<nodes_idle>)",
            "10m",
            "critical",
            "Slurm reports no metrics, so its controller may be down. Run playbooks/verify.yml.",
        ),
    ]


def _gpus() -> list[Alert]:
    xid, where = per_gpu("DEV_XID_ERRORS"), "GPU {{ $labels.gpu }} of {{ $labels.host }}"
    return [
        Alert(
            "GpuXidError",
            " or ".join(f"{xid} == {number}" for number in _XIDS),
            "0m",
            "critical",
            f"{where} reported XID {{{{ $value }}}}. Drain the node, and see its kernel log.",
        ),
        Alert(
            "GpuMemoryFailing",
            f"{per_gpu('DEV_ROW_REMAP_FAILURE')} > 0",
            "0m",
            "critical",
            f"{where} could not replace a bad row of its memory. The card needs repair.",
        ),
    ]


def _home(namespace: str, claim: str) -> list[Alert]:
    own = f"{{namespace={json.dumps(namespace)}, persistentvolumeclaim={json.dumps(claim)}}}"

    def used(free: str, total: str) -> str:
        return f"100 * (1 - min(kubelet_volume_stats_{free}{own}) / (max(kubelet_volume_stats_{total}{own}) > 0))"

    either = f"{used('available_bytes', 'capacity_bytes')} > {{0}} or {used('inodes_free', 'inodes')} > {{0}}"
    summary = '/home has used {{ printf "%.0f" $value }}% of its space or of its inodes. Free some, or move it.'
    return [
        Alert("SlurmHomeFillingUp", either.replace("{0}", "85"), "15m", "warning", summary),
        Alert("SlurmHomeFull", either.replace("{0}", "97"), "1m", "critical", summary),
    ]


def _control_plane() -> list[Alert]:
    """As the API server sees it. etcd's own metrics are only on its host's loopback."""
    took = 'sum by (le) (rate(etcd_request_duration_seconds_bucket{operation=~"get|create|update"}[5m]))'
    expiry = "sum by (le) (rate(apiserver_client_certificate_expiration_seconds_bucket[30m]))"
    return [
        Alert(
            "EtcdRequestsFail",
            "sum(rate(etcd_request_errors_total[5m])) / sum(rate(etcd_requests_total[5m])) > 0.05",
            "10m",
            "critical",
            "More than one in twenty of the API server's requests to etcd fail. Run playbooks/verify.yml.",
        ),
        Alert(
            "EtcdSlow",
            f"histogram_quantile(0.99, {took}) > 1",
            "15m",
            "warning",
            "etcd takes over a second for some requests. Check the disks of the servers.",
        ),
        Alert(
            "EtcdNearlyFull",
            f"max(apiserver_storage_size_bytes) > {int(0.8 * 2**31)}",
            "15m",
            "warning",
            "etcd holds over 80% of its default limit of 2 GiB, at which it refuses writes. Defragment it.",
        ),
        Alert(
            "CertificateExpiresSoon",
            f"histogram_quantile(0.0001, {expiry}) < {30 * _DAY}",
            "1h",
            "warning",
            "A client of the API server has a certificate that expires within 30 days. Run playbooks/rotate_certs.yml.",
        ),
    ]


def groups(backend: str, gpus: bool, namespace: str, home_claim: str) -> Object:
    """A Prometheus rule file, which is also a PrometheusRule's spec."""
    alerts = [*_slurm(), *(_gpus() if gpus else []), *_home(namespace, home_claim), *_control_plane()]
    rules = [
        {
            "alert": alert.name,
            "expr": resolved(alert.promql, backend),
            "for": alert.lasting,
            "labels": {"severity": alert.severity},
            "annotations": {"summary": alert.summary},
        }
        for alert in alerts
    ]
    return {"groups": [{"name": "kubemesh", "rules": rules}]}
