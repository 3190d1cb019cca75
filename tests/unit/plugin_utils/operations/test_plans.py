"""The decisions of the day-2 playbooks, on clusters that the planner has built."""

import base64
import hashlib
import json

import pytest
import yaml
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from planning import NEW, NOW, OLD, SERVER_TOKEN, Site

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _backups
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._errors import grouped
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _client as _operation_client
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _operation
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _remove as _operation_remove
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _reset as _operation_reset
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _restore as _operation_restore
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _rotate as _operation_rotate
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._operations import _snapshot as _operation_snapshot
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan._state import Findings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _config

S3 = {"etcd-s3": True, "etcd-s3-bucket": "b", "etcd-s3-access-key": "MARKER-id", "etcd-s3-secret-key": "MARKER-key"}
HELD = {"identity": "ann@laptop abc 7", "seconds_left": 90}


def built(servers=3, agents=1, **variables):
    return Site(servers, agents, **variables).converge()


def decide(function, site, limit=None, file=None, **variables):
    """The operation, with its refusals and notes as text. `file` is the content of every file on the controller."""
    before = site.variables
    site.variables = {**before, **{f"rke2_{name}": value for name, value in variables.items()}}
    cluster, findings = site.cluster(limit), Findings()
    site.variables = before
    _operation.identify(cluster)
    operation = function(cluster, _operation.Controller(read=lambda _path: file), findings)
    operation.refusal, operation.notes = ("\n".join(grouped(found)) for found in (findings.refusals, findings.notes))
    assert "MARKER" not in repr({**vars(operation), "secrets": None})
    return operation


def kubeconfig(**cas):
    def cluster(ca):
        return {"certificate-authority-data": base64.b64encode(ca.encode()).decode(), "server": "https://x:6443"}

    config = {"apiVersion": "v1", "kind": "Config", "current-context": next(iter(cas))}
    config["clusters"] = [{"name": name, "cluster": cluster(ca)} for name, ca in cas.items()]
    config["users"] = [{"name": name, "user": {}} for name in cas]
    config["contexts"] = [{"name": name, "context": {"cluster": name, "user": name}} for name in cas]
    return yaml.safe_dump(config)


def bootstrap(token, agent="MARKER-agent"):
    passwords = f"{token},server,server,rke2:server\n{agent},node,node,rke2:agent\n"
    files = json.dumps({"PasswdFile": {"Content": base64.b64encode(passwords.encode()).decode()}})
    cipher = AESGCM(hashlib.pbkdf2_hmac("sha1", token.encode(), b"salt", 4096, 32))
    sealed = base64.b64encode(bytes(12) + cipher.encrypt(bytes(12), files.encode(), None)).decode()
    return {_backups.token_id(token): f"salt:{sealed}"}


def remove(site, name, **options):
    return decide(_operation_remove.decide, site, **{"remove_node": name, "confirm": name, **options})


def reset(site, **options):
    return decide(_operation_reset.decide, site, **{"confirm": "kubemesh", **options})


def restore(site, answers=None, holds=None, **options):
    snapshot = {"digest": "d", "bootstrap": bootstrap("MARKER-server"), "versions": [NOW], "ca": "the CA"}
    snapshot.update({"settings": None, **(holds or {})})
    found = {name: {"tokens": []} for name in site.servers}
    found[site.servers[-1]].update(source="/snapshots/daily", snapshot=snapshot)
    for name, answer in (answers or {}).items():
        found[name] = {**found[name], **answer} if answer else {"tokens": []}

    def both(cluster, controller, findings):
        early = _operation_restore.look(cluster, controller, findings)
        return early if findings.refusals else _operation_restore.decide(cluster, controller, findings, found)

    return decide(both, site, **{"confirm": "kubemesh", "restore_snapshot": "daily", **options})


def restored_config(operation):
    assert operation.refusal == ""
    return _config.effective({path: text for path, text in json.loads(operation.secrets["files"]).items() if text})


def rotate(site, **options):
    return decide(_operation_rotate.token, site, **options)


