"""What Slurm's actions share."""

from __future__ import annotations

import contextlib
import importlib

from ..._base._variables import Variables, plain
from . import _login

# It takes seconds to load. Done here, that is once in Ansible's main process, and not in each task's own.
with contextlib.suppress(ImportError):
    for part in ("config", "dynamic", "stream", "client.api.core_v1_api"):
        importlib.import_module(f"kubernetes.{part}")


def own_keys(variables: Variables, play_key: str | None) -> list[tuple[str, str]]:
    """`play_key` is the key file of Ansible's command line or configuration."""
    named = variables.raw.get("ansible_ssh_private_key_file") or variables.raw.get("ansible_private_key_file")
    return list(_login.own_keys(plain(variables.template(named)) or play_key))
