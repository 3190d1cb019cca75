"""The add-on of docs/contributing.md, added to a copy of the tree as that page says."""

import re
import subprocess

import pytest
from lab_driver import ROOT


@pytest.mark.long
def test_the_manuals_add_on_needs_only_its_own_files_and_its_place_in_the_list(lab):
    (tree := lab.scratch / "tree").mkdir()
    subprocess.run(
        ["cp", "-a", "site.yml", "ansible.cfg", "collections", "meta", "playbooks", "plugins", "roles", tree],
        cwd=ROOT,
        check=True,
    )
    page = (ROOT / "docs/contributing.md").read_text()
    files = dict(re.findall(r"^`(\S+)`:\n\n```\w*\n(.*?)^```", page, re.M | re.S))
    assert len(files) == 3
    for name, text in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    listed = tree / "plugins/plugin_utils/_addons.py"
    listed.write_text(
        listed.read_text()
        .replace("\nADDONS", "from ._banner._addon import Banner\n\nADDONS")
        .replace("Gpus(),", "Gpus(), Banner(),")
    )

    def site(*args, ok=True, **variables):
        return lab.site(*args, cwd=tree, ok=ok, variables=variables)

    assert 'Did you mean "banner_text"?' in " ".join(site(ok=False, banner_txt="hello").output.split())
    assert "The banner is: hello {{ all }}" in site(banner_text="{{ 'hello {{ all }}' }}")
    assert lab.get("configmap -n kube-public banner")["data"] == {"text": "hello {{ all }}"}

    tasks = tree / "roles/banner/tasks/main.yml"
    tasks.write_text(tasks.read_text().replace("__banner_result", "__banner_renamed"))
    assert "Banner: the check did not run" in site(ok=False, banner_text="{{ 'hello {{ all }}' }}")
    site()
    assert lab.kubectl("get configmap -n kube-public banner --ignore-not-found") == ""
