"""What outlives a reset or a rotation: snapshots, and the tokens without which they cannot be restored."""

from __future__ import annotations

import contextlib
import glob
import hashlib
import json
import os

from .._base import _files
from .._base._errors import KubemeshError
from . import _token

FOLDER = "/var/backups/kubemesh"
SNAPSHOTS = f"{FOLDER}/snapshots"
TOKENS = f"{FOLDER}/tokens"
BESIDE = ".token"  # the ending of the file that goes with a copy on the controller
FORMAT = 1


def token_id(password: str) -> str:
    """The name under which etcd holds the bootstrap data that this token opens."""
    return hashlib.sha256(password.encode()).hexdigest()[:12]


def current(data_dir: str) -> str | None:
    """The password in this server's token file."""
    token = _files.read(f"{data_dir}/server/token")
    return _token.password_of(token) if token else None


def dump(password: str) -> str:
    return json.dumps({"format": FORMAT, "token": password}) + "\n"


def load(path: str) -> str | None:
    text = _files.read(path)
    if text is None:
        return None
    with contextlib.suppress(ValueError, KeyError, TypeError):
        record = json.loads(text)
        if record["format"] == FORMAT:
            return str(record["token"])
    raise KubemeshError(f"{path} is not a token file of this release of kubemesh.cluster. Move it away.")


def make_folder(path: str) -> None:
    for folder in (FOLDER, path):
        os.makedirs(folder, mode=0o700, exist_ok=True)


def path_of(password: str) -> str:
    return f"{TOKENS}/{token_id(password)}.json"


def keep_token(data_dir: str) -> None:
    if password := current(data_dir):
        make_folder(TOKENS)
        _files.write(path_of(password), dump(password))


def is_retired(data_dir: str) -> bool:
    """Whether the token in this server's token file has been put away, as a rotation does first."""
    password = current(data_dir)
    return password is not None and os.path.exists(path_of(password))


def kept() -> list[str]:
    """Newest first."""
    paths = sorted(glob.glob(f"{TOKENS}/*.json"), key=os.path.getmtime, reverse=True)
    return list(filter(None, map(load, paths)))
