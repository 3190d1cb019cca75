"""The users, as the inventory states them."""

from __future__ import annotations

import base64
import binascii
import re
import zlib
from collections.abc import Iterator
from typing import Any, cast

from ....module_utils._slurm._record import User
from ..._base import _checks
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles
from . import _policy

# Every user of the built-in directory is a member.
GROUP, GROUP_ID = "slurm-users", 60000
SUDO_GROUP, SUDO_GROUP_ID = "slurm-sudo", 60001
ACCOUNT = _policy.USERS
_NAME = r"[a-z_][a-z0-9_.-]{0,31}"
# The images have these, and their own files come before any directory. `ubuntu` also takes the uid 1000.
_TAKEN = {
    *("root", "daemon", "bin", "sys", "sync", "games", "man", "lp", "mail", "news", "uucp", "proxy", "www-data"),
    *("backup", "list", "irc", "nobody", "ubuntu", "slurm", "munge", "sshd", "sssd", "all", GROUP, SUDO_GROUP),
}
_TAKEN_GROUPS = {
    *("adm", "audio", "cdrom", "dialout", "dip", "disk", "fax", "floppy", "kmem", "nogroup", "operator", "plugdev"),
    *("sasl", "shadow", "src", "staff", "sudo", "tape", "tty", "users", "utmp", "video", "voice"),
}
_KEY = re.compile(r"(?P<type>(?:ssh|ecdsa|sk)-[\w@.-]+) (?P<blob>[A-Za-z0-9+/=]+)(?: .*)?")


def _name(value: Any) -> str:
    name = _checks.text(_NAME, "Use up to 32 small letters, digits, '_', '.' and '-', with a letter first.")(value)
    if name in _TAKEN:
        raise InvalidValue(f'is "{name}", which Slurm or its images already use. Choose another.')
    return str(name)


def is_public_key(line: str) -> bool:
    match = _KEY.fullmatch(line)
    try:
        return (
            bool(match) and match is not None and base64.b64decode(match["blob"])[4:].startswith(match["type"].encode())
        )
    except binascii.Error:
        return False


def _keys(written: Any, local: LocalFiles) -> list[str]:
    found = []
    for entry in map(str, written if isinstance(written, list) else [written]):
        # A path may hold spaces, so a key is known by how it starts.
        is_file = not re.search(r"\n|(^|\s)(ssh|ecdsa|sk)-[\w@.-]+\s|AAAA\w{12}|-----", entry.strip())
        content = local.read(entry.strip()) if is_file else entry
        if "PRIVATE KEY" in content:
            raise InvalidValue("holds a private key. Give the public one, the .pub file.")
        lines = [line.strip() for line in content.splitlines() if line.strip() and not line.startswith("#")]
        if not lines or not all(map(is_public_key, lines)):
            raise InvalidValue(f'has "{entry[:40]}", which is not a whole public key such as "ssh-ed25519 AAAA...".')
        found += lines
    return list(dict.fromkeys(found))


def _groups(written: Any) -> dict[str, int]:
    """An unset gid is derived from the name, as a uid is, and lies above every derived uid."""
    entries = written if isinstance(written, list) else [part.strip() for part in str(written).split(",")]
    entries = [entry if isinstance(entry, dict) else {"name": entry} for entry in entries]
    found = _checks.named(entries, {"name": _name, "gid": _checks.number(1001)})
    for group in (group for group in found if group["name"] in _TAKEN_GROUPS):
        raise InvalidValue(
            f'has "{group["name"]}", a group that the images already have. Choose another. For sudo, set sudo: true.'
        )
    return {group["name"]: group.get("gid") or 100000 + zlib.crc32(group["name"].encode()) % 900000 for group in found}


def parse(written: list[Any], local: LocalFiles) -> list[User]:
    checks = {
        "name": _name,
        "ssh_keys": lambda keys: _keys(keys, local),
        "uid": _checks.number(1001),
        "account": _policy.name,
        "accounts": _checks.each(_policy.name),
        "qos": _checks.each(_policy.name),
        "max_gpus": _checks.number(0),
        "admin": _checks.flag,
        "groups": _groups,
        "sudo": _checks.flag,
        "shell": _checks.text(r"(/[\w.+-]+)+", "Write the program's whole path, such as /bin/zsh."),
    }
    users = _checks.named([{"name": entry} if isinstance(entry, str) else entry for entry in written], checks)
    for user in users:
        user.setdefault("account", next(iter(user.get("accounts", [])), ACCOUNT))
        if others := sorted({*user.pop("accounts", [])} - {user["account"]}):
            user["accounts"] = others
    return [cast(User, {"ssh_keys": [], "admin": False, **user}) for user in users]


def uid(user: User) -> int:
    """Derived from the name, so that it survives the list's reordering, and a rebuilt cluster that keeps its homes."""
    return int(user.get("uid") or 10000 + zlib.crc32(user["name"].encode()) % 50000)


def _group_problems(users: list[User], owners: dict[int, str]) -> Iterator[str]:
    """Each user has a group of the same name and number."""
    gids = {user["name"]: uid(user) for user in users}
    for user in users:
        for name, gid in user.get("groups", {}).items():
            about = f'sunk_users entry "{user["name"]}" gives the group "{name}" the gid {gid}'
            if gids.setdefault(name, gid) != gid:
                yield f"{about}, and elsewhere it has {gids[name]}. Give it the same gid in every entry."
            elif owners.setdefault(gid, name) != name:
                yield f"{about}, which {owners[gid]} has too. Give it another gid."


def problems(users: list[User], built_in: bool) -> list[str]:
    found, owners = [], {GROUP_ID: f"the group {GROUP}", SUDO_GROUP_ID: f"the group {SUDO_GROUP}"}
    for user in users:
        about = f'sunk_users entry "{user["name"]}"'
        if not built_in:
            theirs = [key for key in ("uid", "groups", "shell") if key in user]
            found += [f"{about} has a {key}, which sunk_ldap's directory decides. Remove it." for key in theirs]
        elif not user["ssh_keys"]:
            found.append(f"{about} has no ssh_keys, and so cannot log in. Add a public key.")
        elif owners.setdefault(uid(user), user["name"]) != user["name"]:
            found.append(f"{about} has the uid {uid(user)}, and so has {owners[uid(user)]}. Give the new one a uid.")
    return found or list(_group_problems(users, owners))


def first_user(login: str, key: str) -> User:
    name = login.lower() if re.fullmatch(_NAME, login.lower()) and login.lower() not in _TAKEN else "slurmuser"
    return {"name": name, "ssh_keys": [key], "account": ACCOUNT, "admin": True}
