"""Galaxy's own checks of the built package."""

import os
import subprocess
import tarfile


def run(*argv, cwd, path):
    env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "MOLECULE_"))}
    env["PATH"] = os.pathsep.join([*map(str, path), "/usr/bin", "/bin"])
    done = subprocess.run(argv, cwd=cwd, env=env, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout[-30000:])
    assert done.returncode == 0
    return done.stdout


def test_ansible_test_finds_nothing_with_python_3_9_for_hosts(tarball, core, python, tmp_path):
    folder = tmp_path / "ansible_collections/kubemesh/cluster"
    with tarfile.open(tarball) as archive:
        archive.extractall(folder, filter="data")
    path = [core("2.21"), python("3.9")]
    assert "validate-modules" in run("ansible-test", "sanity", "--python=3.13", cwd=folder, path=path)
    run("ansible-test", "sanity", "--python=3.9", "--test=compile", "--test=import", cwd=folder, path=path)


def test_galaxys_importer_has_no_warning(tarball, core, tmp_path):
    output = run("python", "-m", "galaxy_importer.main", tarball, cwd=tmp_path, path=[core("2.21")])
    assert "Importer processing completed successfully" in output
    assert [line for line in output.splitlines() if line.startswith(("WARNING", "ERROR"))] == []