def client(site, **options):
    return decide(_operation_client.decide, site, **{"client_name": "ci", **options})


CHANGING = {
    "remove": lambda site, **options: remove(site, "a1", **options),
    "reset": reset,
    "restore": restore,
    "token": rotate,
    "certificates": lambda site, **options: decide(_operation_rotate.certificates, site, **options),
    "client": client,
}


@pytest.mark.parametrize("name", CHANGING)
def test_another_runs_lease_refuses_a_change_unless_it_is_broken(name):
    site = built()
    site.api["lease"] = HELD
    assert CHANGING[name](site).refusal.count("ann@laptop holds the Lease") == 1
    broken = CHANGING[name](site, break_lease="true")
    assert (broken.refusal, broken.lease["replaces"]) == ("", HELD["identity"])


@pytest.mark.parametrize("name", ["remove", "token", "certificates", "client"])
def test_an_unfinished_restore_comes_first(name):
    site = built()
    site.rke2("s2")["restoring"] = True
    assert "a restore has begun here" in CHANGING[name](site).refusal


@pytest.mark.parametrize("given", ["", "true", "other"])
@pytest.mark.parametrize(("name", "expected"), [("remove", "a1"), ("reset", "kubemesh"), ("restore", "kubemesh")])
def test_destruction_needs_the_name_as_confirmation(name, expected, given):
    assert f"-e rke2_confirm={expected}." in CHANGING[name](built(), confirm=given).refusal


class TestRemoval:
    def test_a_node_with_the_only_copy_of_a_volume_stays_unless_that_is_given_up(self):
        site = built()
        site.api["local_volumes"] = [{"claim": "slurm/slurm-nfs", "node": "a1", "folder": "/opt/pvc-1"}]
        assert "a1 holds the only copy of the volumes slurm/slurm-nfs in /opt/pvc-1" in remove(site, "a1").refusal
        assert remove(site, "s2").refusal == remove(site, "a1", abandon_volumes=True).refusal == ""

    def test_a_live_server_is_drained_and_wiped_from_another(self):
        steps = remove(built(), "s1").steps
        assert (steps["api"]["host"], steps["member"]["node"], steps["drain"]) == ("s2", "s1", "yes")
        assert steps["snapshot"]
        assert list(steps["data_dirs"]) == ["s1"]

    def test_the_last_server_stays(self):
        assert "the last server" in remove(built(1), "s1").refusal

    def test_a_healthy_server_stays_while_another_is_down_and_the_dead_one_may_go(self):
        site = built()
        site.stop("s3")
        site.unreachable.add("s3")
        assert "s3 did not report healthy" in remove(site, "s2").refusal
        dead = remove(site, "s3")
        assert (dead.refusal, dead.steps["drain"], dead.steps["data_dirs"]) == ("", "if alive", {})

    def test_without_quorum_the_way_is_a_restore(self):
        site = built(2)
        site.wipe("s2")
        assert "playbooks/restore.yml" in remove(site, "s2").refusal

    def test_a_wiped_member_is_not_drained(self):
        site = built()
        site.wipe("s2")
        steps = remove(site, "s2").steps
        assert (steps["member"]["node"], steps["drain"]) == ("s2", "")

    def test_a_dead_host_is_found_by_its_address(self):
        site = built()
        site.nodes["gb10"] = site.nodes.pop("a1")
        site.unreachable.add("a1")
        assert "If it is one of gb10" in remove(site, "a1").refusal
        site.host_variables["a1"] = {"ansible_host": "203.0.113.4"}
        assert remove(site, "a1").steps["node"] == "gb10"

    def test_a_misspelt_name_is_refused(self):
        assert "is no host and no node" in remove(built(), "a11").refusal

    def test_a_host_outside_the_limit_is_refused(self):
        assert "a1 is outside --limit" in remove(built(), "a1", limit=["s1"]).refusal
        assert "s2 is outside --limit" in remove(built(), "s2", limit=["s1"]).refusal

    def test_a_host_of_another_cluster_is_never_wiped(self):
        site = built()
        site.rke2("a1")["ca"] = "another CA"
        stale = remove(site, "a1")
        assert (stale.steps["in_cluster"], stale.steps["data_dirs"], stale.steps["drain"]) == (True, {}, "")
        del site.nodes["a1"]
        assert "belongs to another cluster" in remove(site, "a1").refusal

    def test_a_blank_host_does_not_take_the_node_of_its_namesake_with_it(self):
        site = built(1, 2)
        site.wipe("a2", forget=True)
        site.seen["a2"]["machine"]["hostname"] = "a1"
        assert 'the node "a1" is a1' in remove(site, "a2").refusal

    def test_a_server_that_was_moved_to_the_agents_still_leaves_etcd(self):
        site = built()
        site.agents.append(site.servers.pop())
        operation = remove(site, "s3")
        assert (operation.refusal, operation.steps["member"]["node"], operation.steps["drain"]) == ("", "s3", "yes")

    def test_a_run_that_was_cut_off_after_the_node_went_still_wipes_the_host(self):
        site = built()
        del site.nodes["a1"]
        steps = remove(site, "a1").steps
        assert (steps["in_cluster"], list(steps["data_dirs"])) == (False, ["a1"])


