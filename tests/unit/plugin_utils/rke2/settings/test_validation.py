"""What is found in an inventory with no host contacted."""

import json

import pytest
import yaml
from planning import settings

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _spec, _yaml
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _addon
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _inventory, _keys


def problems(hosts, **groups):
    """`hosts` maps a name to its variables. Names that start with s are servers."""
    resolved = {name: settings("server" if name[0] == "s" else "agent", **own) for name, own in hosts.items()}
    members = {f"rke2_{role}s": [name for name in hosts if name[0] == role[0]] for role in ("server", "agent")}
    return _addon.inventory_problems(
        ADDONS, _inventory.Inventory({"all": list(hosts), **members, **groups}, *members, resolved)
    )


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"rke2_config": {"tls-sans": "x"}}, 'has "tls-sans", which RKE2 would ignore. Did you mean "tls-san"?'),
        ({"rke2_config": {"tls_san": "x"}}, 'Did you mean "tls-san"?'),
        ({"rke2_config": {"cluster-init": True}}, "belongs to K3s"),
        ({"rke2_config": {"token": "MARKER"}}, "Set rke2_token instead"),
        ({"rke2_config": {"node-label": ["a=b"]}}, "Set rke2_node_labels instead"),
        ({"rke2_config": {"disable-agent": True}}, "static pods, which need the kubelet"),
        ({"rke2_config": {"write-kubeconfig-mode": 0o640}}, 'in quotes, such as "0640"'),
        ({"rke2_config": {"kubelet-arg": [{"max-pods": 9}]}}, 'Write items as "name=value"'),
        ({"rke2_config": {"etcd-snapshot-schedule-cron": "15 3 * *"}}, "would take no snapshots"),
        ({"rke2_config": {"etcd-snapshot-schedule-cron": "15 3 * * 7"}}, "weekday from 0 to 6"),
        ({"rke2_config": {"etcd-snapshot-schedule-cron": "*/0 3-1 * * *"}}, "would take no snapshots"),
        ({"rke2_config": {"etcd-s3-timeout": 300}}, "such as 5m"),
        ({"rke2_config": {"etcd-s3": True}}, "nothing reaches S3"),
        ({"rke2_config": {"etcd-s3-endpoint": "https://s3.example"}}, "host and port alone"),
        ({"rke2_config": {"service-node-port-range": "32767-30000"}}, "such as 30000-32767"),
        ({"rke2_config": {"control-plane-resource-limits": "apiserver-cpu=1"}}, "kube-apiserver-cpu=500m"),
        ({"rke2_config": {"control-plane-probe-configuration": "etcd-startup-period-seconds=5s"}}, "seconds=30"),
        ({"rke2_config": {"etcd-extra-mount": "/a:/b:readonly"}}, "/on/the/host:/in/the/pod"),
        ({"rke2_config": {"etcd-extra-env": "MARKER"}}, "NAME=value"),
        ({"rke2_config": {"node-external-ip": "203.0.113.7/24"}}, "no prefix length"),
        ({"rke2_config": {"cloud-provider-config": "/etc/cloud"}}, 'without "cloud-provider-name"'),
        ({"rke2_config": {"embedded-registry": True}}, "has no registry to share"),
        ({"rke2_environment": {"V": 1.10}}, "Put it in quotes"),
        ({"rke2_manifests": ["apiVersion: v1\nkind: Secret\ndata: {a: MARKER}"]}, "Put the text in a file"),
        ({"rke2_config": {"data-dir": "/"}}, "absolute path of a folder"),
        ({"rke2_config": {"data-dir": "srv/rke2"}}, "absolute path of a folder"),
        ({"rke2_config": {"debug": "maybe"}}, "Use true or false"),
        ({"rke2_config": {"debug+": True}}, "not a list"),
        ({"rke2_config": {"cni": ["cilium", "multus"]}}, "with multus before it"),
        ({"rke2_config": {"cluster-cidr": "10.42.0.1/16"}}, 'Did you mean "10.42.0.0/16"?'),
        ({"rke2_config": {"cluster-dns": "dns.example"}}, "not an address"),
        ({"rke2_config": "{token: MARKER"}, "not valid YAML or JSON"),
        ({"rke2_config": "token=MARKER"}, "is not a map"),
        ({"rke2_chanel": "latest"}, 'Did you mean "rke2_channel"?'),
        ({"cilium_l2_pool": []}, 'Did you mean "cilium_l2_pools"?'),
        ({"rke2_tls_san": []}, 'Put "tls-san" in rke2_config'),
        ({"rke2_api_vip": "203.0.113.9/24"}, "with no prefix length"),
        ({"rke2_version": "v1.34.3"}, 'Did you mean "v1.34.3+rke2r1"?'),
        ({"rke2_version": "1.34"}, "set rke2_channel to v1.34"),
        ({"rke2_version": 1.3}, "Put it in quotes"),
        ({"rke2_version": "v1.34.3+rke2r1 # pinned"}, '"v1.34.3+rke2r1 # pinned", which is no RKE2 release'),
        ({"rke2_token": "K10MARKER"}, "starts with K10"),
        ({"rke2_token": "abcdef.0123456789abcdef"}, "form of a bootstrap token"),
        ({"rke2_api_address": "https://k8s.example:6443"}, 'Did you mean "k8s.example"?'),
        ({"rke2_download_url": "https://u:MARKER@mirror.example"}, "holds credentials"),
        ({"rke2_node_ip": "203.0.113.7/24"}, "no prefix length"),
        ({"rke2_node_labels": {"my rack": "7"}}, "whose key is not valid"),
        ({"rke2_node_labels": {"cuda": 12.10}}, "Put it in quotes"),
        ({"rke2_node_taints": ["gpu=true"]}, "Write key=value:Effect"),
        ({"rke2_node_taints": ["gpu=true:noschedule"]}, 'Did you mean "NoSchedule"?'),
        ({"rke2_node_taints": [{"gpu=true": "NoSchedule"}]}, "as one piece of text"),
        ({"rke2_after_restart_tasks": "galaxy.yml"}, "not a YAML list of tasks"),
        ({"rke2_kubeconfig_path": "~/.kube/"}, "is a folder"),
        ({"rke2_batch_size": "0"}, "such as 5 or 20%"),
        ({"rke2_timeout": "5m"}, "Use a whole number"),
        ({"rke2_before_restart_tasks": "nowhere.yml"}, "not a file on the controller"),
        ({"rke2_registries": {"configs": {"r": {"auth": {"token": "MARKER"}}}}}, 'Did you mean "identity_token"?'),
        ({"rke2_registries": {"mirrors": {"r": {"endpoints": []}}}}, 'Did you mean "endpoint"?'),
        ({"rke2_registries": {"configs": {"r": {"tls": {"ca_file": "gone.crt"}}}}}, "not a file on the controller"),
        ({"rke2_chart_values": {"cilium": {}}}, 'Did you mean "rke2-cilium"?'),
        ({"rke2_chart_values": {"rke2-cilium": {"k8sServiceHost": ""}}}, "could then not reach the API"),
        ({"rke2_chart_values": {"rke2-cilium": {"kubeProxyReplacement": False}}}, "could then not reach the API"),
        ({"rke2_manifests": [{"name": "x", "content": "just: text"}]}, "is no Kubernetes object"),
        ({"cilium_l2_pools": ["203.0.113.200-220"]}, "not an address range"),
        ({"cilium_l2_pools": ["203.0.113.9-203.0.113.1"]}, "does not run upwards"),
        ({"cilium_l2_pools": ["203.0.113.192/26", "203.0.113.200"]}, "which overlap"),
        ({"cilium_l2_pools": ["10.43.1.0/24"]}, "overlaps service-cidr"),
        ({"cilium_l2_pools": [{"name": "x", "adresses": []}]}, 'Did you mean "addresses"?'),
        ({"cilium_l2_interfaces": ["*eth"]}, "no regular expression"),
        ({"cilium_l2_ingress_vip": "203.0.113.7", "ansible_host": "203.0.113.7"}, "ports 80 and 443"),
        ({"cilium_l2_pools": ["203.0.113.0/28"], "rke2_api_address": "203.0.113.9"}, "holds rke2_api_address"),
        ({"cilium_l2_pools": ["203.0.113.0/28"], "rke2_api_vip": "203.0.113.9"}, "holds rke2_api_vip"),
        ({"rke2_api_vip": "203.0.113.9", "ansible_host": "203.0.113.9"}, "is this host's address too"),
        ({"rke2_api_vip": "10.42.0.9"}, "lies in cluster-cidr"),
        ({"rke2_api_vip": "2001:db8::9"}, "family that cluster-cidr lacks"),
        ({"rke2_environment": {"HTTP_PROXY": "user:MARKER@proxy.example"}}, "Write http://host:port"),
        ({"rke2_environment": {"NO_PROXY": "a", "no_proxy": "b"}}, "in two spellings"),
        ({"rke2_environment": {"RKE2_TOKEN": "MARKER"}}, "Use this collection's variable"),
        ({"rke2_environment": {"A": "MARKER\nB=c"}}, "not one line"),
        ({"rke2_firewall": "close"}, "open, leave, disable"),
        ({"rke2_architectures": ["ppc64le"]}, "amd64"),
        ({"rke2_artifacts_dir": "galaxy.yml"}, "folder"),
        ({"rke2_audit_policy": "galaxy.yml"}, '"kind: Policy"'),
        ({"rke2_config": {"disable-etcd": True}}, "No server runs etcd"),
        ({"rke2_config": {"disable-scheduler": True}}, "No server runs the scheduler"),
        ({"rke2_config": {"disable-etcd": True, "datastore-endpoint": "https://MARKER"}}, "RKE2 refuses"),
        ({"rke2_config": {"datastore-endpoint": "https://MARKER", "datastore-keyfile": "/k"}}, "Give both"),
    ],
)
def test_a_bad_value_is_named_with_its_fix_and_no_secret(variables, expected):
    (problem,) = problems({"s1": variables})
    assert expected in problem
    assert "MARKER" not in problem


