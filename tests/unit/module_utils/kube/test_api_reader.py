"""Reading the API without kubectl, from a real TLS server that wants a client certificate."""

import base64
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube import _api_reader

ANSWERS = {"/ok": (200, b'{"kind": "Thing"}'), "/gone": (404, b"404 page"), "/no": (403, b'{"message": "not for you"}')}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        busy = self.path == "/busy" and not vars(self.server).setdefault("asked", False)
        self.server.asked = True
        status, body = (429, b"storage is (re)initializing") if busy else ANSWERS.get(self.path, ANSWERS["/ok"])
        self.send_response(status)
        if busy:
            self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def kubeconfig(tmp_path):
    for name in ("server", "client", "stranger"):
        key = ["-newkey=ec", "-pkeyopt=ec_paramgen_curve:P-256", "-nodes", f"-keyout={name}.key", f"-out={name}.crt"]
        argv = ["openssl", "req", "-x509", *key, f"-subj=/CN={name}", "-addext=subjectAltName=IP:127.0.0.1"]
        subprocess.run(argv, cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "client.crt")
    context.load_cert_chain(tmp_path / "server.crt", tmp_path / "server.key")
    context.verify_mode = ssl.CERT_REQUIRED
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def write(authority="server", users=1):
        ca, crt, key = (
            base64.b64encode((tmp_path / name).read_bytes()).decode()
            for name in (f"{authority}.crt", "client.crt", "client.key")
        )
        cluster = {"server": f"https://127.0.0.1:{server.server_port}", "certificate-authority-data": ca}
        people = [{"user": {"client-certificate-data": crt, "client-key-data": key}} for _ in range(users)]
        (tmp_path / "config").write_text(yaml.safe_dump({"clusters": [{"cluster": cluster}], "users": people}))
        return str(tmp_path / "config")

    yield write
    server.shutdown()
    server.server_close()


def test_an_object_a_missing_one_and_a_refusal(kubeconfig):
    reader = _api_reader.of(kubeconfig())
    assert (reader.get("/ok", 5), reader.get("/gone", 5)) == ({"kind": "Thing"}, None)
    with pytest.raises(KubemeshError, match="Forbidden: not for you"):
        reader.get("/no", 5)


def test_a_busy_server_is_asked_again(kubeconfig):
    assert _api_reader.of(kubeconfig()).get("/busy", 5) == {"kind": "Thing"}


def test_a_server_of_another_authority_is_not_trusted(kubeconfig):
    with pytest.raises(KubemeshError, match="CERTIFICATE_VERIFY_FAILED"):
        _api_reader.of(kubeconfig(authority="stranger")).get("/ok", 5)


def test_any_other_file_is_left_to_kubectl(kubeconfig):
    assert _api_reader.of(kubeconfig(users=2)) is None
    assert _api_reader.of("/nowhere") is None
