"""Starting RKE2 and waiting for it. The unit has no start timeout and restarts for ever, so the limits are ours."""

from __future__ import annotations

import re
import time
from typing import Any

from .._base import _process, _systemd, _wait
from .._base._errors import KubemeshError
from .._kube._kubectl import Kubectl
from . import _certificates, _etcd, _inputs
from ._kubelet_log import KubeletLog

CRASH_LIMIT = 4

# Log lines after which waiting is pointless, each with the way out.
HOPELESS = {
    "Node password rejected": (
        "The cluster knows this node name with another node password: the host was reinstalled, or two hosts share "
        "the name. Remove the old node with playbooks/remove_node.yml, then run again."
    ),
    "duplicate node name found": (
        "etcd still has a member with this name. Remove it with playbooks/remove_node.yml, then run again."
    ),
    "bootstrap data already found and encrypted with different token": (
        "The datastore already holds a cluster. Set rke2_token to that cluster's token, or empty the datastore."
    ),
    "token CA hash does not match": "The host holds the token of another cluster. Clear it with playbooks/reset.yml.",
}


class Service:
    def __init__(self, role: str, data_dir: str, etcd: bool, api: bool) -> None:
        self.role, self.data_dir, self.name = role, data_dir, f"rke2-{role}"
        self.etcd, self.api = etcd, api
        self.kubelet_log = KubeletLog(data_dir)

    def start(self, restart: bool, timeout: int) -> dict[str, Any]:
        """Have the service run the inputs that are on disk, and wait until it works."""
        before, since = _systemd.unit(self.name), time.time()
        # etcd reads its certificates for each connection, so they can go only now, at the node's own turn.
        renewing, not_renewed = _certificates.set_aside(self.role, self.data_dir)
        restart = restart or renewing
        if not before.enabled:
            _process.run(["systemctl", "enable", self.name], timeout=120)
        # An interrupted run may have left a start under way, which is best left to finish.
        young = before.started is not None and since - before.started < timeout
        under_way = not restart and young and _inputs.older_than(before, _inputs.on_disk())
        if not under_way:
            _process.attempt(["systemctl", "reset-failed", self.name])
            _process.run(["systemctl", "restart", "--no-block", self.name])
        replaced = "" if under_way else before.invocation
        crashes = before.restarts if under_way else 0
        problem, __ = _wait.poll(
            lambda: self._look(replaced, crashes, since), lambda seen: not seen[0] or seen[1], timeout, interval=1
        )
        if problem:
            lines = "\n".join(f"    {line}" for line in telling_lines(self.name, self.data_dir, since))
            raise KubemeshError(f"{self.name} is not up after {time.time() - since:.0f} s: {problem} The log:\n{lines}")
        if not_renewed:
            raise KubemeshError(
                f"{self.name} is up again, without new certificates: {not_renewed}. "
                "Mend that, and run playbooks/rotate_certs.yml again."
            )
        return {"changed": True, "started_at": int(_systemd.unit(self.name).started or since)}

    def _look(self, replaced: str, crashes: int, since: float) -> tuple[str, bool]:
        """What is still wrong, and whether it is final."""
        unit = _systemd.unit(self.name)
        if replaced and unit.invocation == replaced:
            return "the old process has not stopped.", False
        if unit.restarts - crashes >= CRASH_LIMIT:
            return f"it has exited {unit.restarts - crashes} times.", True
        waiting_for = self._unhealthy_part() if unit.state == "active" else f"systemd reports it as {unit.state}."
        if not waiting_for:
            return "", True
        log = "\n".join(_systemd.journal(self.name, unit.started or since))
        # RKE2 restarts a failing kubelet by itself, so the unit stays active through this.
        if log.count("Kubelet exited") >= CRASH_LIMIT:
            return "the kubelet keeps exiting.", True
        advice = next((advice for line, advice in HOPELESS.items() if line in log), None)
        advice = advice or self.kubelet_log.stuck_pull()
        return (advice, True) if advice else (waiting_for, False)

    def _unhealthy_part(self) -> str:
        if _etcd.on_loopback("http", "10248/healthz") is None:
            return "the kubelet is not healthy."
        if self.etcd and not _etcd.healthy():
            return "its etcd member is not healthy."
        if self.api and (answer := Kubectl(self.data_dir).attempt("get", "--raw", "/readyz")).rc:
            return f"its API server is not ready ({answer.complaint[:300]})."
        return ""


def telling_lines(service: str, data_dir: str, since: float) -> list[str]:
    """The last distinct errors, then the end of the log."""
    lines = _systemd.journal(service, since, _inputs.secrets(_inputs.on_disk()))
    distinct = list(dict.fromkeys(re.sub(r'^time="[^"]*" ', "", line)[:400] for line in lines))
    errors = [line for line in distinct if re.search("level=(fatal|error)|^Error|panic", line)]
    causes = KubeletLog(data_dir).last_failure() if "Kubelet exited" in "".join(distinct) else []
    return list(dict.fromkeys(errors[-6:] + distinct[-6:] + causes))
