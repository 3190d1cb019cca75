"""Every variable is passed as text, and unused ones as empty text, as an AWX survey does."""

import json
import stat
import subprocess

import yaml
from lab_driver import DATA, LAB, STATE, eventually

HOSTS = ("server1", "agent1")
SNAPSHOTS = "/srv/etcd/snapshots"
LOUD = ("-vvv", "--diff")


def operate(lab, playbook, *args, ok=True, env=None, **variables):
    extra = json.dumps({f"rke2_{name}": str(value) for name, value in variables.items()})
    return lab.play(playbook, "--extra-vars", extra, *args, ok=ok, env=env)


def passwords(lab):
    return [
        line.rpartition(":")[2]
        for line in lab.sh("server1", f"cat {DATA}/server/token {DATA}/server/agent-token").split()
    ]


def kubectl_as(path, *args):
    return subprocess.run([LAB, "run", "kubectl", f"--kubeconfig={path}", *args], capture_output=True, text=True)


def test_a_client_gets_only_its_role_and_loses_it_when_revoked(lab):
    path = lab.scratch / "ci.yaml"
    client = {"client_name": "ci", "client_path": path, "client_ttl": "1h", "client_role_kind": ""}
    run = operate(lab, "kubeconfig", *LOUD, client_namespace="default", client_role="edit", **client)
    token = yaml.safe_load(path.read_text())["users"][0]["user"]["token"]
    assert token[-40:] not in run
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert kubectl_as(path, "create", "configmap", "from-ci").returncode == 0
    assert "Forbidden" in kubectl_as(path, "get", "pods", "--namespace=kube-system").stderr

    operate(lab, "kubeconfig", client_namespace="", **client)
    assert token in path.read_text()
    assert kubectl_as(path, "get", "pods", "--namespace=kube-system").returncode == 0
    assert "forbidden" in kubectl_as(path, "create", "configmap", "again").stderr
    assert not operate(lab, "kubeconfig", **client).changed

    copy = lab.scratch / "leaked.yaml"
    copy.write_text(path.read_text())
    operate(lab, "kubeconfig", client_state="revoked", **client)
    assert not path.exists()
    eventually(lambda: "logged in" in kubectl_as(copy, "get", "pods").stderr)


