"""Carrying out the steps of Slurm's plans. Each can be repeated."""

from __future__ import annotations

import re
import tempfile
import time
from typing import Any, Callable, NoReturn

from ....module_utils._base import _files, _wait
from ....module_utils._base._data import Object, Values
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _rollout, _stuck
from ....module_utils._kube._api import path_of, title
from ....module_utils._slurm import _drain as _slurm_drain
from ....module_utils._slurm import _lock as _slurm_lock
from ....module_utils._slurm import _slurm
from ....module_utils._slurm import _workloads as _slurm_workloads
from ....module_utils._slurm._diagnosis import explained
from ....module_utils._slurm._record import Record
from ..._base._errors import some
from ..._base.kube import _access
from ..._base.kube._access import ModuleAccess
from ..._base.kube._helm import Helm
from ..._base.kube._quantities import count
from ..plan import _volumes
from ..plan._stages import OwnStep
from ..settings import _variables
from ..settings._types import Settings
from ..values._nodes import GPU, Node
from . import _homes, _settings_wait, _shell

# A webhook answers, and a new kind is served, a little after its pod is Ready.
_STARTING = re.compile(
    r"failed calling webhook|no matches for kind|could not find the requested resource|404 Not Found"
)
_FAILED_WAITS = {"drain": "Slurm's nodes could not be drained", "await_gpus": "The GPUs did not become available"}
_ENTRIES = 'find "$1" -mindepth 1 -maxdepth 1 ! -name lost+found ! -name ".snapshot*" -printf "%f\\n"'
_PACK = f"{_shell.TAR} --directory=/from --exclude=./lost+found --create ."
_COPY = f"""
{_PACK} | {_shell.TAR} --directory=/to --extract --preserve-permissions
sync
{_PACK} | {_shell.TAR} --directory=/to --compare
"""


class Target(ModuleAccess):
    """The cluster, and the settings that the steps need. The role reads it as `__sunk_cluster`."""

    timeout: int
    drain_timeout: int
    copy_timeout: int
    kill_jobs: bool
    test_jobs: bool
    skypilot_config: str | None


def target(settings: Settings) -> Target:
    return {
        **_access.for_modules(_variables.access_of(settings)),
        "timeout": settings["sunk_timeout"],
        "drain_timeout": settings["sunk_drain_timeout"],
        "copy_timeout": settings["sunk_copy_timeout"],
        "kill_jobs": settings["sunk_kill_jobs"],
        "test_jobs": settings["sunk_test_jobs"],
        "skypilot_config": settings["sunk_skypilot_config"],
    }


