"""playbooks/awx.yml with the real awx.awx modules."""

import json
import os
import subprocess
import sys

import pytest
from awx import TOKEN
from lab_driver import ROOT, Run, eventually

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._automation._jobs import JOBS

URL = "http://127.0.0.1:8052"
VARIABLES = {
    "awx_project_url": "https://git.example.com/cluster.git",
    "awx_inventory": "homelab",
    "awx_credentials": "hosts",
    "awx_credential_types": True,
    "awx_image": "registry.example.com/kubemesh-ee:1",
}


class Awx:
    def __init__(self, pid):
        self.inside = ["nsenter", f"--net=/proc/{pid}/ns/net", "--"]

    def get(self, path):
        argv = [*self.inside, "curl", "-fs", "--noproxy", "*", "-H", f"Authorization: Bearer {TOKEN}", URL + path]
        return json.loads(subprocess.run(argv, capture_output=True).stdout or "null")

    def named(self, collection):
        return {item["name"]: item for item in self.get(f"/api/v2/{collection}/")["results"]}

    def play(self, *args, ok=True, **variables):
        env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "MOLECULE_"))}
        env.update(CONTROLLER_HOST=URL, CONTROLLER_OAUTH_TOKEN=TOKEN, no_proxy="127.0.0.1")
        argv = ["ansible-playbook", "playbooks/awx.yml", "-ilocalhost,", "-e", json.dumps(variables), *args]
        done = subprocess.run([*self.inside, *argv], cwd=ROOT, env=env, input="", capture_output=True, text=True)
        run = Run(done.returncode, done.stdout + done.stderr)
        assert (run.rc == 0) == ok, run
        return run


@pytest.fixture(scope="module")
def revision(tmp_path_factory):
    (path := tmp_path_factory.mktemp("awx") / "revision").write_text("first")
    return path


@pytest.fixture(scope="module")
def awx(revision):
    program = [sys.executable, ROOT / "tests/lab/standin/launch.py", "awx", "8052", ROOT, revision]
    script = 'ip link set lo up && echo up && exec "$@"'
    with subprocess.Popen(["unshare", "--net", "sh", "-c", script, "-", *program], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline() == b"up\n"
            awx = Awx(server.pid)
            eventually(lambda: awx.get("/api/v2/organizations/"))
            yield awx
        finally:
            server.kill()


def test_every_missing_or_mistyped_variable_is_named(awx):
    run = awx.play(ok=False, awx_inventroy="homelab")
    assert "awx_project_url is not set" in run
    assert 'Did you mean "awx_inventory"' in run


def test_check_mode_creates_nothing(awx):
    assert awx.play("--check", **{**VARIABLES, "awx_image": ""}).changed
    assert awx.named("projects") == {}


def test_the_project_has_a_template_for_bring_up_drift_and_each_day_2_playbook(awx):
    assert TOKEN not in awx.play("-v", **VARIABLES)
    assert awx.named("projects")["kubemesh"]["default_environment"] == 1
    templates = awx.named("job_templates")
    assert {each["playbook"] for each in templates.values()} == {job.playbook for job in JOBS}
    assert {"kubemesh: GKE", "kubemesh: Tenants", "kubemesh: Patch"} <= templates.keys()
    assert all(json.loads(each["extra_vars"]) == {"rke2_job": True} for each in templates.values())
    injectors = awx.named("credential_types")["kubemesh gcloud"]["injectors"]
    assert injectors["env"] == {"CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE": "{{ tower.filename }}"}
    assert [name for name, each in templates.items() if each["job_type"] == "check"] == ["kubemesh: Drift check"]
    assert awx.get(templates["kubemesh: Converge"]["url"] + "credentials/")["results"] == [{"id": 1}]


def test_a_destructive_job_asks_for_its_confirmation_and_offers_none(awx):
    for name in ("Restore", "Remove a node", "Reset"):
        template = awx.named("job_templates")[f"kubemesh: {name}"]
        asked = {each["variable"]: each for each in awx.get(template["related"]["survey_spec"])["spec"]}
        assert template["survey_enabled"]
        assert (asked["rke2_confirm"]["required"], asked["rke2_confirm"].get("default")) == (True, None)


def test_a_second_run_changes_nothing(awx):
    assert not awx.play(**VARIABLES).changed


def test_the_project_follows_its_repository(awx, revision):
    revision.write_text("second")
    assert awx.play(**VARIABLES).changed
    project = awx.named("projects")["kubemesh"]
    assert (project["scm_revision"], project["scm_update_on_launch"]) == ("second", True)
