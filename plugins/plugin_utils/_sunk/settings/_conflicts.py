"""Variables that are each valid, and do not go together."""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Iterator

from ....module_utils._base._data import Vars
from ..._base import _spec
from ..._base._addresses import span
from ..._base._errors import InvalidValue
from . import _policy, _raw_values, _users
from ._types import Settings


def major_of(version: str) -> int:
    return int(version.lstrip("v").partition(".")[0])


def uses_sssd(settings: Settings) -> bool:
    return settings["sunk_backend"] == "slinky" or (settings["sunk_ldap"] or {}).get("client") == "sssd"


def problems(settings: Settings, variables: Vars) -> Iterator[str]:
    homes = [name for name in ("sunk_home_size", "sunk_home_nfs", "sunk_home_claim") if settings[name]]
    homes += ["sunk_home_storage_class"] * bool(settings["sunk_home_storage_class"] and "sunk_home_size" not in homes)
    if len(homes) > 1:
        yield f"{' and '.join(homes)} describe different kinds of /home. Keep one."
    if bool(settings["sunk_chart_repo_username"]) != bool(settings["sunk_chart_repo_password"]):
        yield "sunk_chart_repo_username and sunk_chart_repo_password go together. Set both, or neither."
    if settings["sunk_health_checks"] and "gcm" not in settings["sunk_chart_versions"]:
        yield "sunk_health_checks needs the version of GCM's chart. Set gcm in sunk_chart_versions."
    if settings["sunk_namespace"] in ("default", "monitoring") or settings["sunk_namespace"].startswith("kube-"):
        yield f'sunk_namespace is "{settings["sunk_namespace"]}", which others use too. Give Slurm one of its own.'
    yield from _users.problems(settings["sunk_users"] or [], built_in=not settings["sunk_ldap"])
    yield from _policy.problems(settings)
    yield from _gate(settings)
    yield from _login_address(settings, variables)
    yield from _backup_mount(settings)
    yield from _raw_values.problems(settings)
    yield from _sunk_conflicts(settings) if settings["sunk_backend"] == "sunk" else _slinky_conflicts(settings)


def _gate(settings: Settings) -> Iterator[str]:
    """Nobody gets in by a site's directory whom the inventory does not let in."""
    ldap = settings["sunk_ldap"] or {}
    if ldap.get("everyone") and "group" in ldap:
        yield "sunk_ldap has both a group and everyone. Keep one."
    elif "group_dn" in ldap and "group" not in ldap:
        yield "sunk_ldap has a group_dn and no group. Add the group's name."
    elif ldap and not ("group" in ldap or ldap.get("everyone") or settings["sunk_users"]):
        yield (
            "sunk_ldap has no group, so the whole directory could log in. Name a group, list sunk_users, "
            "or add everyone: true."
        )
    elif settings["sunk_generation"] == 7 and "group" in ldap and not ("group_dn" in ldap or uses_sssd(settings)):
        yield (
            f'sunk_ldap has the group "{ldap["group"]}", which SUNK 7 cannot apply by its name: the whole directory '
            "could log in. Add group_dn if users have memberOf, or set client: sssd, or list sunk_users in its place."
        )


def _login_address(settings: Settings, variables: Vars) -> Iterator[str]:
    if not (address := settings["sunk_login_address"]):
        return
    about = f'sunk_login_address is "{address}"'
    if settings["sunk_login_service"] != "LoadBalancer":
        yield f"{about}, which needs a LoadBalancer. Remove sunk_login_service."
    if address == str(variables.get("cilium_l2_ingress_vip")).strip():
        yield f"{about}, and so is cilium_l2_ingress_vip. Choose another."
    # What is wrong with the pools themselves is the role cilium_l2's to say.
    with contextlib.suppress(InvalidValue):
        pools = _spec.coerce("cilium_l2_pools", variables.get("cilium_l2_pools") or [])
        own = [pool.get("addresses") if isinstance(pool, dict) else pool for pool in pools]
        spans = [span(each) for pool in own for each in (pool if isinstance(pool, list) else str(pool).split(","))]
        if spans and not any(map(span(address).overlaps, spans)):
            yield f"{about}, which is in none of cilium_l2_pools. Choose one from {spans[0].text}, or add it there."


def _backup_mount(settings: Settings) -> Iterator[str]:
    folder, paths = settings["sunk_backup_mount"], [mount["path"] for mount in settings["sunk_mounts"]]
    if folder and not any(posixpath.commonpath([folder, path]) == path for path in paths):
        yield f'sunk_backup_mount is "{folder}", which is not under a path of sunk_mounts. Add that mount.'


def _slinky_conflicts(settings: Settings) -> Iterator[str]:
    for name in ("sunk_chart_repo", "sunk_generation"):
        if settings[name]:
            yield f"{name} is for SUNK, and the backend is Slinky. Remove it, or set sunk_backend to sunk."
    version = settings["sunk_chart_version"]
    if version and (major_of(version) != 1 or int(version.split(".")[1]) < 2):
        yield (
            f'sunk_chart_version is "{version}", and this collection supports Slinky 1.2 and later 1.x. '
            "For SUNK, set sunk_chart_repo."
        )
    if (settings["sunk_ldap"] or {}).get("client") == "nsscache":
        yield "sunk_ldap has the client nsscache, and Slinky has only sssd. Remove the key."
    own_login = "login" in settings["sunk_images"] or "login" in settings["sunk_startup_scripts"]
    for user in (user for user in settings["sunk_users"] or [] if user.get("sudo") and not own_login):
        yield (
            f'sunk_users entry "{user["name"]}" has sudo, and Slinky\'s login image lacks that program. Name an image '
            "that has it as login in sunk_images, or install it from login in sunk_startup_scripts."
        )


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
    if ldap.get("schema") == "authentik" and not uses_sssd(settings):
        yield "sunk_ldap has the schema authentik, which needs Slinky, or SUNK 7 with client: sssd."
    for user in (user for user in settings["sunk_users"] or [] if user.get("sudo") and ldap):
        yield (
            f'sunk_users entry "{user["name"]}" has sudo, which SUNK gives only to a group of the directory. '
            "Remove it, and name that group in the chart's sudoGroups through sunk_chart_values."
        )
    if "ca_file" in ldap:
        yield "sunk_ldap has a ca_file, which only Slinky takes. For SUNK, give the CA through sunk_chart_values."
