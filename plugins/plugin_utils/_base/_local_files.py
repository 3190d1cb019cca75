"""Files on the controller that variables name."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from ._errors import InvalidValue


def path_of(name: str) -> Path:
    """A file's content in place of its name is never quoted, since it is often a key or a Secret."""
    if re.search(r"[\r\n\0]|-----BEGIN ", name) or any(len(os.fsencode(part)) > 255 for part in name.split("/")):
        raise InvalidValue("holds text that cannot name a file. Put the text in a file, and give that file's path.")
    try:
        return Path(name).expanduser()
    except RuntimeError:
        raise InvalidValue(f'names "{name}", in the home of an unknown user. Correct the path.') from None


class LocalFiles:
    """A relative path is looked for in each folder in turn. `reader` may decrypt a vaulted file."""

    def __init__(self, folders: Sequence[str], reader: Callable[[str], str] | None = None) -> None:
        self.folders = list(dict.fromkeys(folders))
        self.reader = reader or (lambda path: Path(path).read_text(encoding="utf-8-sig"))

    def _candidates(self, name: str) -> list[Path]:
        return list(dict.fromkeys(Path(folder, path_of(name)) for folder in self.folders))

    def find(self, name: str) -> str:
        candidates = self._candidates(name)
        for path in candidates:
            if os.path.isfile(path):
                return str(path.absolute())
        tried = ", ".join(map(str, candidates))
        raise InvalidValue(f'names "{name}", which is not a file on the controller (tried {tried}). Correct the path.')

    def folder(self, name: str) -> str:
        """One that does not exist yet is taken to be in the first folder."""
        candidates = self._candidates(name)
        path = next((path for path in candidates if os.path.exists(path)), candidates[0])
        if os.path.isfile(path):
            raise InvalidValue(f'names "{name}", which is a file. Name a folder.')
        return str(path.absolute())

    def read(self, name: str) -> str:
        path = self.find(name)
        try:
            return self.reader(path).replace("\r\n", "\n")
        except (OSError, UnicodeError) as error:
            raise InvalidValue(f'names "{name}", which cannot be read as text: {error}') from None


def lost_with_a_job(variable: str, path: str) -> str | None:
    """The refusal of a file that a job would write to a folder of its own."""
    resolved = Path(path).expanduser().resolve()
    own = [folder.resolve() for folder in (Path("~").expanduser(), Path.cwd())]
    if any(resolved.is_relative_to(folder) for folder in own if folder != folder.parent):
        return (
            f"{variable} is {path}, in the job's own home or project. That is lost when the job ends, or shared with "
            "other projects. Name a place on a mounted volume."
        )
    return None
