"""Galaxy's own checks of the built package."""

import os
import re
import subprocess
import tarfile

from labcli.layout import CACHE

HOME = CACHE / "ansible-test"
# ansible-test would download a script that installs pip, unless its cache has one. This one uses Python's own wheel.
GET_PIP = """import ensurepip, glob, os, sys
(wheel,) = glob.glob(os.path.dirname(ensurepip.__file__) + "/_bundled/pip-*.whl")
packages = [word for word in sys.argv[1:] if "==" in word]
os.execv(sys.executable, [sys.executable, wheel + "/pip", "install", *packages])
"""


def run(*argv, cwd, path):
    env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "MOLECULE_"))}
    env["PATH"] = os.pathsep.join([*map(str, path), "/usr/bin", "/bin"])
    env["HOME"] = str(HOME)
    done = subprocess.run(argv, cwd=cwd, env=env, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(done.stdout[-30000:])
    assert done.returncode == 0
    return done.stdout


def test_ansible_test_finds_nothing_with_python_3_9_for_hosts(tarball, core, python, tmp_path):
    folder = tmp_path / "ansible_collections/kubemesh/cluster"
    with tarfile.open(tarball) as archive:
        archive.extractall(folder, filter="data")
    (HOME / ".ansible/test/cache").mkdir(parents=True, exist_ok=True)
    for release in ("2.21", "2.22"):
        (source,) = core(release).parent.glob("lib/*/site-packages/ansible_test/_internal/python_requirements.py")
        for version in re.findall(r"pip='([\d.]+)'", source.read_text()):
            (HOME / f".ansible/test/cache/get_pip_{version.replace('.', '_')}.py").write_text(GET_PIP)
    path, sanity = [core("2.22"), python("3.9")], ("ansible-test", "sanity", "--python=3.13")
    assert "validate-modules" in run(*sanity, "--skip-test=pylint", cwd=folder, path=path)
    # That of 2.22 needs a package from GitHub, which a machine with only a package index cannot get.
    assert "pylint" in run(*sanity, "--test=pylint", cwd=folder, path=[core("2.21")])
    run("ansible-test", "sanity", "--python=3.9", "--test=compile", "--test=import", cwd=folder, path=path)


def test_galaxys_importer_has_no_warning(tarball, core, tmp_path):
    output = run("python", "-m", "galaxy_importer.main", tarball, cwd=tmp_path, path=[core("2.22")])
    assert "Importer processing completed successfully" in output
    assert [line for line in output.splitlines() if line.startswith(("WARNING", "ERROR"))] == []
