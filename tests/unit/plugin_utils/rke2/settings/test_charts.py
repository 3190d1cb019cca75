"""Chart values and Cilium's objects, against upstream's own schemas and defaults."""

import json

import jsonschema
import pytest
import yaml
from planning import NOW, Site, settings

from ansible_collections.kubemesh.cluster.plugins.module_utils._cilium import _l2
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._cilium import _pools

VIP = {"cilium_l2_ingress_vip": "203.0.113.200"}
PINNED = {"lbipam.cilium.io/ips": "203.0.113.200"}


def spec(chart, version=NOW, agents=1, **variables):
    site = Site(1, agents, rke2_version=version, **variables)
    assert site.refusal() == ""
    return yaml.safe_load(site.manifests[f"{chart}-config.yaml"])["spec"]


def values(chart, *args, **variables):
    return yaml.safe_load(spec(chart, *args, **variables)["valuesContent"])


def unknown_keys(ours, defaults, prefix=""):
    for key, value in ours.items():
        if key not in defaults:
            yield prefix + key
        elif isinstance(value, dict) and defaults[key]:
            yield from unknown_keys(value, defaults[key], f"{prefix}{key}.")


def test_kube_proxy_is_off_only_together_with_the_api_host():
    """Fault 25."""
    assert Site().plan().hosts["s1"].config["disable-kube-proxy"] is True
    assert {"kubeProxyReplacement": True, "k8sServiceHost": "localhost"}.items() <= values("rke2-cilium").items()
    assert "kubeProxyReplacement" not in values("rke2-cilium", rke2_config={"disable-kube-proxy": False})


@pytest.mark.parametrize(
    ("version", "policy"),
    [
        (NOW, "abort"),
        ("v1.33.13+rke2r1", "abort"),
        ("v1.33.13+rke2r2", "retry"),
        ("v1.34.10+rke2r1", "retry"),
        ("v1.37.1+rke2r1", "retry"),
    ],
)
def test_the_failure_policy_never_uninstalls_and_is_one_that_the_release_accepts(version, policy):
    assert spec("rke2-cilium", version)["failurePolicy"] == policy


def test_one_node_gets_one_operator():
    assert [values("rke2-cilium", agents=count)["operator"]["replicas"] for count in (0, 1, 9)] == [1, 2, 2]


def test_the_users_values_share_the_one_config_with_ours():
    own = {"rke2-ingress-nginx": {"controller": {"service": {"annotations": {"a": "b"}}}}}
    assert values("rke2-ingress-nginx", rke2_chart_values=own, **VIP)["controller"]["service"]["annotations"] == {
        **PINNED,
        "a": "b",
    }


@pytest.mark.parametrize("schema", ["1.19.601", "1.20.102"])
def test_cilium_values_fit_the_real_chart(upstream, schema):
    ours = values("rke2-cilium")
    jsonschema.validate(ours, json.loads((upstream / f"charts/rke2-cilium-{schema}.values.schema.json").read_text()))
    assert (
        list(unknown_keys(ours, yaml.safe_load((upstream / "charts/rke2-cilium-1.19.601.values.yaml").read_text())))
        == []
    )


@pytest.mark.parametrize(
    ("version", "ingress", "chart", "service"),
    [
        ("v1.35.7+rke2r1", None, "rke2-ingress-nginx-4.15.107", {"enabled": True}),
        ("v1.35.5+rke2r1", "traefik", "rke2-traefik-39.0.703", {"type": "LoadBalancer"}),
        ("v1.35.6+rke2r1", "traefik", "rke2-traefik-40.1.009", {"spec": {"type": "LoadBalancer"}}),
        ("v1.36.1+rke2r1", None, "rke2-traefik-39.0.703", {"type": "LoadBalancer"}),
        ("v1.37.1+rke2r1", None, "rke2-traefik-40.1.009", {"spec": {"type": "LoadBalancer"}}),
    ],
)
def test_the_vip_is_pinned_with_keys_that_the_releases_chart_has(upstream, version, ingress, chart, service):
    ours = values(chart.rpartition("-")[0], version, rke2_config={"ingress-controller": ingress}, **VIP)
    assert ours.get("controller", ours)["service"] == {**service, "annotations": PINNED}
    assert list(unknown_keys(ours, yaml.safe_load((upstream / f"charts/{chart}.values.yaml").read_text()))) == []


def test_a_config_that_is_no_longer_wanted_is_emptied_so_that_rke2_prunes_it():
    site = Site(1, **VIP).converge()
    del site.variables["cilium_l2_ingress_vip"]
    assert yaml.safe_load(site.converge().rke2("s1")["manifests"]["rke2-ingress-nginx-config.yaml"]) is None
    assert not site.plan().has_work


@pytest.mark.parametrize("served", ["v2", "v2alpha1"])
def test_pools_and_policy_fit_the_real_crds(upstream, served):
    named = {"name": "games", "addresses": "2001:db8::/120", "selector": {"tier": "on"}}
    wanted = settings(cilium_l2_pools=["203.0.113.8/29", "203.0.113.77", named], cilium_l2_interfaces="^en", **VIP)
    objects = _pools.objects(wanted.values, {_l2.POOLS: f"cilium.io/{served}", _l2.POLICIES: "cilium.io/v2alpha1"})
    assert [item["metadata"]["name"] for item in objects] == ["kubemesh", "games", "kubemesh", "kubemesh-ingress"]
    for item in objects:
        crd = yaml.safe_load((upstream / f"crds/cilium.io_{_l2.KINDS[item['kind']]}.yaml").read_text())
        (version,) = (found for found in crd["spec"]["versions"] if item["apiVersion"].endswith("/" + found["name"]))
        schema = version["schema"]["openAPIV3Schema"]
        jsonschema.validate(item, schema)
        assert item["spec"].keys() <= schema["properties"]["spec"]["properties"].keys()
