"""The flux_* variables, typed, checked, and with defaults filled in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Callable

from .._base import _spec
from .._base._controller_tools import FLUX, dotted, parse_version
from .._base._errors import InvalidValue, suggestion
from .._base._local_files import LocalFiles
from .._base.kube import _labels
from .._rke2.settings._settings import matching, positive_seconds
from . import _git, _sops

EXTRA_COMPONENTS = ("image-reflector-controller", "image-automation-controller", "source-watcher")
# The variables of the role rke2 that defaults here follow.
BORROWED = ("rke2_cluster_name", "rke2_kubeconfig_path", "rke2_config", "rke2_server_config", "rke2_artifacts_dir")
_registry = matching(
    r"[\w.-]+(:\d+)?(/[a-z0-9][a-z0-9._-]*)*", "Give a host and a path without a scheme, as in registry.lan/fluxcd."
)

Refiners = Mapping[str, Callable[[Any], Any]]


@dataclass
class Settings:
    """Holds secrets. A variable with a problem has its default here, so that checking can go on."""

    values: dict[str, Any] = field(repr=False)
    problems: list[str] = field(default_factory=list)
    kubeconfig: str = ""
    context: str | None = None
    artifacts: str | None = None  # Flux's part of the air-gap folder

    def __getitem__(self, variable: str) -> Any:
        return self.values[variable]

    @property
    def credential(self) -> dict[str, str]:
        """The data of the Git Secret; empty for a public repository."""
        if _git.is_ssh(self["flux_git_url"]):
            return {"identity": self["flux_git_ssh_key"], "known_hosts": self["flux_git_known_hosts"]}
        data = {"ca.crt": self["flux_git_ca"]} if self["flux_git_ca"] else {}
        if self["flux_git_password"]:
            data.update(username=self["flux_git_username"], password=self["flux_git_password"])
        return data


def names() -> list[str]:
    return [name for name in _spec.options() if name.startswith("flux_")]


def resolve(variables: Mapping[str, Any], local: LocalFiles, unevaluated: Sequence[str] = ()) -> Settings:
    """`variables` holds the templated values of `names()` and of BORROWED; `unevaluated` says why any are missing."""
    values, __, problems = _spec.resolve([*names(), *BORROWED], variables, refiners(local))
    settings = Settings(values, [*unevaluated, *problems])
    _follow_rke2(settings, local)
    if not any(problem.startswith("flux_git_") for problem in settings.problems):
        settings.problems += git_problems(values)
    return settings


def _follow_rke2(settings: Settings, local: LocalFiles) -> None:
    values, cluster = settings.values, settings["rke2_cluster_name"]
    values["flux_git_path"] = values["flux_git_path"].replace("{cluster_name}", cluster)
    config = {**values["rke2_config"], **values["rke2_server_config"]}
    values["flux_cluster_domain"] = values["flux_cluster_domain"] or config.get("cluster-domain") or "cluster.local"
    if values["rke2_artifacts_dir"]:
        settings.artifacts = os.path.join(values["rke2_artifacts_dir"], "flux")
    written = values["rke2_kubeconfig_path"].replace("{cluster_name}", cluster)
    if values["flux_kubeconfig"]:
        settings.kubeconfig, settings.context = locate(values["flux_kubeconfig"], local), values["flux_context"]
    elif written:
        settings.kubeconfig = os.path.abspath(os.path.expanduser(written))
        settings.context = values["flux_context"] or cluster


def locate(path: str, local: LocalFiles) -> str:
    """Where the path exists, or else its place under the current folder."""
    expanded = os.path.expanduser(path)
    candidates = [os.path.join(folder, expanded) for folder in local.folders]
    return os.path.abspath(next(filter(os.path.exists, candidates), expanded))


def git_problems(values: Mapping[str, Any]) -> Iterator[str]:
    address = values["flux_git_url"]
    if not address:
        yield "flux_git_url is not set. Name the repository, such as ssh://git@git.example.com/fleet.git."
        return
    ssh = _git.is_ssh(address)
    for name in ("flux_git_password", "flux_git_ca") if ssh else ("flux_git_ssh_key", "flux_git_known_hosts"):
        if values[name]:
            yield f"{name} is set, and flux_git_url uses {'SSH' if ssh else 'HTTPS'}. Remove it, or change the URL."
    if ssh and not values["flux_git_ssh_key"]:
        yield "flux_git_ssh_key is not set, and flux_git_url uses SSH. Give a key that may read the repository."
    if ssh and not values["flux_git_known_hosts"]:
        yield f"flux_git_known_hosts is not set, and SSH must know its server. {_git.how_to_scan(address)}"
    elif ssh:
        try:
            _git.known_hosts(values["flux_git_known_hosts"], address)
        except InvalidValue as error:
            yield f"flux_git_known_hosts {error}"


def refiners(local: LocalFiles) -> Refiners:
    return {
        "flux_git_url": _git.url,
        "flux_git_branch": _branch,
        "flux_git_path": _repository_path,
        "flux_git_ssh_key": lambda text: _git.ssh_key(text_or_file(text, local)),
        "flux_git_known_hosts": lambda text: text_or_file(text, local),
        "flux_git_ca": lambda text: _git.certificate(text_or_file(text, local)),
        "flux_sops_key": lambda text: _sops.key(text_or_file(text, local)),
        "flux_version": _version,
        "flux_download_url": _download_url,
        "flux_registry": lambda text: _registry(text.rstrip("/")),
        "flux_extra_components": _components,
        "flux_toleration_keys": lambda keys: sorted(set(map(_taint_key, keys))),
        "flux_cluster_domain": _domain,
        "flux_timeout": positive_seconds,
        "rke2_artifacts_dir": local.folder,
    }


def text_or_file(written: str, local: LocalFiles) -> str:
    """A key may have been pasted where a path was meant, so only what looks like a path is ever quoted."""
    if not re.search(r"\n|-----|AGE-SECRET-KEY|\sAAAA|^age1\w{58}$", written, re.I):
        try:
            written = local.read(written)
        except (InvalidValue, OSError):
            if re.search(r"[A-Za-z0-9+]{40}", written) or len(written) > 200:
                raise InvalidValue("is neither a key nor the path of a file on the controller. Correct it.") from None
            raise
    return written.replace("\r\n", "\n").strip() + "\n"


def _branch(text: str) -> str:
    if re.search(r"[\s~^:?*\[\\]|\.\.|^[-/]|[/.]$|^refs/", text):
        raise InvalidValue(f'is "{text}". Give the name of a branch, such as main.')
    return text


def _repository_path(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts:
        raise InvalidValue(f'is "{text}". Give a folder relative to the top of the repository, such as clusters/main.')
    return str(path)


def _version(text: str) -> str:
    if not re.fullmatch(r"v?2\.\d+\.\d+", text) or parse_version(text) < FLUX.minimum:
        example = _spec.default("flux_version")
        raise InvalidValue(f'is "{text}". Give an exact release from {dotted(FLUX.minimum)} on, such as {example}.')
    return f"v{text.lstrip('v')}"


def _download_url(text: str) -> str:
    if "@" in text:
        raise InvalidValue("holds credentials, which would show in logs. Put them in ~/.netrc on the controller.")
    if not re.fullmatch(r"https?://[^\s/]\S*", text):
        raise InvalidValue(f'is "{text}". Use an http:// or https:// URL. For a folder, set rke2_artifacts_dir.')
    return text.rstrip("/")


def _components(written: list[Any]) -> list[str]:
    for name in written:
        if name not in EXTRA_COMPONENTS:
            fix = suggestion(str(name), EXTRA_COMPONENTS, f"Use any of: {', '.join(EXTRA_COMPONENTS)}.")
            raise InvalidValue(f'has "{name}", which is not an extra component of Flux. {fix}')
    return [name for name in EXTRA_COMPONENTS if name in written]


def _taint_key(written: Any) -> str:
    key = str(written)
    if re.search(r"[=:]", key):
        raise InvalidValue(f'has "{key}". Give the key of a taint alone, without its value and effect.')
    _labels.label_map({key: ""})
    return key


def _domain(text: str) -> str:
    if not _labels.is_dns_name(text):
        raise InvalidValue(f'is "{text}". Give a DNS domain in lower case, such as cluster.local.')
    return text
