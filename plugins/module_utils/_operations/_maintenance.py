"""Taking nodes out of service, and back. An annotation on the Node holds the state, so any later run can go on."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import TypedDict

from .._base import _wait
from .._base._errors import KubemeshError
from .._kube import _drain, _nodes
from .._kube._api import ServerApi
from .._slurm import _drain as _slurm_drain
from .._slurm._slurm import Slurm


class Record(TypedDict):
    format: int
    host: str  # in the inventory, since a host that is off cannot tell its node's name
    cordoned: bool  # by us
    drained: bool


class Move(TypedDict):
    host: str
    name: str
    begins: bool  # or else it ends
    drain: bool
    slurm: _slurm_drain.Limits | None


def record_of(node: _nodes.Node) -> Record | None:
    """One that is damaged, or was set by hand, stands for a drain that is not finished."""
    if node["maintenance"] is None:
        return None
    with contextlib.suppress(ValueError, TypeError, KeyError):
        found = json.loads(node["maintenance"])
        if found["format"] > _nodes.FORMAT:
            raise KubemeshError(f"{_nodes.MAINTENANCE} on {node['name']} is from a newer kubemesh.cluster. Use that.")
        return Record(format=found["format"], host=found["host"], cordoned=found["cordoned"], drained=found["drained"])
    return Record(format=_nodes.FORMAT, host="", cordoned=False, drained=False)


def carry_out(api: ServerApi, moves: list[Move], timeout: int) -> dict[str, str]:
    """Returns the problems, by node. Nodes come back first, so that there is room for the others' pods."""
    problems: dict[str, str] = {}

    @contextlib.contextmanager
    def noting(what: str, *names: str) -> Iterator[None]:
        try:
            yield
        except KubemeshError as error:
            problems.update(dict.fromkeys(names, f"{what}: {error}"))

    for move in (move for move in moves if not move["begins"]):
        with noting("it is not back in service", move["name"]):
            _end(api, move, timeout)
    leaving, failure = [move for move in moves if move["begins"]], "it is not drained, so do not switch it off yet"
    if busy := {move["name"]: limits for move in leaving if (limits := move["slurm"])}:
        with noting(failure, *busy):
            _wait_for_jobs(api, list(busy), next(iter(busy.values())))
    leaving = [move for move in leaving if move["name"] not in problems]
    # All are cordoned first, or a pod could move from one to the next.
    for drained in (False, True):
        for move in (move for move in leaving if move["name"] not in problems):
            with noting(failure, move["name"]):
                if drained and move["drain"]:
                    _drain.drain(api, move["name"], timeout)
                _mark(api, move, drained)
    return problems


def _wait_for_jobs(api: ServerApi, names: list[str], limits: _slurm_drain.Limits) -> None:
    if slurm := _wait.retry(lambda: Slurm.find(api)):
        _slurm_drain.drain(slurm, names, "maintenance", limits["timeout"], limits["kill_jobs"])


def _mark(api: ServerApi, move: Move, drained: bool) -> None:
    def attempt() -> None:
        node = _nodes.summary(_nodes.fetch(api, move["name"]))
        earlier = record_of(node)
        ours = not node["unschedulable"] or node["cordoned_by_us"] or bool(earlier and earlier["cordoned"])
        record = Record(format=_nodes.FORMAT, host=move["host"], cordoned=ours, drained=drained)
        annotations = {_nodes.MAINTENANCE: json.dumps(record), _nodes.CORDONED: None}
        api.patch("node", move["name"], {"metadata": {"annotations": annotations}, "spec": {"unschedulable": True}})

    _wait.retry(attempt)


def _end(api: ServerApi, move: Move, timeout: int) -> None:
    name = move["name"]
    _nodes.wait_until_back(api, name, 0, timeout)
    record = record_of(_nodes.summary(_nodes.fetch(api, name)))
    spec = {"unschedulable": None} if record and record["cordoned"] else {}
    _wait.retry(
        lambda: api.patch("node", name, {"metadata": {"annotations": {_nodes.MAINTENANCE: None}}, "spec": spec})
    )
    if move["slurm"] and (slurm := _wait.retry(lambda: Slurm.find(api))):
        _slurm_drain.resume(slurm, [name], timeout)
