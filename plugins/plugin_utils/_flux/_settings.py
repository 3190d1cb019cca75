"""The flux_* variables, typed, checked, and with defaults filled in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, Callable

from ...module_utils._base._data import Vars
from .._base import _checks, _spec
from .._base._checks import positive_seconds
from .._base._controller_tools import FLUX, dotted, parse_version
from .._base._errors import InvalidValue, suggestion
from .._base._local_files import LocalFiles
from .._base.kube import _labels
from .._base.kube._access import Access
from .._rke2 import _cluster_access
from . import _git, _sops

EXTRA_COMPONENTS = ("image-reflector-controller", "image-automation-controller", "source-watcher")
SHARED_KEY = "shared.agekey"
NAMES = (*_spec.names("flux_"), *_cluster_access.NAMES)

_registry = _checks.text(
    r"[\w.-]+(:\d+)?(/[a-z0-9][a-z0-9._-]*)*", "Give a host and a path without a scheme, as in registry.lan/fluxcd."
)

Refiners = Mapping[str, Callable[[Any], Any]]


@dataclass
class Settings(_spec.Resolved):
    """Holds secrets."""

    access: Access = field(default_factory=lambda: Access(kubeconfig="", context=None))
    artifacts: str | None = None  # Flux's part of the air-gap folder
    shared_key: str = field(default="", repr=False)  # the age identity that all tenants have

    @property
    def sops_keys(self) -> dict[str, str]:
        """The data of the SOPS Secret."""
        own: dict[str, str] = self["flux_sops_key"].secret_data if self["flux_sops_key"] else {}
        return {**own, SHARED_KEY: self.shared_key} if self.shared_key else own

    @property
    def credential(self) -> dict[str, str]:
        """The data of the Git Secret; empty for a public repository."""
        if _git.is_ssh(self["flux_git_url"]):
            return {"identity": self["flux_git_ssh_key"], "known_hosts": self["flux_git_known_hosts"]}
        data = {"ca.crt": self["flux_git_ca"]} if self["flux_git_ca"] else {}
        if self["flux_git_password"]:
            data.update(username=self["flux_git_username"], password=self["flux_git_password"])
        return data


def resolve(variables: Vars, local: LocalFiles, unevaluated: Sequence[str] = ()) -> Settings:
    """`variables` holds the templated values of NAMES; `unevaluated` says why any are missing."""
    resolved, rke2 = (
        _spec.resolve(_spec.names("flux_"), variables, refiners(local)),
        _cluster_access.resolve(variables, local),
    )
    values = resolved.values
    values["flux_git_path"] = values["flux_git_path"].replace("{cluster_name}", rke2.name)
    values["flux_cluster_domain"] = (
        values["flux_cluster_domain"] or rke2.config.get("cluster-domain") or "cluster.local"
    )
    settings = Settings(
        values,
        resolved.given,
        [*unevaluated, *resolved.problems, *rke2.problems],
        rke2.access(values["flux_kubeconfig"] and locate(values["flux_kubeconfig"], local), values["flux_context"]),
        rke2.artifacts_dir and os.path.join(rke2.artifacts_dir, "flux"),
    )
    if not any(problem.startswith("flux_git_") for problem in settings.problems):
        settings.problems += git_problems(values)
    settings.problems += sops_problems(values)
    return settings


def sops_problems(values: Vars) -> Iterator[str]:
    key, version = values["flux_sops_key"], values["flux_version"]
    if key and "AGE-SECRET-KEY-PQ-" in key.text and parse_version(version) < (2, 9):
        yield (
            f"flux_sops_key is a post-quantum key, which Flux {version} cannot read. "
            "Set flux_version to 2.9.0 or later, or make a key without -pq."
        )


def locate(path: str, local: LocalFiles) -> str:
    """Where the path exists, or else its place under the current folder."""
    expanded = os.path.expanduser(path)
    candidates = [os.path.join(folder, expanded) for folder in local.folders]
    return os.path.abspath(next(filter(os.path.exists, candidates), expanded))


def git_problems(values: Vars) -> Iterator[str]:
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
