"""A site's HTTP proxy. It logs each request, and reaches only "the internet": the mirror's port 80."""

from __future__ import annotations

import base64
import http.client
import shutil
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlsplit

LOG = Path("/run/proxy.log")
VIA = "1.1 lab-proxy"


class ProxyHandler(BaseHTTPRequestHandler):
    def _forward(self) -> None:
        target, mirror = urlsplit(self.path), self.connection.getsockname()[0]
        allowed = self.command != "CONNECT" and (target.hostname, target.port or 80) == (mirror, 80)
        login = base64.b64decode(self.headers.get("Proxy-Authorization", "").removeprefix("Basic ")).decode() or "-"
        with LOG.open("a") as log:
            print("forwarded" if allowed else "refused", self.client_address[0], login, self.path, file=log)
        if not allowed:
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        connection = http.client.HTTPConnection("127.0.0.1", timeout=30)
        try:
            connection.request(self.command, target.path, headers={"Host": target.netloc, "Via": VIA})
            response = connection.getresponse()
        except OSError:
            self.send_error(HTTPStatus.BAD_GATEWAY)
        else:
            self.send_response_only(response.status)
            for header in response.getheaders():
                self.send_header(*header)
            self.end_headers()
            shutil.copyfileobj(response, self.wfile)
        finally:
            connection.close()

    do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = _forward
