"""Reading and atomically writing files."""

from __future__ import annotations

import os
import shutil
import tempfile
from io import BytesIO
from typing import IO


def read(path: str) -> str | None:
    """The file's text with its line ends as they are, or None when there is no such file."""
    try:
        with open(path, encoding="utf-8", errors="replace", newline="") as stream:
            return stream.read()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None


def nearest(path: str) -> str:
    """The path, or the closest folder above it that exists."""
    while not os.path.exists(path):
        path = os.path.dirname(path) or "/"
    return path


def is_writable(path: str) -> bool:
    """Whether it can be written, or made."""
    return os.access(nearest(path), os.W_OK)


def tail(path: str, size: int = 1 << 16) -> list[str]:
    """The last lines of a log; none when there is no such file."""
    try:
        with open(path, "rb") as stream:
            stream.seek(max(0, os.fstat(stream.fileno()).st_size - size))
            return stream.read().decode(errors="replace").splitlines()
    except FileNotFoundError:
        return []


def write(path: str, content: str | IO[bytes], mode: int = 0o600) -> None:
    """Replace the file in one step, so that an interrupt leaves the old content or the new."""
    folder = os.path.dirname(path)
    os.makedirs(folder, mode=0o755, exist_ok=True)
    # A leading dot and no .yaml ending: RKE2 reads neither a drop-in nor a manifest by this name.
    handle, temporary = tempfile.mkstemp(dir=folder, prefix=".kubemesh-")
    try:
        with os.fdopen(handle, "wb") as stream:
            shutil.copyfileobj(BytesIO(content.encode()) if isinstance(content, str) else content, stream)
            stream.flush()
            os.fchmod(handle, mode)
            os.fsync(handle)
        os.replace(temporary, path)
    except BaseException as error:
        os.unlink(temporary)
        if isinstance(error, OSError) and error.errno:  # a failed write names no file
            error.filename = path
        raise
