"""Taking over a cluster that somebody else installed."""

import re

import pytest
import yaml
from planning import NOW, Site, blank

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _describe, _operation
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._state import Findings

SERVER = "cni: cilium\ndisable-kube-proxy: 'true'\ntls-san: b.example,a.example\ntoken: MARKER-server\n"
AGENT = "server: https://203.0.113.1:9345\ntoken: MARKER-agent\n"


def by_hand(server_files=None, agent=AGENT, **variables):
    site = Site(1, 1, **{"rke2_config": {"tls-san": ["a.example", "b.example"]}, **variables})
    for name, files in (("s1", {_paths.CONFIG: SERVER, **(server_files or {})}), ("a1", {_paths.CONFIG: agent})):
        site.rke2(name).update(files=files, binary="/usr/local/bin/rke2", version=NOW)
        site.start(name)
    return site


def actions(site):
    plan = site.plan()
    assert plan.refusals == []
    return {steps.action for steps in plan.hosts.values()}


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


def test_values_and_arguments_are_compared_by_meaning():
    site = by_hand(
        agent=AGENT + "kubelet-arg: [--v=2, max-pods=9]\n", rke2_agent_config={"kubelet-arg": ["max-pods=9", "v=2"]}
    )
    site.api["chart_configs"] = [chart_config({"tolerations": [{"effect": "NoSchedule", "key": "Edge"}]})]
    site.variables["rke2_chart_values"] = {"rke2-cilium": {"tolerations": [{"key": "Edge", "effect": "NoSchedule"}]}}
    assert actions(site) == {"refresh"}
    assert "Cilium's pods restart once, with this collection's values for rollOutCiliumPods" in str(site.plan().notes)
    site.variables["rke2_chart_values"]["rke2-cilium"]["tolerations"][0]["key"] = "edge"
    assert "It sets tolerations" in site.refusal()


@pytest.mark.parametrize("files", [{_paths.CONFIG: "cni: cilium"}, {f"{_paths.DROP_IN_DIR}/1.yaml": "cni: cilium"}])
def test_kube_proxy_is_never_turned_off_unasked(files):
    site = by_hand(rke2_config={})
    site.rke2("s1")["files"] = files
    site.start("s1")
    assert "s1: it runs kube-proxy" in site.refusal()
    site.variables["rke2_server_config"] = {"disable-kube-proxy": False}
    assert actions(site) == {"refresh"}
    site.variables["rke2_server_config"] = {"disable-kube-proxy": True}
    assert site.plan().hosts["s1"].reasons == ["changed disable-kube-proxy"]


def test_a_load_balancers_own_port_is_kept_and_new_agents_use_it():
    site = by_hand(agent=AGENT.replace("203.0.113.1:9345", "a.example:9400"), rke2_api_address="a.example")
    site.agents.append("a2")
    site.seen["a2"] = blank("a2", "203.0.113.9")
    hosts = site.plan().hosts
    assert {hosts[name].config["server"] for name in ("a1", "a2")} == {"https://a.example:9400"}
    assert hosts["a2"].probes[-1]["port"] == 9400


@pytest.mark.parametrize(
    ("key", "config"),
    [
        ("cloud-provider-name: aws", {"cloud-provider-name": "aws"}),
        ("node-name-from-cloud-provider-metadata: true", {}),
        ("node-name: a1\nwith-node-id: true", {}),
        ("debug: false", {}),  # the hostname has changed since
    ],
)
def test_a_node_whose_name_is_not_its_hostname_keeps_it_with_no_restart(key, config):
    site = by_hand(agent=f"{AGENT}{key}\n", rke2_agent_config=config)
    site.nodes["a1.zone.example"] = {**site.nodes.pop("a1"), "name": "a1.zone.example"}
    assert (actions(site), site.plan().hosts["a1"].config["node-name"]) == ({"refresh"}, "a1.zone.example")
    assert not site.converge().plan().has_work


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ({"service-cidr": "10.42.8.0/24"}, "cluster-cidr 10.42.0.0/16 overlaps service-cidr"),
        ({"cluster-dns": "169.254.20.10"}, "not an address in service-cidr"),
        ({"disable": ["rke2-cilium"], "disable-kube-proxy": True}, 'set "cni: none"'),
    ],
)
def test_what_is_refused_on_a_new_cluster_is_taken_on_one_that_runs_with_it(config, problem):
    assert problem in Site(rke2_server_config=config).refusal()
    files = {_paths.CONFIG: yaml.safe_dump({**yaml.safe_load(SERVER), **config})}
    assert actions(by_hand(files, rke2_server_config=config)) == {"refresh"}


