"""Runs Slurm's acceptance suite, and prints its table."""

from __future__ import annotations

from ..module_utils._base._data import Vars
from ..module_utils._slurm._verify import chosen_user
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import require, some
from ..plugin_utils._base._output import printed
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._sunk.operations import _acceptance, _site
from ..plugin_utils._sunk.run import _action as _sunk_action
from ..plugin_utils._sunk.run import _login


class ActionModule(Action):
    def work(self, args: Vars, variables: Variables) -> Vars:
        site = _site.find(variables)
        users, asked = site.slurm.record["users"], site.settings["sunk_acceptance_user"]
        if not (asked or users) or (asked and asked not in users and not site.slurm.record["site_directory"]):
            known = f"one of {some(users)}" if users else "a user of the directory"
            require([f'sunk_acceptance_user is "{asked or ""}", which is no user of Slurm. Name {known}.'])
        keys = _sunk_action.own_keys(variables, self._play_context.private_key_file)
        with_key = {name: key for name, user in users.items() if (key := _login.whose([user], keys)[1])}
        user = asked or chosen_user({name: users[name] for name in with_key} or users)
        if self._task.check_mode:
            return printed([site.line, f"The suite would run its jobs as {user}."])
        results = _acceptance.Suite(site, user, with_key.get(user, "")).run()
        lines = [site.line, f"Jobs ran as {user}.", *_acceptance.table(results)]
        return {"failed": any(each.outcome == _acceptance.FAILED for each in results), **printed(lines)}
