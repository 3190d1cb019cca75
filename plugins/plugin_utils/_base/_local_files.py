"""Files on the controller that variables name."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Callable

from ._errors import InvalidValue


class LocalFiles:
    """A relative path is looked for in each folder in turn. `reader` may decrypt a vaulted file."""

    def __init__(self, folders: Sequence[str], reader: Callable[[str], str] | None = None) -> None:
        self.folders = list(dict.fromkeys(folders))
        self.reader = reader or (lambda path: Path(path).read_text(encoding="utf-8-sig"))

    def find(self, name: str) -> str:
        candidates = list(dict.fromkeys(Path(folder, Path(name).expanduser()) for folder in self.folders))
        for path in candidates:
            if path.is_file():
                return str(path.absolute())
        tried = ", ".join(map(str, candidates))
        raise InvalidValue(f'names "{name}", which is not a file on the controller (tried {tried}). Correct the path.')

    def folder(self, name: str) -> str:
        """One that does not exist yet is taken to be in the first folder."""
        candidates = [Path(folder, Path(name).expanduser()) for folder in self.folders]
        path = next((path for path in candidates if path.exists()), candidates[0])
        if path.is_file():
            raise InvalidValue(f'names "{name}", which is a file. Name a folder.')
        return str(path.absolute())

    def read(self, name: str) -> str:
        path = self.find(name)
        try:
            return self.reader(path).replace("\r\n", "\n")
        except (OSError, UnicodeError) as error:
            raise InvalidValue(f'names "{name}", which cannot be read as text: {error}') from None
