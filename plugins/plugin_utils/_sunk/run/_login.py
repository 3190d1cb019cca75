"""How people get in: the first user's key, the closing lines, and SkyPilot's entry."""

from __future__ import annotations

import getpass
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ....module_utils._base import _files, _process
from ....module_utils._slurm._login import Login
from ....module_utils._slurm._record import User
from ..settings import _users

_USUAL = ("id_ed25519", "id_ecdsa", "id_rsa")


def own_keys(ansible_key: str | None) -> Iterator[tuple[str, str]]:
    """The public keys of whoever runs Ansible, each with its private file."""
    for path in (*(Path("~/.ssh", name) for name in _USUAL), *([Path(ansible_key)] if ansible_key else [])):
        private = os.path.abspath(os.path.expanduser(path))
        try:
            public = _files.read(f"{private}.pub")
        except OSError:
            continue
        if public is None and os.path.isfile(private):
            public = _process.attempt(["ssh-keygen", "-y", "-P", "", "-f", private]).stdout
        if _users.is_public_key((public or "").strip()):
            yield (public or "").strip(), private


def first_user(keys: Sequence[tuple[str, str]]) -> User | None:
    try:
        login = getpass.getuser()
    except (KeyError, OSError):  # a container's uid may have no name
        login = ""
    return _users.first_user(login, keys[0][0]) if keys else None


def whose(users: Sequence[User], keys: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """The user whose key the controller has, with its private file; or else the first user."""
    for public, private in keys:
        for user in users:
            if public.split()[:2] in [key.split()[:2] for key in user["ssh_keys"]]:
                return user["name"], private
    return (users[0]["name"] if users else ""), ""


def lines(login: Login, user: str) -> list[str]:
    if not login:
        return []
    port = "" if login["port"] == 22 else f"-p {login['port']} "
    forward = f"kubectl -n {login['namespace']} port-forward service/{login['service']} {login['port']}:22 &"
    ssh = f"ssh {port}{user or '<user>'}@{login['host']}"
    return [
        "To run a first job:",
        *(f"  {line}" for line in (*[forward] * login.get("forward", 0), ssh)),
        "  sbatch --wrap hostname",
    ]


def skypilot_config(text: str, name: str, login: Login, user: str, key_file: str) -> str:
    """The ssh_config with this cluster's entry between our marks. The rest stays as it is."""
    begin, end = f"# BEGIN kubemesh {name}\n", f"# END kubemesh {name}\n"
    entry = {
        "HostName": login["host"],
        "Port": login["port"],
        "User": user,
        "IdentityFile": key_file and f'"{key_file}"',
    }
    block = f"{begin}Host {name}\n" + "".join(f"    {key} {value}\n" for key, value in entry.items() if value) + end
    ours = re.search(f"{re.escape(begin)}.*?{re.escape(end)}", text, re.S)
    if ours:
        return text[: ours.start()] + block + text[ours.end() :]
    return text + ("\n" if text and not text.endswith("\n") else "") + block