def test_snapshots_go_to_s3_and_the_controller_and_only_their_series_is_pruned(lab):
    assert lab.host("server1").file(SNAPSHOTS).mode == 0o700
    # More than RKE2's own five, whose names all begin with `daily`.
    names = "daily daily-a daily-b daily-c daily-d daily-e"
    lab.sh("server1", f"for name in {names}; do rke2 etcd-snapshot save --etcd-s3-retention=0 --name $name; done")
    # A scheduled snapshot is under way until ours has been refused once.
    refused = "until journalctl -u rke2-server | grep -q 'already in progress'; do sleep 0.5; done"
    lab.sh("server1", f'systemd-run flock /run/lab/snapshot.lock sh -c "{refused}"')
    lab.kubectl("create configmap before --from-literal=key=kept")
    folder = lab.scratch / "backups"
    options = {"snapshot_name": "daily", "snapshot_keep": 1, "snapshot_fetch_dir": folder, "snapshot_s3": ""}
    run = operate(lab, "snapshot", *LOUD, env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"}, **options)

    copy, tokens = sorted(folder.iterdir())
    others = lab.sh("server1", f"cd {SNAPSHOTS}; ls daily-?-*").split()
    listed = json.loads(lab.sh("server1", "rke2 etcd-snapshot ls --output json"))["items"]
    assert sorted(item["spec"]["snapshotName"] for item in listed) == sorted([copy.name, *others] * 2)
    assert len(others) == 5
    assert {stat.S_IMODE(path.stat().st_mode) for path in (copy, tokens)} == {0o600}
    assert passwords(lab)[0] in tokens.read_text()
    assert [secret for secret in (*passwords(lab), "MARKER") if secret in run] == []
    assert copy.name in run.output.partition("CUSTOM STATS")[2]


def test_check_mode_shows_the_steps_and_writes_nothing(lab):
    name = lab.sh("server1", f"cd {SNAPSHOTS}; ls daily-server1-*")
    before = lab.disk_state(*HOSTS), lab.started(*HOSTS), lab.sh("server1", f"ls {SNAPSHOTS}")
    for playbook, variables, said in (
        ("snapshot", {"snapshot_name": "daily", "snapshot_keep": 1}, f"Would delete {name}"),
        ("restore", {"confirm": "kubemesh", "restore_snapshot": name}, "checksum and token are right"),
        ("rotate_token", {}, "restart (changed token)"),
        ("rotate_certs", {}, "Order: etcd snapshot > server1 > agent1"),
        ("remove_node", {"remove_node": "gb10", "confirm": "gb10"}, "drain, delete the Node gb10, remove RKE2"),
        ("reset", {"confirm": "kubemesh"}, "keep the snapshots"),
        ("kubeconfig", {"client_name": "dry", "client_path": lab.scratch / "dry"}, "create the service account"),
    ):
        run = operate(lab, playbook, "--check", **variables)
        assert said in run
        assert run.changed
    assert (lab.disk_state(*HOSTS), lab.started(*HOSTS), lab.sh("server1", f"ls {SNAPSHOTS}")) == before
    assert lab.get("serviceaccounts -A --field-selector=metadata.name=dry")["items"] == []
    assert (STATE / "kubeconfig").exists()


def test_a_rotated_token_is_in_use_and_never_shown(lab):
    (old, agent), started = passwords(lab), lab.started("agent1")
    run = operate(lab, "rotate_token", *LOUD)
    new = passwords(lab)[0]
    probe = "curl -sk -o /dev/null -w '%{http_code}' -K - https://127.0.0.1:9345/v1-rke2/encrypt/status"
    assert [lab.sh("server1", probe, f'user = "server:{password}"') for password in (old, new)] == ["401", "200"]
    assert [secret for secret in (old, new, agent) if secret in run] == []
    assert new not in lab.sh("server1", "journalctl --no-pager")
    assert (passwords(lab)[1], lab.started("agent1")) == (agent, started)


def test_a_damaged_snapshot_or_a_wrong_token_is_refused_before_anything_stops(lab):
    started = lab.started(*HOSTS)
    lab.sh("server1", f"head -c 20000 {SNAPSHOTS}/daily-server1-* > /var/tmp/short.zip")
    assert "damaged zip" in operate(lab, "restore", ok=False, confirm="kubemesh", restore_snapshot="/var/tmp/short.zip")

    # This one is from just after the rotation, so the old token's key is still in its history.
    name = lab.sh("server1", f"cd {SNAPSHOTS}; ls kubemesh-before-change-*")
    old = json.loads(lab.sh("server1", "cat /var/backups/kubemesh/tokens/*"))["token"]
    run = operate(lab, "restore", ok=False, confirm="kubemesh", restore_snapshot=name, token=old)
    assert "rke2_token is not the token of the snapshot's time" in run
    assert lab.started(*HOSTS) == started


def test_a_restore_from_s3_uses_the_token_from_before_the_rotation_and_keeps_the_old_data(lab):
    name = lab.sh("server1", f"cd {SNAPSHOTS}; ls daily-server1-*; rm daily-server1-*")
    lab.kubectl("delete configmap before")
    lab.kubectl("create configmap after")
    secrets = passwords(lab)
    run = operate(lab, "restore", *LOUD, confirm="kubemesh", restore_snapshot=name, restore_from="s3", token="")
    assert {item["metadata"]["name"] for item in lab.get("configmaps")["items"]} & {"before", "after"} == {"before"}
    assert lab.ready_nodes() == {"server1", "gb10"}
    assert lab.host("agent1").service("rke2-agent").is_enabled
    assert lab.sh("server1", f"ls {DATA}/before-restore-*/server/db/etcd/member/snap/db")
    assert [secret for secret in (*secrets, *passwords(lab), "MARKER") if secret in run] == []


def test_a_reinstalled_agent_is_removed_by_the_command_that_site_gives_and_joins_again(lab):
    """Fault 6."""
    lab.control("wipe", "agent1")
    assert "rke2_remove_node=gb10" in lab.site(ok=False)
    operate(lab, "remove_node", remove_node="gb10", confirm="gb10")
    lab.site()
    assert lab.ready_nodes() == {"server1", "gb10"}


def test_a_live_agent_is_removed_and_wiped(lab):
    operate(lab, "remove_node", remove_node="agent1", confirm="agent1")
    assert set(lab.nodes()) == {"server1"}
    assert lab.sh("agent1", "ls -d /usr/local/bin/rke2* /etc/rancher /var/lib/rancher /var/lib/kubemesh || true") == ""
    assert lab.get("leases -n kube-system --field-selector=metadata.name=kubemesh-roll")["items"] == []


def test_a_reset_deletes_the_kept_snapshots_and_tokens_when_told_to(lab):
    operate(lab, "reset", confirm="kubemesh", keep_snapshots="false")
    assert lab.sh("server1", "ls -d /var/lib/rancher /var/backups/kubemesh || true") == ""
    assert not (STATE / "kubeconfig").exists()
