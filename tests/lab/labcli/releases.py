"""Packs the rke2 stand-in as release tarballs with checksum files."""

from __future__ import annotations

import hashlib
import shutil
import tarfile
import tempfile
from pathlib import Path

from .layout import CACHE, CODE, RELEASES, content_key
from .machine import call

SOURCE = CODE / "release"
ARCHITECTURES = ("amd64", "arm64")


def folder() -> Path:
    files = sorted(path for path in SOURCE.rglob("*") if path.is_file())
    return CACHE / f"releases-{content_key(*RELEASES, Path(__file__), *files)}"


def ensure() -> None:
    if folder().exists():
        return
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        output = Path(scratch, "output")
        for version in RELEASES:
            (output / version).mkdir(parents=True)
            for arch in ARCHITECTURES:
                tree = Path(scratch, f"{version}-{arch}")
                _lay_out(tree, version, arch)
                _pack(tree, output / version, arch)
        output.rename(folder())


def _lay_out(tree: Path, version: str, arch: str) -> None:
    shutil.copytree(SOURCE / "bin", tree / "bin")
    shutil.copytree(SOURCE / "share", tree / "share")
    call("gcc", "-Os", f'-DRELEASE="{version}"', f'-DARCH="{arch}"', "-o", tree / "bin/rke2", SOURCE / "rke2.c", "-ldl")
    units = tree / "lib/systemd/system"
    units.mkdir(parents=True)
    template = (SOURCE / "rke2.service.in").read_text()
    for role, other in (("server", "agent"), ("agent", "server")):
        (units / f"rke2-{role}.service").write_text(template.replace("@ROLE@", role).replace("@OTHER@", other))
        (units / f"rke2-{role}.env").write_text("HOME=/root\n")


def _pack(tree: Path, output: Path, arch: str) -> None:
    with tarfile.open(output / f"rke2.linux-{arch}.tar.gz", "w:gz") as archive:
        for top in sorted(tree.iterdir()):
            archive.add(top, top.name, filter=_owned_by_root)
    shutil.copy(tree / "bin/rke2", output / f"rke2.linux-{arch}")
    for flavour in ("", "-core", "-cilium", "-traefik"):
        for suffix in ("gz", "zst"):
            name = f"rke2-images{flavour}.linux-{arch}.tar.{suffix}"
            (output / name).write_text(f"Placeholder for {name} of {output.name}.\n")
    artefacts = sorted(output.glob(f"rke2*{arch}*"))
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in artefacts]
    (output / f"sha256sum-{arch}.txt").write_text("".join(lines))


def _owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    entry.mode = 0o755 if entry.isdir() or entry.name.startswith("bin/") else 0o644
    return entry
