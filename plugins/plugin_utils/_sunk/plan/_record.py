"""The record of what is ours in the cluster, and the steps that keep it true."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._kube._api import path_of
from ....module_utils._slurm import _slurm
from ..._base._errors import some
from ..._monitoring import _monitoring
from ..values import _sizing
from ..values._design import Design
from ..values._nodes import Object
from . import _evictions, _guards, _objects, _releases
from ._observe import Observed
from ._releases import Wanted
from ._stages import Plan


@dataclass
class Recorder:
    plan: Plan
    design: Design
    seen: Observed
    storage: Object
    releases: dict[str, Wanted]
    monitoring: _monitoring.Plan
    # Each group's resources and Gres, as the final values have them.
    declared: dict[str, tuple[Object, str]]

    def _retire(self, paths: list[str]) -> Object:
        """Takes away what is no longer wanted and holds no data. Returns the releases that stay all the same."""
        stale = [path for path in self.seen.record.get("objects", []) if path not in paths]
        stale = [path for path in stale if (live := self.seen.get(path)) and _objects.is_ours(live)]
        if stale:
            names = dict.fromkeys(path.rpartition("/")[2] for path in stale)
            self.plan.add("monitoring", "delete", f"delete {some(names)}", paths=stale)
        kept = {}
        for key, entry in self.seen.record.get("releases", {}).items():
            if key not in self.releases and self.seen.own_release(key):
                where = {"name": entry["name"], "namespace": entry["namespace"]}
                if key in ("dcgm", "gcm"):
                    self.plan.add("monitoring", "uninstall", f"uninstall {entry['name']}", **where)
                else:
                    kept[key] = {**entry, "verify": False}
                    self.plan.notes.append(f"The release {entry['name']} is no longer needed, and stays with its data.")
        return kept

    def write(self, objects: list[Object]) -> None:
        """What is to be ours is written down first, so that an interrupted run has made nothing that looks foreign."""
        design, before = self.design, self.seen.record
        paths = sorted(path_of(item) for item in objects if item["kind"] not in _objects.DATA)
        releases = {
            key: {"name": each.chart.release, "namespace": each.chart.namespace, "verify": key != "slurm"}
            for key, each in self.releases.items()
        }
        users = {user["name"]: user for user in design.users}
        sources = self.monitoring.sources or [(_monitoring.SLURM[design["backend"]], design["namespace"])]
        record = self.plan.record = {
            **_guards.identity(design.settings),
            "format": _slurm.FORMAT,
            "storage": self.storage,
            "topology": design["topology"],
            "releases": {**self._retire(paths), **releases},
            "objects": paths,
            "groups": {group.name: self._group(group) for group in design.groups if group.name in self.declared},
            "site_directory": bool(design["ldap"]),
            "users": users,
            "leaving": sorted({*before.get("users", {}), *before.get("leaving", [])} - users.keys()),
            "metrics": [_probe(*source) for source in sources if design["monitoring"]],
            "reverted": _evictions.reverted(self.seen),
            "unfinished": False,
        }
        known = before.get("users", {}).keys()
        said = [f"add the user {name}" for name in sorted(users.keys() - known)]
        said += [f"remove the user {name}, and keep the home" for name in sorted(known - users.keys())]
        if self.plan.stages or record != {**before, "reverted": record["reverted"]}:
            owned = {
                "releases": {**before.get("releases", {}), **record["releases"]},
                "objects": sorted({*before.get("objects", []), *paths}),
            }
            first = {"do": "write_record", "say": "", "record": {**record, **owned, "unfinished": True}}
            self.plan.stages.setdefault("begin", []).insert(0, first)
            done = {key: record[key] for key in (*owned, "unfinished")}
            self.plan.add("finish", "update_record", "; ".join(said), changes=done)

    def _group(self, group: _sizing.Group) -> Object:
        resources, gres = self.declared[group.name]
        return {
            "nodes": sorted(node.name for node in group.nodes),
            "gpus": _releases.gpus_of(resources),
            "gres": gres,
        }


def _probe(source: _monitoring.Source, namespace: str) -> Object:
    selector = ",".join(f"{key}={value}" for key, value in sorted(source.selector.items()))
    return {
        "namespace": namespace,
        "selector": selector,
        "port": source.port,
        "path": source.paths[0],
        "metric": source.proof,
    }
