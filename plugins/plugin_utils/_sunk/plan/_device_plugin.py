"""NVIDIA's device plugin for a cluster that has none. Groups are sized from its GPUs, so it has a plan of its own."""

from __future__ import annotations

from ....module_utils._slurm._record import OwnRelease, Record
from ..settings._types import Settings
from ..values import _charts
from ..values._charts import DEVICE_PLUGIN
from . import _guards, _releases
from ._observe import Observed
from ._stages import AwaitGpus, OnRelease, Plan, WriteRecord


def first(settings: Settings, seen: Observed) -> Plan | None:
    """None when there is nothing to do before Slurm can be planned."""
    if not settings["sunk_device_plugin"] or any(node.gpus for node in seen.nodes):
        return None
    plan = Plan(notes=["Slurm is planned once NVIDIA's device plugin has found the GPUs."])
    wanted = _releases.one(
        DEVICE_PLUGIN, _charts.device_plugin(seen.runtime_class(settings)), settings, seen, plan.refusals
    )
    if isinstance(wanted, str):
        return None
    chart = wanted.chart
    record: Record = seen.record or {**_guards.identity(settings), "removed": True, "objects": [], "topology": False}
    own = OwnRelease(name=chart.release, namespace=chart.namespace, verify=True)
    releases = {**record.get("releases", {}), DEVICE_PLUGIN: own}
    plan.add("gpus", WriteRecord(do="write_record", say="", record={**record, "releases": releases}))
    plan.add("gpus", wanted.step(DEVICE_PLUGIN))
    plan.add("gpus", OnRelease(do="await_release", say="", name=chart.release, namespace=chart.namespace))
    plan.add("gpus", AwaitGpus(do="await_gpus", say="wait until the nodes report their GPUs"))
    return plan
