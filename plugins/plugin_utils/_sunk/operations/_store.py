"""Where backups lie: a folder on the controller, or one that the pods mount. A backup is a folder of gzip files."""

from __future__ import annotations

import gzip
import io
import os
import shutil
import zlib
from pathlib import Path
from typing import IO, Protocol, TypedDict

from ....module_utils._base import _download
from ....module_utils._base._errors import KubemeshError
from ..._base._local_files import path_of
from ..run._shell import Shell
from ..settings._types import Settings


def _send(shell: Shell, content: IO[bytes], size: int, script: str, *args: str) -> None:
    """The API cannot end a command's input, so the command is told the size."""
    shell.run(f'size=$1; shift; head --bytes="$size" | {{ {script}\n}}', str(size), *args, source=content)


class Entry(TypedDict):
    size: int
    sha256: str


class Store(Protocol):
    folder: str

    def names(self) -> list[str]: ...

    def make(self, name: str) -> None: ...

    def rename(self, name: str, new: str) -> None: ...

    def remove(self, name: str) -> None: ...

    def write(self, file: str, content: IO[bytes], size: int) -> None: ...

    def read(self, file: str) -> bytes: ...

    def capture(self, shell: Shell, file: str, script: str, *args: str) -> None:
        """What the script prints goes into the file."""

    def feed(self, shell: Shell, file: str, script: str, *args: str) -> None:
        """The script reads the file."""

    def checked(self, file: str) -> Entry:
        """After reading the file to its end, and finding its own checksum right."""


class OnController:
    def __init__(self, folder: str) -> None:
        self.folder = str(path_of(folder).absolute())

    def _path(self, name: str) -> Path:
        return Path(self.folder, name)

    def _new(self, file: str) -> IO[bytes]:
        return os.fdopen(os.open(self._path(file), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb")

    def names(self) -> list[str]:
        return sorted(os.listdir(self.folder)) if os.path.isdir(self.folder) else []

    def make(self, name: str) -> None:
        self._path(name).mkdir(0o700, parents=True)

    def rename(self, name: str, new: str) -> None:
        for file in self._path(name).iterdir():
            with file.open("rb") as stream:
                os.fsync(stream.fileno())
        self._path(name).rename(self._path(new))

    def remove(self, name: str) -> None:
        shutil.rmtree(self._path(name))

    def write(self, file: str, content: IO[bytes], size: int) -> None:
        with self._new(file) as stream:
            shutil.copyfileobj(content, stream)

    def read(self, file: str) -> bytes:
        return self._path(file).read_bytes()

    def capture(self, shell: Shell, file: str, script: str, *args: str) -> None:
        with self._new(file) as stream:
            shell.run(script, *args, sink=stream)

    def feed(self, shell: Shell, file: str, script: str, *args: str) -> None:
        with self._path(file).open("rb") as stream:
            _send(shell, stream, self._path(file).stat().st_size, script, *args)

    def checked(self, file: str) -> Entry:
        try:
            with gzip.open(self._path(file)) as stream:
                while stream.read(1 << 20):
                    pass
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise KubemeshError(str(error)) from None
        return {"size": self._path(file).stat().st_size, "sha256": _download.digest(str(self._path(file))) or ""}


class OnMount:
    """Through a pod that mounts it, so that /home does not pass the controller."""

    def __init__(self, folder: str, shell: Shell) -> None:
        self.folder, self.shell = folder, shell

    def _run(self, script: str, *args: str, sink: IO[bytes] | None = None) -> str:
        return self.shell.run(f'umask 077; cd "$1"; shift; {script}', self.folder, *args, sink=sink)

    def names(self) -> list[str]:
        return sorted(self.shell.run('[ ! -d "$1" ] || ls "$1"', self.folder).splitlines())

    def make(self, name: str) -> None:
        self.shell.run('mkdir -p "$1"; mkdir -m 700 "$1/$2"', self.folder, name)

    def rename(self, name: str, new: str) -> None:
        self._run('sync "$1"/*; mv -T "$1" "$2"', name, new)

    def remove(self, name: str) -> None:
        self._run('rm -r -- "$1"', name)

    def write(self, file: str, content: IO[bytes], size: int) -> None:
        _send(self.shell, content, size, 'umask 077; cat >"$1"', f"{self.folder}/{file}")

    def read(self, file: str) -> bytes:
        self._run('cat "$1"', file, sink=(content := io.BytesIO()))
        return content.getvalue()

    def capture(self, shell: Shell, file: str, script: str, *args: str) -> None:
        if shell is self.shell:
            self._run(f'exec >"$1"; shift; {script}', file, *args)
        else:  # a pod without the mount, which holds only small things
            shell.run(script, *args, sink=(content := io.BytesIO()))
            self.write(file, io.BytesIO(content.getvalue()), content.tell())

    def feed(self, shell: Shell, file: str, script: str, *args: str) -> None:
        if shell is self.shell:
            shell.run(f'exec <"$1"; shift; {script}', f"{self.folder}/{file}", *args)
        else:
            content = self.read(file)
            _send(shell, io.BytesIO(content), len(content), script, *args)

    def checked(self, file: str) -> Entry:
        size, digest, *__ = self._run('gzip --test "$1"; stat -c %s "$1"; sha256sum "$1"', file).split()
        return {"size": int(size), "sha256": digest}


def of(settings: Settings, shell: Shell) -> Store:
    mount = settings["sunk_backup_mount"]
    return OnMount(mount, shell) if mount else OnController(settings["sunk_backup_dir"])
