"""A lock in a file on one server. It keeps runs apart while there is no API to hold the Lease in."""

from __future__ import annotations

import contextlib
import fcntl
import json
import os
import time
from collections.abc import Iterator
from typing import IO

from .._base import _files, _paths
from .._base._errors import KubemeshError
from .._kube._lease import Holder, held_message


def holder() -> Holder | None:
    with contextlib.suppress(ValueError, KeyError, TypeError):
        record = json.loads(_files.read(_paths.LOCK) or "")
        if (left := int(record["until"] - time.time())) > 0:
            return {"identity": str(record["identity"]), "seconds_left": left}
    return None


@contextlib.contextmanager
def _alone() -> Iterator[IO[str]]:
    with os.fdopen(os.open(_paths.LOCK, os.O_WRONLY | os.O_CREAT, 0o600), "w") as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        yield stream


def hold(identity: str, seconds: int, replaces: str | None) -> None:
    with _alone() as stream:
        held = holder()
        if held and held["identity"] not in (identity, replaces):
            raise KubemeshError(held_message(held, _paths.LOCK))
        json.dump({"format": 1, "identity": identity, "until": time.time() + seconds}, stream)
        stream.truncate()


def release(identity: str) -> None:
    with _alone() as stream:
        held = holder()
        if held and held["identity"] == identity:
            stream.truncate()
