import base64

import pytest
import yaml
from planning import Site

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _kubeconfig
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run import _kubeconfig_address


def admin(user, ca="the CA"):
    cluster = {"server": "https://127.0.0.1:6443", "certificate-authority-data": base64.b64encode(ca.encode()).decode()}
    users = [{"name": "default", "user": {"client-key-data": user}}]
    return yaml.safe_dump({"kind": "Config", "clusters": [{"name": "default", "cluster": cluster}], "users": users})


def site(servers=1, **variables):
    return Site(servers, **{"rke2_kubeconfig_path": "/k/{cluster_name}.yaml", **variables})


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({}, {"server": "https://203.0.113.1:6443"}),
        ({"ansible_host": "127.0.0.1"}, {"server": "https://203.0.113.1:6443"}),
        ({"ansible_host": "s1.example"}, {"server": "https://s1.example:6443", "tls-server-name": "kubernetes"}),
        (
            {"ansible_host": "s1.example", "rke2_config": {"tls-san": "s1.example"}},
            {"server": "https://s1.example:6443"},
        ),
        ({"rke2_api_address": "2001:db8::9"}, {"server": "https://[2001:db8::9]:6443"}),
    ],
)
def test_the_address_is_one_that_the_controller_reaches_and_can_verify(variables, expected):
    planned = site(**variables).plan().kubeconfig
    assert (planned["address"], planned["path"]) == (expected, "/k/kubemesh.yaml")


@pytest.mark.parametrize("existing", [admin("x", "another CA"), "just: notes", "\0"])
def test_another_clusters_file_or_any_other_file_is_refused(existing):
    assert "is not overwritten" in site().refusal(kubeconfig=existing)
    assert "is not overwritten" in site().converge().refusal(kubeconfig=existing)


def test_our_file_is_kept_as_it_is_with_what_the_user_added():
    running = site(2).converge()
    for name in running.servers:
        running.rke2(name)["kubeconfig"] = admin(name)
    config = yaml.safe_load(_kubeconfig.render(None, [admin("s2")], "kubemesh", {"server": "https://203.0.113.2:6443"}))
    config["contexts"][0]["context"]["namespace"] = "mine"
    config["clusters"].append({"name": "work", "cluster": {"server": "https://elsewhere"}})
    assert not running.plan(kubeconfig=yaml.safe_dump(config)).kubeconfig["write"]

    renewed = yaml.safe_load(_kubeconfig.render(yaml.safe_dump(config), [admin("new")], "kubemesh", {}))
    assert renewed == {**config, "users": [{"name": "kubemesh", "user": {"client-key-data": "new"}}]}


@pytest.mark.parametrize(
    ("present", "proven", "working", "expected"),
    [
        ("old", False, "old direct", "old"),
        ("old", False, "old direct wanted", "old"),
        ("old", True, "old direct", "old"),
        ("old", True, "old direct wanted", "wanted"),
        ("old", False, "direct", "direct"),
        ("old", False, "", "old"),
        ("old", True, "", "wanted"),
        ("wanted", False, "direct", "wanted"),
        ("", False, "direct", "direct"),
        ("", True, "", "wanted"),
    ],
)
def test_an_address_that_works_is_never_traded_for_one_that_does_not(present, proven, working, expected):
    addresses = ({"server": name} if name else {} for name in ("wanted", present, "direct"))
    chosen = _kubeconfig_address.choose(*addresses, proven, lambda address: address["server"] in working.split())
    assert chosen == {"server": expected}
