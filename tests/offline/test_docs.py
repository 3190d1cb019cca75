"""Every example and link in the manual. A block's language says how it is checked; `text` is output."""

import re
import shlex
import subprocess

import pytest
import yaml
from kubernetes import client
from labcli import real
from offline import GOOD, ROOT, play

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _spec
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base._local_files import LocalFiles
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux import _settings as _flux_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._flux.tenants import _tenants
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._gke import _settings as _gke_settings
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _addon
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings import _settings as _sunk_settings

PAGES = sorted([ROOT / "README.md", *ROOT.glob("docs/**/*.md")])
# test_recipes.py takes each recipe's blocks together.
RECIPES = set(ROOT.glob("docs/recipes/*.md"))


def blocks(language):
    return [
        pytest.param(text, id=f"{page.stem}-{number}")
        for page in PAGES
        if page not in RECIPES
        for number, (kind, text) in enumerate(re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.S | re.M))
        if kind == language
    ]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    """The user's folder, with each file that an example names."""
    home = tmp_path_factory.mktemp("user")
    files = home / "files"
    files.mkdir()
    for name in ("deploy-key", "ada"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", files / name], check=True)
    subprocess.run(["age-keygen", "-o", files / "age.key"], check=True, capture_output=True)
    certificate = ["openssl", "req", "-x509", "-newkey=ed25519", "-nodes", "-subj=/CN=ca", "-keyout=/dev/null"]
    subprocess.run([*certificate, f"-out={files}/ca.crt"], check=True, capture_output=True)
    (files / "known_hosts").write_text(f"git.example.com {(files / 'ada.pub').read_text()}")
    (files / "audit-policy.yaml").write_text((ROOT / "molecule/hardened/audit-policy.yml").read_text())
    (files / "admission.yaml").write_text((ROOT / "molecule/hardened/admission.yml").read_text())
    for name in ("storage.yaml", "calico.yaml", "mesh-1.2.3.tgz"):
        (files / name).write_text("{apiVersion: v1, kind: Namespace, metadata: {name: example}}")
    cluster = {"server": "https://203.0.113.1:6443", "certificate-authority-data": "Y2E="}
    edge = {"clusters": [{"name": "edge", "cluster": cluster}], "users": [{"name": "edge", "user": {"token": "t"}}]}
    edge.update(
        {"contexts": [{"name": "edge", "context": {"cluster": "edge", "user": "edge"}}], "current-context": "edge"}
    )
    (files / "edge.yaml").write_text(yaml.safe_dump({"apiVersion": "v1", "kind": "Config", **edge}))
    return LocalFiles([str(home)])


def variable_problems(variables, local):
    """What the roles' own checks say of these variables."""
    problems = [f"{name} is not a variable" for name in variables if name not in _spec.options()]
    problems += _addon.settings(ADDONS, "server", variables, [], local).problems
    problems += _sunk_settings.resolve(variables, {}, local)[1]
    problems += _gke_settings.resolve({"gke_project": "my-project", **variables}, []).problems
    flux = _flux_settings.resolve({"flux_git_url": "https://git.example.com/fleet.git", **variables}, local)
    return problems + flux.problems + _tenants.parse(flux, local)[1]


def test_every_block_has_a_language_that_is_checked_or_is_output():
    kinds = {kind for page in PAGES for kind in re.findall(r"^```(\w*)\n.*?^```", page.read_text(), re.S | re.M)}
    # The scenario `default` runs the add-on whose files are marked `python` and `yml`.
    assert kinds == {"ini", "yaml", "sh", "json", "python", "yml", "text", "mermaid"}


@pytest.mark.parametrize("text", blocks("json"))
def test_a_part_of_the_real_programs_is_one_that_the_lab_takes(text, tmp_path, monkeypatch):
    (tmp_path / "part/root").mkdir(parents=True)
    (tmp_path / "part/part.json").write_text(text)
    monkeypatch.setenv("LAB_REAL", str(tmp_path))
    assert list(real.parts()) == ["part"]


@pytest.mark.parametrize("text", blocks("ini"))
def test_an_inventory_is_valid(text, tmp_path):
    hosts = re.findall(r"^(\w+)", text, re.M)
    rest = "" if "[rke2_servers]" in text else "\n".join([GOOD, "[rke2_agents]", *hosts])
    (tmp_path / "hosts").write_text(f"{text}\n{rest}\n")
    rc, output = play("-i", tmp_path / "hosts")
    assert rc == 0, output


@pytest.mark.parametrize("text", blocks("yaml"))
def test_variables_pass_the_roles_checks_and_plays_pass_ansibles(text, local, tmp_path):
    data = yaml.safe_load(text)
    if isinstance(data, list):
        plays = data if "hosts" in data[0] else [{"hosts": "all", "tasks": data}]
        (tmp_path / "play.yml").write_text(yaml.safe_dump(plays))
        rc, output = play("--syntax-check", "-ilocalhost,", playbook=str(tmp_path / "play.yml"))
        assert rc == 0, output
    elif "cni" in data:
        tenants = [{"name": f"tenant{n}", **yaml.safe_load(line)} for n, line in enumerate(text.splitlines())]
        assert variable_problems({"flux_tenants": tenants}, local) == []
    elif "spec" in data:
        assert data["spec"].keys() <= set(client.V1PodSpec.attribute_map.values())
        assert data["spec"]["containers"][0].keys() <= set(client.V1Container.attribute_map.values())
    else:
        assert variable_problems(data, local) == []


@pytest.mark.parametrize("text", blocks("sh"))
def test_a_command_names_only_playbooks_variables_and_targets_that_exist(text):
    assert subprocess.run(["sh", "-n"], input=text, text=True).returncode == 0
    targets = re.findall(r"^([\w-]+):(?!=)", (ROOT / "Makefile").read_text(), re.M)
    for words in (shlex.split(line, comments=True) for line in text.replace("\\\n", " ").splitlines()):
        for word, following in zip(words, words[1:]):
            if word == "ansible-playbook":
                assert (ROOT / re.sub(r"^kubemesh\.cluster\.(\w+)$", r"playbooks/\1.yml", following)).is_file()
            elif word == "make":
                assert following in targets
            elif word == "-e" and "=" in following:
                _spec.coerce(*following.split("=", 1))
        assert all((ROOT / word).exists() for word in words if word.startswith(("tests/", "automation/")))


def anchors(page):
    return {
        re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
        for title in re.findall(r"^#+ (.*)", page.read_text(), re.M)
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere_and_the_variables_in_the_prose_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
    others = {path.stem for pattern in ("plugins/*/*.py", "roles/*", "molecule/*") for path in ROOT.glob(pattern)}
    named = set(re.findall(r"`((?:rke2|cilium_l2|nvidia_gpu|sunk|gke|flux|awx)_[a-z_0-9]*[a-z0-9])(?:[`=]|: )", text))
    unknown = named - _spec.options().keys() - others - {"rke2_servers", "rke2_agents"}
    # That page's subject is other roles' variables.
    assert unknown == set() or page.stem == "migrating"


def linked(index):
    return {index.parent / path for path in re.findall(r"\]\(([\w/-]+\.md)", index.read_text())}


def test_the_readme_lists_every_page_and_the_recipes_index_every_recipe():
    index = ROOT / "docs/recipes/README.md"
    assert linked(ROOT / "README.md") - RECIPES == set(ROOT.glob("docs/**/*.md")) - RECIPES
    assert linked(index) == RECIPES - {index}
