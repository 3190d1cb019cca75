"""Node groups and their sizes, from the real nodes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ....module_utils._base._data import Object
from ....module_utils._slurm._slurm import GROUP_LABEL
from ..._base._errors import some
from ..._base.kube import _quantities
from ..._base.kube._quantities import count, mib, millicores
from ..settings import _profile
from ..settings._types import NodeGroup, Settings
from . import _nodes
from ._nodes import GPU, Node

# What a compute pod of the minimal profile asks the scheduler for: millicores and MiB.
_SMALL = (250, 256)
# A node's memory differs a little from boot to boot, and a changed limit would restart the pods.
_STEP = 256


@dataclass
class Group:
    name: str
    nodes: list[Node]
    selector: dict[str, str]
    cpus: int
    cpu_request: int
    cpu_limit: int | None
    memory_request: int
    memory: int
    memory_per_cpu: int
    # The one value behind both the GPU limit and Gres.
    gpus: int
    gpu_type: str
    rdma: str | None

    @property
    def gres(self) -> str:
        """Without its leading `gpu:`."""
        return f"{self.gpu_type}:{self.gpus}".lstrip(":")

    @property
    def description(self) -> str:
        gpus = f", Gres gpu:{self.gres}" if self.gpus else ""
        return f"{self.cpus} CPUs, {self.memory} MiB, DefMemPerCPU {self.memory_per_cpu}{gpus}"

    @property
    def resources(self) -> Object:
        devices = {name: str(amount) for name, amount in ((GPU, self.gpus), (self.rdma, 1)) if name and amount}
        return {
            "requests": {"cpu": f"{self.cpu_request}m", "memory": f"{self.memory_request}Mi", **devices},
            "limits": {
                "memory": f"{self.memory}Mi",
                **({"cpu": str(self.cpu_limit)} if self.cpu_limit else {}),
                **devices,
            },
        }

    @property
    def placement(self) -> Object:
        return {"affinity": _nodes.required(self.selector), "tolerations": _nodes.tolerations(self.nodes)}


def _derived(nodes: Sequence[Node]) -> list[tuple[NodeGroup, list[Node]]]:
    """Named after the hardware alone, so that adding another kind renames no partition."""
    shapes: dict[str, list[Node]] = {}
    for node in nodes:
        kind = f"{node.gpu_type.replace('_', '')[:12] or 'gpu'}x{node.gpus}" if node.gpus else "cpu"
        name = f"{kind}-{node.cpus}c-{round(mib(node.capacity('memory')) / 1024)}g"
        name = name if name[0].isalpha() else f"gpu{name}"
        # A node whose memory has merely rounded the other way stays where it is.
        stem, __, size = (node.group or "").rpartition("-")
        same = stem == name.rpartition("-")[0] and abs(count(size[:-1]) - count(name.rpartition("-")[2][:-1])) <= 1
        shapes.setdefault(str(node.group) if same else name, []).append(node)
    return [({"name": name}, shapes[name]) for name in sorted(shapes)]


def members(
    settings: Settings, nodes: Sequence[Node], problems: list[str], notes: list[str]
) -> list[tuple[NodeGroup, list[Node]]]:
    """Each group as it was written or derived, with its nodes."""
    listed, unknown = _nodes.of_hosts(settings["hosts"], nodes)
    if unknown:
        # One of them may be a compute node that goes by another name, so none is taken away.
        listed += [node for node in nodes if node.group and node not in listed]
        notes.append(f"{some(unknown)}: no Node is known by that name or address, so Slurm is not added there.")
    if not settings["sunk_node_groups"]:
        found = _derived(sorted(listed if settings["hosts"] else _nodes.workers(nodes), key=lambda n: n.name))
        problems += (
            [] if found else ["The cluster has no node to run jobs on. Join the compute hosts to the cluster first."]
        )
        return found
    found = []
    owners: dict[str, str] = {}
    for written in settings["sunk_node_groups"]:
        about, names, selector = (
            f'sunk_node_groups entry "{written["name"]}"',
            written.get("nodes"),
            written.get("selector", {}),
        )
        own = [node for node in nodes if (node.name in names if names else selector.items() <= node.labels.items())]
        if missing := sorted({*(names or [])} - {node.name for node in own}):
            problems.append(
                f"{about} names {some(missing)}, and the nodes are {some(n.name for n in nodes)}. Correct it."
            )
        elif not own:
            problems.append(f"{about} has a selector that no node matches. Label the nodes, or correct it.")
        for node in own:
            if owners.setdefault(node.name, written["name"]) != written["name"]:
                problems.append(
                    f'{node.name} is in the groups "{owners[node.name]}" and "{written["name"]}". Keep it in one.'
                )
        found += [(written, own)] if own else []
    if left := [node.name for node in listed if node.name not in owners and not unknown]:
        problems.append(
            f"{some(left)}: in {settings['sunk_nodes_group']}, and in none of sunk_node_groups. Add it to one."
        )
    return found


def control_nodes(settings: Settings, nodes: Sequence[Node]) -> list[Node]:
    """Where the other pods can run. They tolerate taints only on nodes that the user chose for them."""
    selector = settings["sunk_control_selector"]
    return [node for node in nodes if (selector.items() <= node.labels.items() if selector else not node.taints)]


def control_placement(settings: Settings, nodes: Sequence[Node]) -> Object:
    return {
        "affinity": _nodes.control_affinity(settings["sunk_control_selector"]),
        "tolerations": _nodes.tolerations(control_nodes(settings, nodes)),
    }


def _steady(derived: int, before: int) -> int:
    """Memory that has merely fallen to the other side of a step stays as it was."""
    return before if before and abs(derived - before) <= _STEP else derived


def _gpus(written: NodeGroup, nodes: list[Node], problems: list[str]) -> int:
    about, cards = f'The group "{written["name"]}"', {node.gpus for node in nodes}
    gpus: int = written.get("gpus", min(cards))
    if "gpus" not in written and len(cards) > 1:
        problems.append(f"{about} has nodes with {sorted(cards)} GPUs. Split it, or set its gpus.")
    for node in nodes if gpus else []:
        offered = count(node.allocatable(GPU))
        if gpus > node.gpus:
            problems.append(f"{about} asks for {gpus} GPUs, and {node.name} has {node.gpus}. Lower its gpus.")
        elif offered > node.gpus or node.labels.get("nvidia.com/gpu.product", "").endswith("-SHARED"):
            problems.append(
                f"{node.name} splits its {node.gpus} GPUs into {offered} by time slicing or MIG, and Slurm needs "
                "whole GPUs. Turn that off, or give the node a group with gpus: 0."
            )
        elif offered < gpus and not node.group:
            problems.append(
                f"{node.name} has {node.gpus} GPUs, and {offered} are allocatable. "
                "Repair its driver or device plugin, or give the node a group with gpus: 0."
            )
    return gpus


def group(
    settings: Settings, written: NodeGroup, nodes: list[Node], shared: bool, before: int, problems: list[str]
) -> Group:
    """`shared` is whether the control pods have nowhere to run but on compute nodes. `before` is its last memory."""
    production, reserved = settings["sunk_profile"] == "production", mib(settings["sunk_reserved_memory"])
    control = [each["requests"] for each in _profile.all_resources("production") if production and shared]
    smallest = min(nodes, key=lambda node: mib(node.allocatable("memory")))
    allocatable = mib(smallest.allocatable("memory"))
    headroom = min(max(1024, allocatable // 10), 16384) + sum(mib(each["memory"]) for each in control)
    memory = (
        mib(written["memory"]) if "memory" in written else _steady((allocatable - headroom) // _STEP * _STEP, before)
    )
    cores = min(millicores(node.allocatable("cpu")) for node in nodes)
    spare = cores - max(1000, cores // 10) - sum(millicores(each["cpu"]) for each in control)
    # Only Slinky turns a limit into fewer CPUs for Slurm. Under SUNK it would just throttle the jobs.
    cpu_limit = written.get("cpu") if settings["sunk_backend"] == "slinky" else None
    cpus = cpu_limit or max(node.cpus for node in nodes)
    per_cpu = (memory - reserved) // cpus
    if per_cpu < 1:
        source = (
            f"memory {memory}"
            if "memory" in written
            else f"{allocatable} allocatable on {smallest.name} - {headroom} for other pods"
        )
        problems.append(
            f'The group "{written["name"]}" leaves jobs no memory: ({source} - {reserved} reserved) MiB / {cpus} CPUs '
            f"= {per_cpu} MiB. Lower sunk_reserved_memory, set the group's memory, or use the minimal profile."
        )
    if memory > allocatable:
        problems.append(
            f'The group "{written["name"]}" asks for {memory} MiB, and {smallest.name} has {allocatable} MiB '
            f"allocatable: {allocatable} - {memory} = {allocatable - memory}. Lower its memory."
        )
    types, rdma = {node.gpu_type for node in nodes}, settings["sunk_infiniband_resource"]
    return Group(
        name=written["name"],
        nodes=nodes,
        # The user's own labels outlive a node that a cloud replaces.
        selector=written.get("selector") or {GROUP_LABEL: written["name"]},
        cpus=cpus,
        cpu_request=written.get("cpu", 0) * 1000 or max(_SMALL[0], spare if production else 0),
        cpu_limit=cpu_limit,
        memory_request=memory if production or "memory" in written else min(_SMALL[1], memory),
        memory=memory,
        memory_per_cpu=per_cpu,
        gpus=_gpus(written, nodes, problems),
        gpu_type=written.get("gpu_type") or (types.pop() if len(types) == 1 else ""),
        rdma=rdma if rdma and all(rdma in node.raw["status"].get("capacity", {}) for node in nodes) else None,
    )


def groups(
    settings: Settings, nodes: Sequence[Node], memory: Mapping[str, int], problems: list[str], notes: list[str]
) -> list[Group]:
    """`memory` is what each group had."""
    found, control = members(settings, nodes, problems, notes), control_nodes(settings, nodes)
    if not control:
        what = "matches no node" if settings["sunk_control_selector"] else "is unset, and every node is tainted"
        problems.append(f"sunk_control_selector {what}. Give it the labels of the nodes for Slurm's own pods.")
    shared = {node.name for node in control} <= {node.name for __, own in found for node in own}
    sized = [
        group(
            settings, written, own, shared and any(n in control for n in own), memory.get(written["name"], 0), problems
        )
        for written, own in found
    ]
    if settings["sunk_infiniband_resource"] and not any(each.rdma for each in sized):
        problems.append(
            f'sunk_infiniband_resource is "{settings["sunk_infiniband_resource"]}", and no group has it on all its '
            "nodes. Install the RDMA device plugin, or correct the name."
        )
    return sized


def requests_in(data: Any, name: str) -> Iterator[tuple[str, int, int]]:
    """Each request in some values or an object, compute pods aside: its place, millicores and MiB."""
    if isinstance(data, dict):
        asked = data.get("requests")
        if isinstance(asked, dict) and asked.keys() & {"cpu", "memory"}:
            yield name, millicores(asked.get("cpu")), mib(asked.get("memory"))
        for key in sorted(data.keys() - {"nodesets", "compute"}, key=str):
            yield from requests_in(data[key], name if " " in name or "kind" in data else f"{name} {key}")
    for item in data if isinstance(data, list) else []:
        yield from requests_in(item, name)


def misfits(
    wanted: Sequence[tuple[Group, Object]],
    control: Sequence[Node],
    pods: Sequence[tuple[str, int, int]],
    used: Mapping[str, tuple[int, int]],
) -> Iterator[str]:
    """`wanted` pairs each group with its pods' final requests. `used` is what others' pods request on each node."""
    nodes = {node.name: node for node in (*control, *(node for each, __ in wanted for node in each.nodes))}
    total = {name: (millicores(n.allocatable("cpu")), mib(n.allocatable("memory"))) for name, n in nodes.items()}
    free = {name: [total[name][part] - used.get(name, (0, 0))[part] for part in (0, 1)] for name in nodes}
    for each, requests in wanted:
        asked = (millicores(requests.get("cpu")), _quantities.mib(requests.get("memory")))
        for node in each.nodes:
            for part, unit in enumerate(("m of CPU", " MiB")):
                if asked[part] > free[node.name][part]:
                    has, taken = total[node.name][part], used.get(node.name, (0, 0))[part]
                    yield (
                        f'The group "{each.name}" requests {asked[part]}{unit}, and {node.name} has {has} allocatable '
                        f"- {taken} requested by other pods = {has - taken}. Lower the group's cpu or memory."
                    )
                free[node.name][part] -= asked[part]
    for name, cpu, memory in sorted(pods, key=lambda pod: pod[1:], reverse=True) if control else []:
        room = max((free[node.name] for node in control), key=lambda left: (left[0] >= cpu and left[1] >= memory, left))
        if room[0] < cpu or room[1] < memory:
            yield (
                f"Slurm's own pods request {sum(pod[1] for pod in pods)}m of CPU and {sum(pod[2] for pod in pods)} MiB "
                f"in all. {name} needs {cpu}m and {memory} MiB, and the most that is left on any of "
                f"{some(node.name for node in control)} is {room[0]}m and {room[1]} MiB. "
                "Use the minimal profile, lower that request, or add a node."
            )
            return
        room[:] = room[0] - cpu, room[1] - memory
