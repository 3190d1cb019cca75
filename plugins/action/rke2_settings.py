"""Resolves one host's settings from its own variables. The result holds secrets; problems are returned, not raised."""

from __future__ import annotations

import os
from dataclasses import asdict

from ansible.errors import AnsibleError

from ..plugin_utils import _groups, _settings, _shapes, _spec
from ..plugin_utils._action import Action, Vars, plain
from ..plugin_utils._local_files import LocalFiles


class ActionModule(Action):
    def work(self, args: Vars, task_vars: Vars) -> Vars:
        servers, agents = _groups.names(task_vars, self._templar.template)
        groups = task_vars["group_names"]
        if servers not in groups and agents not in groups:
            return {"settings": None}
        values, problems = {}, []
        for name in task_vars.keys() & {*_spec.options(), "ansible_host"}:
            try:
                values[name] = plain(self._templar.template(task_vars[name]))
            except AnsibleError as error:
                problems.append(f"{name} cannot be evaluated: {error.message}")
        folders = [task_vars.get("inventory_dir"), os.getcwd(), task_vars.get("playbook_dir")]
        local = LocalFiles([str(folder) for folder in folders if folder], self._read)
        settings = _settings.resolve("server" if servers in groups else "agent", values, map(str, task_vars), local)
        settings.problems += sorted(problems)
        return {"settings": asdict(settings), "needed_files": _shapes.needed_files(settings.config)}

    def _read(self, path: str) -> str:
        """Through the loader, which decrypts a vaulted file."""
        try:
            decrypted = self._loader.get_real_file(path, decrypt=True)
        except AnsibleError as error:
            raise OSError(error.message) from error
        try:
            with open(decrypted, encoding="utf-8-sig") as stream:
                return stream.read()
        finally:
            self._loader.cleanup_tmp_file(decrypted)