class TestReset:
    @pytest.mark.parametrize("stopped", [(), ("s2",), ("s1", "s2", "s3")])
    def test_a_member_of_a_cluster_that_goes_on_is_refused(self, stopped):
        site = built()
        for name in stopped:
            site.stop(name)
        assert "rke2_remove_node=s2" in reset(site, limit=["s2"]).refusal

    def test_servers_that_are_unseen_or_not_listed_count_as_going_on(self):
        site = built()
        site.unreachable.add("s3")
        assert "goes on with s3" in reset(site).refusal
        site.servers.remove("s3")
        assert "goes on with s3" in reset(site).refusal
        site.nodes["s3"]["ready"] = False
        assert reset(site).refusal == ""

    def test_a_server_that_etcd_has_dropped_may_go(self):
        site = built()
        site.stop("s2")
        site.etcd_members.pop(1)
        operation = reset(site, limit=["s2"])
        assert (operation.refusal, operation.stats["whole_cluster"]) == ("", False)

    def test_two_clusters_are_reset_one_at_a_time(self):
        site = built()
        site.rke2("s3")["ca"] = "another CA"
        assert "different clusters" in reset(site).refusal

    def test_only_the_end_of_the_cluster_touches_the_kubeconfig(self):
        options = {"kubeconfig_path": "/k", "file": kubeconfig(kubemesh="the CA")}
        assert reset(built(), **options).steps["forget"]["cas"] == ["the CA"]
        agent = reset(built(), limit=["a1"], **options)
        assert agent.steps["forget"]["cas"] == []
        assert "rke2_remove_node=a1" in agent.notes

    def test_other_clusters_stay_in_the_kubeconfig(self):
        left = yaml.safe_load(_operation_reset.without(kubeconfig(ours="the CA", work="another"), ["the CA"]))
        assert left == {**yaml.safe_load(kubeconfig(work="another")), "current-context": ""}
        assert _operation_reset.without(kubeconfig(ours="the CA"), ["the CA"]) is None
        assert _operation_reset.without("not: a kubeconfig", ["the CA"]) == "not: a kubeconfig"


