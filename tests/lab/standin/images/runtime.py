"""Prepares a container before runc creates it.

To containerd an image of the catalog holds only busybox. Its container gets the Slurm image as its root, or the
layers of an image in LAB_REAL, which spares each node the import of 600 MB.
"""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import real
from .catalog import ENTRY_POINTS

# support.runtime is not imported, because this runs for every container.
ROOT = Path("/opt/lab/slurm")
MACHINE_WIDE = ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"]


def _confine(spec: dict[str, Any]) -> None:
    """A privileged pod gets its host's few capabilities, but neither devices nor the machine's settings."""
    linux = spec["linux"]
    if linux.get("readonlyPaths"):
        return
    linux |= {"devices": [], "readonlyPaths": MACHINE_WIDE}
    linux.setdefault("resources", {})["devices"] = [{"allow": False, "access": "rwm"}]
    for mount in spec["mounts"]:
        if mount.get("type") in ("sysfs", "cgroup"):
            mount["options"] = ["nosuid", "noexec", "nodev", "ro"]


def _mount_root(bundle: Path, layers: list[Path]) -> None:
    # containerd unmounts whatever lies on rootfs, and removes the bundle.
    for folder in ("upper", "scratch"):
        (bundle / folder).mkdir()
        (bundle / folder).chmod(0o755)
    options = f"lowerdir={':'.join(map(str, layers))},upperdir={bundle}/upper,workdir={bundle}/scratch"
    subprocess.run(["mount", "-t", "overlay", "-o", options, "overlay", bundle / "rootfs"], check=True)


def _become(spec: dict[str, Any], bundle: Path, entry_point: list[str]) -> None:
    _mount_root(bundle, [ROOT])
    shared = {"/opt/lab/code": "ro"} | ({"/opt/lab/nfs": "rw"} if "addons.nfs" in entry_point else {})
    shared |= {"/opt/lab/mysql": "ro"} if "addons.mysql" in entry_point else {}
    spec["mounts"] += [{"destination": at, "source": at, "options": ["bind", mode]} for at, mode in shared.items()]


def main() -> None:
    bundle = Path(sys.argv[sys.argv.index("--bundle") + 1])
    spec = json.loads((bundle / "config.json").read_text())
    _confine(spec)
    name = spec["annotations"].get("io.kubernetes.cri.image-name")
    if image := real.images().get(name):
        _mount_root(bundle, image.layers)
    elif entry_point := ENTRY_POINTS.get(name):
        _become(spec, bundle, entry_point)
    (bundle / "config.json").write_text(json.dumps(spec))
