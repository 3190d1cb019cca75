"""Reading a play's variables, for every role's settings."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext

from ...module_utils._base._data import Vars
from . import _groups, _spec, _template_errors
from ._local_files import LocalFiles
from ._spelling import Spelling

# A survey asks for a variable under this prefix, where an empty answer must leave the inventory's value in force.
ANSWER = "survey_"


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


class Variables:
    """Where a method takes `hosts`, these speak for the cluster when the play itself has no value."""

    def __init__(self, task_vars: Vars, templar: Any, loader: Any) -> None:
        self.raw, self.template, self._templar, self._loader = task_vars, templar.template, templar, loader
        self._spelling = Spelling(self._decrypted)

    def of_each_host(self, task: Any) -> Iterator[tuple[str, Variables]]:
        """What this task would see on each host of the play, without the process that Ansible forks for each.

        `hostvars` cannot tell: it lacks the variables of the play and its roles.
        """
        manager, play = task.get_variable_manager(), task.get_play()
        known = {"_hosts": self.raw["ansible_play_batch"], "_hosts_all": self.raw["ansible_play_hosts_all"]}
        # What Ansible adds as it starts a task.
        implied = {"ansible_search_path": self.raw.get("ansible_search_path", [])}
        PlayContext(play).update_vars(implied)
        for name in self.raw["ansible_play_batch"]:
            host, other = manager._inventory.get_host(name), copy.copy(self)
            own = manager.get_vars(play=play, host=host, task=task, **known)
            other.raw = {**implied, "ansible_host": own.get("ansible_ssh_host", host.address), **own}
            other.template = self._templar.copy_with_new_env(available_variables=other.raw).template
            yield plain(name), other

    def read(self, names: Iterable[str], hosts: Sequence[str] = ()) -> tuple[Vars, list[str]]:
        """The values of those that are set, and why any cannot be evaluated."""
        values, problems = {}, []
        names = list(names)
        for name in names if hosts else self.raw.keys() & set(names):
            try:
                value = _groups.value(self.raw, self.template, hosts, name) if hosts else self.template(self.raw[name])
                values[name] = plain(self._spelling.restore(value) if _spec.holds_text(name) else value)
            except AnsibleError as error:
                written = [scope.get(name) for scope in (self.raw, *(self.raw["hostvars"].raw_get(h) for h in hosts))]
                cause = _template_errors.explain(error.message, written, _spec.is_secret(name))
                problems.append(f"{name} cannot be evaluated: {cause}")
        for name in names if any(key.startswith(ANSWER) for key in self.raw) else ():
            if (answer := plain(self.raw.get(ANSWER + name))) not in (None, ""):
                values[name] = answer
        return values, sorted(problems)

    def names(self, hosts: Iterable[str] = ()) -> set[str]:
        """Of all variables, ours or not."""
        return set(map(str, [*self.raw, *(name for host in hosts for name in self.raw["hostvars"].raw_get(host))]))

    def group(self, name: str) -> list[str]:
        return list(map(str, self.raw["groups"].get(name, [])))

    def registered(self, hosts: Iterable[str], *names: str) -> dict[str, Vars]:
        """For each host, those of these results that it has. Read raw: templating them would be slow, and wrong."""
        found = {}
        for host in hosts:
            variables = self.raw["hostvars"].raw_get(host)
            found[plain(host)] = {name: plain(variables[name]) for name in names if name in variables}
        return found

    def local_files(self, hosts: Sequence[str] = ()) -> LocalFiles:
        # The controller, as a play's host, is in no inventory folder.
        folders = [_groups.of_host(self.raw, host, "inventory_dir") for host in hosts]
        named = self.read(["rke2_files_dir"], hosts)[0].get("rke2_files_dir")
        folders += [self.raw.get("inventory_dir"), named and os.path.abspath(os.path.expanduser(str(named)))]
        folders += [os.getcwd(), self.raw.get("playbook_dir")]
        return LocalFiles([str(folder) for folder in folders if folder], self._decrypted)

    def _decrypted(self, path: str) -> str:
        try:
            decrypted = self._loader.get_real_file(path, decrypt=True)
        except AnsibleError as error:
            raise OSError(error.message) from error
        try:
            with open(decrypted, encoding="utf-8-sig") as stream:
                return stream.read()
        finally:
            self._loader.cleanup_tmp_file(decrypted)