class TestRestore:
    def test_the_server_with_the_file_loads_it_with_no_server_url_and_the_old_tokens(self):
        operation = restore(built())
        config = restored_config(operation)
        assert (operation.steps["first"], "server" in config) == ("s3", False)
        assert (config["token"], config["agent-token"]) == ("MARKER-server", "MARKER-agent")

    def test_the_agent_token_is_the_snapshots_or_none_if_it_had_none(self):
        older, shared = ({"bootstrap": bootstrap("MARKER-server", agent)} for agent in ("MARKER-then", "MARKER-server"))
        assert restored_config(restore(built(), holds=older))["agent-token"] == "MARKER-then"
        assert "agent-token" not in restored_config(restore(built(), holds=shared))
        stated = {"agent-token": "MARKER-agent"}
        assert "is not the snapshot's" in restore(built(), holds=older, server_config=stated).refusal

    def test_an_agent_token_that_cannot_be_read_is_taken_from_a_node_and_never_made_up(self):
        site, holds = built(1), {"bootstrap": {_backups.token_id("MARKER-server"): "another:form"}}
        site.wipe("s1")
        assert restored_config(restore(site, holds=holds, token=SERVER_TOKEN))["agent-token"] == "MARKER-agent"
        site.wipe("a1")
        assert "Set agent-token" in restore(site, holds=holds, token=SERVER_TOKEN).refusal

    def test_blank_servers_need_only_the_token(self):
        site = built(3, 0)
        for name in site.servers:
            site.wipe(name)
        assert "Set rke2_token to it" in restore(site).refusal
        operation = restore(site, token=SERVER_TOKEN)
        assert restored_config(operation)["agent-token"] == "MARKER-agent"
        assert operation.steps["replaced"] == ["s1", "s2"]
        assert operation.steps["hosts"]["s3"].install

    def test_a_kept_token_opens_a_snapshot_from_before_a_rotation(self):
        holds = {"bootstrap": bootstrap("MARKER-old")}
        assert "none here fits" in restore(built(), holds=holds).refusal
        kept = {"s1": {"tokens": ["MARKER-old"]}}
        operation = restore(built(), kept, holds)
        assert restored_config(operation)["token"] == "MARKER-old"
        assert "goes back to the token" in operation.notes

    def test_every_server_must_be_stopped(self):
        site = built()
        assert "s3: it is outside --limit" in restore(site, limit=["s1", "s2"]).refusal
        site.unreachable.add("s1")
        assert "s1: it could not be observed" in restore(site).refusal

    def test_a_missing_or_damaged_file_is_named(self):
        assert "was not found" in restore(built(), {"s3": None}).refusal
        damaged = {"s1": {"source": "/x", "problem": "it is damaged"}}
        assert "s1: /x cannot be restored: it is damaged" in restore(built(), {**damaged, "s3": None}).refusal
        assert restore(built(), damaged).refusal == ""

    @pytest.mark.parametrize(("taken", "asked"), [(NEW, NOW), (OLD, NEW)])
    def test_data_is_not_migrated_back_or_across_a_minor(self, taken, asked):
        assert f"set rke2_version to {taken}" in restore(built(), holds={"versions": [taken]}, version=asked).refusal

    def test_the_version_is_the_snapshots_unless_newer_nodes_survive(self):
        site, holds = built(), {"versions": [OLD]}
        assert restore(site, holds=holds, version="").stats["version"] == NOW
        assert "a1: it has v1.34" in restore(site, holds=holds, version=OLD).refusal
        for name in site.seen:
            site.wipe(name)
        assert restore(site, holds=holds, version="", token=SERVER_TOKEN).stats["version"] == OLD

    def test_the_ranges_must_be_the_snapshots(self):
        settings = {"cluster-cidr": ["10.8.0.0/16"], "cni": ["cilium"]}
        refusal = restore(built(), holds={"settings": settings}).refusal
        assert refusal.startswith('"cluster-cidr" is "10.42.0.0/16" in the inventory and "10.8.0.0/16"')
        assert "cni" not in refusal

    def test_agents_of_another_cluster_are_refused_and_servers_are_replaced(self):
        options = {"holds": {"ca": "older CA"}, "kubeconfig_path": "/k", "file": kubeconfig(kubemesh="the CA")}
        assert "a1: it joined another cluster" in restore(built(), **options).refusal
        operation = restore(built(3, 0), **options)
        assert (operation.refusal, operation.steps["forget"]["cas"]) == ("", ["the CA"])

    def test_s3_needs_its_keys(self):
        assert "lacks etcd-s3-bucket" in restore(built(), restore_from="s3").refusal
        operation = restore(built(rke2_server_config=S3), restore_from="s3")
        assert json.loads(operation.secrets["bucket"])["secret-key"] == "MARKER-key"


