"""A stand-in for S3: one bucket, in memory, path style. It checks the access key but no signature."""

from __future__ import annotations

from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, unquote, urlsplit
from xml.sax.saxutils import escape

BUCKET = "snapshots"
ACCESS_KEY = "lab-access-key"
objects: dict[str, tuple[bytes, str]] = {}


class S3Handler(BaseHTTPRequestHandler):
    def _handle(self) -> None:
        url = urlsplit(self.path)
        bucket, _, key = unquote(url.path).lstrip("/").partition("/")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if f"Credential={ACCESS_KEY}/" not in self.headers.get("Authorization", ""):
            self._error(403, "InvalidAccessKeyId")
        elif bucket != BUCKET:
            self._error(404, "NoSuchBucket")
        elif not key:
            self._list(parse_qs(url.query).get("prefix", [""])[0])
        elif self.command == "PUT":
            objects[key] = (body, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"))
            self._send(200, b"")
        elif self.command == "DELETE":
            objects.pop(key, None)
            self._send(204, b"")
        elif key in objects:
            self._send(200, objects[key][0])
        else:
            self._error(404, "NoSuchKey")

    do_GET = do_PUT = do_DELETE = _handle

    def _list(self, prefix: str) -> None:
        entries = "".join(
            f"<Contents><Key>{escape(key)}</Key><Size>{len(data)}</Size><LastModified>{time}</LastModified></Contents>"
            for key, (data, time) in sorted(objects.items())
            if key.startswith(prefix)
        )
        self._send(200, f"<ListBucketResult>{entries}</ListBucketResult>".encode())

    def _error(self, status: int, code: str) -> None:
        self._send(status, f"<Error><Code>{code}</Code></Error>".encode())

    def _send(self, status: int, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
