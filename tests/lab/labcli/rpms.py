"""What `--rpm` adds: signed repositories with the stand-in releases, laid out as Rancher's are."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from . import image, releases
from .layout import CACHE, CODE, LABEL, MIRROR_ADDRESS, MIRROR_FILES, Host, content_key
from .machine import podman, say

URL = f"http://{MIRROR_ADDRESS}/rpm"


def _folder() -> Path:
    return CACHE / f"rpms-{content_key(releases.folder().name, *sorted((CODE / 'rpm').iterdir()))}"


def ensure() -> None:
    image.ensure(rpm=True)
    if _folder().exists():
        return
    say("building the RPMs (once)")
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        Path(scratch, "rpm").mkdir()
        volumes = (f"{CODE / 'rpm'}:/specs:ro", f"{releases.folder()}:/releases:ro", f"{scratch}/rpm:/out")
        limits = (
            "--network=none",
            "--ulimit=nofile=1024",
            "--ulimit=nproc=1024",
            "--pids-limit=-1",
            "--security-opt=label=disable",
        )
        mounts = (f"--volume={volume}" for volume in volumes)
        podman("run", "--rm", f"--label={LABEL}=1", *limits, *mounts, image.name(rpm=True), "sh", "/specs/build.sh")
        Path(scratch, "rpm").rename(_folder())


def publish() -> None:
    shutil.rmtree(MIRROR_FILES / "rpm", ignore_errors=True)
    shutil.copytree(_folder(), MIRROR_FILES / "rpm")


def install_base(host: Host) -> list[str]:
    """The command that tells a host's RPM database of the system, which came as Debian's packages."""
    fetch = f"curl --fail --silent --output /tmp/base.rpm {URL}/system/lab-base-1-1.noarch.rpm"
    return ["exec", host.container, "sh", "-ec", f"{fetch}; rpm --install --nosignature /tmp/base.rpm"]
