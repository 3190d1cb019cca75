"""Stand-ins for an NFS server and mount.nfs, because the kernel may have no NFS.

The client must resolve the server and reach its port 2049, as with NFS. It is then handed the exported folder as a
mount, over a socket in a folder that all lab hosts share.
"""

from __future__ import annotations

import contextlib
import ctypes
import fnmatch
import ipaddress
import os
import socket
import sys
import uuid
from pathlib import Path

from support.runtime import log, run, spawn

PORT, SOCKETS = 2049, Path("/opt/lab/nfs")
MOUNT_FAILED = 32
LIBC = ctypes.CDLL(None, use_errno=True)
AT_FDCWD, OPEN_TREE_CLONE, MOVE_MOUNT_F_EMPTY_PATH = -100, 1, 4
MS_REMOUNT_BIND, MOUNT_FLAGS = 32 | 4096, {"ro": 1, "nosuid": 2, "nodev": 4}


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _permitted(address: str) -> bool:
    rule = os.environ.get("PERMITTED", "*")
    if "/" in rule:
        return ipaddress.ip_address(address) in ipaddress.ip_network(rule, strict=False)
    return fnmatch.fnmatch(address, rule)


def _hand_out(listener: socket.socket, export: str) -> None:
    while True:
        with listener.accept()[0] as client, contextlib.suppress(OSError):
            # The export has fsid=0, so paths start at it.
            folder = export + client.recv(4096).decode()
            tree = _checked(LIBC.open_tree(AT_FDCWD, folder.encode(), OPEN_TREE_CLONE))
            socket.send_fds(client, [b"."], [tree])
            os.close(tree)


def serve() -> str:
    if not (export := os.environ.get("SHARED_DIRECTORY")):
        return "The SHARED_DIRECTORY environment variable is unset or null, exiting..."
    unset = [name for part in ("UID", "GID", "MODE") if (name := f"FILEPERMISSIONS_{part}") not in os.environ]
    if unset and "openebs" in sys.argv:
        return f"/usr/bin/nfsd.sh: {unset[0]}: unbound variable"
    log(f"{export} *(rw,fsid=0,{'sync' if 'SYNC' in os.environ else 'async'},insecure,no_root_squash)")
    if run("stat", "--file-system", "--format=%T", export).startswith("overlay"):
        return f"exportfs: {export} does not support NFS export"
    if LIBC.open_tree(AT_FDCWD, export.encode(), OPEN_TREE_CLONE) < 0:
        return "mount: mounting nfsd on /proc/fs/nfsd failed: Permission denied"
    name = uuid.uuid4().hex
    spawn(_hand_out, socket.create_server(str(SOCKETS / name), family=socket.AF_UNIX), export)
    log("Startup successful.")
    with socket.create_server(("", PORT)) as listener:
        while True:
            client, (address, _) = listener.accept()
            with client, contextlib.suppress(OSError):
                client.sendall(name.encode() if _permitted(address) else b"")


def mount(source: str, target: str, options: list[str]) -> None:
    server, _, path = source.partition(":")
    with socket.create_connection((server, PORT), 10) as connection:
        name = connection.recv(64).decode()
    if not name:
        raise OSError("access denied by server")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(SOCKETS / name))
        connection.sendall(path.encode())
        trees = socket.recv_fds(connection, 1, 1)[1]
    if not trees:
        raise OSError("reason given by server: No such file or directory")
    _checked(LIBC.move_mount(trees[0], b"", AT_FDCWD, target.encode(), MOVE_MOUNT_F_EMPTY_PATH))
    if flags := sum(flag for option, flag in MOUNT_FLAGS.items() if option in options):
        _checked(LIBC.mount(None, target.encode(), None, ctypes.c_ulong(MS_REMOUNT_BIND | flags), None))


def main() -> int | str:
    if sys.argv[1] == "serve":
        return serve()
    source, target = sys.argv[2:4]
    try:
        mount(source, target, sys.argv[-1].split(","))
    except OSError as error:
        print(f"mount.nfs: mounting {source} failed: {error}", file=sys.stderr)
        return MOUNT_FAILED
    return 0
