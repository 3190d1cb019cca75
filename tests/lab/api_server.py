#!/usr/bin/env python3
"""Empty, real Kubernetes API servers without nodes, in a network namespace that has no route out.

    api_server.py up FOLDER [NAME...] [--controllers] [--address ADDRESS]   # writes FOLDER/NAME.kubeconfig
    api_server.py run FOLDER COMMAND...                                     # with the first one as KUBECONFIG
    api_server.py down FOLDER

They need no running lab, and several sets can run at once. Run `tests/lab/lab prepare` first.
"""

from __future__ import annotations

import argparse
import base64
import contextlib
import json
import os
import secrets
import shutil
import signal
import ssl
import subprocess
import sys
import tarfile
import tempfile
import time
import urllib.request
from collections.abc import Sequence
from pathlib import Path

from labcli import binaries, image, layout
from labcli.layout import LabError
from labcli.machine import call, say

# Not a loopback address, which a kubeconfig meant for pods must not have.
PRIVATE_ADDRESS = "198.18.2.1"
FIRST_PORT, ETCD, ETCD_PEER = 16443, "http://127.0.0.1:12379", "http://127.0.0.1:12380"
START_TIMEOUT = 180
KUBERNETES = binaries.FOLDER / layout.RELEASES[layout.STABLE]["kubernetes"]


def _etcd() -> list[str | Path]:
    """The node image's etcd, with the image's C library, which may be newer than this machine's."""
    key = image.name().rpartition(":")[2]
    folder, archive = layout.CACHE / f"etcd-{key}", layout.CACHE / f"node-{key}.tar"
    if not folder.is_dir():
        if not archive.exists() or binaries.missing():
            raise LabError("the lab's cache is empty. Run: tests/lab/lab prepare")
        scratch = Path(tempfile.mkdtemp(dir=layout.CACHE))
        with tarfile.open(archive) as tar:
            for member in tar:
                name = Path(member.name).name
                wanted = name in ("etcd", "libc.so.6", "libresolv.so.2") or name.startswith("ld-linux-")
                if (
                    wanted
                    and member.isfile()
                    and member.name.startswith("./usr/")
                    and (data := tar.extractfile(member))
                ):
                    (scratch / name).write_bytes(data.read())
                    (scratch / name).chmod(0o755)
        with contextlib.suppress(OSError):  # another set was quicker
            scratch.rename(folder)
        shutil.rmtree(scratch, ignore_errors=True)
    return [next(folder.glob("ld-linux-*")), "--library-path", folder, folder / "etcd"]


