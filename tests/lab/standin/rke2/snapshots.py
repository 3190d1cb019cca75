"""The running server's side of `rke2 etcd-snapshot`."""

from __future__ import annotations

import fcntl
import secrets
import time
import zipfile
from pathlib import Path

from support.kube import ApiError
from support.runtime import Json, log, timestamp

from .config import Config
from .etcd import Etcd
from .s3 import PREFIX, Bucket

# Held during a save. A test takes it to play a scheduled one.
SAVING = Path("/run/lab/snapshot.lock")


def bucket_of(config: Config) -> dict[str, str] | None:
    return (
        {key: config.text(key) for key in config.values if key.startswith(PREFIX)} if config.enabled(PREFIX) else None
    )


def default_folder(config: Config) -> Path:
    return Path(config.text("etcd-snapshot-dir", str(config.server / "db/snapshots")))


class Store:
    def __init__(self, config: Config, request: Json) -> None:
        self.config = config
        self.folder = Path(request["dir"]) if request["dir"] else default_folder(config)
        self.bucket = Bucket(request["s3"]) if request["s3"] else None

    def local(self) -> list[Json]:
        return [
            {
                "name": f.name,
                "location": f"file://{f}",
                "size": f.stat().st_size,
                "created": timestamp(f.stat().st_mtime),
            }
            for f in sorted(self.folder.glob("*"))
            if f.is_file()
        ]

    def remote(self) -> list[Json]:
        return self.bucket.snapshots() if self.bucket else []

    def save(self, prefix: str, *, compress: bool) -> str:
        """As upstream, the client is told only a number, by which the cause is found in the server's log."""
        try:
            with SAVING.open("w") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    raise OSError("snapshot save already in progress") from None
                return self._save(prefix, compress=compress)
        except OSError as error:
            reference = f"etcd-snapshot error ID {secrets.randbelow(99999):05}"
            log(f"{reference}: {error}", "error")
            raise ApiError(500, f"Internal error occurred: {reference}") from None

    def _save(self, prefix: str, *, compress: bool) -> str:
        if self.folder == self.config.server / "db/snapshots":
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
        if not self.folder.is_dir():
            raise OSError(f"failed to get etcd-snapshot-dir: stat {self.folder}: no such file or directory")
        file = self.folder / f"{prefix}-{self.config.node_name}-{int(time.time())}"
        Etcd(self.config).ctl("snapshot", "save", str(file), timeout=120)
        if compress:
            plain, file = file, Path(f"{file}.zip")
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
                archive.write(plain, plain.name)
            file.chmod(0o600)
            plain.unlink()
        if self.bucket:
            self.bucket.request("PUT", file.name, file.read_bytes())
            # Every upload is followed by a pruning, of all nodes' snapshots whose names begin alike.
            self.delete(_surplus(self.remote(), prefix, self.bucket.retention))
        return file.name

    def delete(self, snapshots: list[Json]) -> list[str]:
        for snapshot in snapshots:
            if self.bucket and snapshot["location"].startswith("s3:"):
                self.bucket.request("DELETE", snapshot["name"])
            else:
                (self.folder / snapshot["name"]).unlink()
        return sorted({snapshot["name"] for snapshot in snapshots})

    def prune(self, prefix: str, keep: int) -> list[str]:
        return self.delete(_surplus(self.local(), prefix, keep) + _surplus(self.remote(), prefix, keep))


def _surplus(snapshots: list[Json], prefix: str, keep: int) -> list[Json]:
    matching = sorted((s for s in snapshots if s["name"].startswith(prefix)), key=lambda s: s["created"])
    return matching[:-keep] if keep > 0 else []


def serve(config: Config, request: Json) -> object:
    store = Store(config, request)
    match request["operation"]:
        case "save":
            return [store.save(request["name"], compress=request["compress"])]
        case "delete":
            return store.delete([s for s in store.local() + store.remote() if s["name"] in request["names"]])
        case "prune":
            return store.prune(request["name"], request["retention"])
        case _:
            return store.remote() + store.local()
