"""Packs the rke2 stand-in as release tarballs with checksum files."""

from __future__ import annotations

import gzip
import hashlib
import io
import json
import shutil
import tarfile
import tempfile
from pathlib import Path

from .layout import CACHE, CODE, RELEASES, RELEASES_FILE, content_key
from .machine import call

SOURCE = CODE / "release"
ARCHITECTURES = ("amd64", "arm64")


def folder() -> Path:
    files = sorted(path for path in SOURCE.rglob("*") if path.is_file())
    return CACHE / f"releases-{content_key(RELEASES_FILE, Path(__file__), *files)}"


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


def _images(version: str) -> dict[str, list[str]]:
    """Each archive's images, under the names that the stand-ins use."""
    core = [f"rke2-runtime:{version.replace('+', '-')}", "hardened-kubernetes:lab", "mirrored-pause:lab"]
    core += ["klipper-helm:lab", "nginx-ingress-controller:lab"]
    flavours = {
        "": [*core, "hardened-calico:lab"],
        "-core": core,
        "-canal": ["hardened-calico:lab"],
        "-cilium": [f"mirrored-cilium-{name}:{RELEASES[version]['cilium']}" for name in ("cilium", "operator-generic")],
        "-traefik": ["hardened-traefik:lab"],
    }
    return {flavour: [f"docker.io/rancher/{name}" for name in names] for flavour, names in flavours.items()}


def _image_archive(names: list[str], arch: str) -> bytes:
    """Names and an architecture, without layers: a node supplies busybox for each."""
    files = {
        "manifest.json": [{"Config": "config.json", "RepoTags": names, "Layers": []}],
        "config.json": {"architecture": arch, "os": "linux"},
    }
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            data, entry = json.dumps(content).encode(), tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


def _zstd(data: bytes) -> bytes:
    """A frame with a window of 128 KiB and one raw block, which needs no compressor."""
    return bytes.fromhex("28b52ffd0038") + (len(data) << 3 | 1).to_bytes(3, "little") + data


def _pack_images(output: Path, arch: str) -> None:
    flavours = _images(output.name)
    for flavour, names in flavours.items():
        stem, archive = f"rke2-images{flavour}.linux-{arch}", _image_archive(names, arch)
        (output / f"{stem}.tar.gz").write_bytes(gzip.compress(archive, mtime=0))
        (output / f"{stem}.tar.zst").write_bytes(_zstd(archive))
        (output / f"{stem}.txt").write_text("\n".join(names) + "\n")
    everything = sorted({name for names in flavours.values() for name in names})
    (output / f"rke2-images-all.linux-{arch}.txt").write_text("\n".join(everything) + "\n")


def _pack(tree: Path, output: Path, arch: str) -> None:
    with tarfile.open(output / f"rke2.linux-{arch}.tar.gz", "w:gz") as archive:
        for top in sorted(tree.iterdir()):
            archive.add(top, top.name, filter=_owned_by_root)
    shutil.copy(tree / "bin/rke2", output / f"rke2.linux-{arch}")
    _pack_images(output, arch)
    artefacts = sorted(output.glob(f"rke2*{arch}*"))
    lines = [f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.name}\n" for path in artefacts]
    (output / f"sha256sum-{arch}.txt").write_text("".join(lines))


def _owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    entry.mode = 0o755 if entry.isdir() or entry.name.startswith("bin/") else 0o644
    return entry
