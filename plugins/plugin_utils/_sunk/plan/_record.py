"""The record of what is ours in the cluster, and the steps that keep it true."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import MetricsProbe, Move, OwnRelease, Record, RecordedGroup
from ..._monitoring import _monitoring
from ..values import _conf, _sizing, _sunk_topology
from ..values._design import Design
from . import _accounting, _evictions, _guards, _objects, _platform, _purposes, _releases, _storage
from ._observe import Observed
from ._releases import Wanted
from ._stages import OnPaths, OnRelease, Plan, UpdateRecord, WriteRecord

# Lines of the plan for accounting. --diff has them all.
_MOST = 30


@dataclass
class Recorder:
    plan: Plan
    design: Design
    seen: Observed
    move: Move | None
    releases: dict[str, Wanted]
    monitoring: _monitoring.Plan
    # Each group's resources and Gres, as the final values have them.
    declared: dict[str, tuple[Object, str]]

    def _retire(self, paths: list[str]) -> dict[str, OwnRelease]:
        """Takes away what is no longer wanted and holds no data. Returns the releases that stay all the same."""
        stale = [path for path in self.seen.record.get("objects", []) if path not in paths]
        stale = [path for path in stale if (live := self.seen.get(path)) and _objects.is_ours(live)]
        # The claim for an earlier /home is only a pointer. Its mounts would hang if their server went first.
        volumes = filter(None, (self.seen.get(path) for path in stale if "/persistentvolumes/" in path))
        if claims := [
            "/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}".format(**v["spec"]["claimRef"])
            for v in volumes
        ]:
            self.plan.add("retire", OnPaths(do="delete", say="", paths=claims))
            self.plan.add("retire", OnPaths(do="await_gone", say="", paths=claims))
        if stale:
            say = _purposes.deleting(filter(None, map(self.seen.get, stale)))
            self.plan.add("retire", OnPaths(do="delete", say=say, paths=stale))
        kept: dict[str, OwnRelease] = {}
        for key, entry in self.seen.record.get("releases", {}).items():
            if key not in self.releases and self.seen.own_release(key):
                if key in ("dcgm", "gcm"):
                    self.plan.add(
                        "retire",
                        OnRelease(
                            do="uninstall",
                            say=f"uninstall the Helm release {entry['name']}",
                            name=entry["name"],
                            namespace=entry["namespace"],
                        ),
                    )
                else:
                    kept[key] = {**entry, "verify": False}
                    self.plan.notes.append(
                        f"The Helm release {entry['name']} is no longer needed. It stays installed, with its data."
                    )
        return kept

    def write(self, objects: list[Object]) -> None:
        """What is to be ours is written down first, so that an interrupted run has made nothing that looks foreign."""
        design, before = self.design, self.seen.record
        paths = sorted(path_of(item) for item in objects if item["kind"] not in _objects.DATA)
        releases: dict[str, OwnRelease] = {
            key: {"name": each.chart.release, "namespace": each.chart.namespace, "verify": key != "slurm"}
            for key, each in self.releases.items()
        }
        users = {user["name"]: user for user in design.users}
        sources = self.monitoring.sources or [
            (_monitoring.SLURM[design.settings["sunk_backend"]], design.settings["sunk_namespace"])
        ]
        # A Slurm that has never run has nothing in its accounting.
        state = self.seen.accounting or (None if "storage" in before else _accounting.blank())
        ours, retired = _accounting.ledgers(before, _accounting.wanted(design.settings, design.users), state)
        self.plan.record = {
            **_guards.identity(design.settings),
            **_platform.to_record(design.settings, self.seen),
            "format": _slurm.FORMAT,
            "storage": design.storage,
            "topology": design.settings["sunk_topology"],
            "releases": {**self._retire(paths), **releases},
            "objects": paths,
            "groups": {group.name: self._group(group) for group in design.groups if group.name in self.declared},
            "site_directory": bool(design.settings["sunk_ldap"]),
            "users": users,
            "leaving": sorted({*before.get("users", {}), *before.get("leaving", [])} - users.keys()),
            "accounting": ours,
            "retired": retired,
            "enforce_limits": design.enforce_limits,
            "partitions": [
                entry["name"]
                for entry in design.settings["sunk_partitions"]
                if entry["name"] not in (_conf.ALL, *self.declared)
            ],
            "home_claim": design.home_claim
            if _storage.mounts(self.releases["slurm"].values, design.home_claim)
            else "",
            "mounts": [mount["path"] for mount in design.settings["sunk_mounts"]],
            "moved_from": None,
            "login_address": design.settings["sunk_login_address"],
            "switches": _sunk_topology.switches(design),
            "restoring": None,
            "metrics": [_probe(*source) for source in sources if design.settings["sunk_monitoring"]],
            "reverted": _evictions.reverted(self.seen),
            "unfinished": False,
        }
        record = self.plan.record
        if state:
            self._accounting(_accounting.Changes(state, record))
        elif self.seen.installed:
            self.plan.notes.append(
                "Slurm's accounting does not answer, so this plan lists no changes to accounts or QOS."
            )
        known = before.get("users", {}).keys()
        login = ("ssh_keys", "uid", "groups", "sudo", "shell")
        edited = {
            name: [key for key in login if user.get(key) != before["users"][name].get(key)]
            for name, user in users.items()
            if name in known
        }
        said = [f"add the user {name}" for name in sorted(users.keys() - known)]
        said += [f"change the {' and '.join(keys)} of {name}" for name, keys in edited.items() if keys]
        said += [f"remove the user {name}, but keep /home/{name}" for name in sorted(known - users.keys())]
        if self.plan.stages or record != {**before, "reverted": record["reverted"]}:
            owned: Record = {
                "releases": {**before.get("releases", {}), **record["releases"]},
                "objects": sorted({*before.get("objects", []), *paths}),
                "moved_from": self.move,
                "partitions": sorted({*before.get("partitions", []), *record["partitions"]}),
            }
            self.plan.add(
                "record", WriteRecord(do="write_record", say="", record={**record, **owned, "unfinished": True})
            )
            done = Record(
                releases=record["releases"],
                objects=record["objects"],
                partitions=record["partitions"],
                moved_from=None,
                unfinished=False,
            )
            self.plan.add("finish", UpdateRecord(do="update_record", say="; ".join(said), changes=done))

    def _accounting(self, changes: _accounting.Changes) -> None:
        said = [command.say for command in changes.commands]
        self.plan.later += said[:_MOST] + [f"make {len(said) - _MOST} more changes in accounting"] * (len(said) > _MOST)
        self.plan.notes += changes.notes
        self.plan.add_diff("accounting", *changes.diff())

    def _group(self, group: _sizing.Group) -> RecordedGroup:
        resources, gres = self.declared[group.name]
        return {
            "nodes": sorted(node.name for node in group.nodes),
            "gpus": _releases.gpus_of(resources),
            "gres": gres,
            "memory": group.memory,
        }


def _probe(source: _monitoring.Source, namespace: str) -> MetricsProbe:
    selector = ",".join(f"{key}={value}" for key, value in sorted(source.selector.items()))
    return {
        "namespace": namespace,
        "selector": selector,
        "port": source.port,
        "path": source.paths[0],
        "metric": source.proof,
    }
