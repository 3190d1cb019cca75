"""Snapshots as files: reading them, fetching them from S3, pruning them, and moving data aside."""

import hashlib
import io
import os
import struct
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._operations import (
    _kept_snapshots,
    _restore,
    _s3,
    _snapshot_file,
    _uninstall,
)
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _backups, _snapshots
from ansible_collections.kubemesh.cluster.plugins.modules import rke2_snapshot

PAGE = 4096
CA = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"
SEALED = "0123456789abcdef:new+/w=="
SERVER = b'node-role.kubernetes.io/control-plane ["server","--cni","cilium","--tls-san","a\\"b"] v1.33.4+rke2r1B'


def leaf(*items):
    elements, data = b"", b""
    for index, (key, value) in enumerate(items):
        elements += struct.pack("<IIII", 0, 16 * (len(items) - index) + len(data), len(key), len(value))
        data += key + value
    return struct.pack("<QHHI", 0, 2, len(items), 0) + elements + data


def database(*history):
    """A bbolt file whose bucket `key` is a branch over one leaf per revision. A value of None deletes the key."""
    leaves = []
    for revision, (key, value) in enumerate(history):
        length = bytes([len(key)]) if len(key) < 128 else bytes([len(key) & 0x7F | 0x80, len(key) >> 7])
        name = struct.pack(">QcQ", revision, b"_", 0) + (b"t" if value is None else b"")
        leaves.append(leaf((name, b"\n" + length + key + (value or b""))))
    meta = bytes(16) + struct.pack("<IIIIQ", 0xED0CDAED, 2, PAGE, 0, 1)
    branch = struct.pack("<QHHI", 2, 1, len(leaves), 0)
    branch += b"".join(struct.pack("<IIQ", 0, 0, 3 + index) for index in range(len(leaves)))
    pages = [meta, leaf((b"key", struct.pack("<QQ", 2, 0))), branch, *leaves]
    return b"".join(page.ljust(PAGE, b"\0") for page in pages)


def sealed(data):
    return data + hashlib.sha256(data).digest()


def zipped(data):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("snapshot", data)
    return stream.getvalue()


SNAPSHOT = sealed(
    database(
        (b"/bootstrap/000000000000", b"old"),
        (b"/registry/minions/s1", SERVER.replace(b"1.33", b"1.32")),
        (b"/registry/minions/a1", b"v1.31.1+rke2r1"),
        (b"/registry/configmaps/default/" + b"x" * 200, b"/bootstrap/222222222222"),
        (b"/registry/configmaps/kube-system/kube-root-ca.crt", b"\x12" + CA.encode() + b"\x1a"),
        (b"/bootstrap/111111111111", b"\x10a*a" + SEALED.encode()),
        (b"/bootstrap/000000000000", None),
        (b"/registry/minions/s1", SERVER),
    )
)


def describe(tmp_path, content):
    (tmp_path / "snapshot").write_bytes(content)
    with (tmp_path / "snapshot").open("rb") as stream:
        return _snapshot_file.describe(stream)


