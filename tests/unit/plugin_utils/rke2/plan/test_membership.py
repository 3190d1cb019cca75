"""Who founds, who joins, and who is refused."""

import json

import pytest
from planning import NEW, NOW, Site

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths


def test_the_first_server_founds_the_others_join_in_turn_and_the_agents_together():
    assert Site(3, 2).order() == [("found", "s1"), ("join", "s2"), ("join", "s3"), ("join", "a1", "a2")]


def test_a_converged_cluster_has_no_work_in_any_inventory_order():
    site = Site(3, 2, rke2_node_labels={"a": "b"}, rke2_node_taints=["a=b:PreferNoSchedule"]).converge()
    site.servers.reverse()
    site.agents.reverse()
    assert not site.plan().has_work


def test_a_new_cluster_asks_the_channel_once_and_later_nodes_take_its_version():
    site = Site(1, 1, rke2_version=None)
    assert site.plan().ask_channel == {"host": "s1", "url": "https://update.rke2.io/v1-release/channels/stable"}
    assert site.plan(from_channel=NEW).hosts["a1"].version == NEW
    site.variables["rke2_version"] = NOW
    site.converge(["s1"]).variables["rke2_version"] = None
    assert (site.plan().ask_channel, site.plan().hosts["a1"].version) == (None, NOW)


@pytest.mark.parametrize("limit", [None, ["s1"]])
def test_a_blank_first_server_joins_the_survivors(limit):
    """Fault 1."""
    site = Site(3).converge()
    site.wipe("s1", forget=True)
    assert [wave for wave in site.order(limit) if wave[0] != "refresh"] == [("join", "s1")]
    assert site.plan(limit).hosts["s1"].config["server"] == "https://203.0.113.2:9345"


def test_stopped_survivors_are_started_first_or_the_run_is_refused():
    """Fault 1."""
    site = Site(3).converge()
    site.wipe("s1", forget=True)
    site.stop("s2")
    site.stop("s3")
    assert site.order() == [("repair", "s2", "s3"), ("join", "s1")]
    assert "No server's API answers" in site.refusal(["s1"])
    site.unreachable = {"s2", "s3"}
    assert "s2, s3: it could not be observed" in site.refusal()


def test_a_founder_whose_database_was_deleted_joins_rather_than_starts():
    site = Site(3).converge()
    kept = site.rke2("s1")
    site.wipe("s1", forget=True)
    site.rke2("s1").update(files=kept["files"], server_data=True, token=kept["token"], ca=kept["ca"])
    steps = site.plan().hosts["s1"]
    assert (steps.action, "server" in steps.config) == ("join", True)


def test_an_interrupted_founder_stays_the_founder():
    site = Site(3)
    site.write_files("s2", site.plan(["s2"]).hosts["s2"])
    site.rke2("s2")["services"]["server"].update(state="activating", enabled=True)
    assert site.order()[0] == ("found", "s2")
    assert "Run site.yml with s2 inside --limit" in site.refusal(["s1"])


def test_agents_of_a_lost_cluster_prevent_a_new_one():
    site = Site(1, 1).converge()
    site.wipe("s1", forget=True)
    assert "restore.yml" in site.refusal()


def test_a_wiped_member_is_named_with_the_command_that_removes_it():
    """Fault 2."""
    site = Site(3).converge()
    site.wipe("s2")
    assert 's2: it has no cluster data, but etcd still counts it as the member "s2-1a2b3c4d"' in site.refusal()
    assert "remove_node.yml -i <inventory> -e rke2_remove_node=s2 -e rke2_confirm=s2" in site.refusal()


def test_a_removed_server_that_returns_with_its_old_data_is_not_started():
    site = Site(3).converge()
    site.stop("s1")
    site.etcd_members.pop(0)
    assert "s1: it was removed from etcd and still has its old data" in site.refusal()


def test_hosts_of_two_clusters_are_refused():
    site = Site(2, 1).converge()
    site.rke2("s2")["ca"] = site.rke2("a1")["ca"] = "another CA"
    assert "it belongs to another cluster than s1" in site.refusal()
    assert {line.partition(":")[0] for line in site.plan().refusals} == {"s2", "a1"}


@pytest.mark.parametrize(("name", "to", "away"), [("a1", "servers", "agents"), ("s2", "agents", "servers")])
def test_a_node_cannot_change_its_role_even_when_stopped(name, to, away):
    """Fault 5."""
    site = Site(2, 1).converge()
    site.rke2(name)["services"][site.role(name)].update(state="inactive", enabled=False)
    getattr(site, away).remove(name)
    getattr(site, to).append(name)
    assert "a node cannot change its role" in site.refusal()


