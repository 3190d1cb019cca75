"""Slurm's settings: the variables, typed and checked, with what follows from them filled in."""

from __future__ import annotations

import functools
import os
from collections.abc import Mapping
from typing import Any, cast

from ....module_utils._base._data import Values, Vars
from ..._base import _checks, _spec, _yaml
from ..._base._checks import Check, choice, fields, flag, number, secret, size, text
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles
from ..._base.kube import _labels
from ..._base.kube._chart_values import merge
from . import _conflicts, _mounts, _policy, _slurm_conf, _users
from ._conflicts import major_of
from ._types import Platform, Settings

IMAGES = {
    "directory": "docker.io/osixia/openldap:1.5.0",
    "nfs": "docker.io/openebs/nfs-server-alpine:0.11.0",
    "mysql": "ghcr.io/cybozu-go/moco/mysql:8.4.8",
    "busybox": "docker.io/library/busybox:1.36",
}
DEPENDENCIES = ("local-path", "cert-manager", "moco", "prometheus", "dcgm", "gcm", "device-plugin", "authentik")
_ZONE = "topology.kubernetes.io/zone"
NO_PLATFORM = Platform(
    defaults={},
    driver_dir="",
    host_driver_dir="",
    own_monitoring=False,
    cloud_balancer=False,
    system_namespaces=[],
    nfs_clients=[],
)

