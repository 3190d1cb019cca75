"""A client for the mirror's S3 stand-in. It names the access key and signs nothing."""

from __future__ import annotations

import urllib.error
import urllib.request
from urllib.parse import quote
from xml.etree import ElementTree

from support.runtime import Json

PREFIX = "etcd-s3"


class Bucket:
    def __init__(self, settings: dict[str, str]) -> None:
        """Takes the etcd-s3-* settings."""
        self.name, self._key = settings.get("etcd-s3-bucket", ""), settings.get("etcd-s3-access-key", "")
        if not self.name:
            raise OSError("failed to initialize S3 client: s3 bucket name was not set")
        if not settings.get("etcd-s3-endpoint"):
            raise OSError("failed to initialize S3 client: the stand-in has no default etcd-s3-endpoint")
        scheme = "http" if settings.get("etcd-s3-insecure") == "true" else "https"
        self._url = f"{scheme}://{settings['etcd-s3-endpoint']}/{self.name}"
        self.retention = int(settings.get("etcd-s3-retention", "5"))
        folder = settings.get("etcd-s3-folder", "").strip("/")
        self._folder = f"{folder}/" if folder else ""

    def _send(self, method: str, path: str, data: bytes | None = None) -> bytes:
        headers = {"Authorization": f"AWS4-HMAC-SHA256 Credential={self._key}/"}
        try:
            with urllib.request.urlopen(
                urllib.request.Request(self._url + path, data, headers, method=method), timeout=30
            ) as r:
                return bytes(r.read())
        except urllib.error.HTTPError as error:
            raise OSError(f"S3 bucket {self.name}: {error.code} {error.read().decode()}") from error

    def request(self, method: str, name: str, data: bytes | None = None) -> bytes:
        return self._send(method, "/" + quote(self._folder + name), data)

    def snapshots(self) -> list[Json]:
        listing = ElementTree.fromstring(self._send("GET", f"?list-type=2&prefix={quote(self._folder)}"))
        return [
            {
                "name": entry.findtext("Key", "").rpartition("/")[2],
                "location": f"s3://{self.name}/{entry.findtext('Key')}",
                "size": int(entry.findtext("Size", "0")),
                "created": entry.findtext("LastModified"),
            }
            for entry in listing.iter("Contents")
        ]
