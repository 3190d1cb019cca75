"""The table at the end of a run, and what went wrong."""

from __future__ import annotations

import shlex
from typing import Any

from ..._base._errors import grouped, some
from ._progress import Progress, Result, failure_of

_DONE = {
    "found": "founded",
    "join": "joined",
    "repair": "started",
    "restart": "restarted",
    "refresh": "files updated",
    "defer": "restart pending",
}


def table(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows)]
    return ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in rows]


def problems(progress: Progress, checks: dict[str, Result]) -> list[tuple[str, str]]:
    """(host, message) pairs; the host is "" for a problem of the whole cluster."""
    nodes = progress.plan["nodes"]
    host_of = {node["name"]: host for host, node in nodes.items()}
    found = [(host, node["error"]) for host, node in nodes.items() if node["error"]]
    found += progress.failures.items()
    if progress.stop_reason():
        untouched = sorted(progress.unfinished() - progress.failures.keys())
        rest = f" Not started or restarted: {some(untouched)}." if untouched else ""
        found.append(("", f"The run stopped: {progress.stop_reason().rstrip('.')}.{rest}"))
    for what, result in checks.items():
        if failure := failure_of(result, "node_problems" if what == "labels" else "problems"):
            found.append(("", f"{what}: {failure}"))
        elif what == "Cilium" and "nodes" in result:
            found += [("", f"Cilium: {problem}") for problem in result["cluster_problems"]]
            found += [
                (host_of[name], f"Cilium: {text}")
                for name, node in result["nodes"].items()
                for text in node["problems"]
            ]
        else:
            found += [("", f"{what}: {problem}") for problem in result.get("problems", [])]
            found += [(host_of.get(name, ""), problem) for name, problem in result.get("node_problems", {}).items()]
    return found


def _row(host: str, node: dict[str, Any], progress: Progress, checks: dict[str, Result]) -> list[str]:
    seen = checks.get("nodes", {}).get("nodes", {}).get(node["name"])
    cilium = checks.get("Cilium", {}).get("nodes", {}).get(node["name"])
    status = (
        ("Ready" if seen["ready"] else "NotReady") + (",cordoned" if seen["unschedulable"] else "") if seen else "-"
    )
    action = progress.plan["hosts"].get(host, {}).get("action")
    outcome = (
        "FAILED"
        if host in progress.failures
        else "not reached"
        if host in progress.unfinished()
        else _DONE.get(action, "")
    )
    return [
        host,
        node["name"] or "-",
        node["role"],
        node["address"] or "-",
        node.get("status", status),
        seen["version"] if seen else "-",
        ("ok" if cilium["healthy"] else "FAILING") if cilium else "-",
        outcome or "-",
    ]


def stats(progress: Progress, checks: dict[str, Result], found: list[tuple[str, str]]) -> dict[str, Any]:
    """The table, for a workflow's next job."""
    plan, fields = progress.plan, ("node", "role", "address", "status", "version", "cilium", "this_run")
    nodes = {host: dict(zip(fields, _row(host, node, progress, checks)[1:])) for host, node in plan["nodes"].items()}
    return {"healthy": not found, "nodes": nodes}


def lines(progress: Progress, checks: dict[str, Result], found: list[tuple[str, str]]) -> list[str]:
    plan = progress.plan
    rows = [_row(host, node, progress, checks) for host, node in plan["nodes"].items()]
    text = table([["HOST", "NODE", "ROLE", "ADDRESS", "STATUS", "VERSION", "CILIUM", "THIS RUN"], *rows])
    if holder := checks.get("VIP", {}).get("holder"):
        text.append(f"The API is at {plan['api_vip']}, held by {holder}.")
    if announcer := checks.get("L2", {}).get("announcer"):
        text.append(f"The ingress is at {plan['l2']['values']['cilium_l2_ingress_vip']}, announced by {announcer}.")
    text += checks.get("GPUs", {}).get("lines", [])
    pending = [host for host, steps in plan["hosts"].items() if steps["action"] == "defer"]
    if pending:
        text.append(f"A restart is pending on {some(pending)}. Run with -e rke2_allow_restart=true when it suits you.")
    text += [f"Note: {note}" for note in (*plan["notes"], *checks.get("kubeconfig", {}).get("notes", []))]
    if found:
        failed = some(sorted({host for host, __ in found if host})) or "the cluster"
        text.append(f"There are problems with {failed}; see below. Once they are fixed, run the same command again.")
    elif plan["kubeconfig"]:
        target = plan["kubeconfig"]
        text.append(
            f"Next, try  kubectl --kubeconfig {shlex.quote(target['path'])} --context {target['name']} get nodes"
        )
    return text


def by_host(found: list[tuple[str, str]], present: list[str]) -> dict[str, str]:
    """The message that each host is to fail with. One of them also carries those of the cluster and of lost hosts."""
    fallback = next((host for host, __ in found if host in present), present[0])
    messages: dict[str, list[tuple[str, str]]] = {}
    for host, message in found:
        messages.setdefault(host if host in present else fallback, []).append((host, message))
    return {host: "\n".join(grouped(items)) for host, items in messages.items()}
