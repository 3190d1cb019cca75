"""Bringing Slurm's accounting to what the record has."""

from __future__ import annotations

import re

from ....module_utils._base._errors import KubemeshError
from ....module_utils._kube._kubectl import is_ready
from ....module_utils._slurm._record import Record
from ....module_utils._slurm._slurm import Slurm
from ..plan import _accounting

_BUSY = re.compile(r"(?i)job\(s\) (active|running)")
# Slurm keeps an account's name when it leaves its last cluster.
_FORGET = """
left=$(sacctmgr --noheader show associations "account=$1") || exit
[ -n "$left" ] || sacctmgr --immediate remove account where "name=$1" || true
"""
_CONTROLLERS_USERS = """
known=$(scontrol show assoc_mgr flags=users,assoc) || exit
printf '%s\\n' "$known" | grep -o 'UserName=[^ ]*' | sort -u
"""
_NO_UID = "4294967294"


class Associations:
    def __init__(self, slurm: Slurm, write: bool) -> None:
        self.slurm, self.write = slurm, write
        self.changes: list[str] = []
        self.notes: list[str] = []
        # The entries that cannot be removed yet.
        self._busy: set[str] = set()
        self._informed_pods: set[str] = set()

    def _require_known_everywhere(self) -> None:
        """Each of SUNK's pods learns of a user in its own time.

        slurmctld looks a name up when its association arrives, and after a miss only once an hour.
        """
        controllers = list(filter(is_ready, self.slurm.pods("controller")))
        if not controllers:
            raise KubemeshError(f"no controller pod is Ready in {self.slurm.namespace}")
        names = list(self.slurm.record["users"])
        for pod in (*controllers, *filter(is_ready, self.slurm.pods("compute"))):
            if (where := pod["metadata"]["name"]) not in self._informed_pods:
                done = self.slurm.execute(pod, "getent", "passwd", *names)
                known = {line.partition(":")[0] for line in done.stdout.splitlines()}
                if missing := next((name for name in names if name not in known), None):
                    raise KubemeshError(f"the pod {where} does not find {missing} in the user directory")
                self._informed_pods.add(where)

    def plan(self) -> list[_accounting.Command]:
        """Raises until Slurm is ready for them."""
        state = _accounting.read(self.slurm)
        if "account/root" not in state.entries:
            raise KubemeshError(f"the controller has not yet registered the cluster {state.cluster} with accounting")
        commands = _accounting.Changes(state, self.slurm.record).commands
        adds_a_user = any(command.arguments[:2] == ["add", "user"] for command in commands)
        if self.write and adds_a_user and self.slurm.record["backend"] == "sunk":
            self._require_known_everywhere()
        return commands

    def apply(self, commands: list[_accounting.Command]) -> None:
        for command in commands:
            done = self.slurm.attempt("sacctmgr", "--immediate", *command.arguments) if self.write else None
            said = done.stdout + done.stderr if done else ""
            if not (done and done.rc):
                self.changes.append(command.say)
                if done and command.removes.startswith("account/"):
                    self.slurm.run("sh", "-c", _FORGET, "sh", command.removes.partition("/")[2])
            elif command.removes and (self._busy or _BUSY.search(said)):
                self._busy.add(command.removes)
                self.notes.append(f"A later run will {command.say}, which Slurm refuses while it has jobs.")
            elif "Nothing deleted" not in said:
                raise KubemeshError(f"cannot {command.say}: {' '.join(said.split())}")

    def connect_to_uids(self) -> None:
        """Slinky's controller has no directory, and learns a user's uid once, from the first request.

        Before Slurm 25.11.7 and 26.05.1, an association that comes later gets no uid and refuses the user's jobs.
        A reload makes the controller learn them all again.
        """
        if not self.write or self.slurm.record["backend"] != "slinky":
            return
        seen = set(re.findall(r"UserName=(\S+)\((\d+)\)", self.slurm.run("sh", "-c", _CONTROLLERS_USERS)))
        if names := sorted({name for name, uid in seen if uid != _NO_UID and (name, _NO_UID) in seen}):
            self.slurm.run("scontrol", "reconfigure")
            self.changes.append(f"reload the controller, so that it knows the new accounts of {', '.join(names)}")

    def left(self) -> Record:
        """What the next run has still to undo."""
        record = self.slurm.record
        return {
            "leaving": [name for name in record["leaving"] if f"user/{name}" in self._busy],
            "retired": {key: entry for key, entry in record["retired"].items() if key in self._busy},
        }
