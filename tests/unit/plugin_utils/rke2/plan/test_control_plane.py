"""Dedicated servers, split servers, an external datastore, and the floating address."""

import base64

import pytest
import yaml
from planning import ETCD_ONLY, NEW, Site, address

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _vip
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.settings import _config

DATASTORE = {"datastore-endpoint": "postgres://rke2:MARKER@db.example/rke2"}
VIP = "203.0.113.99"


def split(apis=2, etcds=3, **variables):
    """The control-plane-only servers come first by name."""
    site = Site(apis + etcds, 1, **variables)
    for n, name in enumerate(site.servers):
        site.host_variables[name] = {"rke2_host_config": {"disable-etcd": True} if n < apis else ETCD_ONLY}
    return site


def config(site, name):
    return _config.effective(site.rke2(name)["files"])


def test_the_kubeconfig_is_known_by_an_etcd_servers_ca_when_a_restore_has_blanked_the_api_servers():
    site = split(1, 1).converge()
    site.wipe("s1")
    site.variables["rke2_kubeconfig_path"] = "/nowhere/kubeconfig"
    cluster = {"name": "kubemesh", "cluster": {"certificate-authority-data": base64.b64encode(b"the CA").decode()}}
    assert site.refusal(kubeconfig=yaml.safe_dump({"kind": "Config", "clusters": [cluster]})) == ""


class TestDedicated:
    def site(self, taint, agents=1, **variables):
        site = Site(1, agents, **variables)
        site.host_variables["s1"] = {"rke2_node_taints": [taint]}
        return site

    def test_cilium_s_operator_tolerates_the_servers(self):
        site = self.site("CriticalAddonsOnly=true:NoExecute")
        assert site.plan().hosts["s1"].config["node-taint"] == ["CriticalAddonsOnly=true:NoExecute"]
        values = yaml.safe_load(yaml.safe_load(site.manifests["rke2-cilium-config.yaml"])["spec"]["valuesContent"])
        assert "CriticalAddonsOnly" in [entry.get("key") for entry in values["operator"]["tolerations"]]

    def test_a_taint_that_would_keep_cilium_from_being_installed_is_refused(self):
        assert "use CriticalAddonsOnly=true:NoExecute" in self.site("dedicated=servers:NoSchedule").refusal()

    def test_a_cluster_with_nowhere_to_run_its_ingress_is_told_so(self):
        assert "Every node is tainted" in "".join(self.site("CriticalAddonsOnly=true:NoExecute", 0).plan().notes)


class TestSplit:
    def test_etcd_founds_and_an_api_comes_before_any_other_join(self):
        joins = [("join", name) for name in ("s1", "s2", "s4", "s5", "a1")]
        assert split().order() == [("found", "s3"), *joins]

    def test_servers_join_through_etcd_and_api_work_goes_to_the_others(self):
        site = split(rke2_api_vip=VIP).converge()
        assert {config(site, name)["server"] for name in ("s1", "s2")} == {"https://203.0.113.3:9345"}
        assert [member["node"] for member in site.etcd_members] == ["s3", "s4", "s5"]
        plan = site.plan()
        assert (plan.has_work, {steps.api_servers[0]["host"] for steps in plan.hosts.values()}) == (False, {"s1", "s2"})

    def test_an_upgrade_takes_a_snapshot_and_rolls_etcd_first(self):
        site = split().converge()
        site.variables["rke2_version"] = NEW
        waves = site.plan().waves
        assert [wave.hosts for wave in waves] == [["s3"], ["s4"], ["s5"], ["s1"], ["s2"], ["a1"]]
        assert (waves[0].snapshot, [wave.guarded for wave in waves]) == ("s3", [True] * 3 + [False] * 3)

    def test_a_joined_server_keeps_its_shape(self):
        site = Site(3).converge()
        site.host_variables["s2"] = {"rke2_host_config": {"disable-etcd": True}}
        assert "s2: it joined as a server with etcd and the API" in site.refusal()

    def test_wiped_etcd_servers_found_no_second_cluster(self):
        site = split(1, 1).converge()
        site.wipe("s2")
        assert "restore.yml" in site.refusal()

    def test_a_control_plane_server_never_starts_with_nobody_to_join(self):
        site = split(2, 1).converge(["s1", "s3"])
        site.stop("s1")
        site.unreachable.add("s3")
        assert "s2: no server that runs etcd could be seen" in site.refusal()

    def test_a_first_run_needs_both_kinds(self):
        assert "has an API server" in split(1, 1).refusal(["s2"])
        assert split(1, 1).refusal(["s1"])


class TestExternalDatastore:
    def test_its_password_stays_out_of_the_plan_and_of_config_yaml(self):
        site = Site(2, 1, rke2_server_config=DATASTORE)
        assert "MARKER" not in str(site.plan().as_dict())
        files = site.converge().rke2("s2")["files"]
        assert ("db.example" in files[_paths.CONFIG], "db.example" in files[_paths.SECRETS]) == (False, True)
        assert not site.plan().has_work

    def test_servers_roll_one_at_a_time_with_no_snapshot_and_a_word_on_backups(self):
        site = Site(2, rke2_server_config=DATASTORE).converge()
        site.variables["rke2_version"] = NEW
        plan = site.plan()
        assert [(wave.hosts, wave.snapshot, wave.lease) for wave in plan.waves] == [
            ([s], "", True) for s in site.servers
        ]
        assert "backups are yours" in "".join(plan.notes)

    def test_a_cluster_does_not_move_to_one(self):
        site = Site().converge()
        site.variables["rke2_server_config"] = DATASTORE
        assert "makes it one with an external datastore" in site.refusal()