class Runner:
    def __init__(self, cluster: Target) -> None:
        self.api = _access.connect(cluster)
        self.helm = Helm(cluster["kubeconfig"], cluster["context"])
        self.cluster, self.timeout = cluster, cluster["timeout"]
        self.notes: list[str] = []

    def run(self, step: OwnStep) -> None:
        try:
            self._carry_out(step)
        except KubemeshError as error:
            failure = _FAILED_WAITS.get(step["do"]) or (step["say"] and f"Could not {step['say']}")
            raise KubemeshError(f"{failure}: {error}" if failure else str(error)) from None

    def _carry_out(self, step: OwnStep) -> None:
        if step["do"] == "drain":
            self.drain(step["hosts"])
        elif step["do"] == "write_record":
            self.write_record(step["record"])
        elif step["do"] == "update_record":
            self.update_record(step["changes"])
        elif step["do"] == "mark_nodes":
            self.mark_nodes(step["patches"])
        elif step["do"] == "share_home":
            self.share_home(step["objects"], step["service"])
        elif step["do"] == "copy_home":
            self.copy_home(step["job"])
        elif step["do"] == "patch":
            self.patch(step["patches"])
        elif step["do"] == "keep_volumes":
            self.keep_volumes(step["namespace"])
        elif step["do"] == "await_gpus":
            self.await_gpus()
        elif step["do"] == "await_settings":
            self.await_settings(step["mark"], step["good_revision"])
        elif step["do"] == "install":
            self.install(step["chart"], step["values"], step["archive"], step["interrupted"])
        elif step["do"] == "uninstall":
            self.helm.uninstall(step["name"], step["namespace"], self.timeout)
        elif step["do"] == "empty_release":
            self.empty_release(step["name"], step["namespace"])
        elif step["do"] == "await_release":
            self.await_release(step["name"], step["namespace"])
        elif step["do"] == "delete":
            self.delete(step["paths"])
        elif step["do"] == "spare":
            self.spare(step["paths"])
        elif step["do"] == "await_gone":
            self.await_gone(step["paths"])
        elif step["do"] == "await_objects":
            self.await_objects(list(map(path_of, step["workloads"])))
        elif step["do"] == "tolerate":
            self.tolerate(step["nodes"], step["patterns"], step["kinds"])
        else:
            _unknown(step["do"])

    def _patiently(self, action: Callable[..., None], *arguments: Any) -> None:
        deadline = time.monotonic() + min(self.timeout, 180)
        while True:
            try:
                return action(*arguments)
            except KubemeshError as error:
                if time.monotonic() > deadline or not _STARTING.search(str(error)):
                    raise KubemeshError(explained(str(error))) from None
            time.sleep(2)

    def drain(self, hosts: list[str] | None) -> None:
        slurm, cluster = _slurm.Slurm.require(self.api), self.cluster
        _slurm_drain.drain(slurm, hosts, "Slurm is being changed", cluster["drain_timeout"], cluster["kill_jobs"])

    def write_record(self, record: Record) -> None:
        self.api.apply(_slurm.record_object(record))

    def update_record(self, changes: Record) -> None:
        self.write_record({**_slurm.record_in(self.api.get(_slurm.RECORD)), **changes})

    def delete(self, paths: list[str]) -> None:
        for path in paths:
            self.api.delete(path)

    def mark_nodes(self, patches: dict[str, Object]) -> None:
        for name, metadata in patches.items():
            self.api.merge(f"/api/v1/nodes/{name}", {"metadata": metadata})

    def share_home(self, objects: list[Object], service: str) -> None:
        """The Service's address is known only now."""
        volume, claim = objects
        nfs = volume["spec"]["nfs"]
        nfs["server"] = nfs["server"] or (self.api.get(service) or {})["spec"]["clusterIP"]
        self._patiently(self.api.apply, volume)
        # A volume whose claim was deleted would wait for that very claim.
        self.api.merge(
            f"/api/v1/persistentvolumes/{volume['metadata']['name']}",
            {"spec": {"claimRef": {"uid": None, "resourceVersion": None}}},
        )
        self._patiently(self.api.apply, claim)

    def copy_home(self, job: Object) -> None:
        slurm = _slurm.Slurm.require(self.api)
        move = slurm.record["moved_from"]
        try:
            with _shell.in_job(self.api, job, self.timeout, self.cluster["copy_timeout"]) as shell:
                if move and not move["begun"]:
                    if found := shell.run(_ENTRIES, "/to").split():
                        raise KubemeshError(
                            f"the new /home already holds {some(sorted(found))}. Empty it. "
                            "If those are the homes, pass -e sunk_home_move=switch."
                        )
                    self.update_record({"moved_from": {**move, "begun": True}})
                _homes.close_logins(slurm)
                shell.run(_COPY)
        except KubemeshError as error:
            _homes.open_logins(slurm)
            _slurm_drain.resume(slurm, None, 30)
            raise KubemeshError(f"{error} /home was not moved, and users and jobs can use it again.") from None

    def patch(self, patches: dict[str, Object]) -> None:
        for path, patch in patches.items():
            self.api.merge(path, patch, strategic=True)

    def keep_volumes(self, namespace: str) -> None:
        for volume in _volumes.of_slurm(self.api.items("/api/v1/persistentvolumes"), namespace):
            if volume["spec"][_volumes.RECLAIM] != "Retain":
                self.api.merge(path_of(volume), {"spec": {_volumes.RECLAIM: "Retain"}})

    def await_gpus(self) -> None:
        def missing() -> list[str]:
            nodes = [Node(item) for item in self.api.items("/api/v1/nodes")]
            late = [node.name for node in nodes if node.has_nvidia_cards and not count(node.allocatable(GPU))]
            return late or ([] if any(node.gpus for node in nodes) else ["any node"])

        if names := _wait.until_clear(missing, self.timeout):
            raise KubemeshError(
                f"NVIDIA's device plugin reports no GPU on {some(names)}. A GPU node needs NVIDIA's driver and "
                "container toolkit, with nvidia as its default runtime or as a RuntimeClass."
            )

    def await_settings(self, mark: str, good_revision: int) -> None:
        wait = _settings_wait.Wait(self.api, mark)
        try:
            wait.run(self.timeout)
        except _settings_wait.Rejected as said:
            outcome = "Correct sunk_slurm_conf or sunk_chart_values, and run again."
            if good_revision:
                outcome = f"{self._roll_back(wait.slurm, good_revision)} {outcome}"
            raise KubemeshError(f"Slurm refuses its new settings: {said}. {outcome}") from None

    def _roll_back(self, slurm: _slurm.Slurm, revision: int) -> str:
        conf = f"/api/v1/namespaces/{slurm.namespace}/configmaps/slurm-slurm-conf"
        repaired = (self.api.get(conf) or {}).get("data", {}).get("gres.conf")
        self.helm.roll_back("slurm", slurm.namespace, revision, self.timeout)
        if repaired:  # SUNK 7's
            self.api.merge(conf, {"data": {"gres.conf": repaired}})
        try:
            _slurm_drain.resume(slurm, None, self.timeout)
        except KubemeshError as error:
            return f"The earlier settings are back, and the controller still does not answer ({error})."
        return "The earlier settings are back, and the controller runs."

    def install(self, chart: dict[str, str], values: Values, archive: str, interrupted: int) -> None:
        name, namespace = chart["release"], chart["namespace"]
        if interrupted:
            # Helm refuses all else while the record of a killed operation is there.
            self.api.delete(f"/api/v1/namespaces/{namespace}/secrets/sh.helm.release.v1.{name}.v{interrupted}")
        hooks = _stuck.Watch()

        def is_stuck() -> bool:
            jobs = self.api.items(f"/apis/batch/v1/namespaces/{namespace}/jobs")
            own = [job for job in jobs if "helm.sh/hook" in job["metadata"].get("annotations", {})]
            return hooks.finds(pod for job in own for pod in _rollout.unready_pods(self.api, job))

        try:
            self._patiently(self.helm.install, name, namespace, archive, values, self.timeout, is_stuck)
        except KubemeshError as error:
            raise KubemeshError(" ".join(hooks.causes) or str(error)) from None

    def empty_release(self, name: str, namespace: str) -> None:
        """An upgrade spares the live objects that are annotated to be kept. An uninstall asks only the chart."""
        with tempfile.TemporaryDirectory() as folder:
            _files.write(f"{folder}/Chart.yaml", "apiVersion: v2\nname: removed\nversion: 0.0.0\n")
            self.helm.install(name, namespace, folder, {}, self.timeout)

    def spare(self, paths: list[str]) -> None:
        kept = {"annotations": {"helm.sh/resource-policy": "keep"}, "ownerReferences": None}
        for path in paths:
            self.api.merge(path, {"metadata": kept})

    def await_release(self, name: str, namespace: str) -> None:
        _slurm_workloads.wait(self.api, _rollout.of_release(self.api, namespace, name), self.timeout)

    def await_objects(self, paths: list[str]) -> None:
        _slurm_workloads.wait(self.api, filter(None, map(self.api.get, paths)), self.timeout)

    def await_gone(self, paths: list[str]) -> None:
        """A path is that of an object, or of a collection that is to be empty."""

        def left() -> list[str]:
            found = [each for each in map(self.api.get, paths) if each]
            return [title(item) for each in found for item in each.get("items", [each])]

        if names := _wait.until_clear(left, self.timeout, 1):
            raise KubemeshError(f"{some(names)}: not deleted after {self.timeout} s. Check the finalizers.")

    def tolerate(self, nodes: list[str], patterns: list[str], kinds: list[str]) -> None:
        compute = [node for node in self.api.items("/api/v1/nodes") if node["metadata"]["name"] in nodes]
        found = [each for each in _slurm_lock.audit(self.api, compute) if _slurm_lock.chosen(each, patterns)]
        targets = [each for each in found if not kinds or each.item["kind"] in kinds]
        patched = _slurm_lock.patch(self.api, targets)
        # One that was already unwell is not made our failure.
        _slurm_workloads.wait(self.api, [e.item for e in patched if _rollout.rolled_out(e.item)], self.timeout)
        if lost := [title(each.item) for each in targets if each not in patched]:
            known = _slurm.record_in(self.api.get(_slurm.RECORD))["reverted"]
            self.update_record({"reverted": known | dict.fromkeys(lost, self.api.version())})
            self.notes.append(
                f"{some(lost, 12)} lost the toleration for SUNK's lock taint again, so a job would evict it. "
                "Add the toleration in the tool that manages it, or keep some nodes free of jobs."
            )


def _unknown(do: NoReturn) -> NoReturn:
    """mypy refuses the call while some kind of step has no branch."""
    raise KubemeshError(f"there is no step {do}")