@pytest.mark.parametrize("pack", [bytes, zipped])
def test_only_the_newest_revisions_count(tmp_path, pack):
    found = describe(tmp_path, pack(SNAPSHOT))
    assert found["bootstrap"] == {"111111111111": SEALED}
    assert (found["versions"], found["ca"]) == (["v1.33.4+rke2r1"], CA)
    assert (found["settings"]["cni"], found["settings"]["cluster-cidr"]) == (["cilium"], [])
    assert found["digest"] == SNAPSHOT[-32:].hex()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "cut short"),
        (SNAPSHOT[:-100], "cut short"),
        (SNAPSHOT.replace(b"new", b"nex"), "does not match its checksum"),
        (zipped(SNAPSHOT)[:-50], "damaged zip"),
        (zipped(SNAPSHOT[:-100]), "cut short"),
        (sealed(bytes(PAGE)), "not an etcd database"),
        (sealed(database((b"/registry/minions/s1", SERVER))), "not from an RKE2 cluster"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_restored_says_why(tmp_path, content, said):
    with pytest.raises(KubemeshError, match=said):
        describe(tmp_path, content)


def test_the_signature_is_that_of_the_example_in_the_s3_manual():
    headers = {
        "host": "examplebucket.s3.amazonaws.com",
        "range": "bytes=0-9",
        "x-amz-content-sha256": hashlib.sha256().hexdigest(),
        "x-amz-date": "20130524T000000Z",
    }
    keys = "example", "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"
    signed = _s3.authorization("https://examplebucket.s3.amazonaws.com/test.txt", headers, "us-east-1", *keys)
    assert signed.endswith("Signature=f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41")


@pytest.fixture
def bucket(monkeypatch):
    def page(key, rest=""):
        entry = f"<Contents><Key>{key}</Key><LastModified>2026-01-02T03:04:05.000Z</LastModified></Contents>"
        return f'<ListBucketResult xmlns="urn:s3">{entry}{rest}</ListBucketResult>'.encode()

    query = "delimiter=%2F&list-type=2&prefix=f%2F"
    answers = {
        "/b/f/one": zipped(SNAPSHOT),
        f"/b/?{query}": page("f/one", "<NextContinuationToken>a=</NextContinuationToken>"),
        f"/b/?continuation-token=a%3D&{query}": page("f/two"),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200 if self.path in answers else 404)
            self.end_headers()
            self.wfile.write(answers.get(self.path, b"<Error><Code>NoSuchKey</Code><Key>MARKER</Key></Error>"))

    answers["http://s3.invalid/b/f/one"] = answers["/b/f/one"]  # as a proxy is asked
    monkeypatch.setattr(os, "environ", {"no_proxy": "127.0.0.1"})
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        keys = {"access-key": "MARKER", "secret-key": "MARKER"}
        yield {
            "endpoint": f"127.0.0.1:{server.server_port}",
            "insecure": "true",
            "bucket": "b",
            "folder": "/f/",
            **keys,
        }
        server.shutdown()


def test_a_snapshot_in_s3_is_checked_without_rke2(bucket):
    assert _restore.look("one", bucket, "")["snapshot"]["digest"] == SNAPSHOT[-32:].hex()
    assert _restore.look("three", bucket, "")["problem"] == "S3 answers 404 NoSuchKey for s3://b/f/three"


@pytest.mark.parametrize("key", ["HTTP_PROXY", "proxy"])
def test_s3_is_read_through_the_proxy_that_rke2_would_use(bucket, key):
    settings = {**bucket, "endpoint": "s3.invalid", key: f"http://{bucket['endpoint']}"}
    assert _restore.look("one", settings, "")["snapshot"]["digest"] == SNAPSHOT[-32:].hex()


@pytest.mark.parametrize("direct", [{"proxy": "none"}, {"NO_PROXY": "127.0.0.0/8"}])
def test_s3_is_read_directly_where_rke2_would(bucket, direct):
    assert "snapshot" in _restore.look("one", {**bucket, "HTTP_PROXY": "http://proxy.invalid", **direct}, "")


def test_a_bucket_is_listed_page_by_page(bucket):
    listed = _s3.Bucket(bucket).snapshots()
    assert [(item["location"], item["created"]) for item in listed] == [
        (f"s3://b/f/{name}", "2026-01-02T03:04:05Z") for name in ("one", "two")
    ]


def test_pruning_keeps_the_newest_of_one_series_in_each_place():
    local = ["daily-s1-9", "daily-s1-10.zip", "daily-s1-30", "daily-offsite-s1-1", "daily-s10-1"]
    remote = ["daily-s1-8", "daily-s1-9", "daily-s1-10.zip", "daily-s1-20", "daily-s1-25", "daily-s2-1"]
    assert _snapshots.surplus(local, remote, "daily-s1", 2) == (["daily-s1-9"], ["daily-s1-8", "daily-s1-9"])
    assert _snapshots.surplus(local, remote, "daily-s1", 0) == ([], [])


def populate(folder, *paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(path)


def test_setting_aside_moves_the_clusters_state_and_leaves_the_snapshots(tmp_path):
    state = {"server/db/etcd/member/wal", "server/db/reset-flag", "server/tls/ca.crt", "server/token", "agent/a.crt"}
    rest = {"server/db/snapshots/daily", "server/db/daily #1/a", "server/manifests/m.yaml", "agent/images/i.tar"}
    populate(tmp_path, *state, *rest)
    folder = _restore.set_aside(str(tmp_path), "db/daily #1")
    files = {str(path) for path in tmp_path.rglob("*") if path.is_file()}
    assert files == {f"{folder}/{path}" for path in state} | {f"{tmp_path}/{path}" for path in rest}
    assert _restore.set_aside(str(tmp_path), "db/daily #1") is None


def test_only_rke2s_own_part_of_a_custom_data_folder_counts(tmp_path):
    def found():
        return {path.rpartition("/")[2] for path in _uninstall.traces(str(tmp_path)) if path.startswith(str(tmp_path))}

    populate(tmp_path, "data/photos", "mail/inbox")
    assert found() == set()
    populate(tmp_path, "agent/pod-manifests/etcd.yaml")
    assert found() == {"agent", "data"}


def test_a_reset_finds_every_snapshot_among_the_data_and_overwrites_none(tmp_path, monkeypatch):
    kept, data = tmp_path / "kept", tmp_path / "data"
    monkeypatch.setattr(_backups, "FOLDER", str(kept))
    monkeypatch.setattr(_backups, "SNAPSHOTS", str(kept))
    ours = {"server/db/daily backups/precious", "server/db/snapshots/a-1767225600", "server/db/old/a-1767225600"}
    populate(data, *ours, "server/db/.metadata/a-1767225600", "server/db/etcd/member/snap/db")
    (tmp_path / "link").symlink_to(data / "server/db/daily backups")
    _kept_snapshots.move_to_safety(str(data), str(tmp_path / "link"))
    assert {path.read_text() for path in kept.iterdir()} == ours

    populate(tmp_path, "elsewhere/b-1767225600")
    _kept_snapshots.move_to_safety(str(data), str(tmp_path / "elsewhere"))
    assert (tmp_path / "elsewhere/b-1767225600").exists()


def test_a_save_that_leaves_no_file_fails_and_prunes_nothing(tmp_path, monkeypatch, run_module):
    monkeypatch.setattr(_snapshots, "save", lambda *_: "daily-s1-3")
    populate(tmp_path, "daily-s1-1", "daily-s1-2")
    args = {"action": "save", "name": "daily", "node": "s1", "keep": 1, "snapshot_dir": str(tmp_path)}
    assert f"it is not in {tmp_path}. Nothing was pruned" in run_module(rke2_snapshot, args)["msg"]
