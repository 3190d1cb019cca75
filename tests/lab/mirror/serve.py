"""The lab's mirror: releases, channels and dropped-in files on port 80, a proxy on 3128, and S3 on 9000."""

from __future__ import annotations

import base64
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from proxy import VIA, ProxyHandler
from s3 import S3Handler

RELEASES = Path("/srv/releases")
FILES = Path("/srv/files")
MODE = Path("/run/mirror-mode")
LOG = Path("/run/mirror.log")
LOGIN = "Basic " + base64.b64encode(b"reader:lab-MARKER-password").decode()
DOWNLOADS = "/releases/download/"


def channels() -> dict[str, str]:
    versions = sorted(path.name for path in RELEASES.iterdir())
    return {"stable": sys.argv[1], "latest": versions[-1]} | {v.rsplit(".", 1)[0]: v for v in versions}


class MirrorHandler(SimpleHTTPRequestHandler):
    def parse_request(self) -> bool:
        """Switched off, the mirror hangs up. In the mode `proxy` it does so unless its proxy asks."""
        if not super().parse_request():
            return False
        with LOG.open("a") as log:
            print(self.client_address[0], self.command, self.path, file=log)
        mode = MODE.read_text().strip() if MODE.exists() else "on"
        return mode == "on" or (mode == "proxy" and self.headers["Via"] == VIA)

    def translate_path(self, path: str) -> str:
        """A dropped-in file wins over a release file, so a test can serve a damaged one."""
        self.directory = str(FILES)
        dropped = super().translate_path(path)
        if Path(dropped).is_file() or not path.startswith(DOWNLOADS):
            return dropped
        self.directory = str(RELEASES)
        return super().translate_path(path.removeprefix(DOWNLOADS))

    def do_GET(self) -> None:
        if self.path.startswith("/private/") and self.headers["Authorization"] != LOGIN:
            self.send_error(401)
        elif not self._answer_for_channel():
            super().do_GET()

    def do_HEAD(self) -> None:
        if not self._answer_for_channel():
            super().do_HEAD()

    def _answer_for_channel(self) -> bool:
        folder, _, name = self.path.rpartition("/")
        if folder == "/channels" and name in channels():
            self.send_response(302)
            self.send_header("Location", f"http://{self.headers['Host']}/releases/tag/{channels()[name]}")
        elif folder in ("/releases/tag", "/v2"):
            self.send_response(200)
        else:
            return False
        self.send_header("Content-Length", "0")
        self.end_headers()
        return True


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 128
    for server in (ThreadingHTTPServer(("", 9000), S3Handler), ThreadingHTTPServer(("", 3128), ProxyHandler)):
        threading.Thread(target=server.serve_forever, daemon=True).start()
    ThreadingHTTPServer(("", 80), MirrorHandler).serve_forever()
