"""Slurm's settings: the variables, typed and checked, with what follows from them filled in."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, cast

from ....module_utils._base._data import Values, Vars
from ..._base import _checks, _spec, _yaml
from ..._base._checks import Check, choice, fields, flag, number, secret, size, text
from ..._base._errors import InvalidValue
from ..._base._local_files import LocalFiles
from ..._base.kube import _labels
from ..._base.kube._chart_values import merge
from . import _users
from ._types import Platform, Settings

IMAGES = {
    "directory": "docker.io/osixia/openldap:1.5.0",
    "nfs": "docker.io/itsthenetwork/nfs-server-alpine:12",
    "mysql": "ghcr.io/cybozu-go/moco/mysql:8.4.8",
    "busybox": "docker.io/library/busybox:1.36",
}
DEPENDENCIES = ("local-path", "cert-manager", "moco", "prometheus", "dcgm", "gcm")
_NO_PLATFORM = Platform(
    defaults={}, driver_dir="", own_monitoring=False, cloud_balancer=False, system_namespaces=[], nfs_clients=[]
)

_version = text(r"v?\d+\.\d+\.\d+([-+][\w.+-]+)?", "Write an exact version in quotes, such as 1.2.1.")
_dns_label = text(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?", "Use up to 63 small letters, digits and '-'.")
_dns_name = text(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", "Use small letters, digits, '-' and '.'.")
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
        "schema": choice("rfc2307", "rfc2307bis", "AD"),
        "start_tls": flag,
        "ca_file": lambda name: local.read(str(name)),
        "group": _word,
        "client": choice("nsscache", "sssd"),
    }
    found = written and {"schema": "rfc2307", "start_tls": False, **fields(written, checks, ("uri", "base"))}
    if found and ("bind_dn" in found) != ("password" in found):
        raise InvalidValue("needs both bind_dn and password, or neither.")
    return found or None


def _refiners(local: LocalFiles) -> dict[str, Check]:
    image = text(r"\S+[:@]\S+", "Write an image with its tag.")
    pattern = text(r"[^/\s]+/[^/\s]+", 'Write namespace/name, such as "team-a/*".')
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
        "sunk_images": lambda written: {**IMAGES, **fields(written, dict.fromkeys(IMAGES, image))},
        "sunk_node_groups": _groups,
        "sunk_reserved_memory": size,
        "sunk_control_selector": _labels.label_map,
        "sunk_storage_class": _dns_name,
        "sunk_home_size": size,
        "sunk_home_nfs": _export,
        "sunk_home_claim": _dns_name,
        "sunk_database": _database,
        "sunk_users": lambda written: _users.parse(written, local),
        "sunk_ldap": lambda written: _ldap(written, local),
        "sunk_infiniband_resource": _qualified,
        "sunk_topology_label": _qualified,
        "sunk_patch_workloads": lambda written: list(map(pattern, written)),
        "sunk_timeout": number(1),
        "sunk_drain_timeout": number(0),
    }


def _export(value: str) -> str:
    if re.search(r"\.svc(\.cluster\.local)?:", value):
        raise InvalidValue(f'is "{value}". The kubelet mounts it, and knows no Service names. Use the ClusterIP.')
    return str(text(r"\S+:/\S*", "Write server:/path.")(value))


def resolve(variables: Vars, platform: Mapping[str, Any], local: LocalFiles) -> tuple[Settings, list[str]]:
    """A variable with a problem has its default, so that checking can go on."""
    known = cast(Platform, {**_NO_PLATFORM, **platform})
    given = {name: value for name, value in variables.items() if not _spec.is_unset(name, value)}
    resolved = _spec.resolve(_spec.names("sunk_"), {**known["defaults"], **given}, _refiners(local))
    settings, problems = (
        cast(Settings, {**resolved.values, "platform": known, "hosts": {}, "members": []}),
        resolved.problems,
    )
    settings["sunk_chart_values"] = merge(known["defaults"].get("sunk_chart_values", {}), settings["sunk_chart_values"])
    _derive(settings, variables)
    # What follows from a broken variable would only mislead.
    broken = [problem.split()[0] for problem in problems]
    return settings, problems + [text for text in _conflicts(settings) if not any(name in text for name in broken)]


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
    settings["sunk_login_service"] = settings["sunk_login_service"] or ("LoadBalancer" if balanced else "NodePort")


def major_of(version: str) -> int:
    return int(version.lstrip("v").partition(".")[0])


def uses_sssd(settings: Settings) -> bool:
    return settings["sunk_backend"] == "slinky" or (settings["sunk_ldap"] or {}).get("client") == "sssd"


def _conflicts(settings: Settings) -> Iterator[str]:
    homes = [name for name in ("sunk_home_size", "sunk_home_nfs", "sunk_home_claim") if settings[name]]
    if len(homes) > 1:
        yield f"{' and '.join(homes)} describe different kinds of /home. Keep one."
    if bool(settings["sunk_chart_repo_username"]) != bool(settings["sunk_chart_repo_password"]):
        yield "sunk_chart_repo_username and sunk_chart_repo_password go together. Set both, or neither."
    if settings["sunk_health_checks"] and "gcm" not in settings["sunk_chart_versions"]:
        yield "sunk_health_checks needs the version of GCM's chart. Set gcm in sunk_chart_versions."
    if settings["sunk_namespace"] in ("default", "monitoring") or settings["sunk_namespace"].startswith("kube-"):
        yield f'sunk_namespace is "{settings["sunk_namespace"]}", which others use too. Give Slurm one of its own.'
    yield from _users.problems(settings["sunk_users"] or [], built_in=not settings["sunk_ldap"])
    yield from _sunk_conflicts(settings) if settings["sunk_backend"] == "sunk" else _slinky_conflicts(settings)


def _slinky_conflicts(settings: Settings) -> Iterator[str]:
    for name in ("sunk_chart_repo", "sunk_generation"):
        if settings[name]:
            yield f"{name} is for SUNK, and the backend is Slinky. Remove it, or set sunk_backend to sunk."
    version = settings["sunk_chart_version"]
    if version and (major_of(version) != 1 or int(version.split(".")[1]) < 2):
        yield (
            f'sunk_chart_version is "{version}", and our values are for Slinky 1.2 and later 1.x. '
            "For SUNK, set sunk_chart_repo."
        )
    if (settings["sunk_ldap"] or {}).get("client") == "nsscache":
        yield "sunk_ldap has the client nsscache, and Slinky has only sssd. Remove the key."


def _sunk_conflicts(settings: Settings) -> Iterator[str]:
    version, generation, ldap = settings["sunk_chart_version"], settings["sunk_generation"], settings["sunk_ldap"] or {}
    if not (settings["sunk_chart_repo"] or settings["sunk_chart_mirror"]):
        yield "SUNK needs sunk_chart_repo, the URL that comes with the licence. Or set sunk_backend to slinky."
    if not version:
        yield "SUNK needs sunk_chart_version, such as 7.5.0 or 8.3.0: the two generations take different values."
    elif not generation:
        yield f'sunk_chart_version is "{version}", which is neither 7.x nor 8.x. Set sunk_generation to 7 or 8.'
    elif major_of(version) in (7, 8) and major_of(version) != generation:
        yield f'sunk_generation is {generation}, and sunk_chart_version is "{version}". Remove sunk_generation.'
    if generation == 7 and settings["sunk_database"]:
        yield "sunk_database needs SUNK 8 or Slinky. Remove it, and SUNK 7 uses MOCO."
    if generation == 8 and ldap.get("client") == "sssd":
        yield "sunk_ldap has the client sssd, which SUNK 8 no longer has. Use nsscache."
    if generation == 8 and ldap and "group" not in ldap:
        yield "sunk_ldap has no group, and SUNK 8 makes a login pod only for a group. Name the users' POSIX group."
    if "ca_file" in ldap:
        yield "sunk_ldap has a ca_file, which only Slinky takes. For SUNK, give the CA through sunk_chart_values."
