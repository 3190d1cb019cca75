"""A start that renews certificates, against a scripted host."""

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _process
from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _certificates, _inputs, _service


@pytest.fixture
def commands(tmp_path, monkeypatch):
    """The host's `rke2 certificate rotate` fails, as on an agent that has a server folder."""
    ran = []

    def attempt(argv, *_, **__):
        ran.append(" ".join(argv[:2]))
        return _process.Finished(1, "", "no such file") if argv[0] == "rke2" else _process.Finished(0, "Id=rke2", "")

    (tmp_path / "marker").touch()
    monkeypatch.setattr(_certificates, "MARKER", str(tmp_path / "marker"))
    monkeypatch.setattr(_process, "attempt", attempt)
    monkeypatch.setattr(_inputs, "binary", lambda: "rke2")
    monkeypatch.setattr(_inputs, "on_disk", dict)
    monkeypatch.setattr(_service.Service, "_look", lambda *_: ("", False))
    return ran


def test_an_agent_is_only_restarted(commands, tmp_path):
    assert _service.Service("agent", str(tmp_path), etcd=False, api=False).start(False, 0)["changed"]
    assert "systemctl restart" in commands
    assert "rke2 certificate" not in commands
    assert not _certificates.requested()


def test_a_server_whose_rotation_fails_is_started_again_and_blocks_no_later_run(commands, tmp_path):
    with pytest.raises(KubemeshError, match=r"without new certificates.*no such file"):
        _service.Service("server", str(tmp_path), etcd=True, api=True).start(False, 0)
    assert commands.index("systemctl restart") > commands.index("rke2 certificate")
    assert not _certificates.requested()
