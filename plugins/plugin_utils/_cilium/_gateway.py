"""Cilium's Gateway API, which the user turns on in its chart values."""

from __future__ import annotations

from .._rke2.plan._planning import Planning
from .._rke2.settings import _charts, _config_layers, _version


def check(run: Planning) -> None:
    """A note and no refusal, since a patch release of RKE2 may bring the Cilium that takes these CRDs."""
    cluster, version, config = run.cluster, run.chart_version, run.cluster.server_config
    values = _charts.cilium_in_force(cluster.leading.values, cluster.api["chart_configs"] if cluster.api else [])
    gateway = values.get("gatewayAPI")
    if not (_config_layers.uses_cilium(config) and isinstance(gateway, dict) and gateway.get("enabled")):
        return
    traefik = _charts.ingress_chart(config, version, cluster.charts) == _charts.TRAEFIK
    traefik = traefik or "traefik" in config.get("ingress-controller", [])
    brings_crds = traefik and f"{_charts.TRAEFIK}-crd" not in config.get("disable", [])
    if brings_crds and _version.has_traefik_chart_40(version) and version.minor < 37:
        run.findings.note(
            None,
            "gatewayAPI is on in rke2-cilium, and RKE2's Traefik brings version 1.5 of the Gateway API's CRDs. With "
            "those, the operator of Cilium 1.19 does not start. Turn gatewayAPI off, or on a new cluster set "
            '"ingress-controller: none".',
        )
