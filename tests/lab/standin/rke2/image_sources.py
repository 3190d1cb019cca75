"""Where a node gets its images: the archives in agent/images, and the public registries while the mirror answers."""

from __future__ import annotations

import http.client
import io
import json
import os
import subprocess
import tarfile
from contextlib import closing
from pathlib import Path

from images import catalog, real
from support.runtime import PROGRAMS, SLURM_ROOT, Fatal, forever, log, spawn

from . import containerd, http_proxy, images
from .config import Config

MIRROR = "198.18.0.2"
SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst")


def _online() -> bool:
    proxy = http_proxy.for_host("registry-1.docker.io")
    with closing(http.client.HTTPConnection(proxy or MIRROR, timeout=20)) as connection:
        try:
            connection.request("GET", f"http://{MIRROR}/v2/" if proxy else "/v2/")
            return connection.getresponse().status == http.client.OK
        except OSError:
            return False


def _decompress(file: Path) -> bytes:
    if file.suffix not in (".zst", ".tzst"):
        return file.read_bytes()
    return subprocess.run([PROGRAMS / "zstd", "-dc", file], capture_output=True, check=True).stdout


class Sources:
    def __init__(self, config: Config) -> None:
        self.config, self.online = config, _online()
        self.names = [images.BUSYBOX_IMAGE, *(images.public() if self.online else [])]
        self.real_archives: list[bytes] = []
        self._pulled = set(real.images())
        if self.online and SLURM_ROOT.exists():
            self.names += catalog.BUSYBOXES
            self.real_archives.append(images.catalog_archive())
        for file in sorted((config.agent / "images").glob("*")):
            try:
                if file.name.endswith(SUFFIXES):
                    self._read(file)
            except (subprocess.CalledProcessError, tarfile.TarError, EOFError, KeyError, ValueError) as error:
                log(f"Error encountered while importing {file}: {error}", "error")

    def _read(self, file: Path) -> None:
        """An archive of the lab's releases has no layers, and only names its images."""
        log(f"Importing images from {file}")
        data = _decompress(file)
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            first = json.load(archive.extractfile("manifest.json") or io.BytesIO())[0]
            settings = json.load(archive.extractfile(first["Config"]) or io.BytesIO())
        if settings["architecture"] != images.ARCHITECTURES[os.uname().machine]:
            raise ValueError("no match for platform in manifest")
        if first["Layers"]:
            self.real_archives.append(data)
        else:
            self.names += first["RepoTags"]

    def require_runtime(self) -> None:
        name = f"docker.io/rancher/rke2-runtime:{self.config.release.replace('+', '-')}"
        if name not in self.names and not self.online:
            log(f"Pulling runtime image index.{name}")
            raise Fatal(f'failed to get runtime image index.{name}: Get "https://index.docker.io/v2/": no such host')

    def _pull_kube_vip(self) -> None:
        """It is large, so a node gets it only once a manifest names it or containerd has been asked for it."""
        folders = (self.config.server / "manifests", self.config.agent / "pod-manifests")
        files = [Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names]
        texts = [file.read_text(errors="replace") for file in (*files, self.config.agent / "containerd/containerd.log")]
        named = {name for text in texts for name in images.KUBE_VIP.findall(text)}
        if wanted := {name for name in named if name.startswith("ghcr.io/")} - self._pulled:
            containerd.import_archive(self.config, images.kube_vip().archive(sorted(wanted)))
            self._pulled |= wanted

    def load(self) -> None:
        for archive in (images.busybox().archive(list(dict.fromkeys(self.names))), *self.real_archives):
            containerd.import_archive(self.config, archive)
        if self.online and self.config.role == "server":
            spawn(forever, self._pull_kube_vip, 2, "Failed to pull kube-vip")
