"""Other releases of Python and Ansible, kept in the lab's cache."""

import asyncio
import subprocess

import pytest
import rattler
from lab_driver import copy_working_tree
from labcli.layout import CACHE, content_key

# The ansible package brings ansible.posix in a release that suits its core.
CORES = {
    "2.18": ("ansible==11.*",),
    "2.21": ("ansible-core==2.21.*",),
    "2.22": ("ansible==15.*", "galaxy-importer", "kubernetes", "jmespath"),
}


def _once(folder, build):
    if not (folder / "complete").exists():
        build()
        (folder / "complete").touch()
    return folder / "bin"


def _python(version):
    async def install():
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], [f"python={version}"], virtual_packages=system)
        await rattler.install(records, CACHE / f"python-{version}", cache_dir=CACHE / "conda", show_progress=False)

    return _once(CACHE / f"python-{version}", lambda: asyncio.run(install()))


def _core(version):
    folder = CACHE / f"ansible-{content_key(*CORES[version])}"

    def build():
        subprocess.run([_python("3.13") / "python", "-m", "venv", "--clear", folder], check=True)
        subprocess.run([folder / "bin/pip", "install", "--quiet", "--no-compile", *CORES[version]], check=True)

    return _once(folder, build)


@pytest.fixture(scope="session")
def python():
    """The `bin` folder of a release of Python."""
    return _python


@pytest.fixture(scope="session")
def core():
    """The `bin` folder of a release of ansible-core."""
    return _core


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """A repository with the working tree's files, as a fresh clone has them."""
    folder = tmp_path_factory.mktemp("clone")
    copy_working_tree(folder)
    script = "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm test"
    subprocess.run(["sh", "-ec", script], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="session")
def tarball(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [_core("2.22") / "ansible-galaxy", "collection", "build", f"--output-path={folder}"]
    subprocess.run(build, cwd=clone, check=True, input="", text=True)
    return next(folder.iterdir())