def test_every_problem_is_reported_at_once_and_a_shared_one_only_once():
    shared = {"rke2_chanel": "x"}
    found = problems({"s1": shared, "a1": shared, "a2": {**shared, "rke2_agent_config": {"cni": "cilium"}}})
    assert [problem.partition(":")[0] for problem in found] == ["s1, a1, a2", "a2"]
    assert "Move it to rke2_server_config" in found[1]


def test_groups_are_checked():
    assert 'Did you mean to call "rke2_server" that?' in problems({"a1": {}}, rke2_server=["x"])[0]
    assert 'x would be left out. Did you mean "rke2_agents"?' in problems({"s1": {}}, **{"rke2-agents": ["x"]})[0]
    assert "sets rke2_drain was read as a host" in problems({"s1": {}}, rke2_agents=["rke2_drain=false"])[0]
    assert problems({"s1": {}}, rke2_agents=["s1"])[0].startswith("s1: is in both")  # fault 5


def test_what_must_agree_is_compared_without_quoting_secrets():
    first = {"rke2_token": "MARKER-1", "rke2_host_config": {"cluster-domain": "a"}}
    token, domain = problems({"s1": first, "s2": {"rke2_token": "MARKER-2"}, "a1": {}})
    assert token.startswith("rke2_token must be the same")
    assert "MARKER" not in token
    assert '"a" on s1; unset on s2' in domain
    assert "unset on s1" in problems({"s1": {}, "a1": {"rke2_version": "v1.34.3+rke2r1"}})[0]


