"""One stage of a new encryption key, on a server."""

from __future__ import annotations

import hashlib
import json
import os
import re
import time
from collections.abc import Iterable

from .._base import _files, _process, _wait
from .._base._data import Object
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl
from .._rke2 import _encryption, _inputs

# The API server looks at its file once a minute.
_RELOAD_SECONDS = 90
_METRIC = "apiserver_encryption_config_controller"


def wait_until_loaded(data_dir: str, timeout: int) -> list[str]:
    """For this server's API to use the keys on its disk, whose names it returns. RKE2 does not restart it for them.

    Encrypting anew before that would use the old key, which is then thrown away.
    """
    path, kubectl = _encryption.config_path(data_dir), Kubectl(data_dir)

    def look() -> bool:
        metrics = kubectl.run("get", "--raw", "/metrics")
        return is_loaded(metrics, _files.read(path) or "", os.stat(path).st_ctime, time.time())

    if not _wait.poll(look, bool, timeout, 3):
        raise KubemeshError(f"the API server has not loaded {path} within {timeout} s. See its pod's log.")
    return _encryption.key_names(data_dir)


def is_loaded(metrics: str, config: str, written: float, now: float) -> bool:
    """From Kubernetes 1.34 on, it tells which file it has. Before, only when it started or last read a changed one."""

    def latest(pattern: str) -> float:
        return max(map(float, re.findall(rf"^{pattern} (\S+)$", metrics, re.M)), default=0)

    if hashes := re.findall(rf'^{_METRIC}_last_config_info\{{.*\bhash="sha256:(\w+)"', metrics, re.M):
        return hashlib.sha256(config.encode()).hexdigest() in hashes
    reloads = rf'{_METRIC}_automatic_reload_last_timestamp_seconds\{{.*status="%s"\}}'
    read = max(latest(reloads % "success"), latest("process_start_time_seconds"))
    # A file that was written again as it was is no reason for it to read.
    return read >= written or (now - written > _RELOAD_SECONDS and latest(reloads % "failure") < written)


class Rotation:
    def __init__(self, data_dir: str, timeout: int) -> None:
        self.data_dir, self.timeout = data_dir, timeout

    def _attempt(self, *args: str) -> _process.Finished:
        return _process.attempt(
            [_inputs.binary() or "rke2", "secrets-encrypt", *args, "--data-dir", self.data_dir], 120
        )

    def _status(self) -> Object:
        done = self._attempt("status", "--output", "json")
        if done.rc:
            raise KubemeshError(f"rke2 secrets-encrypt status: {done.complaint}")
        return dict(json.loads(done.stdout))

    def advance(self, stage: str, others: Iterable[list[str]]) -> None:
        """`others` are the keys that each API server has loaded. An encryption that is under way is left to finish."""
        before = _encryption.key_names(self.data_dir)
        if any(keys != before for keys in others):
            raise KubemeshError("the servers have different encryption keys. Run again, with restarts allowed.")
        status = _wait.poll(self._status, lambda seen: bool(seen.get("hashmatch")) or _is_busy(seen), self.timeout)
        if not (status.get("hashmatch") or _is_busy(status)):
            raise KubemeshError(f"RKE2 finds the servers at different stages: {status.get('hasherror')}.")
        # RKE2 goes on when the command gives up waiting for it.
        if not _is_busy(status) and (done := self._attempt(stage)).rc and not self._has_begun(before):
            raise KubemeshError(f"rke2 secrets-encrypt {stage}: {done.complaint}. See `journalctl -u rke2-server`.")
        if stage not in ("prepare", "rotate"):
            self._wait_for_the_end()

    def _has_begun(self, before: list[str]) -> bool:
        return _is_busy(self._status()) or _encryption.key_names(self.data_dir) != before

    def _wait_for_the_end(self) -> None:
        def is_over(status: Object) -> bool:
            return status["stage"] == "reencrypt_finished" and len(_encryption.key_names(self.data_dir)) == 1

        if not is_over(_wait.poll(self._status, is_over, self.timeout)):
            raise KubemeshError(
                f"the Secrets are not all encrypted anew after {self.timeout} s, and both keys are kept. Run again. If "
                "`kubectl get events` shows that RKE2 has given up, first restart rke2-server here."
            )
        # RKE2 saves the keys for the other servers only after it has changed the stage.
        time.sleep(3)


def _is_busy(status: Object) -> bool:
    return bool(status["stage"] == "reencrypt_active")
