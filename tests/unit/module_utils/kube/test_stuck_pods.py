"""When a wait gives up on a pod, and when it does not."""

import time

import pytest

from ansible_collections.kubemesh.cluster.plugins.module_utils._base import _process, _wait
from ansible_collections.kubemesh.cluster.plugins.module_utils._kube import _stuck
from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _kubelet_log

IMAGE = "registry.example/app:v1"
BACK_OFF = {"reason": "ImagePullBackOff", "message": "Back-off pulling image"}


def failed_pull(message):
    return {"reason": "ErrImagePull", "message": message}


def pod(waiting, restarts=0, said="", **metadata):
    status = {"name": "main", "image": IMAGE, "state": {"waiting": waiting}, "restartCount": restarts}
    status["lastState"] = {"terminated": {"exitCode": 1, "reason": "Error", "message": said}}
    metadata = {"name": "app-1", "namespace": "shop", "generateName": "app-", **metadata}
    return {"metadata": metadata, "spec": {"nodeName": "n1"}, "status": {"containerStatuses": [status]}}


@pytest.fixture
def watch(monkeypatch):
    """The causes after looks that are 30 s apart. A look sees one pod, or a list."""

    def look(*seen):
        watching = _stuck.Watch()
        for number, pods in enumerate(seen, 1):
            with monkeypatch.context() as patch:
                patch.setattr(time, "monotonic", lambda now=30.0 * number: now)
                watching.finds(pods if isinstance(pods, list) else [pods])
        return " ".join(watching.causes)

    return look


@pytest.mark.parametrize("reason", ["app:v1: not found", "401 Unauthorized", "x509: unknown authority"])
def test_a_registrys_refusal_names_the_pod_the_image_and_the_reason(watch, reason):
    assert f"pod shop/app-1 cannot pull {IMAGE}: {reason}." in watch(pod(failed_pull(reason)), pod(BACK_OFF))


def test_a_network_error_gets_three_tries(watch):
    tries = [pod(failed_pull("i/o timeout")), pod(BACK_OFF)]
    assert watch(*tries * 2) == ""
    assert "i/o timeout" in watch(*tries * 3)


def test_a_pod_that_failed_before_the_wait_gets_one_more_try(watch):
    assert watch(*[pod(BACK_OFF)] * 10) == ""
    assert "no such host" in watch(pod(BACK_OFF), pod(failed_pull("no such host")), pod(BACK_OFF))


def test_a_slow_pull_is_waited_for(watch):
    assert watch(*[pod({"reason": "ContainerCreating"})] * 100) == ""


def test_only_crashes_during_the_wait_count(watch):
    def crashed(times):
        return pod({"reason": "CrashLoopBackOff"}, times, "bad flag")

    assert watch(*[crashed(40)] * 10) == ""
    assert watch(*map(crashed, range(5))) == ""
    assert f"pod shop/app-1 keeps failing with {IMAGE}: bad flag" in watch(*map(crashed, range(7)))


def test_pods_that_are_being_replaced_are_no_cause(watch):
    invalid = {"reason": "InvalidImageName"}

    def of_revision(waiting, revision):
        own = {"name": f"app-{revision}-x", "generateName": f"app-{revision}-", "creationTimestamp": revision}
        return pod(waiting, labels={"pod-template-hash": revision}, **own)

    assert "InvalidImageName" in watch(*[of_revision(invalid, "1")] * 2)
    assert watch(*[[of_revision(invalid, "1"), of_revision({}, "2")]] * 2) == ""
    assert watch(*[pod(invalid, deletionTimestamp="now")] * 2) == ""


def test_a_wait_that_gives_up_returns_what_it_saw_last():
    looks = iter(range(10))
    answers = iter([False, True])
    assert _wait.poll(lambda: next(looks), lambda _: False, 600, 0, lambda: next(answers)) == 1


def test_a_program_is_ended_once_its_wait_is_given_up():
    assert _process.attempt(["sleep", "600"], 120, give_up=lambda: True).rc == -15


def test_a_control_plane_image_is_named_from_new_lines_of_the_kubelets_log(tmp_path):
    def line(second):
        error = rf"failed to \"StartContainer\" with ErrImagePull: \"failed to pull image \\\"{IMAGE}\\\": not found\""
        return f'E0102 03:04:0{second} "Error syncing pod, skipping" err="{error}" pod="kube-system/etcd-s1"\n'

    (file := tmp_path / "agent/logs/kubelet.log").parent.mkdir(parents=True)
    file.write_text(line(1))
    log = _kubelet_log.KubeletLog(str(tmp_path))
    assert log.stuck_pull() == ""
    file.write_text(line(1) + line(2))
    assert f"pod kube-system/etcd-s1 cannot pull {IMAGE}: " in log.stuck_pull()
