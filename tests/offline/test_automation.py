"""The files for AWX, Semaphore, Galaxy and GitHub, through the tools that read them."""

import json
import subprocess
import sys
import tarfile
from pathlib import Path

import generate
import pytest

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


def test_ansible_builder_makes_a_build_context_with_helm_and_the_client(tmp_path):
    run("ansible-builder", "create", "--file=automation/execution-environment.yml", f"--context={tmp_path}")
    assert "/usr/local/bin/helm" in next(tmp_path.glob("*file")).read_text()
    assert "kubernetes>=" in (tmp_path / "_build/requirements.txt").read_text()


def test_semaphores_project_refers_only_to_what_it_holds():
    project = json.loads((ROOT / "automation/semaphore-project.json").read_text())
    names = {kind: [item["name"] for item in items] for kind, items in project.items() if kind != "meta"}
    assert all(len(each) == len(set(each)) for each in names.values())
    assert {item["ssh_key"] for item in project["repositories"] + project["inventories"]} <= set(names["keys"])
    for template in project["templates"]:
        assert template["repository"] in names["repositories"] and template["inventory"] in names["inventories"]
        assert [template["environment"]] == template["environments"] == names["environments"]
        assert (ROOT / template["playbook"]).is_file()
        assert isinstance(json.loads(template["arguments"]), list)


def test_actionlint_accepts_the_workflow():
    assert run("actionlint", *ROOT.glob(".github/workflows/*.yml")) == ""
