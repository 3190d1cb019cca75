"""Jobs as AWX runs them: through ansible-runner, with a read-only project, no terminal and answers as text."""

import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from lab_driver import DATA, LAB, STATE

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._automation import _awx

TEMPLATES = {each["name"].removeprefix("x: "): each for each in _awx.templates("x")}


@pytest.fixture(scope="module")
def launch(lab, clone):
    lab.control("up", "--servers=1", "--agents=1")

    def launch(name, **answers):
        """Returns the status, what the job published, and all that was kept of it. Each job has a new home."""
        template, folder = TEMPLATES[name], Path(tempfile.mkdtemp(dir=lab.scratch))
        defaults = {each["variable"]: "" for each in template["survey"].get("spec", [])}
        variables = {"rke2_kubeconfig_path": "~/.kube/config", **template["extra_vars"], **defaults, **answers}
        options = [
            f"-i{lab.scenario}/inventory.yml",
            "-vvv",
            "--diff",
            *["--check"] * (template["job_type"] == "check"),
        ]
        (folder / "env").mkdir()
        (folder / "env/extravars").write_text(json.dumps(variables))
        runner = ["ansible-runner", "run", folder, f"--project-dir={clone}", f"--playbook={template['playbook']}"]
        runner += [f"--inventory={STATE}/hosts", "--ident=job", f"--cmdline={' '.join(options)}"]
        read_only = ["unshare", "--mount", "sh", "-ec", 'mount --bind -o ro "$0" "$0"; exec setsid "$@"', clone]
        argv = [LAB, "run", *read_only, "env", f"HOME={folder}", *runner]
        done = subprocess.run(argv, env=lab.env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        print(done.stdout[-4000:], done.stderr)
        assert not subprocess.run(["grep", "-rl", "client-key-data", folder], capture_output=True).stdout
        kept = folder / "artifacts/job"
        events = [json.loads(path.read_text()) for path in (kept / "job_events").glob("*.json")]
        (stats,) = (event["event_data"] for event in events if event["event"] == "playbook_on_stats")
        return (kept / "status").read_text(), stats["artifact_data"], json.dumps(events) + done.stdout

    return launch


def test_converge_publishes_the_nodes_and_no_event_holds_a_secret(lab, launch):
    status, published, events = launch("Converge")
    cluster = published["kubemesh_cluster"]
    assert (status, cluster["healthy"]) == ("successful", True)
    assert {host: node["this_run"] for host, node in cluster["nodes"].items()} == {
        "server1": "founded",
        "agent1": "joined",
    }
    agent = lab.sh("server1", f"cat {DATA}/server/agent-token").rpartition(":")[2]
    admin_key = lab.sh("server1", "grep client-key-data /etc/rancher/rke2/rke2.yaml")[-90:-30]
    assert [secret for secret in ("MARKER", agent, admin_key) if secret in events] == []


def test_the_drift_check_publishes_whether_there_is_drift(lab, launch):
    assert launch("Drift check")[1]["kubemesh_cluster"]["drift"] is False
    lab.sh("agent1", "echo 'debug: true' >> /etc/rancher/rke2/config.yaml")
    status, published, _ = launch("Drift check")
    assert (status, published["kubemesh_cluster"]["drift"]) == ("successful", True)
    assert published["kubemesh_cluster"]["changes"][0].startswith("agent1: ")
    status, published, _ = launch("Drift check", survey_rke2_fail_on_drift="true")
    assert (status, published["kubemesh_drift"]) == ("failed", {"drift": True, "parts": ["nodes"]})


def test_a_clients_kubeconfig_is_not_written_where_it_goes_with_the_job(launch):
    status, _, events = launch("Client kubeconfig", rke2_client_name="ci")
    assert status == "failed" and "mounted volume" in events


def test_a_snapshot_takes_its_answers_as_text(lab, launch):
    status, published, events = launch("Snapshot", rke2_snapshot_name="nightly", survey_rke2_snapshot_keep="3")
    assert (status, "MARKER" in events) == ("successful", False)
    assert lab.sh("server1", f"cd {DATA}/server/db/snapshots; ls nightly-*") in json.dumps(
        published["kubemesh_snapshot"]
    )


def test_a_removal_needs_the_right_answer(lab, launch):
    assert launch("Remove a node", rke2_remove_node="agent1", rke2_confirm="yes")[0] == "failed"
    assert launch("Remove a node", rke2_remove_node="agent1", rke2_confirm="agent1")[0] == "successful"
    assert set(lab.nodes()) == {"server1"}
