"""What the controller must have for the roles that talk to a cluster's API. Checked before anything changes."""

from __future__ import annotations

import importlib.metadata
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ansible.plugins.loader import module_loader

from ..module_utils import _files, _process
from . import _yaml

Version = tuple[int, ...]


class Program(NamedTuple):
    name: str
    source: str
    minimum: Version = ()
    version_args: tuple[str, ...] = ()


HELM = Program("helm", "https://helm.sh/docs/intro/install/", (3, 8), ("version", "--template={{.Version}}"))
KUBECTL = Program("kubectl", "https://kubernetes.io/docs/tasks/tools/")
GCLOUD = Program("gcloud", "https://cloud.google.com/sdk/docs/install")
FLUX = Program("flux", "https://fluxcd.io/flux/installation/", (2, 7), ("--version",))
SOPS = Program("sops", "https://github.com/getsops/sops/releases", (3, 9), ("--version", "--disable-version-check"))

CLIENT_MINIMUM = (24, 2)
CORE_MINIMUM = (5, 0)
# Older releases of kubernetes.core refuse Helm 4, or pass it flags that it no longer has.
CORE_FOR_HELM_4 = (6, 5)


def parse_version(text: str) -> Version:
    """The first dotted number in the text; empty when there is none."""
    match = re.search(r"\d+(?:\.\d+)+", text)
    return tuple(map(int, match.group().split("."))) if match else ()


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def program_version(program: Program) -> Version:
    return parse_version(_process.attempt([program.name, *program.version_args]).stdout)


def core_version() -> Version | None:
    """The release of kubernetes.core that Ansible loads: None without it, and empty for a checkout."""
    if not module_loader.has_plugin("kubernetes.core.k8s"):
        return None
    folder = importlib.import_module("ansible_collections.kubernetes.core").__path__[0]
    manifest = _yaml.load_map(_files.read(f"{folder}/MANIFEST.json"))
    return parse_version(manifest.get("collection_info", {}).get("version") or "")


def package_version(name: str) -> Version | None:
    try:
        return parse_version(importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return None


def problems(purpose: str, programs: Iterable[Program] = (), client: bool = False, core: bool = False) -> list[str]:
    """What `purpose`, such as "Slurm", lacks, with how to get it.

    `client` is the Python package, looked for in the interpreter that runs Ansible; modules that need it must run with
    `ansible_python_interpreter: "{{ ansible_playbook_python }}"`. `core` is the collection kubernetes.core.
    """
    found, versions = [], {}
    for program in programs:
        if not shutil.which(program.name):
            found.append(f"{purpose} needs the program {program.name} on the controller's PATH. See {program.source}")
        elif program.version_args:
            version = versions[program.name] = program_version(program)
            if version < program.minimum:
                has = f"has {dotted(version)}" if version else "has one that does not tell its version"
                wanted = f"{program.name} {dotted(program.minimum)} or later"
                found.append(f"{purpose} needs {wanted}, and the controller {has}. See {program.source}")
    if client:
        found += _client_problems(purpose)
    if core:
        found += _core_problems(purpose, versions.get(HELM.name, ()))
    return found


def _client_problems(purpose: str) -> Iterator[str]:
    version = package_version("kubernetes")
    if version is None or version < CLIENT_MINIMUM:
        has = f"has {dotted(version)}" if version else "lacks it"
        yield (
            f"{purpose} needs the Python package kubernetes {dotted(CLIENT_MINIMUM)} or later, and the controller "
            f"{has}. Run `{sys.executable} -m pip install --upgrade kubernetes`."
        )


def _core_problems(purpose: str, helm: Version) -> Iterator[str]:
    version, minimum = core_version(), CORE_FOR_HELM_4 if helm >= (4,) else CORE_MINIMUM
    if version is None or (version and version < minimum):
        has = f"has {dotted(version)}" if version else "lacks it"
        reason, otherwise = (f" with Helm {dotted(helm)}", ", or use Helm 3") if helm >= (4,) else ("", "")
        yield (
            f"{purpose} needs the collection kubernetes.core {dotted(minimum)} or later{reason}, and the controller "
            f"{has}. Run `ansible-galaxy collection install --upgrade kubernetes.core`{otherwise}."
        )
