"""Waiting until the controller runs with new settings, and noticing when it refuses them."""

from __future__ import annotations

import re
import time

from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _rollout
from ....module_utils._kube._api import Api
from ....module_utils._kube._kubectl import is_ready
from ....module_utils._slurm import _workloads
from ....module_utils._slurm._slurm import Slurm, container_of

# As opposed to a database that is not there yet.
_OF_SETTINGS = re.compile(
    r"(?i)unable to process configuration|unrecognized key|parse error|invalid|bad value"
    r"|cannot (find|create) \w+ (plugin|context)|failed to initialize|incompatible|mutually exclusive|requires|must "
)
# Under SUNK, the kubelet brings the file within a minute or two, and the controller has to be told.
_RELOAD = 'grep -qF "$1" "${SLURM_CONF:-/etc/slurm/slurm.conf}" || exit 0; scontrol reconfigure'


class Rejected(Exception):
    """With what Slurm said."""


class Wait:
    def __init__(self, api: Api, mark: str) -> None:
        self.api, self.slurm, self.mark = api, Slurm.require(api), mark
        # The operator may have yet to replace a pod that failed on earlier settings.
        self.earlier = {pod["metadata"]["uid"] for pod in self.slurm.pods("controller") if not is_ready(pod)}
        self.patience = time.monotonic() + 60

    def _look(self) -> None:
        pods = [pod for pod in self.slurm.pods("controller") if "deletionTimestamp" not in pod["metadata"]]
        if not pods:
            raise KubemeshError(f"there is no controller pod in {self.slurm.namespace}")
        pod = pods[0]
        if not is_ready(pod):
            said = _rollout.complaints(_rollout.log_of(self.api, pod, container_of(pod)["name"]))
            if (
                said
                and _OF_SETTINGS.search(" ".join(said))
                and (pod["metadata"]["uid"] not in self.earlier or time.monotonic() > self.patience)
            ):
                raise Rejected(" | ".join(said))
            raise KubemeshError(_rollout.why_not_ready(self.api, pod))
        shown = self.slurm.execute(pod, "scontrol", "show", "config")
        if self.mark in shown.stdout:
            return
        if self.slurm.record["backend"] == "sunk":
            shown = self.slurm.execute(pod, "sh", "-c", _RELOAD, "sh", self.mark)
            if shown.rc and re.search(
                r"(?i)unable to process configuration|reconfigure error: (?!unable to contact|socket|zero)",
                shown.stderr,
            ):
                log = _rollout.log_of(self.api, pod, container_of(pod)["name"])
                raise Rejected(
                    " | ".join(_rollout.complaints(shown.stderr.splitlines()) or _rollout.complaints(log))
                    or shown.complaint
                )
        raise KubemeshError(f"the controller does not have the new settings. {shown.stderr.strip()}")

    def run(self, timeout: int) -> None:
        _workloads.patiently(self.api, self.slurm.namespace, self._look, timeout)
