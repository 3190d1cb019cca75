"""The lab's images: busybox under each name that a stand-in uses, and kube-vip's stand-in."""

from __future__ import annotations

import hashlib
import io
import json
import re
import sysconfig
import tarfile
from dataclasses import dataclass
from pathlib import Path

from helm.controller import JOB_IMAGE
from images import catalog, real
from support.runtime import CODE, PROGRAMS, Json, run

BUSYBOX_IMAGE = "docker.io/library/busybox:lab"
PAUSE_IMAGE = "docker.io/rancher/mirrored-pause:lab"
KUBERNETES_IMAGE = "docker.io/rancher/hardened-kubernetes:lab"
KUBE_VIP = re.compile(r"[\w.:/-]*kube-vip/kube-vip:v[\w.-]+")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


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


@dataclass(frozen=True)
class Image:
    settings: bytes
    layer: bytes

    def archive(self, names: list[str]) -> bytes:
        manifest = json.dumps([{"Config": "config.json", "RepoTags": names, "Layers": ["layer.tar"]}])
        return _archive({"config.json": self.settings, "manifest.json": manifest.encode(), "layer.tar": self.layer})


def _image(start: dict[str, list[str]], files: dict[str, bytes]) -> Image:
    applets = {f"bin/{name}": "busybox" for name in run(PROGRAMS / "busybox", "--list").split() if name != "busybox"}
    layer = _archive(
        {"bin/busybox": (PROGRAMS / "busybox").read_bytes(), "etc/passwd": b"root:x:0:0::/:/bin/sh\n"} | files,
        applets | {"lib": "usr/lib", "lib64": "usr/lib64"},
        ("bin", "etc", "tmp"),
    )
    settings = {
        # Not from uname, through which a test can make a host pass for another architecture.
        "architecture": ARCHITECTURES[sysconfig.get_config_var("MULTIARCH").partition("-")[0]],
        "os": "linux",
        "config": {"Env": ["PATH=/usr/sbin:/usr/bin:/bin"], **start},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]},
    }
    return Image(json.dumps(settings).encode(), layer)


def busybox() -> Image:
    return _image({"Cmd": ["sleep", "inf"]}, {})


def kube_vip() -> Image:
    """Its pod mounts nothing of the host, so the image brings the part of Python that the stand-in loads."""
    command = ["/usr/bin/python3", "-S", str(CODE / "launch.py"), "kubevip.manager"]
    paths = [command[0], command[2], *run(*command, "files").split()]
    libraries = re.findall(r"\s(/\S+) \(", run("ldd", command[0], *(path for path in paths if path.endswith(".so"))))
    files = {re.sub("^/lib", "/usr/lib", path)[1:]: Path(path).read_bytes() for path in paths + libraries}
    return _image({"Entrypoint": command}, files)


def catalog_archive() -> bytes:
    """An image of its own for each name, because containerd gives a container only the first name of its image."""
    base = busybox()
    files, manifest = {"layer.tar": base.layer}, []
    starts: dict[str, Json] = {
        name: {"Entrypoint": ["tini", "-g", "--", *argv]} for name, argv in catalog.ENTRY_POINTS.items()
    }
    starts |= {name: image.config for name, image in real.images().items()}
    for number, (name, start) in enumerate(starts.items()):
        settings = json.loads(base.settings)
        settings["config"] |= {"Cmd": [], **start, "Labels": {"name": name}}
        files[f"{number}.json"] = json.dumps(settings).encode()
        manifest.append({"Config": f"{number}.json", "RepoTags": [name], "Layers": ["layer.tar"]})
    return _archive(files | {"manifest.json": json.dumps(manifest).encode()})


def public() -> list[str]:
    """What a node with a way to the internet can pull."""
    tags = {facts["cilium"] for facts in json.loads((CODE.parent / "releases.json").read_text()).values()}
    charts = [f"mirrored-cilium-{name}:{tag}" for name in ("cilium", "operator-generic") for tag in sorted(tags)]
    charts += ["nginx-ingress-controller:lab", "hardened-traefik:lab"]
    plugin = "nvcr.io/nvidia/k8s-device-plugin:v0.20.0"
    return [PAUSE_IMAGE, KUBERNETES_IMAGE, JOB_IMAGE, plugin, *(f"docker.io/rancher/{name}" for name in charts)]