def test_layers_merge_as_in_rke2():
    layers = {
        "rke2_config": {"tls-san": ["a"], "kubelet-arg": ["v=1"], "debug": True, "future-key": 1},
        "rke2_server_config": {"tls-san+": "b", "kubelet-arg": "v=2"},
        "rke2_host_config": {"debug": None},
        "rke2_extra_config_keys": ["future-key"],
    }
    defaults = {"cni": ["cilium"], "disable-kube-proxy": True, "future-key": 1}
    assert settings("server", **layers).config == {**defaults, "tls-san": ["a", "b"], "kubelet-arg": ["v=2"]}
    assert settings("agent", **layers).config == {"kubelet-arg": ["v=1"], "future-key": 1}


def test_all_strings_give_the_same_settings_as_clean_yaml():
    """Fault 19: "false" must not stay a true string."""
    clean = {
        "rke2_version": "v1.34.3+rke2r1",
        "rke2_drain": False,
        "rke2_timeout": 90,
        "rke2_batch_size": 4,
        "rke2_node_labels": {"a": "1", "b": True},
        "rke2_node_taints": ["a=b:NoSchedule", "c:NoExecute"],
        "rke2_config": {"debug": True, "tls-san": ["x", "y"]},
        "cilium_l2_pools": ["203.0.113.200-203.0.113.209", "203.0.113.224/29"],
    }
    typed = {
        "rke2_version": " 1.34.3+rke2r1\r\n",
        "rke2_drain": "No",
        "rke2_timeout": "90 ",
        "rke2_batch_size": "4",
        "rke2_node_labels": "a=1, b=true",
        "rke2_node_taints": "c:NoExecute,\r\na=b:NoSchedule",
        "rke2_config": "debug: 'yes'\ntls-san: x, y",
        "cilium_l2_pools": "203.0.113.224/29\n203.0.113.200 - 203.0.113.209",
        "rke2_api_address": "",
    }
    as_json = {name: value if isinstance(value, str) else json.dumps(value) for name, value in clean.items()}
    results = [settings(**variables) for variables in (clean, typed, as_json)]
    for result in results:
        del result.values["rke2_config"]  # as written; `config` is what it means
    assert results[0].problems == []
    assert results[0] == results[1] == results[2]


def test_the_users_own_variables_under_our_prefix_are_left_alone():
    assert settings(rke2_my_backup_window="night", cilium_dashboards=True).problems == []


def test_every_default_is_valid_for_its_own_option():
    defaults = {name: option["default"] for name, option in _spec.options().items() if "default" in option}
    assert settings(**defaults).problems == []
    assert settings(**defaults).values == settings().values


