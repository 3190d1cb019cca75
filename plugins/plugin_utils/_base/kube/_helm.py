"""The program helm, 3 or 4. kubernetes.core's modules put passwords in argv, and most releases of it refuse Helm 4."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Callable, NamedTuple, Optional

from ....module_utils._base import _files, _process
from ....module_utils._base._data import Values
from ....module_utils._base._errors import KubemeshError
from .. import _controller_tools, _yaml

GiveUp = Optional[Callable[[], bool]]


class Release(NamedTuple):
    name: str
    namespace: str
    chart: str
    version: str
    status: str
    revision: int


def _run(
    *args: str, stdin: str = "", timeout: float = 300, env: Mapping[str, str] | None = None, give_up: GiveUp = None
) -> str:
    done = _process.attempt(["helm", *args], timeout, stdin, env, give_up)
    if done.rc:
        raise KubemeshError(_process.without_passwords(done.complaint).removeprefix("Error: "))
    return done.stdout


def render(archive: str, release: str, namespace: str, values: Values, version: str, apis: Iterable[str]) -> list[Any]:
    """The chart's objects for a cluster of this version. No cluster is contacted."""
    options = (f"--namespace={namespace}", f"--kube-version={version}", *(f"--api-versions={api}" for api in apis))
    text = _run("template", release, archive, *options, "--values=-", stdin=_yaml.dump(values))
    return _yaml.load_all(text)


class Shelf:
    """Chart archives in a folder of ours. The user's own list of repositories is neither read nor changed."""

    def __init__(self, folder: str, logins: Mapping[str, tuple[str, str]]) -> None:
        self.folder, self._logins = tempfile.mkdtemp(dir=folder), logins
        self._sources: dict[str, tuple[str, dict[str, str]]] = {}

    def fetch(self, source: str, chart: str, version: str) -> str:
        """`source` is a repository's URL, an oci:// prefix or a folder."""
        if "://" not in source:
            path = os.path.join(source, f"{chart}-{version}.tgz")
            if not os.path.isfile(path):
                raise KubemeshError(f"there is no file {path}")
            return path
        if source not in self._sources:
            self._sources[source] = self._open(source)
        (prefix, env), into = self._sources[source], tempfile.mkdtemp(dir=self.folder)
        _run("pull", f"{prefix}/{chart}", f"--version={version}", f"--destination={into}", env=env)
        return shutil.move(os.path.join(into, os.listdir(into)[0]), os.path.join(self.folder, f"{chart}-{version}.tgz"))

    def _open(self, source: str) -> tuple[str, dict[str, str]]:
        home, login = tempfile.mkdtemp(dir=self.folder), self._logins.get(source)
        env = {
            "HELM_CACHE_HOME": home,
            "HELM_REPOSITORY_CACHE": home,
            "HELM_REPOSITORY_CONFIG": f"{home}/repositories.yaml",
        }
        if not source.startswith("oci://"):
            entry = {"name": "source", "url": source, **dict(zip(("username", "password"), login or ()))}
            _files.write(env["HELM_REPOSITORY_CONFIG"], json.dumps({"repositories": [entry]}))
            done = _process.attempt(["helm", "repo", "update"], 300, env=env)
            if not os.path.exists(f"{home}/source-index.yaml"):
                said = [line.strip() for line in done.stdout.splitlines() if line.startswith("\t")]
                raise KubemeshError(" ".join(said) or done.complaint)
            return "source", env
        if login:
            env["HELM_REGISTRY_CONFIG"] = f"{home}/registry.json"
            host = source.split("/")[2]
            _run("registry", "login", host, f"--username={login[0]}", "--password-stdin", stdin=login[1], env=env)
        return source, env


class Helm:
    def __init__(self, kubeconfig: str, context: str | None = None) -> None:
        self._cluster = [f"--kubeconfig={kubeconfig}", *([f"--kube-context={context}"] if context else [])]

    def _run(self, *args: str, stdin: str = "", timeout: float = 120, give_up: GiveUp = None) -> str:
        try:
            return _run(
                *args, *self._cluster, stdin=stdin, timeout=timeout, env={"HELM_DRIVER": "secret"}, give_up=give_up
            )
        except KubemeshError as error:
            raise KubemeshError(f"helm {args[0]}: {error}") from None

    def releases(self) -> list[Release]:
        states = ("--deployed", "--failed", "--pending", "--uninstalling")
        found = []
        for each in json.loads(self._run("list", "--all-namespaces", "--max=0", *states, "--output=json")):
            match = re.fullmatch(r"(.+?)-(v?\d+\.\d+.*)", each["chart"])
            chart, version = match.groups() if match else (each["chart"], "")
            found.append(
                Release(each["name"], each["namespace"], chart, version, each["status"], int(each["revision"]))
            )
        return found

    def values(self, name: str, namespace: str) -> Values:
        return json.loads(self._run("get", "values", name, f"--namespace={namespace}", "--output=json")) or {}

    def install(
        self, name: str, namespace: str, archive: str, values: Values, timeout: int, give_up: GiveUp = None
    ) -> None:
        """It waits for hooks alone: Helm's own wait would end without a cause."""
        options = ["--install", "--reset-values", "--values=-", f"--namespace={namespace}", f"--timeout={timeout}s"]
        if _controller_tools.program_version(_controller_tools.HELM) >= (4,):
            # As Helm 3 does. On the server's side, a field that we or an operator have patched is a conflict.
            options.append("--server-side=false")
        self._run("upgrade", name, archive, *options, stdin=_yaml.dump(values), timeout=timeout + 120, give_up=give_up)

    def roll_back(self, name: str, namespace: str, revision: int, timeout: int) -> None:
        self._run(
            "rollback", name, str(revision), f"--namespace={namespace}", f"--timeout={timeout}s", timeout=timeout + 120
        )

    def uninstall(self, name: str, namespace: str, timeout: int) -> None:
        self._run("uninstall", name, f"--namespace={namespace}", f"--timeout={timeout}s", timeout=timeout + 120)
