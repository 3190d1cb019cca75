"""gcloud with JSON output, and its failures in words that say what to do."""

from __future__ import annotations

import json
import os
import re
import tempfile
import time
from collections.abc import Callable
from typing import Any, TypeVar

from .._base import _process
from .._base._data import Object
from .._base._errors import KubemeshError

T = TypeVar("T")

_TARGET = {
    **{name: {"type": "str", "required": True} for name in ("project", "zone", "cluster")},
    "timeout": {"type": "int", "required": True},
}
OPTIONS: Object = {"target": {"type": "dict", "required": True, "options": _TARGET}}
RESUME = "Then run the playbook again: it resumes."
CALL_TIMEOUT = 120

# Google says no to these for a while after an API is enabled or an account is made.
_NOT_YET = re.compile(
    r"SERVICE_DISABLED|has not been used in project|Service account \S+ does not exist|Unknown service account"
    r"|concurrent policy changes|RATE_LIMIT_EXCEEDED|code=50[0234]\b|\bUNAVAILABLE\b"
)
_NOT_YET_SECONDS = 180
# The first that matches. Google reports most of them with status 403, like a denied permission.
_CAUSES = (
    (
        r"gcloud auth login|have an active account|UNAUTHENTICATED|code=401|invalid_grant|Reauthentication",
        "gcloud has no valid credentials. Run `gcloud auth login`, or set CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE to a "
        "service account's key file.",
    ),
    (
        r"(?i)billing (account|must be|to be|is disabled)|BILLING_DISABLED",
        "Project {project} has no open billing account. Link one: `gcloud billing projects link {project}`.",
    ),
    (
        r"Unknown (zone|region)|denied on 'locations/|Location \S+ does not exist",
        "There is no zone {zone}, or project {project} may not use it. Correct gke_zone: `gcloud compute zones list`.",
    ),
    (
        r"ZONE_RESOURCE_POOL_EXHAUSTED|GCE_STOCKOUT|does not have enough resources",
        "Zone {zone} has no such machines to spare. Wait, or choose another machine type.",
    ),
    (
        r"(?i)insufficient[\w ]* quota|quota[\w '\"]* exceeded|QUOTA_EXCEEDED",
        "A quota of project {project} is exhausted. Ask for less, or for more quota at "
        "https://console.cloud.google.com/iam-admin/quotas?project={project}",
    ),
    (
        r"SERVICE_DISABLED|has not been used in project",
        "An API is not enabled for {project}, or not yet in effect. Enable the one named below, or wait some minutes.",
    ),
    (
        r"(?i)PERMISSION_DENIED|code=403|permission",
        "The active account is denied a permission in project {project}, or there is no such project. Check "
        "gke_project and `gcloud auth list`, and have the permission below granted.",
    ),
)


class GcloudError(KubemeshError):
    """`said` is Google's own text."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said


def deadline(seconds: float) -> float:
    return time.monotonic() + seconds


def until(look: Callable[[], T], done: Callable[[T], bool], end: float) -> T:
    """What was last seen. The pauses grow, since each look is a request that counts against a quota."""
    pause = 0.5
    while not done(seen := look()) and time.monotonic() < end:
        time.sleep(max(0.0, min(pause, end - time.monotonic())))
        pause = min(pause * 1.5, 15)
    return seen


class Gcloud:
    """Each call names the project, so gcloud's defaults are neither used nor changed."""

    def __init__(self, project: str, zone: str, cluster: str, timeout: int) -> None:
        self.project, self.zone, self.cluster, self.timeout = project, zone, cluster, timeout

    def failure(self, what: str, said: str) -> GcloudError:
        cause = next((text for pattern, text in _CAUSES if re.search(pattern, said)), "Correct the cause below.")
        advice = cause.format(project=self.project, zone=self.zone)
        return GcloudError(f"{what} failed. {advice}\n{RESUME} Google said:\n{said[:1500]}", said)

    def finished(
        self, *args: str, project: str = "", timeout: float = CALL_TIMEOUT, kubeconfig: str = ""
    ) -> _process.Finished:
        argv = ["gcloud", *args, f"--project={project or self.project}", "--quiet", "--format=json"]
        with tempfile.TemporaryDirectory() as folder:
            # Several commands write to the kubeconfig, and make their cluster the current one.
            env = {
                "KUBECONFIG": kubeconfig or os.path.join(folder, "kubeconfig"),
                "CLOUDSDK_CORE_SHOULD_PROMPT_TO_ENABLE_API": "false",
            }
            done = until(
                lambda: _process.attempt(argv, timeout, env=env),
                lambda done: not (done.rc and _NOT_YET.search(done.stderr)),
                deadline(min(self.timeout, _NOT_YET_SECONDS)),
            )
        what = "`gcloud " + " ".join(word for word in args if not word.startswith("-")) + "`"
        if done.rc == 124:
            raise KubemeshError(f"{what} did not end within {timeout:.0f} s, and may still be in progress. {RESUME}")
        if done.rc:
            # Notes and warnings come first, and one of them is about quotas.
            raise self.failure(what, done.stderr[max(done.stderr.find("ERROR:"), 0) :].strip() or done.complaint)
        return done

    def read(self, *args: str, project: str = "") -> Any:
        return parsed(self.finished(*args, project=project))

    def find(self, *args: str) -> Any:
        """What a `describe` gives, or None."""
        try:
            return self.read(*args)
        except GcloudError as error:
            if re.search(r"was not found|NOT_FOUND|code=404", error.said):
                return None
            raise


def parsed(done: _process.Finished) -> Any:
    try:
        return json.loads(done.stdout)
    except ValueError:
        raise KubemeshError(f"gcloud printed something other than JSON: {done.stdout[:200]!r}") from None
