"""The users, as the inventory states them."""

from __future__ import annotations

import base64
import binascii
import re
import zlib
from typing import Any, cast

from ....module_utils._slurm._record import User
from ..._base import _checks
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles

# Every user of the built-in directory is a member.
GROUP, GROUP_ID = "slurm-users", 60000
ACCOUNT = "users"
_NAME = r"[a-z_][a-z0-9_.-]{0,31}"
# The images have these, and their own files come before any directory. `ubuntu` also takes the uid 1000.
_TAKEN = {
    *("root", "daemon", "bin", "sys", "sync", "games", "man", "lp", "mail", "news", "uucp", "proxy", "www-data"),
    *("backup", "list", "irc", "nobody", "ubuntu", "slurm", "munge", "sshd", "sssd", "all", GROUP),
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
        is_file = not re.search(r"\s", entry.strip())
        content = local.read(entry.strip()) if is_file else entry
        if "PRIVATE KEY" in content:
            raise InvalidValue("holds a private key. Give the public one, the .pub file.")
        lines = [line.strip() for line in content.splitlines() if line.strip() and not line.startswith("#")]
        if not lines or not all(map(is_public_key, lines)):
            raise InvalidValue(f'has "{entry[:40]}", which is not a whole public key such as "ssh-ed25519 AAAA...".')
        found += lines
    return list(dict.fromkeys(found))


def parse(written: list[Any], local: LocalFiles) -> list[User]:
    checks = {
        "name": _name,
        "ssh_keys": lambda keys: _keys(keys, local),
        "uid": _checks.number(1001),
        "account": _checks.text(r"[a-z][a-z0-9_-]*", "Use small letters, digits, '_' and '-'."),
        "admin": _checks.flag,
    }
    entries = [{"name": entry} if isinstance(entry, str) else entry for entry in written]
    users = _checks.named(entries, checks)
    return [cast(User, {"ssh_keys": [], "account": ACCOUNT, "admin": False, **user}) for user in users]


def uid(user: User) -> int:
    """Derived from the name, so that it survives the list's reordering, and a rebuilt cluster that keeps its homes."""
    return int(user.get("uid") or 10000 + zlib.crc32(user["name"].encode()) % 50000)


def problems(users: list[User], built_in: bool) -> list[str]:
    found, owners = [], {GROUP_ID: f"the group {GROUP}"}
    for user in users:
        about = f'sunk_users entry "{user["name"]}"'
        if not built_in:
            found += [f"{about} has a uid, which sunk_ldap's directory decides. Remove it."] if "uid" in user else []
        elif not user["ssh_keys"]:
            found.append(f"{about} has no ssh_keys, and so no way in. Add a public key.")
        elif owners.setdefault(uid(user), user["name"]) != user["name"]:
            found.append(f"{about} has the uid {uid(user)}, and so has {owners[uid(user)]}. Give the new one a uid.")
    return found


def first_user(login: str, key: str) -> User:
    name = login.lower() if re.fullmatch(_NAME, login.lower()) and login.lower() not in _TAKEN else "slurmuser"
    return {"name": name, "ssh_keys": [key], "account": ACCOUNT, "admin": True}
