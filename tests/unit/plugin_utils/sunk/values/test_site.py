"""A site's policy, mounts and people, as each backend gets them."""

import base64
import json

import pytest
from slurm_planning import ADA, BACKENDS, SUNK_7, SUNK_8, Cluster, node

CPU, GPU = "cpu-16c-64g", "a100x8-16c-64g"
LDAP = {"uri": "ldap://ldap.example.com", "base": "dc=example,dc=com"}
every_backend = pytest.mark.parametrize("backend", BACKENDS.values(), ids=BACKENDS)


def slurm(backend, **variables):
    return Cluster(**backend).values(**variables)["slurm"]


def conf(values):
    return values.get("slurmConfig") or values["controller"]["extraConfMap"]


@every_backend
def test_policy_turns_on_what_slurm_needs_to_apply_it(backend):
    qos = [{"name": "low"}, {"name": "high", "priority": 1, "preempt": ["low"]}]
    accounts = [{"name": "a", "fair_share": 2, "max_gpus": 4}]
    assert conf(slurm(backend, sunk_qos=qos, sunk_accounts=accounts)).items() >= {
        "AccountingStorageEnforce": "associations,limits,qos",
        "AccountingStorageTRES": "gres/gpu",
        "PriorityType": "priority/multifactor",
        "PriorityWeightFairshare": "10000",
        "PriorityWeightQOS": "100000",
        "PreemptType": "preempt/qos",
    }.items()  # fmt: skip


@every_backend
def test_the_users_keys_win_and_lists_are_joined(backend):
    own = {"defmempernode": 1000, "SlurmdParameters": ["l3cache_as_socket"], "UsePAM": False}
    found = conf(slurm(backend, sunk_slurm_conf=own))
    assert (found["DefMemPerNode"], found["UsePAM"], "DefMemPerCPU" in found) == ("1000", "NO", False)
    assert found["SlurmdParameters"] == "numa_node_as_socket,l3cache_as_socket"


def test_a_partition_has_the_same_keys_under_each_backend():
    written = [{"name": "short", "groups": [GPU], "max_time": "1:00:00", "default": True, "accounts": ["users"]}]
    slinky, seven, eight = (slurm(backend, sunk_partitions=written) for backend in BACKENDS.values())
    keys = {"MaxTime": "01:00:00", "AllowAccounts": "users", "Default": "YES"}
    assert slinky["partitions"]["short"] == {"enabled": True, "nodesets": [GPU], "configMap": keys}
    assert eight["partitions"]["short"]["config"] == {"Nodes": GPU, **keys}
    assert dict(word.split("=") for word in seven["compute"]["partitions"]["short"].split()) == {"Nodes": GPU, **keys}
    assert (
        slinky["partitions"]["all"]["configMap"]["Default"] == eight["partitions"]["all"]["config"]["Default"] == "NO"
    )


@every_backend
def test_a_script_arrives_as_it_was_written(backend):
    script = '#!/bin/sh\necho "it\'s {{ .Values }}: $USER" # yes\n'
    cluster = Cluster(**backend, sunk_prolog=script)
    assert json.dumps(script) in json.dumps([cluster.values()["slurm"], list(cluster.made().values())])


class TestMounts:
    DATA = ({"path": "/data", "nfs": "nas:/data", "read_only": True},)

    def paths(self, container):
        return [mount["mountPath"] for mount in container["volumeMounts"]]

    def test_login_and_compute_pods_get_them_beside_home(self):
        slinky, seven, eight = (slurm(backend, sunk_mounts=list(self.DATA)) for backend in BACKENDS.values())
        for container in (slinky["loginsets"]["main"]["login"], slinky["nodesets"][CPU]["slurmd"], seven["global"]):
            assert self.paths(container) == ["/home", "/data"]
            assert container["volumeMounts"][1]["readOnly"]
        assert self.paths(eight["compute"]) == self.paths(eight["login"]["common"]["pod"]) == ["/data"]
        assert eight["storage"][0]["mountPath"] == "/home"

    @pytest.mark.parametrize("where", ["the group", "the defaults"])
    def test_a_raw_mount_is_added_to_ours(self, where):
        own = {"slurmd": {"volumeMounts": [{"name": "x", "mountPath": "/x"}]}, "podSpec": {"volumes": [{"name": "x"}]}}
        raw = {"nodesets": {CPU: own}} if where == "the group" else {"nodesetDefaults": own}
        group = slurm({}, sunk_chart_values={"slurm": raw})["nodesets"][CPU]
        assert sorted(self.paths(group["slurmd"])) == ["/home", "/x"]
        assert len(group["podSpec"]["volumes"]) == 2

    def test_so_it_is_with_sunk(self):
        raw = {"global": {"volumeMounts": [{"name": "x", "mountPath": "/x"}]}}
        assert self.paths(slurm(SUNK_7, sunk_chart_values={"slurm": raw})["global"]) == ["/home", "/x"]