@pytest.mark.parametrize("folder", ["/srv/rke2 data", "/srv/disk#1", "/srv/ada's"])
def test_a_data_dir_that_a_new_cluster_may_not_have_is_kept_on_one_that_runs(folder):
    config = {"data-dir": folder}
    assert f'data-dir "{folder}" on s1 has a space, a quote or "#"' in Site(1, 1, rke2_server_config=config).refusal()
    site = by_hand({_paths.CONFIG: SERVER + yaml.safe_dump(config)}, rke2_server_config=config)
    site.rke2("s1")["data_dir"] = folder
    site.seen["s1"]["machine"]["units"] = ["fapolicyd"]
    steps = site.plan().hosts["s1"]
    assert (actions(site), steps.config["data-dir"]) == ({"refresh"}, folder)
    assert {len(rule.split()) for rule in steps.system["fapolicyd"].removeprefix(_paths.HEADER).splitlines()} == {5}


def test_the_packaged_cilium_is_not_uninstalled():
    assert "would uninstall the network" in by_hand(rke2_server_config={"disable": ["rke2-cilium"]}).refusal()


def test_a_cilium_from_helm_in_the_place_of_canal_and_kube_proxy_is_left_alone():
    config = {"cni": "canal", "disable": ["rke2-canal"], "disable-kube-proxy": True}
    site = by_hand({_paths.CONFIG: "disable: [rke2-canal]\ndisable-kube-proxy: true"}, rke2_config=config)
    assert (actions(site), site.plan().manifests, site.plan().cilium) == ({"refresh"}, {}, None)


def test_keys_that_spell_out_a_default_need_no_restart():
    spelt = (
        f"private-registry: {_paths.REGISTRIES}\nsnapshotter: overlayfs\nlb-server-port: 6444\nwith-node-id: false\n"
    )
    registries = "configs: {r.example: {auth: {password: 778899}, tls: {ca_file: '', insecure_skip_verify: false}}}"
    site = by_hand({_paths.CONFIG: SERVER + spelt, _paths.REGISTRIES: registries})
    site.host_variables["s1"] = {"rke2_registries": {"configs": {"r.example": {"auth": {"password": "778899"}}}}}
    assert actions(site) == {"refresh"}


def test_another_registries_file_has_a_way_through():
    site = by_hand(agent=AGENT + "private-registry: /opt/registries.yaml")
    assert "Set rke2_registries instead, and this key to null" in site.refusal()
    site.variables["rke2_agent_config"] = {"private-registry": None}
    assert site.plan().hosts["a1"].reasons == ["changed private-registry"]


def test_a_start_up_taint_is_registered_and_never_put_back():
    taint = "node.cilium.io/agent-not-ready=true:NoExecute"
    site = Site(1, 1)
    site.host_variables["a1"] = {"rke2_node_taints": [taint]}
    assert site.plan().hosts["a1"].config["node-taint"] == [taint]
    assert (site.converge().nodes["a1"]["taints"], site.plan().has_work) == ([], False)
    site.nodes["a1"]["taints"] = [{"key": "node.cilium.io/agent-not-ready", "value": "true", "effect": "NoExecute"}]
    assert not site.plan().has_work


def test_the_description_holds_no_secret_and_adopts_with_no_restart():
    server = SERVER.replace("'true'", "false") + "etcd-s3-secret-key: MARKER\netcd-snapshot-name: '{{ daily }}'\n"
    files = {_paths.CONFIG: server + "kubelet-arg: v=1\n", f"{_paths.DROP_IN_DIR}/1.yaml": "kubelet-arg+: [max-pods=9]"}
    agent = AGENT.replace("203.0.113.1", "a.example") + "node-label: [rack=010]\nnode-taint: gpu=true:NoSchedule\n"
    site = by_hand(files, agent, rke2_config={}, rke2_version=None)
    site.api["chart_configs"] = [chart_config({"mtu": 1400, "bgp": {"password": "MARKER"}})]
    cluster = site.cluster()
    _operation.identify(cluster)
    text = _describe.decide(cluster, _operation.Controller(), Findings()).stats["inventory"]
    assert "MARKER" not in text
    assert 'etcd-snapshot-name: !unsafe "{{ daily }}"' in text

    inventory = yaml.safe_load(re.sub(r"\{\{ vault_\w+ \}\}", "MARKER", text).replace("!unsafe ", ""))["all"]
    site.variables.update(inventory["vars"])
    for group in inventory["children"].values():
        site.variables.update(group.get("vars", {}))
        site.host_variables.update(group.get("hosts", {}))
    assert (actions(site), site.variables["rke2_version"]) == ({"refresh"}, NOW)
