"""Pods that will not start, however long one waits.

A pod's past proves little, since its cause may have been mended a moment ago. So only failures that happen while we
watch count.
"""

from __future__ import annotations

import re
import time
from collections.abc import Iterable
from dataclasses import dataclass

from .._base._data import Object

VERDICT = "Waiting would not help"
PULL_FAILURES = 3
CRASHES, CRASH_SECONDS = 5, 120
# Time for a controller to replace a pod whose settings have just been corrected.
GRACE = 15

_PULLING = ("ErrImagePull", "ImagePullBackOff")
_NEVER_PULLED = ("InvalidImageName", "ErrImageNeverPull")
# The registry has answered, and will answer so again.
_REFUSED = re.compile(
    r"(?i)not found|manifest unknown|denied|unauthorized|forbidden|no basic auth|no match for platform|x509:"
)
_FATAL = re.compile(r"exec format error|waiting for operator intervention")


def pull_cause(pod: str, image: str, reason: str) -> str:
    fix = "check the image's name, and the registry or its mirror (rke2_registries)"
    return f"pod {pod} cannot pull {image}: {reason.strip().rstrip('.')}. {VERDICT}: {fix}."


def pull_is_hopeless(failures: int, reason: str) -> bool:
    return failures >= (1 if _REFUSED.search(reason) else PULL_FAILURES)


def _containers(pod: Object) -> list[Object]:
    status = pod.get("status", {})
    return [*(status.get("initContainerStatuses") or []), *(status.get("containerStatuses") or [])]


def _waiting(container: Object) -> Object:
    return dict(container.get("state", {}).get("waiting", {}))


def fails_to_pull(pod: Object) -> bool:
    return any(_waiting(container).get("reason") in _PULLING + _NEVER_PULLED for container in _containers(pod))


@dataclass
class _Container:
    restarts: int
    since: float
    reason: str = ""
    pull_failures: int = 0
    pull_error: str = ""
    hopeless_since: float | None = None

    def cause(self, pod: str, status: Object) -> str:
        waiting, image = _waiting(status), status.get("image", "")
        before, self.reason = self.reason, waiting.get("reason", "")
        if self.reason in _NEVER_PULLED:
            return pull_cause(pod, image, waiting.get("message") or self.reason)
        if self.reason == "ImagePullBackOff" and not before:
            self.pull_failures = PULL_FAILURES - 1  # it was failing before we came, so the next failure decides
        if self.reason == "ErrImagePull" and before != self.reason:
            self.pull_failures, self.pull_error = self.pull_failures + 1, waiting.get("message") or self.reason
        if self.reason in _PULLING:
            hopeless = self.pull_error and pull_is_hopeless(self.pull_failures, self.pull_error)
            return pull_cause(pod, image, self.pull_error) if hopeless else ""
        self.reason = self.reason or "started"
        return "" if status.get("ready") else self._crash(pod, status)

    def _crash(self, pod: str, status: Object) -> str:
        crashes, end = status.get("restartCount", 0) - self.restarts, status.get("lastState", {}).get("terminated", {})
        said = " ".join(end.get("message", "").split())[-400:]
        looping = crashes >= CRASHES and time.monotonic() - self.since >= CRASH_SECONDS
        if not (looping or (crashes and _FATAL.search(said))):
            return ""
        namespace, __, name = pod.partition("/")
        return (
            f"pod {pod} keeps failing with {status.get('image')}: {said or end.get('reason')} (exit status "
            f"{end.get('exitCode')}). {VERDICT}: see `kubectl -n {namespace} logs {name} -c {status['name']}`."
        )


def _current(pods: Iterable[Object]) -> list[Object]:
    """Without those that are leaving. A Deployment keeps an old, broken pod until the new one is Ready."""

    def revision(pod: Object) -> str:
        return str(pod["metadata"].get("labels", {}).get("pod-template-hash", ""))

    def workload(pod: Object) -> tuple[str, str]:
        return pod["metadata"].get("namespace"), pod["metadata"].get("generateName", "").replace(revision(pod), "")

    staying = [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]
    by_age = sorted(staying, key=lambda pod: pod["metadata"].get("creationTimestamp", ""))
    newest = {workload(pod): revision(pod) for pod in by_age}
    return [pod for pod in staying if revision(pod) == newest[workload(pod)]]


class Watch:
    def __init__(self) -> None:
        self.causes: list[str] = []
        self.nodes: set[str] = set()  # those of the pods in `causes`
        self._known: dict[tuple[str, str], _Container] = {}

    def finds(self, pods: Iterable[Object]) -> bool:
        """Call it at each look, with the pods that the wait depends on."""
        now, known = time.monotonic(), self._known
        self.causes, self.nodes, self._known = [], set(), {}
        for pod in _current(pods):
            name = f"{pod['metadata'].get('namespace')}/{pod['metadata']['name']}"
            for status in _containers(pod):
                key = (pod["metadata"].get("uid", name), status["name"])
                seen = self._known[key] = known.get(key) or _Container(status.get("restartCount", 0), now)
                cause = seen.cause(name, status)
                seen.hopeless_since = (seen.hopeless_since or now) if cause else None
                if seen.hopeless_since and now - seen.hopeless_since >= GRACE:
                    self.causes.append(cause)
                    self.nodes.add(pod["spec"].get("nodeName"))
        return bool(self.causes)
