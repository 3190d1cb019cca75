"""The running server's side of `rke2 etcd-snapshot`."""

from __future__ import annotations

import time
import zipfile
from pathlib import Path

from support.runtime import Json, timestamp

from .config import Config
from .etcd import Etcd
from .s3 import PREFIX, Bucket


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
        self.folder.mkdir(0o700, parents=True, exist_ok=True)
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
        return file.name

    def delete(self, snapshots: list[Json]) -> list[str]:
        for snapshot in snapshots:
            if self.bucket and snapshot["location"].startswith("s3:"):
                self.bucket.request("DELETE", snapshot["name"])
            else:
                (self.folder / snapshot["name"]).unlink()
        return sorted({snapshot["name"] for snapshot in snapshots})

    def prune(self, prefix: str, keep: int) -> list[str]:
        surplus = []
        for place in (self.local(), self.remote()):
            matching = sorted((s for s in place if s["name"].startswith(prefix)), key=lambda s: s["created"])
            surplus += matching[:-keep] if keep > 0 else []
        return self.delete(surplus)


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