@pytest.mark.parametrize("text", ["no", "y", "0640", "1e3", "1.10", "0o17", "a: b #c", "{{ x }}", "two\nlines", "null"])
def test_text_stays_text_in_what_we_write(text):
    dumped = _yaml.dump({"key": text})
    assert yaml.safe_load(dumped) == {"key": text}
    assert next(event for event in reversed(list(yaml.parse(dumped))) if hasattr(event, "style")).style is not None


def test_the_key_table_matches_upstream(upstream):
    keys = json.loads((upstream / "rke2-config-keys.json").read_text())["keys"]
    assert {key["key"] for key in keys} == _keys.ALL
    assert {key["key"] for key in keys if "agent" in key["roles"]} == _keys.AGENT
    assert {key["key"] for key in keys if key["type"] == "list"} == _keys.LISTS
    assert {key["key"] for key in keys if key.get("secret")} == _keys.SECRET
    assert {key["key"] for key in keys if key.get("same_on_all_servers")} <= _keys.SHARED


def test_an_admission_config_that_would_keep_cilium_out_is_refused(tmp_path):
    plugin = {"name": "PodSecurity", "configuration": {"defaults": {"enforce": "restricted"}}}
    config = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": [plugin]}
    (tmp_path / "admission.yml").write_text(yaml.safe_dump(config))
    (problem,) = problems({"s1": {"rke2_admission_config": str(tmp_path / "admission.yml")}})
    assert "List kube-system under exemptions.namespaces" in problem


@pytest.mark.parametrize("flag", ["register-node=false", "--register-node=False", "register_node=0", "kubeconfig="])
def test_a_kubelet_argument_that_keeps_a_server_from_being_a_node_is_refused(flag):
    (found,) = problems({"s1": {"rke2_config": {"kubelet-arg": ["max-pods=9", flag]}}})
    assert found.startswith("s1: ")
    assert "keeps the host from being a Node" in found
    assert "k3k" in found


def test_the_last_value_of_a_kubelet_argument_counts():
    assert problems({"s1": {"rke2_config": {"kubelet-arg": ["register-node=false", "register-node"]}}}) == []


def test_an_agents_local_api_port_may_move_only_where_cilium_does_not_use_it():
    moved = {"rke2_config": {"lb-server-port": 7444}}
    (found,) = problems({"s1": {}, "a1": moved})
    assert 'a1: "lb-server-port" is 7444' in found
    assert problems({"s1": {"rke2_config": {"disable-kube-proxy": False}}, "a1": moved}) == []


@pytest.mark.parametrize(
    "config",
    [
        {"etcd-snapshot-schedule-cron": "CRON_TZ=UTC */15 1-5,22 ? JAN-jun mon"},
        {"etcd-snapshot-schedule-cron": "@every 1h30m"},
        {"control-plane-resource-requests": ["kube-apiserver-cpu=500m,etcd-memory=1Gi"]},
        {"kube-apiserver-extra-mount": ["/a:/b", "/a:/b:RO", "/a:/b:ro:DirectoryOrCreate"]},
        {"system-default-registry": "registry.example:5000/rancher", "service-node-port-range": "20000+100"},
    ],
)
def test_every_form_that_rke2_takes_is_taken(config):
    assert problems({"s1": {"rke2_config": config}}) == []


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ({"rke2_config": {"write-kubeconfig-mode": 644}}, {"rke2_config": {"write-kubeconfig-mode": "0644"}}),
        ({"rke2_config": "write-kubeconfig-mode: 0644"}, {"rke2_config": {"write-kubeconfig-mode": "0644"}}),
        ({"rke2_config": {"etcd-snapshot-retention": "", "profile": ""}}, {}),
        ({"rke2_node_labels": "{rack: 010, cuda: 12.10}"}, {"rke2_node_labels": {"rack": "010", "cuda": "12.10"}}),
        (
            {"rke2_registries": {"configs": {"r": {"auth": {"password": 778899}, "tls": {"ca_file": None}}}}},
            {"rke2_registries": {"configs": {"r": {"auth": {"password": "778899"}, "tls": {}}}}},
        ),
        (
            {"cilium_l2_pools": [{"name": "a", "addresses": "203.0.113.9", "selector": {"matchExpressions": None}}]},
            {"cilium_l2_pools": [{"name": "a", "addresses": ["203.0.113.9"]}]},
        ),
    ],
)
def test_input_as_people_write_it_means_what_clean_input_does(typed, clean):
    one, other = (settings(**variables) for variables in (typed, clean))
    assert (one.problems, one.config) == (other.problems, other.config)
    assert {**one.values, "rke2_config": 0} == {**other.values, "rke2_config": 0}


def test_a_manifest_is_read_as_kubernetes_reads_it():
    text = "apiVersion: v1\nkind: Comparison\nspec: {allowed: [=], day: 2026-02-30}"
    assert problems({"s1": {"rke2_manifests": [{"name": "signs", "content": text}]}}) == []
