"""The images that every node has: busybox, under each name that a stand-in uses."""

from __future__ import annotations

import hashlib
import io
import json
import platform
import tarfile
from pathlib import Path

from helm import charts
from helm.controller import JOB_IMAGE
from support.runtime import PROGRAMS, run

BUSYBOX_IMAGE = "docker.io/library/busybox:lab"
PAUSE_IMAGE = "docker.io/rancher/mirrored-pause:lab"
KUBERNETES_IMAGE = "docker.io/rancher/hardened-kubernetes:lab"


def _archive(files: dict[str, bytes], links: dict[str, str] | None = None, folders: tuple[str, ...] = ()) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name in (*folders, *files, *(links or {})):
            entry = tarfile.TarInfo(name)
            entry.mode, entry.size = 0o1777 if name == "tmp" else 0o755, len(files.get(name, b""))
            if name in folders:
                entry.type = tarfile.DIRTYPE
            elif links and name in links:
                entry.type, entry.linkname = tarfile.SYMTYPE, links[name]
            archive.addfile(entry, io.BytesIO(files.get(name, b"")))
    return buffer.getvalue()


def write_archive(path: Path) -> None:
    applets = {f"bin/{name}": "busybox" for name in run(PROGRAMS / "busybox", "--list").split() if name != "busybox"}
    layer = _archive(
        {"bin/busybox": (PROGRAMS / "busybox").read_bytes(), "etc/passwd": b"root:x:0:0::/:/bin/sh\n"},
        applets | {"lib": "usr/lib", "lib64": "usr/lib64"},
        ("bin", "etc", "tmp"),
    )
    settings = {
        "architecture": {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()],
        "os": "linux",
        "config": {"Env": ["PATH=/usr/sbin:/usr/bin:/bin"], "Cmd": ["sleep", "inf"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    names = [BUSYBOX_IMAGE, PAUSE_IMAGE, KUBERNETES_IMAGE, JOB_IMAGE, *charts.images()]
    manifest = [{"Config": "config.json", "RepoTags": names, "Layers": ["layer.tar"]}]
    files = {"config.json": json.dumps(settings).encode(), "manifest.json": json.dumps(manifest).encode()}
    path.write_bytes(_archive(files | {"layer.tar": layer}))
