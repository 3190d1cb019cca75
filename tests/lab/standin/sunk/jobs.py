"""The secret job, and the CronJob that runs Debian's nsscache."""

from __future__ import annotations

import configparser
import json
import os
import secrets
import subprocess
import sys
from pathlib import Path

from support.kube import SERVICE_ACCOUNT, Kube, secret


def _own_secret(name: str, data: dict[str, str]) -> dict[str, object]:
    return secret(name, (SERVICE_ACCOUNT / "namespace").read_text(), "Opaque", data)


def make_secrets(release: str) -> None:
    kube = Kube.in_pod()
    wanted = {"munge-key": {"munge.key": secrets.token_hex(64)}, "jwt": {"SLURM_TOKEN": "unused"}, "nsscache": {}}
    for name, data in wanted.items():
        item = _own_secret(f"{release}-{name}", data)
        if not kube.find(kube.path_of(item)):
            kube.create(item)


def sync_users(release: str, settings: str) -> None:
    sections = json.loads(settings)
    default = sections.pop("default") | {"ldap_bind_password": f'"{os.environ["PASSWORD"]}"'}
    for folder in ("files_dir", "timestamp_dir"):
        Path(default[folder]).mkdir(parents=True, exist_ok=True)
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_dict({"DEFAULT": default | {"maps": ", ".join(default["maps"])}, **sections})
    with Path("/etc/nsscache.conf").open("w") as file:
        parser.write(file)
    subprocess.run([sys.executable, "/usr/bin/nsscache", "update", "--full"], check=True)
    caches = {file.name: file.read_text() for file in Path(default["files_dir"]).glob("*.cache")}
    Kube.in_pod().apply(_own_secret(f"{release}-nsscache", caches), "nsscache")
