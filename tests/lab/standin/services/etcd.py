"""An external etcd on port 2379 that requires a client certificate."""

from __future__ import annotations

from pathlib import Path

from rke2.image_sources import MIRROR
from support.runtime import PROGRAMS

from . import common

FOLDER = Path("/run/etcd")
URL = f"https://{MIRROR}:2379"


def main() -> None:
    common.certificates(FOLDER)
    argv = [str(PROGRAMS / "etcd"), f"--data-dir={FOLDER}/data", "--log-level=warn"]
    argv += [f"--listen-client-urls={URL}", f"--advertise-client-urls={URL}", "--client-cert-auth"]
    argv += [
        f"--trusted-ca-file={FOLDER}/ca.crt",
        f"--cert-file={FOLDER}/server.crt",
        f"--key-file={FOLDER}/server.key",
    ]
    common.start(FOLDER, 2379, argv)
