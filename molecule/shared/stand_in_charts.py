"""The lab's stand-in charts, for a test that has no lab to serve them."""

from pathlib import Path
from unittest import mock

from addons import repository
from support import charts, crds


def folder(path, upstream):
    with (
        mock.patch.multiple(charts, CHARTS=Path(charts.__file__).parents[2] / "charts", UPSTREAM=upstream),
        mock.patch.object(crds, "UPSTREAM", upstream),
    ):
        pages = repository.pages()
    path.mkdir()
    for name, content in pages.items():
        (path / name.lstrip("/")).write_bytes(content)
    return path
