"""Changing a running cluster: order, quorum, versions, and what all servers share."""

import pytest
import yaml
from planning import NEW, NOW, OLD, Site

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _plan_text

DEBUG = {"rke2_config": {"debug": True}}


def changed(site, **variables):
    site.converge().variables.update(variables)
    return site


def test_servers_restart_one_at_a_time_behind_the_check_and_then_agents_in_batches():
    """Faults 7, 9 and 13."""
    waves = changed(Site(3, 50), **DEBUG).plan().waves
    assert [(wave.hosts, wave.guarded, wave.lease) for wave in waves[:3]] == [
        ([s], True, True) for s in ("s1", "s2", "s3")
    ]
    assert [wave.snapshot for wave in waves if wave.snapshot] == [waves[0].snapshot] == ["s1"]
    assert [len(wave.hosts) for wave in waves[3:]] == [10] * 5


def test_fifty_new_agents_join_at_once():
    """Fault 13."""
    assert [len(wave.hosts) for wave in Site(1, 50).plan().waves] == [1, 50]


@pytest.mark.parametrize(
    "variables",
    [
        {"rke2_node_taints": ["a=b:NoSchedule"], "rke2_node_labels": {"a": "b"}},
        {"rke2_config": {"cluster-cidr": "10.42.0.0/16", "debug": False, "cni": "cilium"}},
        {"rke2_chart_values": {"rke2-coredns": {"replicaCount": 3}}},
        {"cilium_l2_pools": ["203.0.113.200/29"]},
    ],
)
def test_what_leaves_rke2s_settings_the_same_restarts_nothing(variables):
    plan = changed(Site(1, 1), **variables).plan()
    assert plan.has_work
    assert {steps.action for steps in plan.hosts.values()} <= {"refresh", "nothing"}


@pytest.mark.parametrize("variables", [DEBUG, {"rke2_version": NEW}, {"rke2_registries": {"mirrors": {"*": {}}}}])
def test_files_on_disk_with_the_old_process_running_are_a_pending_restart(variables):
    """Fault 10."""
    site = changed(Site(1), **variables)
    site.write_files("s1", site.plan().hosts["s1"])
    assert site.order() == [("restart", "s1")]
    assert "s1: a restart is pending" in site.plan(parts=()).notes[0]
    assert not site.converge().plan().has_work


def test_files_that_changed_behind_an_unknown_process_are_a_pending_restart():
    site = Site(1).converge()
    site.rke2("s1")["running"] = None
    assert site.plan().hosts["s1"].reasons == ["its files changed after RKE2 started"]


def test_a_member_that_is_down_is_repaired_first_or_the_roll_is_refused():
    """Fault 8."""
    site = changed(Site(3), **DEBUG)
    site.stop("s3")
    assert site.order() == [("repair", "s3"), ("restart", "s1"), ("restart", "s2")]
    assert "s1: restarting it could cost etcd its quorum: of 3 members, s3 did not" in site.refusal(["s1"])
    assert site.order(["s3"]) == [("repair", "s3")]
    site.unreachable = {"s3"}
    assert "could cost etcd its quorum" in site.refusal()


def test_five_members_can_spare_a_second():
    site = changed(Site(5), **DEBUG)
    site.stop("s5")
    assert site.order(["s1"]) == [("restart", "s1")]


def test_stopped_services_whose_etcd_still_runs_start_one_at_a_time():
    site = Site(3).converge()
    for name in site.servers:
        site.stop(name, etcd_too=False)
    assert site.order() == [("restart", "s1"), ("restart", "s2"), ("restart", "s3")]


def test_a_single_server_gets_a_snapshot_a_warning_and_no_drain():
    plan = changed(Site(1), **DEBUG).plan()
    assert (plan.waves[0].snapshot, plan.hosts["s1"].drain) == ("s1", False)
    assert "The API is away while a server restarts" in plan.notes[0]


