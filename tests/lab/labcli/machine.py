"""What the lab needs from the machine that it runs on."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from .layout import NAME, NAMESPACE, NETWORK_CONFIGS, LabError

KEYRING = Path("/usr/share/keyrings/debian-archive-keyring.gpg")
PROGRAMS = {
    "podman": "podman",
    "runc": "runc",
    "mmdebstrap": "mmdebstrap",
    "gcc": "gcc",
    "gpg": "gpg",
    "gpg-agent": "gpg-agent",
    "ssh": "openssh-client",
    "ip": "iproute2",
    "iptables": "iptables",
    "nsenter": "util-linux",
}
FILES = {KEYRING: "debian-archive-keyring", Path("/usr/include/dlfcn.h"): "libc6-dev"}


def missing_packages() -> list[str]:
    path = os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    missing = [package for program, package in PROGRAMS.items() if not shutil.which(program, path=path)]
    return missing + [package for file, package in FILES.items() if not file.exists()]


def require() -> None:
    if missing := missing_packages():
        raise LabError(f"packages are missing. Run: sudo apt-get install -y {' '.join(missing)}")
    if os.geteuid() != 0:
        raise LabError(f"nested Kubernetes needs root. Run: sudo -E {shlex.join(sys.argv)}")


def call(*argv: str | Path) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    if done.returncode:
        raise LabError(f"{shlex.join(map(str, argv))} failed:\n{(done.stderr or done.stdout).strip()[-3000:]}")
    return done.stdout.strip()


def podman(*args: str | Path) -> str:
    # crun refuses hybrid cgroups.
    argv = ["podman", "--runtime", "runc"]
    if NAME and NAMESPACE.exists():
        argv = ["nsenter", f"--net={NAMESPACE}", "--", *argv, f"--network-config-dir={NETWORK_CONFIGS}"]
    return call(*argv, *args)


def say(message: str) -> None:
    print(f"lab: {message}", file=sys.stderr, flush=True)
