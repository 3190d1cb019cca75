"""What outlives a reset or a rotation: snapshots, and the tokens without which they cannot be restored."""

from __future__ import annotations

import glob
import hashlib
import json
import os

from . import _files, _token
from ._errors import KubemeshError

FOLDER = "/var/backups/kubemesh"
SNAPSHOTS = f"{FOLDER}/snapshots"
TOKENS = f"{FOLDER}/tokens"
BESIDE = ".tokens"  # the ending of the file that goes with a copy on the controller
FORMAT = 1

Tokens = dict[str, str]  # the passwords `token` and `agent_token`; the second is empty when it is not known


def token_id(password: str) -> str:
    """The name under which etcd holds the bootstrap data that this token opens."""
    return hashlib.sha256(password.encode()).hexdigest()[:12]


def tokens(token: str, agent_token: str | None) -> Tokens:
    return {"token": _token.password_of(token), "agent_token": _token.password_of(agent_token or "")}


def current(data_dir: str) -> Tokens | None:
    token = _files.read(f"{data_dir}/server/token")
    return tokens(token, _files.read(f"{data_dir}/server/agent-token")) if token else None


def dump(pair: Tokens) -> str:
    return json.dumps({"format": FORMAT, **pair}, indent=2) + "\n"


def load(path: str) -> Tokens | None:
    text = _files.read(path)
    if text is None:
        return None
    try:
        record = json.loads(text)
        if record["format"] == FORMAT:
            return tokens(record["token"], record["agent_token"])
    except (ValueError, KeyError, TypeError):
        pass
    raise KubemeshError(f"{path} is not a token file of this release of kubemesh.cluster. Move it away.")


def make_folder(path: str) -> None:
    for folder in (FOLDER, path):
        os.makedirs(folder, mode=0o700, exist_ok=True)


def path_of(password: str) -> str:
    return f"{TOKENS}/{token_id(password)}.json"


def keep(pair: Tokens | None) -> None:
    if pair:
        make_folder(TOKENS)
        _files.write(path_of(pair["token"]), dump(pair))


def is_retired(data_dir: str) -> bool:
    """Whether the token in this server's token file has been put away, as a rotation does first."""
    pair = current(data_dir)
    return pair is not None and os.path.exists(path_of(pair["token"]))


def kept() -> list[Tokens]:
    """Newest first."""
    paths = sorted(glob.glob(f"{TOKENS}/*.json"), key=os.path.getmtime, reverse=True)
    return list(filter(None, map(load, paths)))
