import itertools

import pytest
from lab_driver import DATA, STATE, eventually, pod, the_kubeconfig_works

ETCD_ONLY = {"disable-apiserver": True, "disable-controller-manager": True, "disable-scheduler": True}
VIP = "198.18.0.100"


def blank(lab, *names):
    for name in names:
        lab.control("wipe", name)
    (STATE / "kubeconfig").unlink(missing_ok=True)


def roles(lab, on):
    prefix = "node-role.kubernetes.io/"
    labels = {name: node["metadata"]["labels"] for name, node in lab.nodes(on).items()}
    return {name: {key.removeprefix(prefix) for key in keys if key.startswith(prefix)} for name, keys in labels.items()}


def test_disable_agent_is_refused_with_the_shapes_that_work(lab):
    run = lab.site(variables={"rke2_server_config": {"disable-agent": True}}, ok=False)
    assert "static pods" in run
    assert "docs/control-plane.md" in run


class TestDedicated:
    @pytest.fixture
    def shape(self, lab):
        return {
            "inventory": lab.inventory_with(rke2_servers=["server1"], rke2_agents=["agent1"]),
            "hosts": {"server1": {"rke2_node_taints": ["CriticalAddonsOnly=true:NoExecute"]}},
        }

    def test_the_server_comes_up_with_cilium_s_operator_and_no_agent(self, lab, shape):
        lab.site(**shape | {"inventory": lab.inventory_with(rke2_servers=["server1"])})
        assert lab.ready_nodes() == {"server1"}
        assert lab.get("-n kube-system deployment cilium-operator")["status"]["readyReplicas"] == 1
        lab.apply(pod("work"))
        conditions = eventually(lambda: lab.get("pod work")["status"].get("conditions"))
        assert "untolerated taint" in conditions[0]["message"]

    def test_workloads_and_add_ons_run_once_there_is_an_agent(self, lab, shape):
        lab.site(**shape)
        eventually(lambda: lab.get("pod work")["status"]["phase"] == "Running")
        assert lab.get("pod work")["spec"]["nodeName"] == "agent1"
        eventually(lambda: lab.get("ingressclasses")["items"])
        assert not lab.site(**shape).changed


class TestSplit:
    """The first server by name is one that cannot start a cluster."""

    SERVERS = ("server1", "server2", "server3")

    @pytest.fixture
    def shape(self):
        configs = {"server1": {"disable-etcd": True}, "server2": ETCD_ONLY, "server3": {"disable-etcd": True}}
        return {"hosts": {name: {"rke2_host_config": config} for name, config in configs.items()}}

    def test_etcd_and_the_control_plane_come_up_on_their_own_servers(self, lab, shape):
        blank(lab, "server1", "agent1")
        lab.site(**shape)
        wanted = {"server1": {"control-plane"}, "server2": {"etcd"}, "server3": {"control-plane"}, "agent1": set()}
        assert roles(lab, "server1") == roles(lab, "server3") == wanted
        assert lab.ready_nodes() == set(wanted)
        assert lab.etcd_members("server2") == ["server2"]
        assert the_kubeconfig_works()
        assert not lab.site(**shape).changed

    def test_a_change_restarts_one_server_at_a_time_after_a_snapshot_on_the_etcd_server(self, lab, shape):
        before, cluster = lab.started(*self.SERVERS, "agent1"), lab.cluster_id()
        change = {"rke2_server_config": {"kubelet-arg": ["max-pods=99"]}}
        lab.site(variables=change, **shape)
        after = lab.started(*self.SERVERS, "agent1")
        assert {name for name in before if before[name] != after[name]} == set(self.SERVERS)
        turns = sorted(after[name] for name in self.SERVERS)
        assert all(earlier[1] < later[0] for earlier, later in itertools.pairwise(turns))
        assert {lab.nodes()[name]["status"]["capacity"]["pods"] for name in self.SERVERS} == {"99"}
        assert "kubemesh-before-change" in lab.sh("server2", f"ls {DATA}/server/db/snapshots")
        assert {lab.cluster_id(name) for name in self.SERVERS} == {cluster}
        assert not lab.site(variables=change, **shape).changed

    def test_a_control_plane_server_is_removed_and_a_snapshot_restored_on_the_rest(self, lab, shape):
        lab.play("remove_node", "-e", "rke2_remove_node=server3", "-e", "rke2_confirm=server3", **shape)
        assert set(lab.nodes()) == {"server1", "server2", "agent1"}
        shape["inventory"] = lab.inventory_with(rke2_servers=["server1", "server2"], rke2_agents=["agent1"])
        lab.play("snapshot", "-e", "rke2_snapshot_name=split", **shape)
        name = lab.sh("server2", f"cd {DATA}/server/db/snapshots; ls split-*")
        lab.kubectl("create configmap after")
        lab.play("restore", "-e", f"rke2_restore_snapshot={name}", "-e", "rke2_confirm=kubemesh", **shape)
        assert "after" not in lab.kubectl("get configmaps -o name")
        assert lab.ready_nodes() == {"server1", "server2", "agent1"}


class TestExternal:
    SERVERS = ("server1", "server2")

    @pytest.fixture
    def shape(self, lab):
        files = {"cafile": "ca.crt", "certfile": "client.crt", "keyfile": "client.key"}
        config = {f"datastore-{kind}": f"/etc/datastore/{name}" for kind, name in files.items()}
        config["datastore-endpoint"] = "https://198.18.0.2:2379"
        variables = {"rke2_server_config": config, "rke2_api_vip": VIP}
        return {"inventory": lab.inventory_with(rke2_servers=self.SERVERS), "variables": variables}

    def test_missing_tls_files_are_named_before_any_change(self, lab, shape):
        blank(lab, "agent1", "server3", *self.SERVERS)
        run = lab.site(ok=False, **shape)
        assert "/etc/datastore/client.key" in run
        assert not run.changed

    def test_two_servers_share_one_external_etcd(self, lab, shape):
        lab.serve("etcd")
        for name, file in itertools.product(self.SERVERS, ("ca.crt", "client.crt", "client.key")):
            content = lab.sh("mirror", f"cat /run/etcd/{file}")
            lab.sh(name, f"install -D -m 0600 /dev/stdin /etc/datastore/{file}", content + "\n")
        lab.site(**shape)
        assert roles(lab, "server1") == roles(lab, "server2") == {name: {"control-plane"} for name in self.SERVERS}
        assert lab.ready_nodes() == set(self.SERVERS)
        assert not any(lab.host(name).file(f"{DATA}/server/db/etcd").exists for name in self.SERVERS)
        assert not lab.site(**shape).changed

    def test_a_snapshot_is_refused_and_a_change_rolls_without_one(self, lab, shape):
        assert "Use the datastore's tools" in lab.play("snapshot", ok=False, **shape)
        shape["variables"]["rke2_server_config"]["kubelet-arg"] = ["max-pods=99"]
        lab.site(**shape)
        assert {node["status"]["capacity"]["pods"] for node in lab.nodes().values()} == {"99"}

    def test_the_kubeconfig_outlives_the_server_that_holds_the_floating_address(self, lab):
        (holder,) = [name for name in self.SERVERS if f"{VIP}/" in lab.sh(name, "ip -brief address")]
        lab.control("stop", holder)
        eventually(the_kubeconfig_works)
        assert f"https://{VIP}:6443" in (STATE / "kubeconfig").read_text()