class TestWhoMayLogIn:
    def test_slinky_lets_in_only_the_listed_users_of_a_sites_directory(self):
        def sshd(**ldap):
            return slurm({}, sunk_ldap={**LDAP, **ldap})["loginsets"]["main"]["extraSshdConfig"]

        assert sshd().startswith("AllowUsers root ada\n")
        assert "AllowUsers" not in sshd(everyone=True) + sshd(group="hpc")

    @pytest.mark.parametrize(
        ("ldap", "gate"),
        [({}, "(|(uid=ada))"), ({"group": "hpc", "group_dn": "cn=hpc (all)"}, r"(memberOf=cn=hpc \28all\29)")],
    )
    def test_sunk_7_caches_only_those_who_may(self, ldap, gate):
        maps = slurm(SUNK_7, sunk_ldap={**LDAP, **ldap})["nsscache"]["nsscacheConfig"]
        assert maps["passwd"]["ldap_filter"] == f"(&(objectClass=posixAccount){gate})"
        assert gate in maps["sshkey"]["ldap_filter"]

    def test_sunk_7_with_sssd_applies_the_group(self):
        values = slurm(SUNK_7, sunk_ldap={**LDAP, "group": "hpc", "client": "sssd"})
        assert "simple_allow_groups = hpc" in values["directoryService"]["directories"][0]["additionalConfig"]


def test_a_group_keeps_its_gid_and_sudo_is_for_those_who_have_it():
    users = [{**ADA, "groups": [{"name": "ml", "gid": 5000}], "sudo": True}, {**ADA, "name": "bob"}]
    images = {"login": "registry.example.com:5000/login:2"}
    made = Cluster().made(sunk_users=users, sunk_images=images)
    assert "dn: cn=ml,ou=groups" in base64.b64decode(made["Secret", "slurm-directory"]["data"]["users.ldif"]).decode()
    assert made["ConfigMap", "slurm-sudoers"]["data"]["users"] == '"ada" ALL=(ALL:ALL) NOPASSWD: ALL\n'
    image = slurm({}, sunk_images=images)["loginsets"]["main"]["login"]["image"]
    assert (image["repository"], image["tag"]) == ("registry.example.com:5000/login", "2")
    assert slurm(SUNK_8, sunk_users=users)["nsscache"]["sudoGroups"] == ["slurm-sudo"]


class TestHosts:
    def test_cgroup_v1_is_refused_unless_jobs_may_run_unconfined(self):
        cluster = Cluster()
        cluster.seen.with_cgroup_v1 = lambda nodes: [name for name in nodes if name == "g1"]
        assert cluster.refusal().startswith("g1: the host has cgroup v1")
        assert cluster.values(sunk_cgroups=False)["slurm"]["configFiles"]["cgroup.conf"] == "CgroupPlugin=disabled\n"

    def test_selinux_is_refused_with_local_path_unless_that_is_asked_for(self):
        cluster = Cluster()
        cluster.nodes["s1"]["metadata"]["annotations"] = {"rke2.io/node-args": '["server","--selinux","true"]'}
        assert cluster.refusal().startswith("s1: RKE2 runs with SELinux")
        assert cluster.refusal(sunk_storage_class="local-path") == ""

    def test_a_group_that_is_named_after_a_node_is_refused(self):
        assert "named after a node" in Cluster().refusal(
            sunk_node_groups=[{"name": "c1", "nodes": ["c1"]}, {"name": "gpu", "nodes": ["g1"]}]
        )

    def test_a_kubernetes_on_which_moco_fails_is_refused(self):
        cluster = Cluster()
        cluster.seen.version = "v1.35.2+rke2r1"
        assert "not 1.35.0 to 1.35.3" in cluster.refusal()

    def test_the_device_plugin_comes_first_and_alone(self):
        cluster = Cluster(node("s1"), node("g1"), sunk_device_plugin=True)
        assert list(cluster.values()) == ["device-plugin"]
        cluster.converge().nodes["g1"] = node("g1", gpus=8)
        assert cluster.converge().seen.record["groups"][GPU]["gpus"] == 8
        assert cluster.plan().steps == []


def test_authentiks_passwords_are_made_once_and_are_in_no_value():
    cluster = Cluster(sunk_authentik=True)
    assert "authentik" in cluster.values()
    assert "MARKER" not in json.dumps(cluster.values())
    assert cluster.converge().plan().steps == []


def test_a_diff_shows_the_change_and_no_secret():
    raw = {"accounting": {"slurmdbd": {"env": [{"name": "DB_PASSWORD", "value": "MARKER"}]}}}
    script = "#!/bin/sh\ncurl https://me:MARKER@example.com\n"
    plan = (
        Cluster().converge().plan(sunk_chart_values={"slurm": raw}, sunk_epilog=script, sunk_slurm_conf={"KillWait": 9})
    )
    assert "KillWait" in json.dumps(plan.diffs)
    assert "MARKER" not in json.dumps(plan.diffs)