class TestRotation:
    def rotated(self, site):
        """As the playbook leaves the cluster just before its roll."""
        operation = rotate(site)
        for name, text in operation.secrets["credentials"].items():
            site.rke2(name)["files"][_paths.CREDENTIALS] = text
            site.rke2(name)["token_retired"] = name != "s1"
        site.rke2("s1")["token"] = f"K10{'a' * 64}::server:{operation.secrets['token']}"
        return operation.secrets["token"]

    def test_every_server_is_staged_and_then_restarted_and_the_agents_are_not(self):
        operation = rotate(built(), token="MARKER-new")
        assert (operation.refusal, list(operation.steps["stage"])) == ("", ["s1", "s2", "s3"])
        assert yaml.safe_load(operation.secrets["credentials"]["s1"])["agent-token"] == "MARKER-agent"
        assert "  Order: etcd snapshot > s1 > s2 > s3" in operation.lines

    def test_the_token_that_the_cluster_has_changes_nothing(self):
        assert not rotate(built(), token=SERVER_TOKEN).has_work

    @pytest.mark.parametrize(("servers", "stopped"), [(1, None), (3, None), (3, "s3")])
    def test_a_rotation_under_way_is_finished_and_not_begun_again(self, servers, stopped):
        site = built(servers)
        token = self.rotated(site)
        if stopped:
            site.stop(stopped)
        again = rotate(site)
        assert (again.refusal, again.secrets["token"], again.steps["rotator"]) == ("", token, None)

    def test_a_rotation_by_hand_is_finished(self):
        site = built()
        site.rke2("s2")["token"] = f"K10{'a' * 64}::server:MARKER-by-hand"
        operation = rotate(site)
        assert (operation.refusal, operation.secrets["token"]) == ("", "MARKER-by-hand")
        assert list(operation.steps["stage"]) == site.servers

    def test_every_server_must_be_up_and_inside_the_run(self):
        site = built()
        assert "s3: it is outside --limit" in rotate(site, limit=["s1", "s2"]).refusal
        site.stop("s3")
        assert "s3: rke2-server or its etcd is down" in rotate(site).refusal

    def test_a_drop_in_that_would_win_is_refused(self):
        site = built()
        site.rke2("s2")["files"][f"{_paths.DROP_IN_DIR}/90-mine.yaml"] = "token: MARKER-server\n"
        assert "would undo the rotation" in rotate(site).refusal

    def test_what_the_roll_would_refuse_is_refused_before_the_rotation(self):
        assert "Data is not migrated back" in rotate(built(), version=OLD).refusal

    def test_certificates_are_not_renewed_at_the_cost_of_quorum(self):
        site = built()
        assert decide(_operation_rotate.certificates, site, limit=["a1"]).steps["hosts"] == ["a1"]
        site.stop("s3")
        site.unreachable.add("s3")
        assert "could cost etcd its quorum" in decide(_operation_rotate.certificates, site).refusal


class TestSnapshot:
    def test_one_healthy_server_saves_and_all_list(self):
        site = built(rke2_server_config=S3)
        site.stop("s1")
        saving = decide(_operation_snapshot.decide, site).steps["calls"]
        listing = decide(_operation_snapshot.decide, site, snapshot_action="list").steps["calls"]
        assert [(call["host"], call["s3"]) for call in saving] == [("s2", True)]
        assert [(call["host"], call["s3"]) for call in listing] == [("s1", False), ("s2", True), ("s3", False)]

    def test_s3_is_listed_with_no_server_running(self):
        operation = decide(_operation_snapshot.decide, Site(rke2_server_config=S3), snapshot_action="list")
        assert operation.steps["calls"][0]["reads_bucket"]

    @pytest.mark.parametrize(
        ("variables", "said"),
        [
            ({"snapshot_action": "prune"}, "rke2_snapshot_keep is not set"),
            ({"snapshot_keep": "0"}, "rke2_snapshot_keep is 0"),
            ({"snapshot_name": "../x"}, 'rke2_snapshot_name is "../x"'),
            ({"snapshot_s3": "true"}, "the server has no bucket"),
            ({"snapshot_server": "a1"}, "Use one of: s1, s2, s3"),
            ({"snapshot_action": "list", "snapshot_fetch_dir": "/b"}, "copies a new snapshot"),
        ],
    )
    def test_bad_values_are_refused(self, variables, said):
        assert said in decide(_operation_snapshot.decide, built(), **variables).refusal


