import pytest
from planning import Site


@pytest.mark.parametrize(
    ("version", "config", "gateway", "noted"),
    [
        ("v1.36.3+rke2r1", {}, {"enabled": True}, True),
        ("v1.35.7+rke2r1", {"ingress-controller": "traefik"}, {"enabled": True}, True),
        ("v1.35.7+rke2r1", {"ingress-controller": ["ingress-nginx", "traefik"]}, {"enabled": True}, True),
        ("v1.35.7+rke2r1", {}, {"enabled": True}, False),
        ("v1.35.4+rke2r1", {"ingress-controller": "traefik"}, {"enabled": True}, False),
        ("v1.37.1+rke2r1", {}, {"enabled": True}, False),
        ("v1.36.3+rke2r1", {"ingress-controller": "none"}, {"enabled": True}, False),
        ("v1.36.3+rke2r1", {"disable": ["rke2-traefik-crd"]}, {"enabled": True}, False),
        ("v1.36.3+rke2r1", {}, {"enabled": False}, False),
        ("v1.36.3+rke2r1", {}, None, False),
    ],
)
def test_traefiks_gateway_crds_draw_a_note_where_they_would_stop_ciliums_operator(version, config, gateway, noted):
    values = {"rke2-cilium": {"gatewayAPI": gateway}}
    plan = Site(1, 0, rke2_version=version, rke2_config=config, rke2_chart_values=values).plan()
    assert any("operator of Cilium 1.19 does not start" in note for note in plan.notes) == noted
