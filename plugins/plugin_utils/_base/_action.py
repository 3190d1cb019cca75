"""The edge of every action plugin."""

from __future__ import annotations

from collections.abc import Mapping

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display

from ...module_utils._base import _secrets
from ...module_utils._base._data import Vars
from ...module_utils._base._errors import KubemeshError
from ...module_utils._kube._client import Client
from . import _heartbeat, _lost, _output
from ._errors import InvalidValue
from ._plans import Shown
from ._variables import Variables, plain


class Action(ActionBase):
    """Subclasses implement `work`. By default they run on the controller alone."""

    _requires_connection = False
    TRANSFERS_FILES = False

    def work(self, args: Vars, variables: Variables) -> Mapping[str, object]:
        raise NotImplementedError

    def failure(self, error: Exception) -> Vars:
        return {"failed": True, "msg": _secrets.blanked(str(error))}

    def module(self, name: str, args: Mapping[str, object], variables: Variables) -> Vars:
        result: Vars = self._execute_module(name, dict(args), task_vars=variables.raw)
        return result

    def run(self, tmp: None = None, task_vars: Vars | None = None) -> Vars:
        super().run(tmp, task_vars)
        return _output.said_once(self._result(task_vars or {}), self._task, task_vars or {})

    def _result(self, task_vars: Vars) -> Vars:
        Client.scratch = constants.DEFAULT_LOCAL_TMP  # which Ansible removes when the run ends
        variables = Variables(task_vars, self._templar, self._loader)
        try:
            with _heartbeat.during(self._task, variables.raw):
                return {"changed": False, **self.work(plain(self._task.args), variables)}
        except (InvalidValue, KubemeshError) as error:
            return self.failure(error)
        except AnsibleConnectionFailure as error:
            return _lost.result(error, self._task, self._connection, variables.raw)
        except Exception as error:
            if self._task.no_log:  # which must not hide why something failed
                Display().error(f"{self._task.get_name()}: {type(error).__name__}: {_secrets.blanked(str(error))}")
            raise
        finally:
            if self._requires_connection:
                self._remove_tmp_path(self._connection._shell.tmpdir)


class Planner(Action):
    """Its result holds secrets, so it runs with no_log. That would hide a refusal, which is left to show_plan."""

    def failure(self, error: Exception) -> Vars:
        return {"shown": Shown(refusal=_secrets.blanked(str(error)), lines=[], has_work=False, diffs=[])}
