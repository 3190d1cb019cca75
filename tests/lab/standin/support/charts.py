"""Packs the charts in tests/lab/charts.

The annotations of a Chart.yaml list the CRDs to put in `crds/` or `definitions/`.
"""

from __future__ import annotations

import functools
import gzip
import io
import json
import tarfile

import yaml

from .crds import crd
from .runtime import CODE, UPSTREAM, Json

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


def described() -> dict[str, Json]:
    """Each Chart.yaml, by its folder's name."""
    return {file.parent.name: yaml.safe_load(file.read_text()) for file in CHARTS.glob("*/Chart.yaml")}


@functools.cache
def _definition(group_version: str, kind: str) -> bytes:
    group, version = group_version.split("/")
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    # SUNK's NodeSet is not Slinky's, and its CRD is not public.
    file_name = "" if group == "sunk.coreweave.com" else CRD_FILES.get(kind, "")
    return json.dumps(crd(group, kind, plural, [version], "Namespaced", file_name=file_name)).encode()


def pack(folder_name: str, chart: Json) -> bytes:
    """The same bytes each time, with `chart` as its Chart.yaml."""
    folder = CHARTS / folder_name
    files = {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}
    files |= {"Chart.yaml": json.dumps(chart).encode(), "templates/_lab.tpl": (CHARTS / "_lab.tpl").read_bytes()}
    for place, kinds in chart.get("annotations", {}).items():
        group_version, *names = kinds.split()
        files |= {f"{place}/{kind}.json": _definition(group_version, kind) for kind in names}
    if (schema := UPSTREAM / "charts" / f"{chart['name']}.values.schema.json").exists():
        files["values.schema.json"] = schema.read_bytes()
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{chart['name']}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=1, mtime=0)
