"""The registered results that actions read by name: those with secrets, and those of other hosts.

A task's arguments could reach the latter only through `hostvars`, which templates them anew each time.
"""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._base._data import Vars
from ....module_utils._observe import Observation
from ....module_utils._operations._patch import Pending
from ..._base import _groups
from ..._base._variables import Variables, plain
from ..plan._plan import Plan
from ..plan._state import Cluster, Host
from ..plan.host._host_steps import Steps
from ..settings import _slurm_outline
from ..settings._inventory import Inventory
from ..settings._settings import Settings
from . import _host_settings
from ._host_settings import Fleet
from ._progress import Outlook, Progress, failure_of

INVENTORY, OBSERVATION = "__rke2_inventory", "__rke2_observation"
PROGRESS, FAILED_TASK = "__rke2_progress", "__rke2_failed_task"
ANSWERS, PENDING, REBOOT = "__rke2_answers", "__rke2_pending", "__rke2_reboot"
OTHER_SERVERS, PLANNED, TOKENS = "__rke2_other_servers", "__rke2_planned", "__rke2_tokens"
_LOST = "the connection was lost during the run"


def inventory_of(variables: Variables, fleet: Fleet) -> Inventory:
    groups, names = plain(variables.raw["groups"]), _groups.names(variables.raw, variables.template)
    slurm = _slurm_outline.read(variables.raw, variables.template, groups.get(names[0], []))
    return Inventory(groups, *names, _host_settings.of_all(fleet), slurm)


def cluster_of(variables: Variables) -> Cluster:
    """The hosts of this run, and the servers outside it, with what was observed on each."""
    inventory = inventory_of(variables, variables.raw[INVENTORY])
    answers = {
        host: found[OBSERVATION] for host, found in variables.registered(inventory.settings, OBSERVATION).items()
    }
    answers.update(
        {answer["item"]: answer for answer in plain(variables.raw.get(OTHER_SERVERS, {}).get("results", []))}
    )
    hosts = {}
    for name, answer in answers.items():
        settings = inventory.settings.get(name)
        error = None if "observed" in answer else answer.get("msg")
        hosts[name] = Host(name, settings.role if settings else "server", settings, answer.get("observed"), error)
    for name, found in variables.registered(inventory.settings if PENDING in variables.raw else (), PENDING).items():
        answer = found.get(PENDING, {})
        failure = Pending(packages=[], driver=[], reboot=[], begun=False, problem=failure_of(answer, "pending") or "")
        hosts[name].pending = failure if failure["problem"] else answer.get("pending")
    return Cluster(inventory, hosts)


def progress_of(variables: Variables, hosts_left: bool = True) -> Progress:
    """`hosts_left` is false after a failure that took every host out of the play, whatever its own state."""
    plan, so_far = Plan.from_dict(plain(variables.raw[PLANNED]["plan"])), outlook(variables)
    if not plan.has_work:
        return Progress(plan, {}, set(), so_far["stopped"])
    involved = sorted({*plan.hosts, *plan.manifests})
    gone = set(involved) - set(variables.raw["ansible_play_batch"]) if hosts_left else set(so_far["gone"])
    answers = plain(variables.raw.get(ANSWERS, {}).get("results", []))
    lost = {answer["lost"] for answer in answers if "lost" in answer}
    failures = dict.fromkeys(sorted(lost | gone), _LOST)
    for host, found in variables.registered(involved, FAILED_TASK).items():
        if task := found.get(FAILED_TASK):
            failure = f'the task "{task}" failed, with the error above'
            failures[host] = f"{_LOST}, and {failure}" if host in lost else failure
    patched = variables.registered((host for host, steps in plan.hosts.items() if steps.patch), REBOOT)
    reboots = {host for host, found in patched.items() if found.get(REBOOT, {}).get("reasons")}
    return Progress(plan, failures, set(so_far["begun"]) - failures.keys(), so_far["stopped"], lost, reboots, gone)


def outlook(variables: Variables) -> Outlook:
    """The last that a task has registered, or else the plan's."""
    last = variables.raw[PROGRESS]
    found: Outlook = plain(last if isinstance(last, Mapping) else variables.raw[PLANNED]["outlook"])
    return found


def addon_result(variables: Variables, name: str) -> Vars | None:
    found: Vars | None = plain(variables.raw.get(f"__{name}_result"))
    return found


def settings_of(variables: Variables, host: str) -> Settings:
    return _host_settings.of_host(variables.raw[INVENTORY], host)


def cluster_settings(variables: Variables) -> Settings:
    return inventory_of(variables, variables.raw[INVENTORY]).leading


def own_settings(variables: Variables) -> Settings:
    return settings_of(variables, variables.raw["inventory_hostname"])


def own_observation(variables: Variables) -> Observation:
    found: Observation = plain(variables.raw[OBSERVATION]["observed"])
    return found


def own_steps(variables: Variables) -> Steps:
    return Steps(**plain(variables.raw[PLANNED]["plan"]["hosts"][variables.raw["inventory_hostname"]]))


def token_answers(variables: Variables) -> list[Vars]:
    return list(plain(variables.raw[TOKENS]["results"]))
