"""One host's settings: its variables, typed, checked, and with defaults filled in."""

from __future__ import annotations

import functools
import math
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from ansible import constants

from ....module_utils._base import _paths
from ....module_utils._base._data import Config, Vars
from ....module_utils._rke2 import _token
from ..._base import _checks, _spec, _variable_names, _yaml
from ..._base._checks import Check, is_address
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles
from ..._base.kube import _labels
from . import (
    _charts,
    _config_layers,
    _environment,
    _keys,
    _policies,
    _registries,
    _user_files,
    _user_manifests,
    _version,
)

ARCHITECTURES = {"x86_64": "amd64", "amd64": "amd64", "aarch64": "arm64", "arm64": "arm64"}
# Flux takes its variables from one server, so the servers are checked to agree on these.
OF_FLUX = ("flux_git_url", "flux_git_branch", "flux_git_path", "flux_version")


@dataclass
class Settings(_spec.Resolved):
    """Holds secrets."""

    role: str = "server"
    config: Config = field(default_factory=dict)
    removed_keys: list[str] = field(default_factory=list)
    ansible_host: str | None = None
    unknown: list[str] = field(default_factory=list)  # variables that only look like ours

    @property
    def api_addresses(self) -> list[str]:
        """The stable addresses of the API. Agents and the kubeconfig use the first."""
        return list(dict.fromkeys(filter(None, (self["rke2_api_address"], self["rke2_api_vip"]))))

    @property
    def api_address(self) -> str | None:
        return next(iter(self.api_addresses), None)

    @property
    def kubeconfig(self) -> str:
        return kubeconfig_path(self)

    @property
    def lasting_taints(self) -> list[dict[str, str]]:
        """Put back after it was lifted, a start-up taint would evict the node's pods."""
        return [taint for taint in self["rke2_node_taints"] if not _labels.is_for_start_up(taint["key"])]

    @property
    def data_dir(self) -> str:
        return str(self.config.get("data-dir", _paths.DEFAULT_DATA_DIR))


def kubeconfig_path(settings: _spec.Resolved) -> str:
    """The admin kubeconfig on the controller; empty when none is wanted."""
    if settings["rke2_job"]:
        return os.path.join(constants.DEFAULT_LOCAL_TMP, "kubeconfig.yaml")  # Ansible removes it when the run ends
    written = settings["rke2_kubeconfig_path"].replace("{cluster_name}", settings["rke2_cluster_name"])
    return os.path.abspath(os.path.expanduser(written)) if written else ""


@functools.cache
def names(*prefixes: str) -> tuple[str, ...]:
    """The variables that each host has its own value of, with those of the add-ons that have these prefixes."""
    return (*_spec.names("rke2_", *prefixes), *OF_FLUX)


def resolve(
    role: str,
    variables: Vars,
    other_names: Iterable[str],
    local: LocalFiles,
    prefixes: tuple[str, ...],
    refiners: Mapping[str, Check],
) -> Settings:
    """`variables` holds the templated values of our variables; `other_names` is every name that the host has.

    The prefixes and refiners are the add-ons'.
    """
    resolved = _spec.resolve(names(*prefixes), variables, {**_refiners(local), **refiners})
    settings = Settings(**vars(resolved), role=role, ansible_host=variables.get("ansible_host"))
    settings.config, settings.removed_keys, problems = _config_layers.merge(role, settings.values)
    mistyped = _variable_names.problems(other_names, _variable_names.PREFIXES + prefixes, _keys.ALL)
    settings.problems += [*problems, *mistyped]
    settings.unknown = _variable_names.unknown(other_names)
    if role == "server":
        settings.problems += _charts.cilium_problems(settings.values, settings.config)
        settings.problems += _policies.problems(settings.values, settings.config)
        settings.problems += _registries.problems(settings["rke2_registries"], settings.config)
    if settings["rke2_node_ip"] and settings["rke2_node_interface"]:
        settings.problems.append("rke2_node_ip and rke2_node_interface are both set. Keep one.")
    return settings


