import sys

import pytest

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _controller_tools as tools


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Put a program that prints this text on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def put(name, text):
        (tmp_path / name).write_text(f"#!/bin/sh\necho '{text}'\n")
        (tmp_path / name).chmod(0o755)

    return put


def test_a_missing_program_is_named_with_its_source(install):
    install("gcloud", "")
    assert tools.problems("Slurm", [tools.HELM, tools.GCLOUD]) == [
        "Slurm needs the program helm on the controller's PATH. See https://helm.sh/docs/intro/install/"
    ]


@pytest.mark.parametrize(("text", "said"), [("v3.7.2", "has 3.7.2"), ("Segmentation fault", "does not tell")])
def test_an_old_or_broken_program_is_refused(install, text, said):
    install("helm", text)
    (problem,) = tools.problems("Slurm", [tools.HELM])
    assert "needs helm 3.8 or later" in problem and said in problem


@pytest.mark.parametrize("version", [None, (12, 0, 1)])
def test_the_client_is_asked_for_in_the_interpreter_that_runs_ansible(monkeypatch, version):
    monkeypatch.setattr(tools, "package_version", lambda name: version if name == "kubernetes" else (1,))
    monkeypatch.setattr(tools, "has_collection", lambda name: True)
    (problem,) = tools.problems("Flux", client=True)
    assert f"{sys.executable} -m pip install --upgrade kubernetes" in problem


def test_jmespath_and_the_collections_are_named_with_the_way_to_get_them(monkeypatch):
    monkeypatch.setattr(tools, "package_version", lambda name: None if name == "jmespath" else (37, 0))
    monkeypatch.setattr(tools, "has_collection", lambda name: name != "kubernetes.core")
    package, collection = tools.problems("Flux", client=True)
    assert f"{sys.executable} -m pip install jmespath" in package
    assert "`ansible-galaxy collection install kubernetes.core`" in collection
