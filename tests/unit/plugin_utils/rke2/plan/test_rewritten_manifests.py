"""Up to 1.35, RKE2 writes every manifest that holds a HelmChart anew. Here the lab's stand-in does that."""

import hashlib
from types import SimpleNamespace

import pytest
import yaml
from planning import Site
from rke2 import injection

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _paths
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _manifests
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _rewritten

FILE = "kubemesh-extra-own.yaml"
CHART = """\
# The user's comment.
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata:
  name: own
  namespace: kube-system
  annotations: {kubectl.kubernetes.io/note: dropped}
spec:
  chart: own
  set: {replicas: 2}
"""


@pytest.fixture
def start(tmp_path, monkeypatch):
    """What the servers' manifests are after a start, as the host reports them."""
    folder = tmp_path / "server/manifests"
    folder.mkdir(parents=True)
    monkeypatch.setattr(injection, "_values", lambda *_: {"global.clusterDomain": "cluster.local"})

    def restart(site, *names):
        for server in names or site.servers:
            for name, text in site.rke2(server)["manifests"].items():
                (folder / name).write_text(text)
            injection.rewrite(folder, SimpleNamespace(minor=35), "")
            site.rke2(server)["manifests"] = _manifests.observe(str(tmp_path))
            assert _paths.MARKER not in site.rke2(server)["manifests"][FILE]
        return site

    return restart


def with_chart(content=CHART):
    return Site(3, 1, rke2_manifests=[{"name": "own", "content": content}]).converge()


@pytest.mark.parametrize("restarted", [(), ("s2",)])
def test_a_rewritten_file_is_neither_refused_nor_written_again(start, restarted):
    plan = start(with_chart(), *restarted).plan()
    assert (plan.refusals, plan.has_work) == ([], False)


def test_an_edit_reaches_every_server(start):
    site = start(with_chart())
    site.variables["rke2_manifests"] = [{"name": "own", "content": CHART.replace("replicas: 2", "replicas: 3")}]
    assert [step["write"] for step in site.plan().manifests.values()] == [[FILE]] * 3


def test_a_dropped_file_goes(start):
    site = start(with_chart())
    del site.variables["rke2_manifests"]
    assert [step["remove"] for step in site.plan().manifests.values()] == [[FILE]] * 3


def test_a_hand_edit_of_a_rewritten_file_is_undone(start):
    site = start(with_chart())
    held = site.rke2("s2")["manifests"]
    held[FILE] = held[FILE].replace("chart: own", "chart: other")
    assert {name: step["write"] for name, step in site.plan().manifests.items()} == {"s2": [FILE]}


@pytest.mark.parametrize(
    ("typed", "rewritten"),
    [("2026-01-02", '"2026-01-02"'), ("12:30", '"12:30"'), ("y", "true"), ("1e3", "1000"), ("{1: a}", '{"1": a}')],
)
def test_values_are_compared_as_go_reads_them(typed, rewritten):
    one, other = (CHART.replace("replicas: 2", f"value: {text}") for text in (typed, rewritten))
    assert _rewritten.same(_paths.HEADER + one, other)
    assert not _rewritten.same(_paths.HEADER + one, CHART)


@pytest.mark.parametrize("text", ["a: [", "- HelmChart", "HelmChart"])
def test_a_file_that_was_damaged_by_hand_differs(text):
    assert not _rewritten.same(_paths.HEADER + CHART, text)


def test_only_a_chart_that_rke2_may_rewrite_makes_the_run_read_the_other_servers():
    opted_out = yaml.safe_load(CHART)
    opted_out["metadata"]["annotations"] = {_rewritten.ANNOTATION: "false"}
    assert with_chart().plan().copies_differ
    assert not with_chart(opted_out).plan().copies_differ


def test_a_rewritten_file_is_still_verified_and_another_servers_copy_counts(tmp_path):
    (tmp_path / "server/manifests").mkdir(parents=True)
    (tmp_path / "server/manifests" / FILE).write_text(CHART)

    def unapplied(checksum, *copies):
        addon = {"metadata": {"name": "kubemesh-extra-own"}, "spec": {"checksum": checksum}}
        return _manifests.unapplied(SimpleNamespace(items=lambda _: [addon]), str(tmp_path), copies)

    assert unapplied("other") == [FILE]
    assert unapplied("other", "other") == unapplied(hashlib.sha256(CHART.encode()).hexdigest()) == []