def _birth(pid: int) -> str | None:
    """When a live process started, which tells it from a later one with the same id."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


class ApiServers:
    """One etcd, and on it an API server per name. All state is in the folder, so any process can use or stop them."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        self._record = self.folder / "api-servers.json"

    def kubeconfig(self, name: str = "") -> Path:
        """A self-contained admin kubeconfig: of the named server, or of the first."""
        return self.folder / f"{name or json.loads(self._record.read_text())['names'][0]}.kubeconfig"

    def command(self, *argv: str | Path) -> list[str]:
        """The command line that runs a program next to the servers, with kubectl and the lab's other tools on PATH."""
        pids = self._running()
        if not pids:
            raise LabError(f"no API server runs in {self.folder}. Run: {__file__} up {self.folder}")
        path = os.pathsep.join([str(layout.VENV / "bin"), binaries.PATH, os.environ["PATH"]])
        inside = ["nsenter", f"--net=/proc/{pids[0]}/ns/net", "--"]
        return [*inside, "env", f"PATH={path}", f"KUBECONFIG={self.kubeconfig()}", *map(str, argv)]

    def kubectl(self, *args: str | Path, name: str = "", stdin: str = "") -> subprocess.CompletedProcess[str]:
        options = [f"--kubeconfig={self.kubeconfig(name)}", f"--cache-dir={self.folder / 'kubectl'}"]
        argv = self.command("kubectl", *options, *args)
        return subprocess.run(argv, input=stdin, capture_output=True, text=True, check=False)

    def up(self, names: Sequence[str] = ("cluster",), controllers: bool = False, address: str = "") -> None:
        """With an address, they listen on it in the caller's namespace. Without, they get a namespace of their own."""
        self.down()
        options = [f"--address={address or PRIVATE_ADDRESS}", *(["--controllers"] if controllers else [])]
        if not address:
            setup = f'ip link set lo up && ip address add {PRIVATE_ADDRESS}/32 dev lo && exec "$@"'
            call(
                "unshare",
                "--net",
                "sh",
                "-c",
                setup,
                "-",
                sys.executable,
                __file__,
                "up",
                self.folder,
                *names,
                *options,
            )
            return
        if call("ip", "route", "show", "default"):
            raise LabError("this namespace has a default route. Leave out --address, or use: tests/lab/lab run")
        if self.folder.exists() and any(self.folder.iterdir()):
            raise LabError(f"{self.folder} is not empty, and `down` removes the folder. Name a new one")
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._record.write_text(json.dumps({"names": list(names), "processes": []}))
        try:
            self._start(names, controllers, address)
        except BaseException:
            self.down()
            raise

    def down(self) -> None:
        for pid in self._running():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        deadline = time.monotonic() + 30
        while self._running() and time.monotonic() < deadline:
            time.sleep(0.05)
        if self._record.exists():
            shutil.rmtree(self.folder)

    def _running(self) -> list[int]:
        processes = json.loads(self._record.read_text())["processes"] if self._record.exists() else []
        return [pid for pid, birth in processes if _birth(pid) == birth]

    def _spawn(self, label: str, *argv: str | Path) -> subprocess.Popen[bytes]:
        with (self.folder / f"{label}.log").open("w") as log:
            process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        record = json.loads(self._record.read_text())
        record["processes"].append([process.pid, _birth(process.pid)])
        self._record.write_text(json.dumps(record))
        return process

    def _start(self, names: Sequence[str], controllers: bool, address: str) -> None:
        key, token = self.folder / "service-accounts.key", secrets.token_hex(16)
        call("ssh-keygen", "-q", "-t", "ecdsa", "-m", "PEM", "-N", "", "-f", key)
        (self.folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self._spawn(
            "etcd",
            *_etcd(),
            f"--data-dir={self.folder / 'etcd-data'}",
            "--unsafe-no-fsync",
            f"--listen-client-urls={ETCD}",
            f"--advertise-client-urls={ETCD}",
            f"--listen-peer-urls={ETCD_PEER}",
        )
        started = [
            self._spawn(
                f"{name}-apiserver",
                KUBERNETES / "kube-apiserver",
                f"--etcd-servers={ETCD}",
                f"--etcd-prefix=/{name}",
                f"--cert-dir={self.folder / f'{name}-tls'}",
                f"--bind-address={address}",
                f"--advertise-address={address}",
                f"--secure-port={FIRST_PORT + index}",
                f"--token-auth-file={self.folder / 'tokens.csv'}",
                "--authorization-mode=RBAC",
                "--allow-privileged",
                "--service-account-issuer=https://kubernetes.default.svc",
                f"--service-account-key-file={key}",
                f"--service-account-signing-key-file={key}",
                f"--service-cluster-ip-range={layout.CLUSTER_RANGES['service-cidr']}",
            )
            for index, name in enumerate(names)
        ]
        for index, name in enumerate(names):
            self._await(name, started[index], f"https://{address}:{FIRST_PORT + index}", token)
            if controllers:
                self._spawn(
                    f"{name}-controller-manager",
                    KUBERNETES / "kube-controller-manager",
                    f"--kubeconfig={self.kubeconfig(name)}",
                    f"--service-account-private-key-file={key}",
                    "--leader-elect=false",
                    "--secure-port=0",
                )

    def _await(self, name: str, process: subprocess.Popen[bytes], url: str, token: str) -> None:
        certificate, deadline = self.folder / f"{name}-tls" / "apiserver.crt", time.monotonic() + START_TIMEOUT
        while process.poll() is None and time.monotonic() < deadline:
            try:
                https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=certificate))
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
                opener.addheaders = [("Authorization", f"Bearer {token}")]
                for path in ("/readyz", "/api/v1/namespaces/default"):
                    opener.open(url + path, timeout=5).close()
            except OSError:
                time.sleep(0.2)
                continue
            cluster = {"server": url, "certificate-authority-data": base64.b64encode(certificate.read_bytes()).decode()}
            config = {
                "apiVersion": "v1",
                "kind": "Config",
                "current-context": name,
                "clusters": [{"name": name, "cluster": cluster}],
                "users": [{"name": name, "user": {"token": token}}],
                "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            }
            self.kubeconfig(name).touch(mode=0o600)
            self.kubeconfig(name).write_text(json.dumps(config))
            return
        logs = "\n".join((self.folder / f"{label}.log").read_text()[-1200:] for label in ("etcd", f"{name}-apiserver"))
        raise LabError(f"the API server {name} did not start:\n{logs}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    verbs = parser.add_subparsers(required=True, dest="verb")
    up, run, down = (verbs.add_parser(verb) for verb in ("up", "run", "down"))
    for verb in (up, run, down):
        verb.add_argument("folder")
    up.add_argument("names", nargs="*", default=["cluster"])
    up.add_argument("--controllers", action="store_true", help="also start kube-controller-manager")
    up.add_argument("--address", default="", help="listen here, in the present namespace, such as the lab's")
    run.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    servers = ApiServers(args.folder)
    try:
        if args.verb == "up":
            servers.up(args.names, args.controllers, args.address)
        elif args.verb == "down":
            servers.down()
        else:
            argv = servers.command(*args.command)
            os.execvp(argv[0], argv)
    except LabError as error:
        say(str(error))
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
