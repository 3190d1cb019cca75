"""The recipes' own blocks, with no network. The scenario `recipes` runs them."""

import re
import shlex
import subprocess

import crd_schemas
import jsonschema
import pytest
import recipes
import yaml
from offline import ROOT, play

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _spec

HOSTS = "[rke2_servers]\ns1 ansible_host=203.0.113.11\n[rke2_agents]\na1 ansible_host=203.0.113.12\n[slurm_nodes]\na1\n"
FILES = [found for page in recipes.NAMES for found in recipes.files(page)]
OBJECTS = [item for name, text in FILES if name.startswith("files/") for item in yaml.safe_load_all(text)]


@pytest.fixture
def folder(tmp_path):
    folder = recipes.Folder(tmp_path, HOSTS)
    (tmp_path / "files/gateway-api.yaml").write_text("{apiVersion: v1, kind: Namespace, metadata: {name: example}}")
    return folder


def variables(page):
    found = {}
    for name, text in recipes.files(page):
        found = recipes.merged(found, yaml.safe_load(text)) if name.startswith("group_vars/") else found
    return found


def test_all_recipes_together_are_a_valid_inventory(folder):
    folder.add(*FILES)
    rc, output = play("-i", "hosts", cwd=folder.path)
    assert rc == 0 and "WARNING" not in output, output
    assert {name for page in recipes.NAMES for name in variables(page)} <= _spec.options().keys()


def test_the_mistakes_that_the_recipes_invite_are_refused(folder):
    folder.swaps = {
        "0 */6 * * *": "every six hours",
        '"oidc-groups-prefix=oidc:"': "oidc-groups-prefix=oidc:",
        "bucket: backups": "bucket: s3://backups",
    }
    folder.add(*FILES)
    rc, output = play("-i", "hosts", cwd=folder.path)
    assert rc != 0
    assert [word for word in ("every six hours", "kube-apiserver-arg", "s3://backups") if word not in output] == []


def test_the_plays_pass_ansibles_check(folder):
    folder.add(*FILES)
    first, *rest = [name for name, __ in FILES if "/" not in name]
    rc, output = play(*rest, "--syntax-check", "-i", "hosts", playbook=first, cwd=folder.path)
    assert rc == 0, output


@pytest.mark.parametrize("page", recipes.NAMES)
def test_commands_name_only_playbooks_and_variables_that_exist(page):
    script = "".join(recipes.blocks(page, "sh"))
    assert subprocess.run(["sh", "-n"], input=script, text=True).returncode == 0
    words = shlex.split(script.replace("\\\n", " "), comments=True)
    for word, following in zip(words, words[1:]):
        if word == "ansible-playbook":
            assert following in dict(recipes.files(page)) or (ROOT / following).is_file()
        elif word == "-e":
            _spec.coerce(*following.split("=", 1))


@pytest.mark.parametrize("page", recipes.NAMES)
def test_a_page_has_only_blocks_that_are_tested_and_ends_with_what_has_run(page):
    text = (recipes.PAGES / f"{page}.md").read_text()
    assert set(re.findall(r"^```(\w*)\n.*?^```", text, re.S | re.M)) <= {"yaml", "sh"}
    assert re.findall(r"^## (.*)", text, re.M)[-1] == "What has run"


def test_objects_fit_the_crds_that_upstreams_data_has(upstream):
    checked = []
    for item in OBJECTS:
        for file in upstream.glob(f"crds/{item['apiVersion'].partition('/')[0]}_{item['kind'].lower()}s.yaml"):
            crd_schemas.validate(item, file)
            checked.append(item["kind"])
    assert "CiliumLoadBalancerIPPool" in checked


def paths(values):
    for key, value in values.items():
        yield (key,)
        yield from ((key, *rest) for rest in (paths(value) if isinstance(value, dict) else ()))


def test_ciliums_values_are_those_of_the_real_chart(upstream):
    values, chart = variables("bgp-gateway")["rke2_chart_values"]["rke2-cilium"], "charts/rke2-cilium-1.19.601"
    defaults = yaml.load((upstream / f"{chart}.values.yaml").read_text(), yaml.CSafeLoader)
    assert set(paths(values)) <= set(paths(defaults))
    jsonschema.validate(values, yaml.load((upstream / f"{chart}.values.schema.json").read_text(), yaml.CSafeLoader))


def test_the_bgp_objects_and_the_gateway_refer_to_each_other():
    """Cilium advertises nothing, and says nothing, if one of these links is broken."""
    found = {item["kind"].removeprefix("Cilium"): item for item in OBJECTS}
    (peer,) = found["BGPClusterConfig"]["spec"]["bgpInstances"][0]["peers"]
    assert peer["peerConfigRef"]["name"] == found["BGPPeerConfig"]["metadata"]["name"]
    (family,) = found["BGPPeerConfig"]["spec"]["families"]
    assert family["advertisements"]["matchLabels"] == found["BGPAdvertisement"]["metadata"]["labels"]
    (advertisement,) = found["BGPAdvertisement"]["spec"]["advertisements"]
    service = {"matchLabels": found["Gateway"]["spec"]["infrastructure"]["labels"]}
    assert advertisement["selector"] == found["LoadBalancerIPPool"]["spec"]["serviceSelector"] == service
    assert found["HTTPRoute"]["spec"]["parentRefs"] == [{"name": found["Gateway"]["metadata"]["name"]}]
