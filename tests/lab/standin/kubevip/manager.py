"""`kube-vip manager` in ARP mode: whoever holds the Lease holds the address."""

from __future__ import annotations

import importlib
import os
import signal
import socket
import sys
import time
from contextlib import suppress

from support import lease
from support.kube import Kube
from support.runtime import Fatal, log, run


def _setting(name: str, default: str = "") -> str:
    return os.environ.get(name) or default


def _enabled(name: str) -> bool:
    return _setting(name).lower() in ("true", "t", "1")


def _interface() -> str:
    if name := _setting("vip_interface"):
        run("ip", "link", "show", "dev", name)
        return name
    route = run("ip", "route", "show").splitlines()
    if not (default := next((line.split() for line in route if line.startswith("default")), None)):
        raise Fatal("detecting interface: unable to find default route")
    return default[default.index("dev") + 1]


class Manager:
    def __init__(self) -> None:
        if not (_enabled("cp_enable") and _enabled("vip_arp") and _setting("address")):
            raise Fatal("the stand-in needs address, cp_enable and vip_arp")
        self.address, self.interface = _setting("address"), _interface()
        self.prefix = _setting("vip_subnet") or ("128" if ":" in self.address else "32")
        self.node = _setting("vip_nodename") or socket.gethostname().lower()
        self.lease = _setting("vip_leasename", "plndr-cp-lock")
        self.kube, self.leading = Kube.in_pod(), False

    def _ip(self, verb: str) -> None:
        run("ip", "address", verb, f"{self.address}/{self.prefix}", "dev", self.interface)

    def _wins(self) -> bool:
        seconds = int(_setting("vip_leaseduration", "15"))
        return not _enabled("vip_leaderelection") or lease.hold(self.kube, self.lease, self.node, seconds)

    def serve(self) -> None:
        """As upstream, a leader that cannot renew in time lets go and exits."""
        renewed, deadline = time.monotonic(), int(_setting("vip_renewdeadline", "10"))
        while True:
            try:
                won, renewed = self._wins(), time.monotonic()
            except OSError as error:
                log(f"error retrieving resource lock kube-system/{self.lease}: {error}", "error")
                won = self.leading and time.monotonic() - renewed < deadline
            if self.leading and not won:
                raise Fatal("lost leadership, restarting kube-vip")
            if won:
                if not self.leading:
                    self._ip("add")
                    log(f"Node [{self.node}] is assuming leadership of the cluster")
                self.leading = True
                with suppress(OSError):
                    run("arping", "-U", "-c", "1", "-w", "1", "-I", self.interface, self.address)
            time.sleep(1)

    def let_go(self) -> None:
        with suppress(OSError):
            self._ip("del")


def _files() -> list[str]:
    """What the image must hold of Python, the modules that load late included."""
    for name in ("encodings.idna", "encodings.ascii", "_strptime"):
        importlib.import_module(name)
    return [file for module in list(sys.modules.values()) if (file := getattr(module, "__file__", None))]


def main() -> int:
    if sys.argv[1:] == ["files"]:
        print(*_files())
        return 0
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        if sys.argv[1:2] != ["manager"]:
            raise Fatal("the stand-in has only the command manager")
        manager = Manager()
        manager.let_go()
        try:
            manager.serve()
        finally:
            manager.let_go()
    except (Fatal, OSError) as error:
        log(error, "fatal")
    return 1
