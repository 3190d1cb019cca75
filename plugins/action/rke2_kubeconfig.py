"""Copies a server's admin kubeconfig to the controller, under the cluster's own name. Run it with no_log."""

from __future__ import annotations

import base64
import os

from ..module_utils._base import _files, _paths
from ..module_utils._base._data import Vars
from ..plugin_utils._base._action import Action
from ..plugin_utils._base._errors import InvalidValue
from ..plugin_utils._base._variables import Variables
from ..plugin_utils._rke2.plan import _kubeconfig
from ..plugin_utils._rke2.plan._api_steps import KubeconfigTarget
from ..plugin_utils._rke2.run import _kubeconfig_address


class ActionModule(Action):
    _requires_connection = True

    def work(self, args: Vars, variables: Variables) -> Vars:
        target: KubeconfigTarget = args["target"]
        read = self.module("ansible.builtin.slurp", {"src": _paths.KUBECONFIG}, variables)
        if "content" not in read:
            return {"problems": [f"cannot read {_paths.KUBECONFIG}: {read.get('msg')}"]}
        path = os.path.realpath(target["path"])
        try:
            existing = _files.read(path)
            admin = base64.b64decode(read["content"]).decode()
            address = _kubeconfig_address.for_target(target, existing, admin, args.get("proven", True))
            text = _kubeconfig.render(existing, [admin], target["name"], address)
            changed = text != existing or bool(os.stat(path).st_mode & 0o077)
            if changed:
                os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
                _files.write(path, text)
        except (InvalidValue, OSError) as error:
            return {"problems": [f"{path} was not written ({error}). Set rke2_kubeconfig_path to another file."]}
        kept = f"{path} leads to {address['server']} until {target['address']['server']} works from the controller."
        return {"changed": changed, "problems": [], "notes": [kept] if address != target["address"] else []}