def _refiners(local: LocalFiles) -> dict[str, Check]:
    return {
        "rke2_version": lambda text: str(_version.parse(text)),
        "rke2_channel": _checks.text(
            r"stable|latest|testing|v1\.\d+", "Use stable, latest, testing or a minor such as v1.34."
        ),
        "rke2_channel_url": _url,
        "rke2_download_url": _url,
        "rke2_rpm_url": _url,
        "rke2_artifacts_dir": local.folder,
        "rke2_architectures": _architectures,
        "rke2_environment": _environment.check,
        "rke2_audit_policy": lambda name: _policies.audit_policy(name, local),
        "rke2_admission_config": lambda name: _policies.admission_config(name, local),
        "rke2_token": password,
        "rke2_cluster_name": _checks.text(r"[A-Za-z0-9](?u:[\w.-])*", "Use letters, digits, '-', '_' and '.'."),
        "rke2_api_address": _endpoint,
        "rke2_node_name": _node_name,
        "rke2_node_ip": _node_addresses,
        "rke2_node_labels": _labels.node_labels,
        "rke2_node_taints": _labels.taints,
        "rke2_registries": lambda written: _registries.files(written, local),
        "rke2_chart_values": _charts.check,
        "rke2_manifests": lambda entries: _user_manifests.texts(entries, local),
        "rke2_batch_size": _checks.text(
            r"[1-9]\d*|(100|[1-9]\d?)%", "Use a number of agents or a share, such as 5 or 20%."
        ),
        "rke2_host_files": lambda entries: _user_files.parse(entries, local),
        "rke2_patch_timeout": _checks.positive_seconds,
        "rke2_timeout": _checks.positive_seconds,
        "rke2_kubeconfig_path": _checks.not_a_folder,
        "rke2_before_restart_tasks": lambda name: _task_file(name, local),
        "rke2_while_drained_tasks": lambda name: _task_file(name, local),
        "rke2_after_restart_tasks": lambda name: _task_file(name, local),
    }


def batch_size(written: str, agents: int) -> int:
    return max(1, math.floor(agents * int(written[:-1]) / 100)) if written.endswith("%") else int(written)


def _url(text: str) -> str:
    if "@" in text:
        raise InvalidValue("holds credentials, which would show in logs. Put them in /root/.netrc on the hosts.")
    if not re.fullmatch(r"https?://[^\s/]\S*", text):
        raise InvalidValue(f'is "{text}". Use an http:// or https:// URL.')
    return text.rstrip("/")


def password(text: str) -> str:
    if re.search(r"\s", text):
        raise InvalidValue("holds white space. Choose a token without any.")
    if not text.startswith("K10") and _token.BOOTSTRAP.fullmatch(text):
        raise InvalidValue("has the form of a bootstrap token, which cannot join servers. Choose another.")
    if text.startswith("K10") and _token.password_of(text) == text:
        raise InvalidValue("starts with K10, so RKE2 would read it as a full token, and it is none. Choose another.")
    return text


def _endpoint(text: str) -> str:
    if is_address(text):
        return _checks.address(text)
    if not _labels.is_dns_name(text.lower()) or re.fullmatch(r"[\d.]+", text):
        bare = urlsplit(text if "//" in text else f"//{text}").hostname if "[" not in text else None
        hint = f' Did you mean "{bare}"?' if bare and bare != text else ""
        raise InvalidValue(f'is "{text}". Write a DNS name or an address alone: the ports are 6443 and 9345.{hint}')
    return text.lower()


def _node_name(text: str) -> str:
    if not _labels.is_dns_name(text.lower()) or len(text) > 63:
        raise InvalidValue(f'is "{text}". Use up to 63 letters, digits, "-" and ".".')
    return text.lower()


def _node_addresses(written: list[Any]) -> list[str]:
    found = list(map(_checks.address, written))
    if len({":" in item for item in found}) != len(found):
        raise InvalidValue(f"is {found}. Give one address, or one IPv4 and one IPv6 address.")
    return found


def _architectures(written: list[Any]) -> list[str]:
    for name in written:
        if str(name) not in ARCHITECTURES:
            raise InvalidValue(f'has "{name}". Use amd64, arm64 or both.')
    return sorted({ARCHITECTURES[name] for name in written})


def _task_file(name: str, local: LocalFiles) -> str:
    """Found broken only when it is included, it would stop the roll half way."""
    if not _yaml.is_list(local.read(name)):
        raise InvalidValue(f'names "{name}", which is not a YAML list of tasks. Correct the file.')
    return local.find(name)
