"""The Helm controller, which RKE2 runs inside its server: LAB_REAL's where it fits the release, or the stand-in."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Callable

from helm.controller import HelmController
from images import real
from support.kube import Kube
from support.runtime import forever, spawn

from .config import Config


def start(config: Config, kube: Kube) -> Callable[[], None]:
    """Returns the step that the leading server is to repeat. The real controller elects its own leader."""
    arguments = config.arguments("helm-controller-arg", {})
    program = real.program("helm-controller", "helm-controller")
    if not (program and config.facts["retry"]):
        given = dict(argument.partition("=")[::2] for argument in arguments)
        tolerations = json.loads(given.get("--job-tolerations", "[]"))
        return HelmController(kube, tolerations, repeats=config.facts["retry"]).reconcile
    (image,) = real.images("helm-controller")
    command = ["setpriv", "--pdeathsig=TERM", str(program), f"--kubeconfig={config.server}/cred/supervisor.kubeconfig"]
    command += [f"--node-name={config.node_name}", f"--default-job-image={image}", *arguments]
    spawn(forever, lambda: subprocess.run(command, check=True), 2, "The Helm controller exited")
    return lambda: None