class TestClient:
    @pytest.mark.parametrize(
        ("options", "said"),
        [
            ({"client_name": ""}, "rke2_client_name is not set"),
            ({"client_name": "../CI"}, 'rke2_client_name is "../CI"'),
            ({"client_ttl": "0"}, "10m or more"),
            ({"client_ttl": "a day"}, "10m or more"),
            ({"client_role_kind": "Role"}, "Set rke2_client_namespace"),
            ({"client_path": "/k", "kubeconfig_path": "/k"}, "is the admin kubeconfig"),
            ({"file": kubeconfig(kubemesh="another CA")}, "holds another cluster"),
            ({"file": kubeconfig(kubemesh="the CA")}, 'also holds "kubemesh"'),
            ({"file": "my: notes"}, "is not a kubeconfig"),
        ],
    )
    def test_bad_values_and_other_files_are_refused(self, options, said):
        assert said in client(built(1), **options).refusal

    def test_its_own_file_is_reused(self):
        file = client(built(1)).steps["file"]
        text = _operation_client.render(file, None, "a.b.c")
        assert (client(built(1), file=text).refusal, _operation_client.token_in(text, file)) == ("", "a.b.c")

    def test_revoking_goes_on_and_leaves_a_file_that_is_not_the_clients(self):
        operation = client(built(1), client_state="revoked", file=kubeconfig(kubemesh="the CA"))
        assert (operation.refusal, operation.steps["file"]["path"]) == ("", "")


def test_a_restore_refuses_beforehand_what_its_closing_converge_would():
    site = built(
        rke2_manifests=[
            {"name": "own", "content": {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "own"}}}
        ]
    )
    site.rke2("s2")["manifests"]["kubemesh-extra-own.yaml"] = ""
    assert "s2: its manifest kubemesh-extra-own.yaml clashes with this run's" in restore(site).refusal


def test_a_restore_from_s3_gets_the_proxy_of_rke2s_service():
    site = built(rke2_server_config=S3, rke2_environment={"HTTPS_PROXY": "http://proxy:3128", "OTHER": "x"})
    operation = decide(_operation_restore.look, site, confirm="kubemesh", restore_snapshot="daily", restore_from="s3")
    bucket = json.loads(operation.secrets["bucket"])
    assert bucket["HTTPS_PROXY"] == "http://proxy:3128"
    assert "203.0.113.0/24" in bucket["NO_PROXY"]
    assert "OTHER" not in bucket


@pytest.mark.parametrize("name", ["remove", "reset"])
def test_a_wipe_says_that_rke2s_selinux_package_goes_too(name):
    site = built()
    assert "rke2-selinux" not in CHANGING[name](site).notes
    site.seen["a1"]["machine"].update(package_manager="dnf", selinux_policy=True)
    assert "a1: RKE2's uninstall script also removes every rke2-* package" in CHANGING[name](site).notes


@pytest.mark.parametrize("staged", [False, True])
def test_with_a_new_token_and_a_server_down_no_two_playbooks_point_at_each_other(staged):
    site = built()
    if staged:
        for name, text in rotate(site, token="MARKER-new").secrets["credentials"].items():
            site.rke2(name)["files"][_paths.CREDENTIALS] = text
    site.stop("s3", etcd_too=False)
    site.variables["rke2_token"] = "MARKER-new"
    assert rotate(site).steps["mend_first"] if staged else "Bring it up with site.yml" in rotate(site).refusal
    assert rotate(site.converge()).steps["rotator"]["host"] == "s1"
