"""When GKE may upgrade nodes. It replaces them without Slurm's drain, so their jobs die."""

from __future__ import annotations

from datetime import datetime, timedelta

from ....module_utils._base._data import Object, Vars
from .._settings import DAYS, WINDOW
from .._state import Plan, Project

EXCLUSION = "kubemesh-hold-nodes"
# A recurrence starts on a date. Any past one does.
_A_MONDAY = datetime(2024, 1, 1)


def _as_gke(window: Vars) -> Object:
    start = _A_MONDAY + timedelta(days=DAYS.index(window["days"][0]), hours=window["start"])
    times = {"startTime": start, "endTime": start + timedelta(hours=window["hours"])}
    days = ",".join(day[:2].upper() for day in window["days"])
    return {
        "window": {key: f"{at.isoformat()}Z" for key, at in times.items()},
        "recurrence": f"FREQ=WEEKLY;BYDAY={days}",
    }


def _flags(window: Vars) -> list[str]:
    wanted = _as_gke(window)
    values = {
        "start": wanted["window"]["startTime"],
        "end": wanted["window"]["endTime"],
        "recurrence": wanted["recurrence"],
    }
    return [f"--maintenance-window-{key}={value}" for key, value in values.items()]


def _in_words(window: Vars) -> str:
    days = ", ".join(day.capitalize() for day in window["days"])
    return f"each {days} from {window['start']:02}:00 UTC, for {window['hours']} hours"


def _wanted(project: Project) -> Vars | None:
    unset = "gke_maintenance_window" not in project.settings.given
    return WINDOW if unset and not project.cluster else project.settings["gke_maintenance_window"]


def _policy(project: Project) -> Object:
    found: Object = project.cluster.get("maintenancePolicy", {}).get("window", {})
    return found


def creation_flags(project: Project) -> list[str]:
    return _flags(window) if (window := _wanted(project)) else []


def plan(made: Plan, project: Project) -> None:
    settings, policy, window = project.settings, _policy(project), _wanted(project)

    def update(what: str, *flags: str) -> None:
        made.add(what, "container", "clusters", "update", settings.cluster, *flags, operation="SET_MAINTENANCE_POLICY")

    if project.cluster and window and policy.get("recurringWindow") != _as_gke(window):
        update(f"let GKE upgrade only {_in_words(window)}", *_flags(window))
    held = EXCLUSION in policy.get("maintenanceExclusions", {})
    if settings["gke_hold_node_upgrades"] and not held:
        options = (f"name={EXCLUSION}", "scope=no_minor_or_node_upgrades", "until-end-of-support")
        update("keep GKE from upgrading nodes", *(f"--add-maintenance-exclusion-{each}" for each in options))
    elif held and not settings["gke_hold_node_upgrades"]:
        update("let GKE upgrade nodes again", f"--remove-maintenance-exclusion={EXCLUSION}")


def warning(project: Project) -> str:
    """For the cluster as the plan leaves it."""
    policy, window = _policy(project), _wanted(project)
    if project.settings["gke_hold_node_upgrades"]:
        return "GKE upgrades no node until its minor version's support ends. It still replaces one that is broken."
    if window:
        when, fix = _in_words(window), "Set gke_hold_node_upgrades: true to prevent that."
    elif policy.keys() & {"recurringWindow", "dailyMaintenanceWindow"}:
        when, fix = "in the cluster's maintenance window", "Set gke_hold_node_upgrades: true to prevent that."
    else:
        when, fix = "at any hour", "Set gke_maintenance_window or gke_hold_node_upgrades."
    return f"GKE may upgrade nodes {when}, and that kills their running jobs. {fix}"
