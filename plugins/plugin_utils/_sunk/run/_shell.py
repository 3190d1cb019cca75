"""Scripts in a pod that has Slurm's data."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import IO

from ....module_utils._base import _wait
from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube import _rollout, _stuck
from ....module_utils._kube._api import Api, path_of
from ....module_utils._kube._kubectl import is_ready
from ....module_utils._slurm._diagnosis import explained
from ....module_utils._slurm._slurm import container_of

# Owners go by number, since the pod has no directory. A socket cannot be stored, and is of no use afterwards.
TAR = "tar --numeric-owner --sparse --warning=no-file-ignored"


class Shell:
    def __init__(self, api: Api, pod: Object, timeout: int) -> None:
        self.api, self.pod, self.timeout = api, pod, timeout

    def run(self, script: str, *args: str, source: IO[bytes] | None = None, sink: IO[bytes] | None = None) -> str:
        """Any command that fails, in a pipe too, fails the script."""
        argv = ("bash", "-o", "pipefail", "-ec", script, "bash", *args)
        done = self.api.execute(self.pod, container_of(self.pod)["name"], argv, self.timeout, source, sink)
        if done.rc:
            raise KubemeshError(done.complaint)
        return done.stdout


@contextlib.contextmanager
def in_job(api: Api, job: Object, timeout: int, copy_timeout: int) -> Iterator[Shell]:
    """The Job replaces one that an interrupted run has left, and is gone afterwards."""
    metadata, watch = job["metadata"], _stuck.Watch()
    pods = f"/api/v1/namespaces/{metadata['namespace']}/pods?labelSelector=job-name={metadata['name']}"

    def remove() -> None:
        api.delete(f"{path_of(job)}?propagationPolicy=Background")
        if _wait.poll(lambda: api.items(pods), lambda found: not found, timeout, 0.5):
            raise KubemeshError(f"the pod of the Job {metadata['name']} does not end. See its events.")

    remove()
    api.apply(job)
    try:
        found = _wait.poll(
            lambda: api.items(pods), lambda found: any(map(is_ready, found)) or watch.finds(found), timeout, 0.5
        )
        if not (found and is_ready(found[0])):
            cause = _rollout.why_not_ready(api, found[0]) if found else f"the Job {metadata['name']} made no pod"
            raise KubemeshError(" ".join(watch.causes) or explained(cause))
        yield Shell(api, found[0], copy_timeout)
    finally:
        remove()
