"""The user's working tree.

Each file of ours starts with the digest of the rest. So any clone can tell an edited file, and two pull requests
share no list of files on which they could conflict.
"""

from __future__ import annotations

import contextlib
import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ....module_utils._base import _files, _process
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ..._base import _yaml
from .._sops import Sops

FORMAT = 1
_HEADER = re.compile(r"# Written by kubemesh\.cluster \(format (\d+), digest (\w+)(?:, inputs (\w+))?\)\..*\n")


@dataclass
class File:
    text: str = ""
    secret: Object | None = field(default=None, repr=False)  # instead of text; only ever written encrypted
    inputs: str = ""  # the digest of what it is made from, where making it again would give another result
    seed: bool = False  # the user's from the start: written only where its folder is empty, and then left alone
    earlier: tuple[str, ...] = ()  # what earlier releases wrote as this seed, which is replaced
    optional: bool = False  # not worth a word when the user has their own


@dataclass
class Present:
    body: str
    ours: bool  # written by us, and not edited since
    inputs: str = ""


@dataclass
class Edits:
    write: dict[str, str] = field(default_factory=dict)
    remove: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)  # the user's files that differ from what we would write

    def __bool__(self) -> bool:
        return bool(self.write or self.remove)


def manifest(*objects: Object, **options: Any) -> File:
    return File(_yaml.dump(*objects), **options)


def kustomize(**fields: Any) -> File:
    return manifest({"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", **fields})


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower()).strip("-")


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()[:16]


def stamped(body: str, inputs: str = "") -> str:
    fields = f"format {FORMAT}, digest {_digest(body)}{f', inputs {inputs}' if inputs else ''}"
    return f"# Written by kubemesh.cluster ({fields}). Once edited, it is never overwritten.\n{body}"


class Tree:
    def __init__(self, root: str | Path) -> None:
        self.root = Path(root)

    def read(self, path: str) -> Present | None:
        file = self.root / path
        if not file.is_symlink() and not file.exists():
            return None
        # Git may have changed the line ends, which is no edit.
        text = (_files.read(str(file)) or "").replace("\r\n", "\n")
        header = _HEADER.match(text)
        if not header:
            return Present(text, False)
        if int(header[1]) > FORMAT:
            raise KubemeshError(f"{file} has format {header[1]}, from a later kubemesh.cluster. Upgrade this one.")
        body = text[header.end() :]
        return Present(body, header[2] == _digest(body) and not file.is_symlink(), header[3] or "")

    def files(self, folder: str) -> list[str]:
        found = (path for path in (self.root / folder).rglob("*") if not path.is_dir())
        return sorted(path.relative_to(self.root).as_posix() for path in found)

    def in_git(self, path: str) -> bool:
        """Whether a commit of any branch that this clone knows has touched it."""
        return bool(_process.run(["git", "-C", str(self.root), "rev-list", "-1", "--all", "--", path]).stdout)

    def is_ours(self, path: str) -> bool:
        present = self.read(path)
        return bool(present and present.ours)

    def plan(self, wanted: Mapping[str, File], unwanted: Iterable[str], sops: Sops) -> Edits:
        edits = Edits(remove=[path for path in unwanted if self.is_ours(path)])
        for path, file in sorted(wanted.items()):
            self._check_folders(path)
            present = self.read(path)
            if file.seed:
                if not self.files(str(PurePosixPath(path).parent)) or (present and present.body in file.earlier):
                    edits.write[path] = file.text
                continue
            same = present and (sops.decrypt(present.body) == file.secret if file.secret else present.body == file.text)
            if present and not present.ours:
                edits.kept += [] if same or file.optional else [path]
            elif not (present and same and present.inputs == file.inputs):
                body = present.body if present and same else sops.encrypt(file.secret) if file.secret else file.text
                edits.write[path] = stamped(body, file.inputs)
        return edits

    def _check_folders(self, path: str) -> None:
        for folder in (self.root / parent for parent in PurePosixPath(path).parents[:-1]):
            if folder.is_symlink() or folder.is_file():
                raise KubemeshError(f"{folder} is a file or a link, and {path} needs a folder there. Move it away.")

    def documents(self, path: str, edits: Edits) -> list[Any]:
        """What the file holds once the edits are made."""
        return _yaml.load_all(edits.write.get(path) or _files.read(str(self.root / path)) or "")

    def carry_out(self, edits: Edits) -> None:
        try:
            for path, text in edits.write.items():
                _files.write(str(self.root / path), text, 0o644)
            for path in edits.remove:
                (self.root / path).unlink()
                with contextlib.suppress(OSError):  # it holds more
                    (self.root / path).parent.rmdir()
        except OSError as error:
            raise KubemeshError(f"{self.root / path} cannot be changed: {error.strerror}. Correct that.") from None