class TestFloatingAddress:
    def daemon_sets(self, site):
        assert site.refusal() == ""
        objects = yaml.safe_load_all(site.manifests[_vip.MANIFEST])
        pods = [item["spec"]["template"]["spec"] for item in objects if item["kind"] == "DaemonSet"]
        return [({entry["name"]: entry.get("value") for entry in p["containers"][0]["env"]}, p) for p in pods]

    def test_it_is_in_every_certificate_and_agents_wait_for_it_and_join_through_it(self):
        site = Site(3, 1, rke2_api_vip=VIP)
        assert [wave.hosts for wave in site.plan().waves if wave.vip] == [["a1"]]
        site.converge()
        assert all(VIP in config(site, name)["tls-san"] for name in site.servers)
        assert config(site, "a1")["server"] == f"https://{VIP}:9345"
        assert VIP not in config(site, "s2")["server"]

    def test_the_kubeconfig_names_it(self):
        site = Site(rke2_api_vip=VIP, rke2_kubeconfig_path="/nowhere/kubeconfig")
        assert site.plan().kubeconfig["address"] == {"server": f"https://{VIP}:6443"}

    def test_it_is_never_taken_for_the_holder_s_own(self):
        site = Site(3, rke2_api_vip=VIP).converge()
        site.seen["s2"]["machine"]["addresses"].insert(0, address(f"{VIP}/32"))
        plan = site.plan()
        assert (plan.refusals, plan.has_work, plan.hosts["s2"].node_ip) == ([], False, ["203.0.113.2"])

    def test_one_that_something_else_holds_is_refused(self):
        site = Site(rke2_api_vip=VIP)
        site.seen["s1"]["machine"]["addresses"].append(address(f"{VIP}/32"))
        assert "set rke2_api_address to it instead" in site.refusal()

    def test_one_that_arp_cannot_announce_is_refused(self):
        assert "on none of its networks (203.0.113.0/24)" in Site(rke2_api_vip="198.51.100.9").refusal()

    def test_each_server_announces_on_its_own_link(self):
        site = Site(3, rke2_api_vip=VIP)
        site.seen["s3"]["machine"]["addresses"] = [address("203.0.113.3", "bond0")]
        found = {env["vip_interface"]: str(pod["affinity"]) for env, pod in self.daemon_sets(site)}
        assert ("['s3']" in found["bond0"], "['s1', 's2']" in found["eth0"]) == (True, True)

    def test_a_dual_stack_cluster_takes_one_of_either_family(self):
        ranges = {"cluster-cidr": "10.42.0.0/16,fd42::/56", "service-cidr": "10.43.0.0/16,fd43::/112"}
        site = Site(1, 1, rke2_api_vip="2001:db8::99", rke2_config=ranges)
        for n, seen in enumerate(site.seen.values(), 1):
            seen["machine"]["addresses"].append(address(f"2001:db8::{n}/64"))
        ((env, _),) = self.daemon_sets(site)
        assert (env["address"], env["vip_subnet"]) == ("2001:db8::99", "128")
        values = yaml.safe_load(yaml.safe_load(site.manifests["rke2-cilium-config.yaml"])["spec"]["valuesContent"])
        assert values["ipv6"]["enabled"]
        assert site.plan().hosts["a1"].kernel["sysctls"]["net.ipv6.conf.all.forwarding"] == 1
        agent = config(site.converge(), "a1")
        assert (agent["server"], agent["node-ip"]) == ("https://[2001:db8::99]:9345", "203.0.113.2,2001:db8::2")

    def test_adding_one_restarts_the_servers_before_any_agent_uses_it(self):
        site = Site(1, 1).converge()
        site.variables["rke2_api_vip"] = VIP
        assert "Run on the servers first" in site.refusal(["a1"])
        assert site.order()[0] == ("restart", "s1")

    def test_dropping_it_points_the_agents_back_at_a_server(self):
        site = Site(1, 1, rke2_api_vip=VIP).converge()
        del site.variables["rke2_api_vip"]
        site.converge()
        assert config(site, "a1")["server"] == "https://203.0.113.1:9345"
        assert "DaemonSet" not in site.rke2("s1")["manifests"].get(_vip.MANIFEST, "")


@pytest.mark.parametrize(
    ("variable", "key", "document"),
    [
        ("rke2_audit_policy", "audit-policy-file", {"kind": "Policy", "rules": [{"level": "Metadata"}]}),
        (
            "rke2_admission_config",
            "pod-security-admission-config-file",
            {"kind": "AdmissionConfiguration", "plugins": []},
        ),
    ],
)
def test_a_policy_reaches_the_api_servers_alone_and_an_edit_restarts_them(tmp_path, variable, key, document):
    path = tmp_path / "policy.yml"
    path.write_text(yaml.safe_dump(document | {"apiVersion": "v1"}))
    site = split(1, 1, **{variable: str(path)}).converge()
    assert [name for name in site.seen if key in config(site, name)] == ["s1"]
    assert yaml.safe_load(site.rke2("s1")["files"][config(site, "s1")[key]]) == yaml.safe_load(path.read_text())
    path.write_text("# a comment\n" + path.read_text())
    assert site.order() == []
    path.write_text(yaml.safe_dump(document | {"apiVersion": "v2"}))
    assert site.order() == [("restart", "s1")]
