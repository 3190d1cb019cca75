"""The registered results that actions read by name: those with secrets, and those of other hosts.

A task's arguments could reach the latter only through `hostvars`, which templates them anew each time.
"""

from __future__ import annotations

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
from ._progress import Progress, failure_of

SETTINGS, OBSERVATION, OUTCOME = "__rke2_settings", "__rke2_observation", "__rke2_outcome"
ANSWERS, PENDING, REBOOT = "__rke2_answers", "__rke2_pending", "__rke2_reboot"
OTHER_SERVERS, PLANNED, TOKENS = "__rke2_other_servers", "__rke2_planned", "__rke2_tokens"
_LOST = "the connection was lost during the run"


def inventory_of(variables: Variables) -> Inventory:
    results = variables.registered(variables.raw["ansible_play_batch"], SETTINGS)
    own = {host: found.get(SETTINGS, {}).get("settings") for host, found in results.items()}
    settings = {host: Settings(**fields) for host, fields in own.items() if fields}
    groups, names = plain(variables.raw["groups"]), _groups.names(variables.raw, variables.template)
    slurm = _slurm_outline.read(variables.raw, variables.template, groups.get(names[0], []))
    return Inventory(groups, *names, settings, slurm)


def cluster_of(variables: Variables) -> Cluster:
    """The hosts of this run, and the servers outside it, with what was observed on each."""
    inventory = inventory_of(variables)
    answers = {
        host: found[OBSERVATION] for host, found in variables.registered(inventory.settings, OBSERVATION).items()
    }
    answers.update(
        {answer["item"]: answer for answer in plain(variables.raw.get(OTHER_SERVERS, {}).get("results", []))}
    )
    hosts = {}
    for name, answer in answers.items():
        settings = inventory.settings.get(name)
        error = None if "observed" in answer else answer.get("error") or answer.get("msg")
        hosts[name] = Host(name, settings.role if settings else "server", settings, answer.get("observed"), error)
    for name, found in variables.registered(inventory.settings if PENDING in variables.raw else (), PENDING).items():
        answer = found.get(PENDING, {})
        failure = Pending(packages=[], driver=[], reboot=[], begun=False, problem=failure_of(answer, "pending") or "")
        hosts[name].pending = failure if failure["problem"] else answer.get("pending")
    return Cluster(inventory, hosts)


def progress_of(args: Vars, variables: Variables) -> Progress:
    """For a task that is given the `plan`, and why the run has `stopped` if it has."""
    plan, stopped = Plan.from_dict(args["plan"]), args.get("stopped") or ""
    if not plan.has_work:
        return Progress(plan, {}, set(), stopped)
    involved, present = sorted({*plan.hosts, *plan.manifests}), set(variables.raw["ansible_play_batch"])
    outcomes = {host: found.get(OUTCOME, {}) for host, found in variables.registered(involved, OUTCOME).items()}
    answers = plain(variables.raw.get(ANSWERS, {}).get("results", []))
    lost = {answer["lost"] for answer in answers if "lost" in answer}
    failures = dict.fromkeys(sorted(lost | (set(involved) - present)), _LOST)
    for host, outcome in outcomes.items():
        if "failure" in outcome:
            failures[host] = (
                f"{_LOST}. Its last step said: {outcome['failure']}" if host in lost else outcome["failure"]
            )
    done = {host for host, outcome in outcomes.items() if outcome.get("done")}
    patched = variables.registered((host for host, steps in plan.hosts.items() if steps.patch), REBOOT)
    reboots = {host for host, found in patched.items() if found.get(REBOOT, {}).get("reasons")}
    return Progress(plan, failures, done, stopped, lost, reboots)


def addon_result(variables: Variables, name: str) -> Vars | None:
    found: Vars | None = plain(variables.raw.get(f"__{name}_result"))
    return found


def own_settings(variables: Variables) -> Settings:
    return Settings(**plain(variables.raw[SETTINGS]["settings"]))


def own_observation(variables: Variables) -> Observation:
    found: Observation = plain(variables.raw[OBSERVATION]["observed"])
    return found


def own_steps(variables: Variables) -> Steps:
    return Steps(**plain(variables.raw[PLANNED]["plan"]["hosts"][variables.raw["inventory_hostname"]]))


def token_answers(variables: Variables) -> list[Vars]:
    return list(plain(variables.raw[TOKENS]["results"]))
