"""Outside the checkout and without its ansible.cfg."""

import subprocess

import pytest
from lab_driver import LAB, STATE, Run


@pytest.mark.parametrize(("version", "source"), [("2.18", "tarball"), ("2.22", "git")])
def test_the_installed_collection_brings_a_cluster_up_with_no_warning(
    lab, core, tarball, clone, tmp_path, version, source
):
    lab.control("up", "--servers=1", "--agents=1")
    env = {**lab.env, "ANSIBLE_COLLECTIONS_PATH": str(tmp_path / "collections"), "ANSIBLE_HOME": str(tmp_path)}
    # With the newest cryptography, ansible-core prints this one at every start, whatever it runs.
    env["PYTHONWARNINGS"] = "ignore:DSA is deprecated"

    def run(program, *args):
        argv = [LAB, "run", core(version) / program, *args]
        done = subprocess.run(argv, cwd=tmp_path, env=env, input="", capture_output=True, text=True)
        result = Run(done.returncode, done.stdout + done.stderr)
        assert result.rc == 0, result
        return result

    assert f"[core {version}." in run("ansible-playbook", "--version")
    # The dependency comes with the ansible package, and no server can be asked here.
    run(
        "ansible-galaxy",
        "collection",
        "install",
        "--no-deps",
        tarball if source == "tarball" else f"git+file://{clone}",
    )
    site = ("ansible-playbook", "kubemesh.cluster.site", f"-i{STATE}/hosts", f"-i{lab.scenario}/inventory.yml")
    first, second = run(*site), run(*site)
    assert lab.ready_nodes() == {"server1", "agent1"}
    assert not second.changed
    snapshot = run("ansible-playbook", "kubemesh.cluster.snapshot", *site[2:])
    assert [
        line for each in (first, second, snapshot) for line in each.output.splitlines() if "WARNING" in line.upper()
    ] == []