def test_a_new_agent_under_limit_is_the_only_change():
    """Fault 4."""
    site = Site(1, 2).converge(["s1", "a2"])
    site.variables["rke2_config"] = {"debug": True}
    plan = site.plan(["a1"])
    assert (list(plan.hosts), plan.manifests, plan.lease) == (["a1"], {}, None)


def test_an_unreachable_agent_is_left_out_and_named():
    site = Site(1, 2)
    site.unreachable = {"a1"}
    assert site.order() == [("found", "s1"), ("join", "a2")]
    assert site.plan().nodes["a1"]["error"] == "could not be observed, with the error above"


def test_tags_narrow_the_run_as_limit_does():
    site = Site(1, 1)
    assert list(site.plan(parts=("rke2_server",)).hosts) == ["s1"]
    assert "There is no cluster yet" in site.refusal(parts=("rke2_agent",))


def test_an_edited_token_is_refused_and_another_spelling_is_not():
    """Fault 16."""
    site = Site(1).converge()
    site.variables["rke2_token"] = "MARKER-server"
    assert not site.plan().has_work
    site.variables["rke2_token"] = "MARKER-edited"
    assert "rotate_token.yml" in site.refusal()
    assert "MARKER" not in site.refusal()


def test_agents_get_the_agent_token_and_the_plan_holds_no_secret():
    """Faults 14 and 15."""
    registries = {"configs": {"r.example": {"auth": {"password": "MARKER"}}}}
    site = Site(
        2, 1, rke2_token="MARKER-server", rke2_registries=registries, rke2_config={"etcd-s3-secret-key": "MARKER"}
    )
    assert "MARKER" not in json.dumps(site.plan().as_dict())
    files = site.converge().rke2("a1")["files"]
    assert "::node:MARKER-agent" in files[_paths.CREDENTIALS]
    assert "MARKER-server" not in "".join(files.values())
    assert "MARKER" not in site.rke2("s2")["files"][_paths.CONFIG]


def test_nodes_that_joined_through_a_removed_server_are_repointed_without_a_restart():
    site = Site(3, 1).converge()
    site.wipe("s1", forget=True)
    site.servers.remove("s1")
    assert {steps.action for steps in site.plan().hosts.values()} == {"refresh"}
    assert site.plan().hosts["a1"].config["server"] == "https://203.0.113.2:9345"
    assert not site.converge().plan().has_work


def test_an_api_address_reaches_the_certificates_before_the_agents():
    site = Site(1, 1).converge()
    site.variables["rke2_api_address"] = "k8s.example"
    assert "Run on the servers first" in site.refusal(["a1"])
    assert site.order() == [("restart", "s1"), ("join", "a1")]
    plan = site.plan()
    assert plan.hosts["s1"].config["tls-san"] == ["k8s.example"]
    assert (plan.hosts["a1"].action, plan.hosts["a1"].config["server"]) == ("refresh", "https://k8s.example:9345")


def test_a_first_install_locks_the_same_server_whatever_the_order_and_keeps_a_second_out():
    site = Site(3)
    site.servers.reverse()
    servers = site.plan(["s3"]).lock["servers"]
    assert [(each["host"], each["state"], each["blank"]) for each in servers[:2]] == [
        ("s1", "held", True),
        ("s2", "checked", True),
    ]
    site.rke2("s1")["lock"] = {"identity": "ann@laptop abc 7", "seconds_left": 90}
    assert "ann@laptop holds /run/kubemesh.lock" in site.refusal(["s3"])
    assert site.plan(is_dead=lambda _holder: True).lock["replaces"] == "ann@laptop abc 7"


def test_the_converge_of_an_operation_keeps_that_operations_lease():
    site = Site(3).converge()
    site.api["lease"] = site.rke2("s1")["lock"] = {"identity": "me", "seconds_left": 90}
    assert not site.plan(identity="me").has_work
    site.variables["rke2_config"] = {"debug": True}
    plan = site.plan(identity="me")
    assert (plan.lease["release"], plan.lock) == (False, None)


def test_a_cluster_that_was_founded_with_yamls_reading_of_its_token_is_still_taken():
    site = Site(rke2_token="0123456").converge()
    site.rke2("s1")["token"] = f"K10{'a' * 64}::server:42798"
    assert (site.refusal(), "the number that YAML makes" in str(site.plan().notes)) == ("", True)
