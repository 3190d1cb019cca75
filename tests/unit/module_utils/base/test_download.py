"""The module rke2_download, against a server on this machine that misbehaves as told."""

import hashlib
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _download
from ansible_collections.kubemesh.cluster.plugins.modules import rke2_download

CONTENT = b"the release" * 1000


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body, fault = f"{hashlib.sha256(CONTENT).hexdigest()}  rke2.tar.gz\n".encode(), None
        if self.path.endswith(".tar.gz"):
            self.server.asked.append(self.path)
            body, fault = CONTENT, self.server.faults.pop(0) if self.server.faults else None
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "altered": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(_download, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")})
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.asked, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def download(server, run_module, tmp_path):
    def run(base=server.url, **more):
        args = {"url": f"{base}/rke2.tar.gz", "checksums": f"{base}/sums", "dest": str(tmp_path / "rke2.tar.gz")}
        return run_module(rke2_download, args | more)

    return run


def test_it_outlasts_an_outage_a_cut_and_a_bad_copy_and_then_fetches_no_more(server, download, tmp_path):
    server.faults = [503, "cut", "altered"]
    assert download()["changed"]
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"rke2.tar.gz": CONTENT}
    assert not download()["changed"]
    assert len(server.asked) == 4


@pytest.mark.parametrize(("fault", "cause"), [("cut", "cut short"), ("altered", "checksum"), (502, "502")])
def test_a_download_that_never_works_says_why_and_leaves_the_old_file(server, download, tmp_path, fault, cause):
    (tmp_path / "rke2.tar.gz").write_bytes(b"old")
    server.faults = [fault] * 9
    message = download()["msg"]
    assert f"{server.url}/rke2.tar.gz in 4 tries" in message
    assert cause in message
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"rke2.tar.gz": b"old"}


def test_a_file_that_does_not_exist_is_not_asked_for_again(server, download):
    server.faults = [404]
    assert "404" in download()["msg"]
    assert len(server.asked) == 1


def test_the_proxy_is_used_except_for_a_range_in_no_proxy(server, download, tmp_path):
    """A proxy is asked for the whole URL, and a server for the path."""
    download(environment=json.dumps({"HTTP_PROXY": server.url}))
    (tmp_path / "rke2.tar.gz").unlink()
    download(environment=json.dumps({"HTTP_PROXY": server.url, "NO_PROXY": "example.com,127.0.0.0/8"}))
    assert server.asked == [f"{server.url}/rke2.tar.gz", "/rke2.tar.gz"]
