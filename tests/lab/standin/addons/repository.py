"""A Helm repository of the charts in tests/lab/charts, packed in memory.

The annotations of a Chart.yaml list `older` versions to serve too, and the CRDs to put in `crds/` or `definitions/`.
"""

from __future__ import annotations

import functools
import hashlib
import io
import json
import sys
import tarfile
from pathlib import Path

import yaml

from support import web
from support.crds import crd
from support.runtime import CODE, UPSTREAM, Json

CHARTS = CODE.parent / "charts"
# Upstream's files, by the names that they have in its data folder.
CRD_FILES = {
    "Accounting": "slinky-accountings",
    "Controller": "slinky-controllers",
    "LoginSet": "slinky-loginsets",
    "NodeSet": "slinky-nodesets",
    "MySQLCluster": "moco-mysqlcluster",
    "PodMonitor": "podmonitor",
    "ServiceMonitor": "servicemonitor",
}


@functools.cache
def _definition(group_version: str, kind: str) -> bytes:
    group, version = group_version.split("/")
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    # SUNK's NodeSet is not Slinky's, and its CRD is not public.
    file_name = "" if group == "sunk.coreweave.com" else CRD_FILES.get(kind, "")
    return json.dumps(crd(group, kind, plural, [version], "Namespaced", file_name=file_name)).encode()


def _pack(folder: Path, chart: Json) -> bytes:
    files = {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
    files |= {"Chart.yaml": json.dumps(chart).encode(), "templates/_lab.tpl": (CHARTS / "_lab.tpl").read_bytes()}
    for place, kinds in chart.get("annotations", {}).items():
        group_version, *names = kinds.split()
        files |= {f"{place}/{kind}.json": _definition(group_version, kind) for kind in names}
    if (schema := UPSTREAM / "charts" / f"{chart['name']}.values.schema.json").exists():
        files["values.schema.json"] = schema.read_bytes()
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{chart['name']}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def pages() -> dict[str, bytes]:
    pages = {}
    entries: dict[str, list[Json]] = {}
    for file in CHARTS.glob("*/Chart.yaml"):
        newest = yaml.safe_load(file.read_text())
        for version in (newest["version"], *newest.get("annotations", {}).pop("older", "").split()):
            chart, name = newest | {"version": version}, f"{newest['name']}-{version}.tgz"
            pages[f"/{name}"] = archive = _pack(file.parent, chart)
            place = {"urls": [name], "digest": hashlib.sha256(archive).hexdigest()}
            entries.setdefault(chart["name"], []).append(chart | place)
    pages["/index.yaml"] = yaml.safe_dump({"apiVersion": "v1", "entries": entries}).encode()
    return pages


def main() -> None:
    served = pages()
    web.serve(int(sys.argv[1]), lambda path, _: served.get(path))
