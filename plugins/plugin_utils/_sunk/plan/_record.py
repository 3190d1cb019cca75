"""The record of what is ours in the cluster, and the steps that keep it true."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._base._data import Object
from ....module_utils._kube._api import path_of
from ....module_utils._slurm import _slurm
from ....module_utils._slurm._record import MetricsProbe, OwnRelease, Record, RecordedGroup, Storage
from ..._base._errors import some
from ..._monitoring import _monitoring
from ..values import _sizing
from ..values._design import Design
from . import _evictions, _guards, _objects, _releases
from ._observe import Observed
from ._releases import Wanted
from ._stages import OnPaths, OnRelease, Plan, UpdateRecord, WriteRecord


@dataclass
class Recorder:
    plan: Plan
    design: Design
    seen: Observed
    storage: Storage
    releases: dict[str, Wanted]
    monitoring: _monitoring.Plan
    # Each group's resources and Gres, as the final values have them.
    declared: dict[str, tuple[Object, str]]

    def _retire(self, paths: list[str]) -> dict[str, OwnRelease]:
        """Takes away what is no longer wanted and holds no data. Returns the releases that stay all the same."""
        stale = [path for path in self.seen.record.get("objects", []) if path not in paths]
        stale = [path for path in stale if (live := self.seen.get(path)) and _objects.is_ours(live)]
        if stale:
            names = dict.fromkeys(path.rpartition("/")[2] for path in stale)
            self.plan.add("retire", OnPaths(do="delete", say=f"delete {some(names)}", paths=stale))
        kept: dict[str, OwnRelease] = {}
        for key, entry in self.seen.record.get("releases", {}).items():
            if key not in self.releases and self.seen.own_release(key):
                if key in ("dcgm", "gcm"):
                    self.plan.add(
                        "retire",
                        OnRelease(
                            do="uninstall",
                            say=f"uninstall {entry['name']}",
                            name=entry["name"],
                            namespace=entry["namespace"],
                        ),
                    )
                else:
                    kept[key] = {**entry, "verify": False}
                    self.plan.notes.append(f"The release {entry['name']} is no longer needed, and stays with its data.")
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
        self.plan.record = {
            **_guards.identity(design.settings),
            "format": _slurm.FORMAT,
            "storage": self.storage,
            "topology": design.settings["sunk_topology"],
            "releases": {**self._retire(paths), **releases},
            "objects": paths,
            "groups": {group.name: self._group(group) for group in design.groups if group.name in self.declared},
            "site_directory": bool(design.settings["sunk_ldap"]),
            "users": users,
            "leaving": sorted({*before.get("users", {}), *before.get("leaving", [])} - users.keys()),
            "metrics": [_probe(*source) for source in sources if design.settings["sunk_monitoring"]],
            "reverted": _evictions.reverted(self.seen),
            "unfinished": False,
        }
        record = self.plan.record
        known = before.get("users", {}).keys()
        said = [f"add the user {name}" for name in sorted(users.keys() - known)]
        said += [f"remove the user {name}, and keep the home" for name in sorted(known - users.keys())]
        if self.plan.stages or record != {**before, "reverted": record["reverted"]}:
            owned: Record = {
                "releases": {**before.get("releases", {}), **record["releases"]},
                "objects": sorted({*before.get("objects", []), *paths}),
            }
            self.plan.add(
                "record", WriteRecord(do="write_record", say="", record={**record, **owned, "unfinished": True})
            )
            done = Record(releases=record["releases"], objects=record["objects"], unfinished=False)
            self.plan.add("finish", UpdateRecord(do="update_record", say="; ".join(said), changes=done))

    def _group(self, group: _sizing.Group) -> RecordedGroup:
        resources, gres = self.declared[group.name]
        return {
            "nodes": sorted(node.name for node in group.nodes),
            "gpus": _releases.gpus_of(resources),
            "gres": gres,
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
