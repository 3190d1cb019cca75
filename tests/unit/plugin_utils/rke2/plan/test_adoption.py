"""Taking over a cluster that somebody else installed."""

import pytest
import yaml
from planning import NOW, Site

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths

SERVER = "cni: cilium\ndisable-kube-proxy: 'true'\ntls-san: b.example,a.example\ntoken: MARKER-server\n"
AGENT = "server: https://203.0.113.1:9345\ntoken: MARKER-agent\n"


def by_hand(server_files=None, agent=AGENT, **variables):
    site = Site(1, 1, **{"rke2_config": {"tls-san": ["a.example", "b.example"]}, **variables})
    for name, files in (("s1", {_paths.CONFIG: SERVER, **(server_files or {})}), ("a1", {_paths.CONFIG: agent})):
        site.rke2(name).update(files=files, binary="/usr/local/bin/rke2", version=NOW)
        site.start(name)
    return site


def chart_config(values):
    metadata = {"name": "rke2-cilium", "namespace": "kube-system"}
    return {"kind": "HelmChartConfig", "metadata": metadata, "spec": {"valuesContent": yaml.safe_dump(values)}}


def test_the_same_meaning_in_another_spelling_needs_no_restart_and_keeps_the_tokens():
    site = by_hand()
    assert {steps.action for steps in site.plan().hosts.values()} == {"refresh"}
    assert not site.converge().plan().has_work
    assert "MARKER-server" in site.rke2("s1")["files"][_paths.CREDENTIALS]


def test_a_key_that_the_inventory_lacks_is_refused_until_it_is_kept_or_dropped():
    site = by_hand(agent=AGENT + "kubelet-arg: [max-pods=200]\n")
    assert "a1: its config.yaml has settings that the inventory lacks (kubelet-arg: ['max-pods=200'])" in site.refusal()
    site.variables["rke2_agent_config"] = {"kubelet-arg": ["v=2"]}
    assert "max-pods=200" in site.refusal()
    site.variables["rke2_agent_config"] = {"kubelet-arg": "max-pods=200"}
    assert site.plan().hosts["a1"].action == "refresh"
    site.variables["rke2_agent_config"] = {"kubelet-arg": None}
    assert site.plan().hosts["a1"].action == "restart"


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        (AGENT + "node-label: [rack=r7]\n", "Add it to rke2_node_labels"),
        (AGENT + "node-taint: gpu=true:NoSchedule\n", "Add it to rke2_node_taints"),
        (AGENT.replace("203.0.113.1", "lb.example"), "Set rke2_api_address to it"),
        ("token: [MARKER", "config.yaml is not valid YAML"),
    ],
)
def test_nothing_is_dropped_in_silence(agent, expected):
    refusal = by_hand(agent=agent).refusal()
    assert expected in refusal
    assert "MARKER" not in refusal


def test_a_lost_secret_is_named_without_its_value():
    refusal = by_hand({_paths.CONFIG: SERVER + "etcd-s3-secret-key: MARKER\n"}).refusal()
    assert "etcd-s3-secret-key: <its value>" in refusal
    assert "MARKER" not in refusal


def test_a_foreign_drop_in_stays_unless_it_overrides_the_inventory():
    drop_in = f"{_paths.DROP_IN_DIR}/90-site.yaml"
    site = by_hand({drop_in: "etcd-snapshot-retention: 9\ntls-san+: [c.example]\n"})
    assert drop_in in site.converge().rke2("s1")["files"]
    assert not site.plan().has_work
    site.variables["rke2_server_config"] = {"etcd-snapshot-retention": 3}
    assert f'{drop_in} overrides "etcd-snapshot-retention"' in site.refusal()


def test_foreign_registries_stay_or_are_matched_by_meaning(tmp_path):
    pem = "-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n"
    (tmp_path / "ca.crt").write_text(pem)
    theirs = {_paths.REGISTRIES: "configs: {r.example: {tls: {ca_file: /opt/ca.pem}}}", "/opt/ca.pem": pem}
    assert by_hand(theirs).converge().rke2("s1")["files"][_paths.REGISTRIES] == theirs[_paths.REGISTRIES]
    site = by_hand(theirs, rke2_registries={"mirrors": {"docker.io": {}}})
    assert "registries.yaml has configs.r.example.tls.ca_file" in site.refusal()
    site.variables["rke2_registries"] = {"configs": {"r.example": {"tls": {"ca_file": str(tmp_path / "ca.crt")}}}}
    assert site.plan().hosts["s1"].action == "refresh"


def test_cilium_values_are_taken_over_only_when_none_is_lost():
    site = by_hand()
    site.rke2("s1")["manifests"]["mine.yaml"] = yaml.safe_dump(
        chart_config({"kubeProxyReplacement": "true", "mtu": 1400})
    )
    site.api["chart_configs"] = [chart_config({"hubble": {"enabled": True}})]
    assert "It sets mtu." in site.refusal()
    assert "It sets hubble.enabled." in site.refusal()
    site.variables["rke2_chart_values"] = {"rke2-cilium": {"mtu": 1400, "hubble": {"enabled": True}}}
    assert site.plan().manifests["s1"]["remove"] == ["mine.yaml"]


def test_a_cluster_with_another_cni_is_refused_until_the_inventory_names_it():
    site = by_hand({_paths.CONFIG: "tls-san: [a.example, b.example]"})
    assert '"cni" would change from "canal" to "cilium"' in site.refusal()
    site.variables["rke2_server_config"] = {"cni": "canal"}
    plan = site.plan()
    assert (plan.hosts["s1"].action, plan.manifests, plan.cilium) == ("refresh", {}, None)