@pytest.mark.parametrize(
    ("running", "asked", "expected"),
    [(NOW, OLD, "not migrated back"), ("v1.34.3+rke2r2", NOW, "not migrated back"), (OLD, NEW, "go to v1.34 first")],
)
@pytest.mark.parametrize("limit", [None, ["a1"]])
def test_downgrades_and_skipped_minors_are_refused(running, asked, expected, limit):
    """Fault 12."""
    assert expected in changed(Site(1, 1, rke2_version=running), rke2_version=asked).refusal(limit)


@pytest.mark.parametrize("asked", ["v1.33.11+rke2r1", "v1.34.10+rke2r1"])
@pytest.mark.parametrize(
    ("running", "safe"), [("v1.33.4+rke2r1", False), ("v1.33.7+rke2r1", False), ("v1.33.7+rke2r2", True), (OLD, True)]
)
def test_etcd_3_6_may_only_follow_3_5_26(running, asked, safe):
    refusal = changed(Site(3, rke2_version=running), rke2_version=asked).refusal()
    assert refusal == "" if safe else "go to v1.33.10+rke2r3 first" in refusal


def test_a_cluster_that_is_halfway_to_etcd_3_6_may_finish():
    site = changed(Site(3, rke2_version="v1.33.4+rke2r1"), rke2_version=NOW)
    site.rke2("s1")["version"] = NOW
    site.start("s1")
    assert site.refusal() == ""
    assert "once removed" in " ".join(site.plan().notes)


def test_a_staged_binary_may_be_withdrawn_only_while_the_old_process_runs():
    site = changed(Site(3), rke2_version=NEW)
    site.write_files("s1", site.plan().hosts["s1"])
    site.variables["rke2_version"] = NOW
    assert site.plan().hosts["s1"].install
    site.stop("s1")
    assert "not migrated back" in site.refusal()


def test_no_agent_gets_ahead_of_a_server():
    """Fault 9."""
    site = changed(Site(2, 1), rke2_version=NEW)
    assert "a1: it would run v1.35.7+rke2r1, ahead of s1, s2" in site.refusal(["a1"])
    assert site.order() == [("restart", "s1"), ("restart", "s2"), ("restart", "a1")]


def test_a_deferred_upgrade_leaves_the_agents_binaries_alone():
    hosts = changed(Site(1, 1), rke2_version=NEW, rke2_allow_restart=False).plan().hosts
    assert [(steps.action, steps.install) for steps in hosts.values()] == [("defer", True), ("defer", False)]


def test_without_a_version_nothing_upgrades():
    assert not changed(Site(1, 1, rke2_version=OLD), rke2_version=None).plan(from_channel=NEW).has_work


@pytest.mark.parametrize(
    "config",
    [{"cluster-cidr": "10.50.0.0/16"}, {"service-cidr": "10.51.0.0/16"}, {"cni": "calico"}, {"data-dir": "/srv/x"}],
)
def test_fixed_settings_are_refused(config):
    assert f's1: "{next(iter(config))}" would change' in changed(Site(1), rke2_config=config).refusal()


@pytest.mark.parametrize(
    "variables",
    [{"rke2_chart_values": {"rke2-cilium": {"mtu": 1400}}}, {"rke2_config": {"disable": ["rke2-metrics-server"]}}],
)
def test_a_shared_change_needs_every_server(variables):
    """Fault 24."""
    site = changed(Site(3), **variables)
    assert "this run cannot change s2, s3" in site.refusal(["s1"])
    site.unreachable = {"s3"}
    assert "this run cannot change s3" in site.refusal()
    site.unreachable = set()
    site.converge()
    assert site.rke2("s1")["manifests"] == site.rke2("s2")["manifests"] == site.rke2("s3")["manifests"]


def test_a_joining_server_copies_what_the_others_have():
    site = Site(3).converge(["s1", "s2"])
    site.variables.update(rke2_chart_values={"rke2-cilium": {"mtu": 1400}}, rke2_config={"disable": ["rke2-coredns"]})
    site.converge(["s3"])
    assert site.rke2("s3")["manifests"] == site.rke2("s1")["manifests"]
    assert "disable" not in yaml.safe_load(site.rke2("s3")["files"][_paths.CONFIG])


