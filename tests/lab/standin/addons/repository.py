"""A Helm repository of the stand-in charts, with LAB_REAL's in the place of those of the same name.

The annotation `older` of a Chart.yaml lists more versions to serve.
"""

from __future__ import annotations

import hashlib
import io
import sys
import tarfile
from collections.abc import Iterator

import yaml

from images import real
from support import charts, web
from support.runtime import Json


def _real() -> Iterator[tuple[Json, bytes]]:
    for file in real.charts():
        with tarfile.open(file) as archive:
            described = min((name for name in archive.getnames() if name.endswith("/Chart.yaml")), key=len)
            yield yaml.safe_load(archive.extractfile(described) or io.BytesIO()), file.read_bytes()


def _stand_ins(replaced: set[str]) -> Iterator[tuple[Json, bytes]]:
    for folder, newest in charts.described().items():
        # RKE2 brings its own charts along.
        if folder not in replaced and not folder.startswith("rke2-"):
            for version in (newest["version"], *newest.get("annotations", {}).pop("older", "").split()):
                chart = newest | {"version": version}
                yield chart, charts.pack(folder, chart)


def pages() -> dict[str, bytes]:
    pages, found = {}, list(_real())
    entries: dict[str, list[Json]] = {}
    for chart, archive in (*found, *_stand_ins({chart["name"] for chart, _ in found})):
        name = f"{chart['name']}-{chart['version']}.tgz"
        pages[f"/{name}"] = archive
        place = {"urls": [name], "digest": hashlib.sha256(archive).hexdigest()}
        entries.setdefault(chart["name"], []).append(chart | place)
    pages["/index.yaml"] = yaml.safe_dump({"apiVersion": "v1", "entries": entries}).encode()
    return pages


def main() -> None:
    served = pages()
    web.serve(int(sys.argv[1]), lambda path, _: served.get(path))
