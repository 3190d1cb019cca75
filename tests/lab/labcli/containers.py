"""Creates and removes the lab's networks and containers."""

from __future__ import annotations

import os
import resource
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from . import binaries, gpus, image, layout, real, releases, rpms, slurm
from .layout import LABEL, MIRROR, NETWORK, SECOND_NETWORK, SECOND_SUBNET, Host, LabError
from .machine import podman

T = TypeVar("T")
BOOT_SECONDS = 90
OURS = f"--filter=label={LABEL}"


def in_parallel(action: Callable[[T], object], items: Iterable[T]) -> None:
    with ThreadPoolExecutor(max_workers=8) as pool:
        list(pool.map(action, items))


def remove(container: str) -> None:
    podman("rm", "--force", "--volumes", "--time=0", container)


def remove_all() -> None:
    in_parallel(remove, podman("ps", "--all", "--quiet", OURS).split())
    for network in _networks():
        podman("network", "rm", network)


def _networks() -> list[str]:
    return podman("network", "ls", "--format={{.Name}}", OURS).split()


def create_network(name: str, subnet: str, *, internal: bool) -> None:
    isolation = ["--internal"] if internal else []
    podman("network", "create", *isolation, "--disable-dns", f"--label={LABEL}=1", f"--subnet={subnet}.0/24", name)


def _limit(kind: int, wanted: int) -> int:
    hard = resource.getrlimit(kind)[1]
    return wanted if hard == resource.RLIM_INFINITY else min(hard, wanted)


def _common(name: str, address: str) -> list[str]:
    # A fixed MAC keeps the neighbours' ARP caches right after a wipe.
    mac = "02:00:" + ":".join(f"{int(octet):02x}" for octet in address.split("."))
    return [
        "run",
        "--detach",
        f"--name={name}",
        f"--label={LABEL}=1",
        f"--network={NETWORK}",
        f"--ip={address}",
        f"--mac-address={mac}",
        "--http-proxy=false",
        "--no-hosts",
        *([] if layout.real_rke2() else ["--dns=none"]),
        "--pids-limit=-1",
        "--security-opt=label=disable",
        f"--ulimit=nofile={_limit(resource.RLIMIT_NOFILE, 1048576)}",
        f"--ulimit=nproc={_limit(resource.RLIMIT_NPROC, 32768)}",
        f"--volume={layout.CODE}:/opt/lab/code:ro",
        *real.run_options(),
    ]


def create_mirror() -> None:
    podman(
        *_common(MIRROR, layout.MIRROR_ADDRESS),
        f"--volume={releases.folder()}:/srv/releases:ro",
        f"--volume={layout.MIRROR_FILES}:/srv/files:ro",
        *_upstream_data(),
        image.name(),
        "/usr/bin/python3",
        "-B",
        "/opt/lab/code/mirror/serve.py",
        layout.STABLE,
    )
    charts = ("/usr/bin/python3", "/opt/lab/code/standin/launch.py", "addons.repository", str(layout.CHART_PORT))
    podman("exec", "--detach", MIRROR, *charts)


def _upstream_data() -> list[str]:
    folder = os.environ.get("KUBEMESH_UPSTREAM_DATA")
    if not folder:
        return []
    if not Path(folder).is_dir():
        raise LabError(f"KUBEMESH_UPSTREAM_DATA is {folder}, which is not a folder")
    return [f"--volume={Path(folder).resolve()}:/opt/lab/upstream:ro"]


def create_host(host: Host) -> None:
    podman(
        *_common(host.container, host.address),
        f"--hostname={host.hostname}",
        "--systemd=always",
        "--restart=always",  # a container that is told to reboot exits
        "--cgroupns=private",
        "--cap-add=SYS_ADMIN,NET_ADMIN,NET_RAW,MKNOD,SYS_PTRACE,AUDIT_WRITE,SYSLOG",
        "--security-opt=seccomp=unconfined",
        "--security-opt=apparmor=unconfined",
        "--security-opt=unmask=/sys/fs/cgroup",
        "--device=/dev/kmsg:/dev/kmsg:r",
        # Overlay cannot nest, so containerd's and the kubelet's folders need a volume.
        "--volume=/var/lib",
        "--volume=/srv",
        f"--volume={binaries.FOLDER}:/opt/lab/kubernetes:ro",
        f"--volume={binaries.TOOLS}:/opt/lab/tools:ro",
        *_upstream_data(),
        *gpus.run_options(host),
        *slurm.run_options(host),
        f"--env=LAB_SSH_KEY={(layout.STATE / 'id_ed25519.pub').read_text().strip()}",
        f"--env=LAB_RKE2={'real' if layout.real_rke2() else 'stand-in'}",
        image.name(host.rpm),
        "/bin/sh",
        "/opt/lab/code/node/boot.sh",
    )
    wait_for_boot(host)
    if host.rpm:
        podman(*rpms.install_base(host))
    elif host.gpu or host.slurm:
        podman(*gpus.use_debian_mirror(host))


def wait_for_boot(host: Host) -> None:
    deadline = time.monotonic() + BOOT_SECONDS
    while True:
        try:
            podman("exec", host.container, "systemctl", "is-active", "ssh.service", "--quiet")
            podman("exec", host.container, "test", "!", "-e", "/run/nologin")
        except LabError:
            running = podman("inspect", "--format={{.State.Running}}", host.container) == "true"
            if not running or time.monotonic() > deadline:
                raise LabError(f"{host.name} did not boot. See: podman logs {host.container}") from None
            time.sleep(0.3)
        else:
            return


def connect_second_nic(host: Host) -> None:
    if SECOND_NETWORK not in _networks():
        create_network(SECOND_NETWORK, SECOND_SUBNET, internal=True)
    podman("network", "connect", f"--ip={SECOND_SUBNET}.{host.number}", SECOND_NETWORK, host.container)


def route_through_second_nic(host: Host) -> None:
    """Nothing answers at this gateway, so the route leads nowhere."""
    podman("exec", host.container, "ip", "route", "replace", "default", "via", f"{SECOND_SUBNET}.1")


def network_namespace() -> str:
    if not podman("ps", "--quiet", OURS, f"--filter=name=^{MIRROR}$"):
        raise LabError("the lab is not up. Run: tests/lab/lab up")
    return podman("inspect", "--format={{.NetworkSettings.SandboxKey}}", MIRROR)
