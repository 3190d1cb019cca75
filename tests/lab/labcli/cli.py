"""Blank systemd hosts in containers, on a network that nothing leaves."""

from __future__ import annotations

import argparse
import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from . import binaries, containers, gpus, image, layout, machine, namespace, real, releases, rpms, slurm, state
from .layout import Host, LabError
from .machine import call, podman, say

MAX_SERVERS, MAX_AGENTS = 40, 149


def packages(_: argparse.Namespace) -> None:
    """print the apt packages that this machine still lacks"""
    print(" ".join(machine.missing_packages()))


def path(_: argparse.Namespace) -> None:
    """print the folders that hold the fetched programs, in the form of PATH"""
    print(binaries.PATH)


@contextmanager
def _cache_lock() -> Iterator[None]:
    layout.CACHE.mkdir(parents=True, exist_ok=True)
    with (layout.CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare(args: argparse.Namespace) -> None:
    """build the node image, and fetch Kubernetes and the controller's tools"""
    binaries.switch_to_venv_if_needed()
    with _cache_lock():
        steps = [image.ensure, binaries.ensure, binaries.ensure_promtool, releases.ensure]
        steps += [slurm.ensure] if args.slurm else []
        containers.in_parallel(lambda step: step(), steps)
        if args.rpm:
            rpms.ensure()


def _wanted_hosts(args: argparse.Namespace) -> list[Host]:
    if not (0 <= args.servers <= MAX_SERVERS and 0 <= args.gpus <= args.agents <= MAX_AGENTS):
        raise LabError(f"ask for at most {MAX_SERVERS} servers, {MAX_AGENTS} agents, and no more GPUs than agents")
    numbers = {f"server{n}": 10 + n for n in range(1, args.servers + 1)}
    numbers |= {f"agent{n}": 50 + n for n in range(1, args.agents + 1)}
    hostnames = {}
    for entry in args.hostname:
        name, _, hostname = entry.partition("=")
        if name not in numbers or not hostname:
            raise LabError(f"--hostname {entry}: expected HOST=NAME, with HOST one of {', '.join(numbers)}")
        hostnames[name] = hostname
    if args.gpus and layout.real_rke2():
        raise LabError("--gpus gives stand-ins, which NVIDIA's real device plugin cannot use. Unset LAB_RKE2")
    if args.slurm and layout.real_rke2():
        raise LabError("--slurm and LAB_REAL need the stand-in for RKE2. Unset LAB_RKE2")
    if args.rpm and (args.gpus or args.slurm or layout.real_rke2()):
        raise LabError("--rpm has packages only of the stand-in for RKE2. Leave out --gpus, --slurm and LAB_RKE2")
    if layout.NAME and layout.real_rke2():
        raise LabError("a named lab has no route out, which real RKE2 needs. Unset LAB_NAME or LAB_RKE2")
    with_gpu = list(numbers)[len(numbers) - args.gpus :]
    return [
        Host(name, hostnames.get(name, name), number, gpu=name in with_gpu, slurm=args.slurm, rpm=args.rpm)
        for name, number in numbers.items()
    ]


def up(args: argparse.Namespace) -> None:
    """replace the lab by blank hosts, and write their inventory"""
    # Real programs need Services and DNS, which come with --slurm.
    args.slurm = bool(real.parts()) or args.slurm
    hosts = _wanted_hosts(args)
    prepare(args)
    down(args)
    state.create(hosts)
    if args.gpus or args.slurm:
        with _cache_lock():
            gpus.publish()
    if args.rpm:
        rpms.publish()
    namespace.create()
    containers.create_network(layout.NETWORK, layout.SUBNET, internal=not layout.real_rke2())
    containers.create_mirror()
    containers.in_parallel(containers.create_host, hosts)
    if real.parts():
        say(real.summary())
    say(f"up: {' '.join(host.name for host in hosts)}; inventory {layout.STATE / 'hosts'}")


def down(_: argparse.Namespace) -> None:
    """remove the lab's containers and networks"""
    containers.remove_all()
    state.clear()
    namespace.remove()


def run(args: argparse.Namespace) -> None:
    """run a command inside the lab's network"""
    enter = ["nsenter", f"--net={containers.network_namespace()}", "--"]
    if not layout.real_rke2() and call(*enter, "ip", "route", "show", "default"):
        raise LabError("the lab's network has a default route, so traffic could leave it. Run: tests/lab/lab up")
    os.environ["PATH"] = os.pathsep.join([str(layout.VENV / "bin"), binaries.PATH, os.environ["PATH"]])
    os.environ["KUBECONFIG"] = str(layout.STATE / "kubeconfig")
    # kubectl files what it learns of a cluster under the address, which every lab has.
    os.environ["KUBECACHEDIR"] = str(layout.STATE / "kube-cache")
    os.execvp(enter[0], [*enter, *args.command])


def execute(args: argparse.Namespace) -> None:
    """run a command as root on a host"""
    terminal = ["--tty"] if os.isatty(0) and os.isatty(1) else []
    os.execvp("podman", ["podman", "exec", "--interactive", *terminal, state.find(args.host).container, *args.command])


def wipe(args: argparse.Namespace) -> None:
    """replace a host by a blank one with the same name and address"""
    host = state.find(args.host)
    containers.remove(host.container)
    state.forget_ssh_connections()
    containers.create_host(host)
    if host.second_nic:
        containers.connect_second_nic(host)
        containers.route_through_second_nic(host)


def stop(args: argparse.Namespace) -> None:
    """cut a host's power, keeping its disk"""
    podman("stop", "--time=0", state.find(args.host).container)
    state.forget_ssh_connections()


def start(args: argparse.Namespace) -> None:
    """power a host on"""
    host = state.find(args.host)
    podman("start", host.container)
    containers.wait_for_boot(host)
    if host.second_nic:
        containers.route_through_second_nic(host)


def add_nic(args: argparse.Namespace) -> None:
    """give a host a second NIC that holds its default route"""
    host = state.find(args.host)
    if not host.second_nic:
        containers.connect_second_nic(host)
        state.save([replace(other, second_nic=True) if other == host else other for other in state.load()])
    containers.route_through_second_nic(host)


def mirror(args: argparse.Namespace) -> None:
    """switch the mirror on, off, or to answering only its proxy"""
    podman("exec", layout.MIRROR, "sh", "-c", 'echo "$0" > /run/mirror-mode', args.mode)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lab", description=__doc__)
    verbs = parser.add_subparsers(required=True, metavar="VERB")

    def verb(name: str, action: Callable[[argparse.Namespace], None], *operands: str) -> argparse.ArgumentParser:
        sub = verbs.add_parser(name, help=action.__doc__, description=action.__doc__)
        sub.set_defaults(action=action)
        for operand in operands:
            sub.add_argument(operand, nargs=argparse.REMAINDER if operand == "command" else None)
        return sub

    options = verb("up", up)
    options.add_argument("--servers", type=int, default=1, metavar="N")
    options.add_argument("--agents", type=int, default=1, metavar="N")
    options.add_argument("--gpus", type=int, default=0, metavar="N", help="make the last N agents GPU hosts")
    options.add_argument("--slurm", action="store_true", help="add Services, DNS, Slurm's images and its charts")
    options.add_argument("--rpm", action="store_true", help="give the hosts dnf, and the mirror RKE2's RPMs")
    options.add_argument("--hostname", action="append", default=[], metavar="HOST=NAME")
    verb("run", run, "command")
    verb("down", down)
    verb("exec", execute, "host", "command")
    verb("wipe", wipe, "host")
    verb("stop", stop, "host")
    verb("start", start, "host")
    verb("add-nic", add_nic, "host")
    verb("mirror", mirror).add_argument("mode", choices=("on", "off", "proxy"))
    options = verb("prepare", prepare)
    options.add_argument("--slurm", action="store_true", help="also build the Slurm image")
    options.add_argument("--rpm", action="store_true", help="also build the image with dnf, and the RPMs")
    verb("packages", packages)
    verb("path", path)
    return parser


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    if getattr(args, "command", None) == []:
        parser.error("a command is required")
    try:
        layout.check_name()
        if args.action not in (packages, path):
            machine.require()
        args.action(args)
    except LabError as error:
        say(str(error))
        return 1
    return 0
