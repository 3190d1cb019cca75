"""What the controller must have for the roles that talk to a cluster's API. Checked before anything changes."""

from __future__ import annotations

import importlib.metadata
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...module_utils._base import _process

Version = tuple[int, ...]


class Program(NamedTuple):
    name: str
    source: str
    minimum: Version = ()
    version_args: tuple[str, ...] = ()


HELM = Program("helm", "https://helm.sh/docs/intro/install/", (3, 8), ("version", "--template={{.Version}}"))
GCLOUD = Program("gcloud", "https://cloud.google.com/sdk/docs/install")
FLUX = Program("flux", "https://fluxcd.io/flux/installation/", (2, 7), ("--version",))
SOPS = Program("sops", "https://github.com/getsops/sops/releases", (3, 9), ("--version", "--disable-version-check"))

CLIENT_MINIMUM = (24, 2)


def parse_version(text: str) -> Version:
    """The first dotted number in the text; empty when there is none."""
    match = re.search(r"\d+(?:\.\d+)+", text)
    return tuple(map(int, match.group().split("."))) if match else ()


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


def program_version(program: Program) -> Version:
    return parse_version(_process.attempt([program.name, *program.version_args]).stdout)


def package_version(name: str) -> Version | None:
    try:
        return parse_version(importlib.metadata.version(name))
    except importlib.metadata.PackageNotFoundError:
        return None


def problems(purpose: str, programs: Iterable[Program] = (), client: bool = False) -> list[str]:
    """What `purpose`, such as "Slurm", lacks, with how to get it.

    `client` is all that talks to an API: the Python packages, in the interpreter that runs Ansible, and the modules.
    """
    found = []
    for program in programs:
        if not shutil.which(program.name):
            found.append(f"{purpose} needs the program {program.name} on the controller's PATH. See {program.source}")
        elif program.version_args:
            version = program_version(program)
            if version < program.minimum:
                has = f"has {dotted(version)}" if version else "has one that does not tell its version"
                wanted = f"{program.name} {dotted(program.minimum)} or later"
                found.append(f"{purpose} needs {wanted}, and the controller {has}. See {program.source}")
    if client:
        found += _client_problems(purpose)
        found += collection_problems("kubernetes.core", "community.general")
    return found


def _client_problems(purpose: str) -> Iterator[str]:
    version = package_version("kubernetes")
    if version is None or version < CLIENT_MINIMUM:
        has = f"has {dotted(version)}" if version else "lacks it"
        yield (
            f"{purpose} needs the Python package kubernetes {dotted(CLIENT_MINIMUM)} or later, and the controller "
            f"{has}. Run `{sys.executable} -m pip install --upgrade kubernetes`."
        )

    if package_version("jmespath") is None:
        yield f"{purpose} needs the Python package jmespath. Run `{sys.executable} -m pip install jmespath`."


def collection_problems(*names: str) -> Iterator[str]:
    if missing := [name for name in names if not has_collection(name)]:
        yield (
            f"The controller lacks the collections {', '.join(missing)}. Run `pip install ansible`, which has "
            f"them, or `ansible-galaxy collection install {' '.join(missing)}`."
        )


def has_collection(name: str) -> bool:
    try:
        return bool(importlib.import_module(f"ansible_collections.{name}"))
    except ImportError:
        return False
