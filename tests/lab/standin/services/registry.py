"""A registry on port 5000, with TLS and a password. Each argument is a NAME:TAG to push the lab's image to."""

from __future__ import annotations

import base64
import ctypes
import hashlib
import json
import secrets
import ssl
import sys
import urllib.request
from pathlib import Path

from rke2 import images
from rke2.image_sources import MIRROR
from support.runtime import PROGRAMS, Json, write

from . import common

FOLDER = Path("/run/registry")
USER, PASSWORD = "puller", "lab-registry-password"
MEDIA = "application/vnd.oci.image"


def _bcrypt(password: str) -> str:
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return str(crypt(password.encode(), f"$2b$04${secrets.token_hex(11)}".encode()).decode())


def _start() -> None:
    common.certificates(FOLDER)
    write(FOLDER / "htpasswd", f"{USER}:{_bcrypt(PASSWORD)}\n")
    settings = {
        "version": "0.1",
        "storage": {"filesystem": {"rootdirectory": f"{FOLDER}/data"}},
        "http": {"addr": ":5000", "tls": {"certificate": f"{FOLDER}/server.crt", "key": f"{FOLDER}/server.key"}},
        "auth": {"htpasswd": {"realm": "lab", "path": f"{FOLDER}/htpasswd"}},
    }
    write(FOLDER / "config.yml", json.dumps(settings))
    common.start(FOLDER, 5000, [str(PROGRAMS / "docker-registry"), "serve", f"{FOLDER}/config.yml"])


def _send(method: str, url: str, body: bytes = b"", kind: str = "application/octet-stream") -> str:
    login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    request = urllib.request.Request(
        url, body, {"Authorization": f"Basic {login}", "Content-Type": kind}, method=method
    )
    with urllib.request.urlopen(request, context=ssl.create_default_context(cafile=FOLDER / "ca.crt")) as response:
        return str(response.headers["Location"])


def _push(reference: str) -> None:
    name, _, tag = reference.rpartition(":")
    image = images.kube_vip() if images.KUBE_VIP.fullmatch(reference) else images.busybox()
    root = f"https://{MIRROR}:5000/v2/{name}"

    def blob(kind: str, data: bytes) -> Json:
        digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
        _send("PUT", f"{_send('POST', f'{root}/blobs/uploads/')}&digest={digest}", data)
        return {"mediaType": f"{MEDIA}.{kind}", "digest": digest, "size": len(data)}

    manifest = {"schemaVersion": 2, "mediaType": f"{MEDIA}.manifest.v1+json"}
    manifest |= {"config": blob("config.v1+json", image.settings), "layers": [blob("layer.v1.tar", image.layer)]}
    _send("PUT", f"{root}/manifests/{tag}", json.dumps(manifest).encode(), f"{MEDIA}.manifest.v1+json")


def main() -> None:
    _start()
    for reference in sys.argv[1:]:
        _push(reference)
