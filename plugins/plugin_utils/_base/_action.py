"""The edge of every action plugin, and how each finds what earlier tasks registered."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Mapping
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base._errors import KubemeshError
from ...module_utils._kube._client import Client
from .._rke2.plan._state import Cluster, Host
from .._rke2.run._progress import Progress
from .._rke2.settings import _slurm_outline
from .._rke2.settings._inventory import Inventory
from .._rke2.settings._settings import Settings
from . import _groups, _heartbeat
from ._errors import InvalidValue
from ._local_files import LocalFiles

Vars = dict[str, Any]


def plain(value: Any) -> Any:
    """Built-in types only, with vaulted text decrypted and nothing left that Ansible would template again."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, set)):
        return [plain(item) for item in value]
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    # Not value.encode(): Ansible's subclasses of str hand their marks on through every method.
    return str.encode(str(value), errors="surrogatepass").decode(errors="surrogatepass")


class Action(ActionBase):
    """Subclasses implement `work`. By default they run on the controller alone."""

    _requires_connection = False
    TRANSFERS_FILES = False

    def work(self, args: Vars, task_vars: Vars) -> Vars:
        raise NotImplementedError

    def run(self, tmp: None = None, task_vars: Vars | None = None) -> Vars:
        super().run(tmp, task_vars)
        Client.scratch = constants.DEFAULT_LOCAL_TMP  # which Ansible removes when the run ends
        try:
            with _heartbeat.during(self._task, task_vars or {}):
                return {"changed": False, **self.work(self._task.args, task_vars or {})}
        except (InvalidValue, KubemeshError) as error:
            return {"failed": True, "msg": str(error)}
        except Exception as error:
            if self._task.no_log:  # which must not hide why something failed
                Display().error(f"{self._task.get_name()}: {type(error).__name__}: {error}")
            raise
        finally:
            if self._requires_connection:
                self._remove_tmp_path(self._connection._shell.tmpdir)


def registered(task_vars: Vars, hosts: list[str], *names: str) -> dict[str, dict[str, Any]]:
    """For each host, those of these results that it has. Read raw: templating them would be slow, and wrong."""
    found = {}
    for host in hosts:
        variables = task_vars["hostvars"].raw_get(host)
        found[plain(host)] = {name: plain(variables[name]) for name in names if name in variables}
    return found


def templated(task_vars: Vars, templar: Any, names: Iterable[str]) -> tuple[Vars, list[str]]:
    """The values of those of these variables that are set, and why any cannot be evaluated."""
    values, problems = {}, []
    for name in task_vars.keys() & set(names):
        try:
            values[name] = plain(templar.template(task_vars[name]))
        except AnsibleError as error:
            problems.append(f"{name} cannot be evaluated: {error.message}")
    return values, sorted(problems)


def local_files(task_vars: Vars, loader: Any) -> LocalFiles:
    """Files are read through the loader, which decrypts a vaulted one."""

    def read(path: str) -> str:
        try:
            decrypted = loader.get_real_file(path, decrypt=True)
        except AnsibleError as error:
            raise OSError(error.message) from error
        try:
            with open(decrypted, encoding="utf-8-sig") as stream:
                return stream.read()
        finally:
            loader.cleanup_tmp_file(decrypted)

    folders = [task_vars.get("inventory_dir"), os.getcwd(), task_vars.get("playbook_dir")]
    return LocalFiles([str(folder) for folder in folders if folder], read)


def settings_of(result: Mapping[str, Any]) -> Settings:
    return Settings(**plain(result["settings"]))


def inventory_of(task_vars: Vars, templar: Any, results: dict[str, dict[str, Any]]) -> Inventory:
    settings = {
        host: Settings(**found["__rke2_settings"]["settings"])
        for host, found in results.items()
        if found.get("__rke2_settings", {}).get("settings")
    }
    groups, names = plain(task_vars["groups"]), _groups.names(task_vars, templar.template)
    slurm = _slurm_outline.read(task_vars, templar.template, groups.get(names[0], []))
    return Inventory(groups, *names, settings, slurm)


def cluster_of(task_vars: Vars, templar: Any) -> Cluster:
    """The hosts of this run, and the servers outside it, with what was observed on each."""
    results = registered(task_vars, task_vars["ansible_play_batch"], "__rke2_settings", "__rke2_observation")
    inventory = inventory_of(task_vars, templar, results)
    answers = {host: results[host]["__rke2_observation"] for host in inventory.settings}
    others = plain(task_vars.get("__rke2_other_servers", {}).get("results", []))
    answers.update({answer["item"]: answer for answer in others})
    hosts = {}
    for name, answer in answers.items():
        settings = inventory.settings.get(name)
        error = None if "observed" in answer else answer.get("error") or answer.get("msg")
        hosts[name] = Host(name, settings.role if settings else "server", settings, answer.get("observed", {}), error)
    return Cluster(inventory, hosts)


def readable(lines: list[str]) -> str | list[str]:
    """The form that the default callback shows best: its YAML folds a list's items, its JSON escapes line ends."""
    for name in ("default", "ansible.builtin.default"):
        with contextlib.suppress(AnsibleError):
            if constants.config.get_config_value("result_format", plugin_type="callback", plugin_name=name) == "yaml":
                return "\n".join(lines)
    return lines


def progress_of(task_vars: Vars) -> Progress:
    plan = plain(task_vars["__rke2_planned"]["plan"])
    if not plan["has_work"]:
        return Progress(plan, {}, set())
    involved, present = sorted({*plan["hosts"], *plan["manifests"]}), set(task_vars["ansible_play_batch"])
    outcomes = {
        host: found.get("__rke2_outcome", {})
        for host, found in registered(task_vars, involved, "__rke2_outcome").items()
    }
    failures = {host: "the connection was lost during the run" for host in involved if host not in present}
    failures.update({host: outcome["failure"] for host, outcome in outcomes.items() if "failure" in outcome})
    done = {host for host, outcome in outcomes.items() if outcome.get("done")}
    return Progress(plan, failures, done, plain(task_vars.get("__rke2_progress", {}).get("stopped", "")))