@pytest.mark.parametrize(
    ("running", "asked", "config", "expected"),
    [
        ("v1.36.3+rke2r1", "v1.37.1+rke2r1", {}, "does not start with ingress-nginx alone"),
        ("v1.36.3+rke2r1", "v1.37.1+rke2r1", {"ingress-controller": "ingress-nginx"}, "ingress-nginx alone"),
        ("v1.36.3+rke2r1", "v1.37.1+rke2r1", {"ingress-controller": ["ingress-nginx", "traefik"]}, None),
        (NEW, "v1.36.3+rke2r1", {"disable": ["rke2-ingress-nginx"]}, "Traefik would take its place"),
        (NEW, "v1.36.3+rke2r1", {}, None),
    ],
)
def test_the_ingress_changes_of_1_36_and_1_37_are_caught_before_the_upgrade(running, asked, config, expected):
    site = changed(Site(1, rke2_version=running, rke2_config=config), rke2_version=asked)
    site.api["charts"] = [] if "disable" in config else ["rke2-ingress-nginx"]
    assert expected in site.refusal() if expected else site.refusal() == ""


def test_a_held_lease_refuses_changes_unless_its_holder_is_dead():
    site = Site(1).converge()
    site.api["lease"] = {"identity": "ann@laptop x 7", "seconds_left": 90}
    assert site.refusal() == ""
    site.variables.update(DEBUG)
    assert "ann@laptop holds the Lease" in site.refusal()
    assert site.plan(is_dead=lambda holder: True).lease["replaces"] == "ann@laptop x 7"


def test_a_dead_runs_lease_is_cleared_even_with_nothing_else_to_do_but_not_by_verifying():
    site = Site(1).converge()
    site.api["lease"] = {"identity": "ann@laptop x 7", "seconds_left": 90}
    assert site.plan(is_dead=lambda holder: True).has_work
    assert not site.plan(is_dead=lambda holder: True, parts=()).has_work
    assert not site.plan().has_work


def test_our_cordon_from_an_interrupted_run_is_lifted():
    site = Site(1, 1).converge()
    site.nodes["a1"].update(unschedulable=True)
    assert not site.plan().has_work
    site.nodes["a1"].update(cordoned_by_us=True)
    assert [(node["name"], node["uncordon"]) for node in site.plan().metadata] == [("a1", True)]


def test_a_server_whose_api_is_down_gets_its_fix_without_the_lease():
    site = changed(Site(1, 1), **DEBUG)
    site.stop("s1", etcd_too=False)
    site.api = None
    assert [(wave.hosts, wave.lease) for wave in site.plan().waves] == [(["s1"], False), (["a1"], True)]


def test_verifying_names_a_host_that_never_joined_instead_of_waiting_for_it():
    nodes = Site(1, 1).converge(["s1"]).plan(parts=()).nodes
    assert (nodes["s1"]["error"], nodes["a1"]["status"]) == ("", "NOT JOINED")


def test_the_plan_names_the_api_server_that_it_works_through():
    site = Site(3).converge()
    site.stop("s1")
    assert _plan_text.lines(site.plan(), ADDONS)[1] == "API server: https://203.0.113.2:6443 (s2)"


def test_neither_the_plan_nor_the_diff_shows_a_secret_whatever_its_key_or_whoever_wrote_it():
    site = Site().converge()
    site.rke2("s1")["files"][_paths.CONFIG] += "token: MARKER-server\n# token: MARKER\netcd-s3-secret-key: MARKER\n"
    site.variables["rke2_server_config"] = {
        "etcd-s3-proxy": "http://user:MARKER@proxy.example:3128",
        "etcd-extra-env": ["AWS_SECRET_ACCESS_KEY=MARKER"],
        "kube-apiserver-arg": ["token-auth-file=/etc/tokens"],
    }
    plan = site.plan()
    (diff,) = _plan_text.diffs(plan, site.planned_for)
    assert "MARKER" not in f"{plan.as_dict()} {diff}"
    assert ("token: <secret>" in diff["before"], "token-auth-file=/etc/tokens" in diff["after"]) == (True, True)
    assert "user:MARKER@proxy" in site.converge().rke2("s1")["files"][_paths.SECRETS]
    assert not site.plan().has_work