_version = text(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?", "Write an exact version in quotes, such as 1.2.1.")
_dns_label = text(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "Use up to 63 small letters, digits and '-'.")
_dns_name = _mounts.dns_name
_word = text(r"[\w.-]+", "Use letters, digits, '_', '.' and '-'.")
_qualified = text(r"([a-z0-9.-]+/)?[\w.-]+", "Write a name such as example.com/name.")
_dn = text(r"[\w-]+=[^\r\n]+", "Write a distinguished name, such as dc=example,dc=com.")


def _source(value: str) -> str:
    if "://" not in value:
        if not os.path.isdir(os.path.expanduser(value)):
            raise InvalidValue(
                f'is "{value}". Write an https://, http:// or oci:// URL, or a folder on the controller.'
            )
        return os.path.abspath(os.path.expanduser(value))
    if "@" in value:
        raise InvalidValue("holds credentials. Put them in sunk_chart_repo_username and sunk_chart_repo_password.")
    return str(text(r"(https?|oci)://[^\s/]\S*", "Write an https://, http:// or oci:// URL.")(value).rstrip("/"))


def _values(written: Any) -> Values:
    values = _yaml.load(written) if isinstance(written, str) else written
    if not isinstance(values, dict):
        raise InvalidValue("is not a map of values.")
    return values


def _groups(written: list[Any]) -> list[Vars]:
    checks = {
        "name": text(
            r"(?!all$|default$)[a-z]([a-z0-9-]{0,28}[a-z0-9])?",
            "Use up to 30 small letters, digits and '-'; 'all' and 'default' are taken.",
        ),
        "nodes": lambda nodes: sorted(
            {_dns_name(str(n).lower()) for n in (nodes if isinstance(nodes, list) else [nodes])}
        ),
        "selector": _labels.label_map,
        "cpu": number(1),
        "memory": size,
        "gpus": number(0),
        "gpu_type": text(r"[a-z0-9][a-z0-9_.-]*", "Use a part of the GPU's name in small letters, such as a100."),
    }
    groups = _checks.named(written, checks)
    for group in groups:
        if bool(group.get("nodes")) == bool(group.get("selector")):
            raise InvalidValue(f'entry "{group["name"]}" needs either nodes or a selector. Give one of them.')
    return groups


def _database(written: Any) -> Vars | None:
    host = text(r"[\w.:-]+", "Write a name or an address alone.")
    checks = {"host": host, "port": number(1, 65535), "name": _word, "user": _word, "password": secret}
    found = written and {"port": 3306, "name": "slurm_acct_db", **fields(written, checks, ("host", "user", "password"))}
    if found and "#" in found["password"]:
        raise InvalidValue("has a password with '#', where slurmdbd.conf would cut it off. Choose another.")
    return found or None


def _ldap(written: Any, local: LocalFiles) -> Vars | None:
    checks = {
        "uri": text(r"ldaps?://[^\s@]+", "Write an ldap:// or ldaps:// URL."),
        "base": _dn,
        "bind_dn": _dn,
        "password": secret,
        "schema": choice("rfc2307", "rfc2307bis", "AD", "authentik"),
        "start_tls": flag,
        "ca_file": lambda name: local.read(str(name)),
        "group": _word,
        "group_dn": _dn,
        "everyone": flag,
        "client": choice("nsscache", "sssd"),
    }
    found = written and {"schema": "rfc2307", "start_tls": False, **fields(written, checks, ("uri", "base"))}
    if found and ("bind_dn" in found) != ("password" in found):
        raise InvalidValue("needs both bind_dn and password, or neither.")
    return found or None


def _refiners(local: LocalFiles) -> dict[str, Check]:
    image = text(r"\S+[:@]\S+", "Write an image with its tag.")
    pattern = text(r"[^/\s]+/[^/\s]+", 'Write namespace/name, such as "team-a/*".')
    script = functools.partial(_slurm_conf.script, local=local)
    return {
        "sunk_cluster_name": text(r"[a-z][a-z0-9_-]{0,39}", "Use up to 40 small letters, digits, '_' and '-'."),
        "sunk_namespace": _dns_label,
        "sunk_chart_repo": _source,
        "sunk_chart_mirror": _source,
        "sunk_chart_version": _version,
        "sunk_chart_versions": lambda written: fields(written, dict.fromkeys(DEPENDENCIES, _version)),
        "sunk_chart_values": lambda written: fields(
            written, dict.fromkeys(("slurm", "operator", *DEPENDENCIES), _values)
        ),
        "sunk_images": lambda written: {
            **IMAGES,
            **fields(written, dict.fromkeys((*IMAGES, "login", "compute"), image)),
        },
        "sunk_image_pull_secrets": _checks.each(_dns_name),
        "sunk_startup_scripts": lambda written: fields(written, dict.fromkeys(("login", "compute"), script)),
        "sunk_node_groups": _groups,
        "sunk_reserved_memory": size,
        "sunk_control_selector": _labels.label_map,
        "sunk_storage_class": _dns_name,
        "sunk_home_size": size,
        "sunk_home_nfs": _mounts.export,
        "sunk_home_storage_class": _dns_name,
        "sunk_mounts": _mounts.parse,
        "sunk_home_claim": _dns_name,
        "sunk_database": _database,
        "sunk_users": lambda written: _users.parse(written, local),
        "sunk_ldap": lambda written: _ldap(written, local),
        "sunk_login_address": _checks.address,
        "sunk_partitions": _policy.partitions,
        "sunk_accounts": _policy.accounts,
        "sunk_qos": _policy.qos,
        "sunk_slurm_conf": _slurm_conf.parse,
        "sunk_prolog": script,
        "sunk_epilog": script,
        "sunk_infiniband_resource": _qualified,
        "sunk_topology_label": _qualified,
        "sunk_patch_workloads": lambda written: list(map(pattern, written)),
        "sunk_timeout": number(1),
        "sunk_drain_timeout": number(0),
        "sunk_copy_timeout": number(1),
        "sunk_backup_mount": _mounts.absolute,
        "sunk_backup_keep": number(0),
        "sunk_restore_backup": text(r"\w[\w.-]*", "Write a backup's name, without its folder, or latest."),
        "sunk_acceptance_image": image,
        "sunk_acceptance_nccl_image": image,
    }


def resolve(variables: Vars, platform: Mapping[str, Any], local: LocalFiles) -> tuple[Settings, list[str]]:
    """A variable with a problem has its default, so that checking can go on."""
    known = cast(Platform, {**NO_PLATFORM, **platform})
    given = {name: value for name, value in variables.items() if not _spec.is_unset(name, value)}
    if "sunk_login_address" in given:
        given.setdefault("sunk_login_service", "LoadBalancer")  # also over a platform's default
    resolved = _spec.resolve(_spec.names("sunk_"), {**known["defaults"], **given}, _refiners(local))
    settings, problems = (
        cast(Settings, {**resolved.values, "platform": known, "given": sorted(given), "hosts": {}, "members": []}),
        resolved.problems,
    )
    settings["sunk_chart_values"] = merge(known["defaults"].get("sunk_chart_values", {}), settings["sunk_chart_values"])
    _derive(settings, variables)
    # What follows from a broken variable would only mislead.
    broken = [problem.split()[0] for problem in problems]
    conflicts = _conflicts.problems(settings, variables)
    return settings, problems + [text for text in conflicts if not any(name in text for name in broken)]


def on_platform(settings: Settings, platform: Mapping[str, Any]) -> Settings:
    """For settings that were resolved before their cluster's platform was known."""
    known = cast(Platform, {**NO_PLATFORM, **platform})
    unset = [name for name in known["defaults"] if name not in settings["given"]]
    defaults = _spec.resolve(unset, known["defaults"], _refiners(LocalFiles([])))
    return cast(Settings, {**settings, **defaults.values, "platform": known})


def _derive(settings: Settings, variables: Vars) -> None:
    production = settings["sunk_profile"] == "production"
    backend = settings["sunk_backend"] or (
        "sunk" if variables.get("sunk_chart_repo") or settings["sunk_chart_repo"] else "slinky"
    )
    major = major_of(settings["sunk_chart_version"] or "0")
    balanced = production or variables.get("cilium_l2_pools")
    settings["sunk_backend"] = backend
    settings["sunk_namespace"] = settings["sunk_namespace"] or ("tenant-slurm" if backend == "sunk" else "slurm")
    settings["sunk_generation"] = settings["sunk_generation"] or (
        major if backend == "sunk" and major in (7, 8) else None
    )
    settings["sunk_reserved_memory"] = settings["sunk_reserved_memory"] or ("4Gi" if production else "0")
    settings["sunk_topology_label"] = settings["sunk_topology_label"] or (_ZONE if backend == "slinky" else None)
    settings["sunk_login_service"] = settings["sunk_login_service"] or ("LoadBalancer" if balanced else "NodePort")
