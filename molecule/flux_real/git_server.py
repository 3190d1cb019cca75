"""Git's own HTTP backend, behind TLS and a password: git_server.py ADDRESS PORT FOLDER PASSWORD.

FOLDER holds the repositories, tls.crt and tls.key.
"""

import base64
import os
import ssl
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ADDRESS, PORT, FOLDER, PASSWORD = sys.argv[1:]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.headers.get("Authorization") != f"Basic {base64.b64encode(f'git:{PASSWORD}'.encode()).decode()}":
            self.send_error(401)
            return
        path, _, query = self.path.partition("?")
        env = {"GIT_PROJECT_ROOT": FOLDER, "GIT_HTTP_EXPORT_ALL": "1", "PATH_INFO": path, "QUERY_STRING": query}
        env.update(REQUEST_METHOD=self.command, CONTENT_TYPE=self.headers.get("Content-Type", ""), PATH=os.defpath)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = subprocess.run(["git", "http-backend"], input=body, env=env, capture_output=True).stdout
        status = answer.split()[1] if answer.startswith(b"Status:") else b"200"
        self.wfile.write(b"HTTP/1.0 " + status + b" Git\r\n" + answer)

    do_POST = do_GET

    def log_message(self, *_):
        pass


context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain(f"{FOLDER}/tls.crt", f"{FOLDER}/tls.key")
server = ThreadingHTTPServer((ADDRESS, int(PORT)), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()
