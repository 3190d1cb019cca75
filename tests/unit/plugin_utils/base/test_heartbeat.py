import threading
from types import SimpleNamespace

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._base import _heartbeat


def test_a_long_step_names_the_host_the_task_and_its_limit_and_then_falls_silent(monkeypatch):
    said, heard = [], threading.Event()

    def display(line, stderr):
        said.append((line, stderr))
        heard.set()

    monkeypatch.setattr(_heartbeat, "INTERVAL", 0.01)
    monkeypatch.setattr(_heartbeat, "Display", lambda: SimpleNamespace(display=display))
    threads = threading.active_count()
    with _heartbeat.during(SimpleNamespace(name="RKE2 is up", args={"timeout": 600}), {"inventory_hostname": "s1"}):
        assert heard.wait(30)
    assert said[0] == ("waiting: [s1] RKE2 is up (0:00 of at most 10:00)", True)
    assert threading.active_count() == threads
