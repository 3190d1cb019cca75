"""The files for AWX, Semaphore, Galaxy and GitHub, through the tools that read them."""

import ast
import json
import re
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import generate
import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._automation import _awx, _jobs
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _spec
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._variables import Variables

ROOT = Path(__file__).resolve().parents[2]


def run(program, *args):
    beside = Path(sys.executable).with_name(program)
    done = subprocess.run(
        [beside if beside.exists() else program, *args], cwd=ROOT, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("path", generate.files(), ids=lambda path: path.name)
def test_a_generated_file_is_up_to_date(path):
    assert path.read_text() == generate.files()[path], "Run `make generate`."


def test_the_package_holds_the_product_and_no_lab_or_development_file(tmp_path):
    run("ansible-galaxy", "collection", "build", f"--output-path={tmp_path}")
    with tarfile.open(next(tmp_path.iterdir())) as archive:
        names = archive.getnames()
    assert {name.partition("/")[0] for name in names} == {
        *("CHANGELOG.md", "FILES.json", "LICENSE", "MANIFEST.json", "README.md"),
        *("automation", "docs", "inventories", "meta", "playbooks", "plugins", "roles"),
        *("bindep.txt", "requirements.txt", "requirements.yml"),
    }
    assert not [name for name in names if "__pycache__" in name]


def test_ansible_builder_makes_a_build_context_with_the_programs_and_the_client(tmp_path):
    run("ansible-builder", "create", "--file=automation/execution-environment.yml", f"--context={tmp_path}")
    recipe, script = next(tmp_path.glob("*file")).read_text(), tmp_path / "_build/programs/install-programs.sh"
    assert "centos:stream9" in recipe and "COPY _build/programs/install-programs.sh" in recipe
    run("sh", "-n", script)
    for program in ("helm", "flux", "sops", "gcloud", "gke-gcloud-auth-plugin"):
        assert f"/usr/local/bin/{program}\n" in script.read_text()
    assert f"FLUX={_spec.default('flux_version').lstrip('v')} " in script.read_text()
    assert "kubernetes>=" in (tmp_path / "_build/requirements.txt").read_text()


def test_every_playbook_that_an_operator_runs_on_a_cluster_is_a_job():
    without = {"awx", "describe", "download", "read_inventory", "validate", "sunk", "flux"}
    assert {Path(job.playbook).stem for job in _jobs.JOBS} == {p.stem for p in ROOT.glob("playbooks/*.yml")} - without


def test_no_survey_has_a_default_and_an_empty_answer_leaves_the_inventorys_value():
    asked = [each for template in _awx.templates("x") for each in template["survey"].get("spec", [])]
    assert not [each for each in asked if "default" in each]
    assert {"survey_rke2_client_namespace", "survey_rke2_snapshot_keep"} <= {each["variable"] for each in asked}
    for answer, expected in (("", "team"), (None, "team"), ("other", "other")):
        raw = {"rke2_client_namespace": "team", "survey_rke2_client_namespace": answer}
        variables = Variables(raw, SimpleNamespace(template=lambda value: value), None)
        assert variables.read(["rke2_client_namespace"]) == ({"rke2_client_namespace": expected}, [])


@pytest.mark.parametrize("example", ["production", "homelab"])
def test_the_files_beside_an_inventory_are_found_when_awx_hands_it_over_as_a_script(example, tmp_path):
    listed = run("ansible-inventory", f"--inventory=inventories/{example}/hosts", "--list")
    (tmp_path / "listed.json").write_text(listed)
    (script := tmp_path / "hosts").write_text(f"#!/bin/sh\ncat {tmp_path}/listed.json\n")
    script.chmod(0o755)
    playbook = Path(sys.executable).with_name("ansible-playbook")
    run("unshare", "--net", playbook, "playbooks/validate.yml", f"--inventory={script}", "--extra-vars=rke2_job=true")


def test_a_test_that_the_weekly_job_runs_is_marked_if_it_uses_what_only_the_stand_in_has():
    workflow = yaml.safe_load((ROOT / ".github/workflows/test.yml").read_text())
    unmarked = []
    for scenario in workflow["jobs"]["real-rke2"]["strategy"]["matrix"]["scenario"]:
        assert "198.18.0.2:" not in (ROOT / f"molecule/{scenario}/inventory.yml").read_text()
        for path in ROOT.glob(f"molecule/{scenario}/tests/test_*.py"):
            for test in (each for each in ast.parse(path.read_text()).body if getattr(each, "name", "")[:5] == "test_"):
                text = ast.unparse(test)
                if re.search(r"lab-status|/ .mirror/|198\.18\.0\.2/|/run/lab/", text) and "mark.stand_in" not in text:
                    unmarked.append(test.name)
    assert unmarked == []


def test_semaphores_project_refers_only_to_what_it_holds():
    project = json.loads((ROOT / "automation/semaphore-project.json").read_text())
    names = {kind: [item["name"] for item in items] for kind, items in project.items() if kind != "meta"}
    assert all(len(each) == len(set(each)) for each in names.values())
    assert {item["ssh_key"] for item in project["repositories"] + project["inventories"]} <= set(names["keys"])
    for template in project["templates"]:
        assert template["repository"] in names["repositories"] and template["inventory"] in names["inventories"]
        assert [template["environment"]] == template["environments"] == names["environments"]
        assert (ROOT / template["playbook"]).is_file()
        assert {vault["vault_key"] for vault in template["vaults"]} <= set(names["keys"])
        assert "rke2_job" in template["arguments"] and not template["allow_override_args_in_task"]
        assert isinstance(json.loads(template["arguments"]), list)


def test_actionlint_accepts_the_workflow():
    assert run("actionlint", *ROOT.glob(".github/workflows/*.yml")) == ""
