"""Small servers: pages by path, and admission webhooks."""

from __future__ import annotations

import json
import ssl
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .runtime import Json

WEBHOOK_PORT = 9443


def serve(port: int, answer: Callable[[str, bytes], bytes | None], tls: ssl.SSLContext | None = None) -> None:
    """`answer` is given the path and the request's body, and returns None for a page that does not exist."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            body = answer(self.path, self.rfile.read(int(self.headers.get("Content-Length", 0))))
            self.send_response(404 if body is None else 200)
            self.send_header("Content-Type", "application/json" if self.command == "POST" else "text/plain")
            self.send_header("Content-Length", str(len(body or b"")))
            self.end_headers()
            self.wfile.write(body or b"")

        def do_POST(self) -> None:
            self.do_GET()

    server = ThreadingHTTPServer(("", port), Handler)
    if tls:
        server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()


def admit(objections: Callable[[Json, Json | None], Iterable[str]]) -> None:
    """Serves a validating webhook. `objections` is given the new object and the old one."""

    def answer(_: str, body: bytes) -> bytes:
        review = json.loads(body)
        request = review.pop("request")
        message = "; ".join(objections(request["object"], request.get("oldObject")))
        response = {"uid": request["uid"], "allowed": not message, "status": {"message": message}}
        return json.dumps(review | {"response": response}).encode()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("/certs/tls.crt", "/certs/tls.key")
    serve(WEBHOOK_PORT, answer, tls)
