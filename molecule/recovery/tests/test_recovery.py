import os
import signal
import subprocess

from lab_driver import DATA, ROOT, STATE, eventually

SERVERS = ("server1", "server2", "server3")
HOSTS = (*SERVERS, "agent1")
CONFIRM = {"rke2_confirm": "kubemesh"}


def removal(name):
    return {"rke2_remove_node": name, "rke2_confirm": name}


def interrupt(lab, playbook, at, variables):
    """Kill a run when it reaches the task of this name."""
    options = {"cwd": ROOT, "env": lab.env, "stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(lab.command(playbook, variables=variables), start_new_session=True, **options) as run:
        seen = ""
        while at not in seen:
            line = run.stdout.readline()
            assert line, seen
            seen += line
        os.killpg(run.pid, signal.SIGKILL)


def certificates(lab):
    pattern = f"{DATA}/agent/*-kubelet.crt {DATA}/server/tls/serving-kube-apiserver.crt"
    return {line for name in HOSTS for line in lab.sh(name, f"sha256sum {pattern} || true").splitlines()}


def test_an_interrupted_token_rotation_is_finished_by_the_roll_that_renews_the_certificates(lab):
    wanted = {"rke2_token": "MARKER-rotated"}
    before, admin = certificates(lab), (STATE / "kubeconfig").read_text()
    interrupt(lab, "rotate_token", "Rotate the token in the cluster", wanted)
    lab.play("rotate_token", variables={**wanted, "rke2_allow_restart": False})
    assert "Finish the rotation" in lab.play("rotate_token", "--check", variables=wanted)

    lab.sh("agent1", f"mkdir {DATA}/server")  # as RKE2's SELinux package does
    lab.play("rotate_certs", variables=wanted)
    assert {lab.sh(name, f"cat {DATA}/server/token").rpartition(":")[2] for name in SERVERS} == {"MARKER-rotated"}
    assert len(certificates(lab) - before) == len(before) == 11
    assert (STATE / "kubeconfig").read_text() != admin
    turns = sorted(lab.started(*HOSTS).items(), key=lambda item: item[1])
    assert turns[-1][0] == "agent1"
    assert all(earlier[1] < later[0] for (_, earlier), (_, later) in zip(turns, turns[1:]))


def test_three_running_servers_go_back_to_a_snapshot_and_their_old_data_is_kept(lab):
    lab.kubectl("create configmap earlier")
    lab.play("snapshot", variables={"rke2_snapshot_name": "good", "rke2_snapshot_server": "server2"})
    lab.kubectl("delete configmap earlier")
    lab.kubectl("create configmap later")
    name = lab.sh("server2", f"cd {DATA}/server/db/snapshots; ls good-*")

    lab.play("restore", variables={**CONFIRM, "rke2_restore_snapshot": name})
    for server in SERVERS:
        assert {"earlier", "later"}.intersection(lab.kubectl("get configmaps", server).split()) == {"earlier"}
        assert lab.sh(server, f"find {DATA}/before-restore-* -path '*/member/snap/db'") != ""
    assert lab.etcd_members() == list(SERVERS)
    assert lab.ready_nodes() == set(HOSTS)


def test_objects_are_back_after_all_servers_are_wiped_and_an_interrupted_restore_is_run_again(lab):
    lab.kubectl("create secret generic precious --from-literal=key=kept")
    cluster, agent_token = lab.cluster_id(), lab.sh("server1", f"cat {DATA}/server/agent-token")
    lab.play("snapshot", variables={"rke2_snapshot_fetch_dir": str(lab.scratch / "backups")})
    for name in SERVERS:
        lab.control("wipe", name)

    copy = min((lab.scratch / "backups").iterdir())
    variables = {**CONFIRM, "rke2_restore_from": "controller", "rke2_restore_snapshot": str(copy)}
    interrupt(lab, "restore", "Start RKE2]", variables)
    assert "a restore has begun here and did not finish" in lab.site(ok=False)
    lab.play("restore", variables=variables)

    assert {lab.cluster_id(name) for name in SERVERS} == {cluster}
    assert lab.get("secret precious", on="server3")["data"] == {"key": "a2VwdA=="}
    assert lab.etcd_members() == list(SERVERS)
    assert lab.ready_nodes() == set(HOSTS)
    assert lab.sh("server2", f"cat {DATA}/server/agent-token") == agent_token


def test_a_wiped_member_is_removed_by_the_command_that_site_gives_and_joins_again(lab):
    """Fault 2. Its Node is gone too, as when a server dies while it joins."""
    assert "goes on with server1, server3" in lab.play("reset", "--limit=server2", variables=CONFIRM, ok=False)
    lab.control("wipe", "server2")
    lab.kubectl("""patch node server2 --type=merge -p '{"metadata": {"annotations": null}}'""")
    lab.kubectl("delete node server2")
    assert lab.etcd_members() == list(SERVERS)
    assert "rke2_remove_node=server2" in lab.site(ok=False)
    assert "would have no quorum" in lab.play("remove_node", variables=removal("server3"), ok=False)

    lab.play("remove_node", variables=removal("server2"))
    assert lab.etcd_members() == ["server1", "server3"]
    lab.site()
    assert lab.etcd_members() == list(SERVERS)


def test_a_dead_server_that_has_left_the_inventory_is_removed(lab):
    lab.control("stop", "server3")
    inventory = lab.inventory_with(rke2_servers=["server1", "server2"], rke2_agents=["agent1"])
    assert "Its host was not wiped" in lab.play("remove_node", variables=removal("server3"), inventory=inventory)
    assert lab.etcd_members() == ["server1", "server2"]
    assert "server3" not in lab.nodes()


def test_the_first_server_is_removed_from_two_and_the_last_is_refused(lab):
    inventory = lab.inventory_with(rke2_servers=["server1", "server2"], rke2_agents=["agent1"])
    lab.play("remove_node", variables=removal("server1"), inventory=inventory)
    assert lab.etcd_members("server2") == ["server2"]
    assert not lab.host("server1").file(DATA).exists
    assert "https://198.18.0.12:6443" in (STATE / "kubeconfig").read_text()
    eventually(lambda: lab.ready_nodes("server2") == {"server2", "agent1"})
    assert "the last server" in lab.play("remove_node", variables=removal("server2"), inventory=inventory, ok=False)


def test_a_reset_leaves_only_the_snapshots_and_site_installs_again(lab):
    """Fault 27."""
    inventory, hosts = lab.inventory_with(rke2_servers=["server2"], rke2_agents=["agent1"]), ("server2", "agent1")
    cluster, snapshots = lab.cluster_id("server2"), lab.sh("server2", f"ls {DATA}/server/db/snapshots")
    agent_token = lab.sh("server2", f"cat {DATA}/server/agent-token")
    cilium = "{ ip link; ip rule; iptables-save; } | grep -iE 'cilium|lookup 2004' || true"
    for name in hosts:
        lab.sh(name, "ip rule add pref 9 fwmark 0x200/0xf00 lookup 2004; iptables -A INPUT -p tcp --dport 22 -j ACCEPT")
        assert "cilium_host" in lab.sh(name, cilium)

    lab.play("reset", variables=CONFIRM, inventory=inventory)
    for name in hosts:
        assert lab.sh(name, cilium) == ""
        assert "--dport 22" in lab.sh(name, "iptables-save")
        assert lab.sh(name, "pgrep -l 'rke2|kube|etcd|containerd' || true") == ""
        folders = "/etc /etc/sysctl.d /etc/modules-load.d /var/lib /var/cache /usr/local/bin"
        assert lab.sh(name, f"find {folders} -maxdepth 1 | grep -E 'rancher|kube|rke2' || true") == ""
    assert lab.sh("server2", "ls /var/backups/kubemesh/snapshots") == snapshots != ""
    assert not lab.play("reset", variables=CONFIRM, inventory=inventory).changed

    lab.site(inventory=inventory)
    assert lab.cluster_id("server2") != cluster
    assert lab.ready_nodes("server2") == set(hosts)

    # The kept snapshot and token are enough to have the old cluster back in place of the new one.
    lab.play("reset", "--limit=agent1", variables=CONFIRM, inventory=inventory)
    lab.play("restore", variables={**CONFIRM, "rke2_restore_snapshot": snapshots.split()[-1]}, inventory=inventory)
    assert (lab.cluster_id("server2"), lab.sh("server2", f"cat {DATA}/server/agent-token")) == (cluster, agent_token)
    assert lab.ready_nodes("server2") >= set(hosts)
