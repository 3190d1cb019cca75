"""A small OIDC provider: `issuer.py URL FOLDER`. Whoever asks is signed in with the claims in FOLDER/person.json."""

import base64
import json
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa

URL, FOLDER = sys.argv[1], Path(sys.argv[2])
KEY = rsa.generate_private_key(65537, 2048)
REDIRECTS = ("http://localhost:8000", "http://localhost:18000")


def encoded(data):
    return base64.urlsafe_b64encode(data if isinstance(data, bytes) else json.dumps(data).encode()).decode().rstrip("=")


def id_token(request):
    """As with Dex, `email` and `groups` are there only if their scopes were asked for."""
    withheld = {"email", "groups"} - set(request["scope"].split())
    person = json.loads((FOLDER / "person.json").read_text())
    claims = {"iss": URL, "sub": "1", "aud": request["client_id"], "exp": int(time.time()) + 600}
    claims |= {"nonce": request.get("nonce", "")} | {key: person[key] for key in person.keys() - withheld}
    signed = f"{encoded({'alg': 'RS256', 'kid': '1'})}.{encoded(claims)}"
    return f"{signed}.{encoded(KEY.sign(signed.encode(), padding.PKCS1v15(), hashes.SHA256()))}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        request = dict(parse_qsl(url.query))
        if url.path == "/.well-known/openid-configuration":
            places = {"authorization_endpoint": "auth", "token_endpoint": "token", "jwks_uri": "keys"}
            self.answer(200, {"issuer": URL, **{key: f"{URL}/{path}" for key, path in places.items()}})
        elif url.path == "/keys":
            modulus = encoded(KEY.public_key().public_numbers().n.to_bytes(256))
            self.answer(200, {"keys": [{"kty": "RSA", "alg": "RS256", "kid": "1", "e": "AQAB", "n": modulus}]})
        elif url.path == "/auth" and request["redirect_uri"] in REDIRECTS:
            back = urlencode({"code": id_token(request), "state": request.get("state", "")})
            self.answer(302, {}, f"{request['redirect_uri']}?{back}")
        else:
            self.answer(404, {})

    def do_POST(self):
        """The code is the token itself."""
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        self.answer(200, {"id_token": form["code"], "access_token": "unused", "token_type": "Bearer"})

    def answer(self, status, body, location=None):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data := json.dumps(body).encode())))
        if location:
            self.send_header("Location", location)
        self.end_headers()
        self.wfile.write(data)


if __name__ == "__main__":
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(FOLDER / "issuer.crt", FOLDER / "issuer.key")
    server = ThreadingHTTPServer((urlsplit(URL).hostname, urlsplit(URL).port), Handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
