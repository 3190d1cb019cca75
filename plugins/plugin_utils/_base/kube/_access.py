"""The way to one cluster: the same for our client, for Helm and for kubernetes.core."""

from __future__ import annotations

import os
import re
import shlex
import sys
from typing import TypedDict

from ansible import constants

from ....module_utils._base import _files
from ....module_utils._kube._api import MANAGER, Api
from .._plans import api_line


class Access(TypedDict):
    kubeconfig: str
    context: str | None  # None for the file's current one


class ModuleAccess(Access):
    python: str  # to run kubernetes.core's modules with
    scratch: str  # their TMPDIR, for copies of keys and a cache of the API. Ansible removes it when the run ends.


def connect(access: Access, manager: str = MANAGER) -> Api:
    return Api(access["kubeconfig"], access["context"], manager)


def line(api: Api, access: Access) -> str:
    """For a plan."""
    return api_line(api.server, f"context {access['context']}" if access["context"] else "")


def for_modules(access: Access) -> ModuleAccess:
    """kubernetes.core lets K8S_AUTH_HOST and its like overrule a kubeconfig, and AWX sets them for a credential.

    That would change another cluster than the plan's. A task's `environment` cannot unset a variable.
    """
    unset = [word for name in os.environ if re.fullmatch(r"K8S_AUTH_\w+", name) for word in ("-u", name)]
    python, scratch = sys.executable, constants.DEFAULT_LOCAL_TMP
    if unset:
        python = os.path.join(scratch, "python")
        _files.write(python, f'#!/bin/sh\nexec {shlex.join(["/usr/bin/env", *unset, sys.executable])} "$@"\n', 0o700)
    return {**access, "python": python, "scratch": scratch}
