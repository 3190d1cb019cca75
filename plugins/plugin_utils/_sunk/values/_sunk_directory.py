"""SUNK's values for reading a directory."""

from __future__ import annotations

import re

from ....module_utils._base._data import Object
from ..settings import _conflicts, _users
from . import _directory
from ._design import DIRECTORY_SECRET, Design

_AUTHENTIK = {
    "schema": "rfc2307bis",
    "userObjectClass": "user",
    "groupObjectClass": "group",
    "userNameAttr": "cn",
    "groupNameAttr": "cn",
}


def _gate(design: Design) -> str:
    """The part of an LDAP filter that lets only the chosen people in. SUNK 8 applies the group itself."""
    if dn := design.ldap.get("group_dn"):
        escaped = re.sub(r"[\\*()]", lambda found: f"\\{ord(found[0]):02x}", dn)
        return f"(memberOf={escaped.replace('%', '%%')})"
    attribute, names = "sAMAccountName" if design.ldap["schema"] == "AD" else "uid", _directory.allowed_users(design)
    return "" if names is None else f"(|{''.join(f'({attribute}={name})' for name in names)})"


def _sssd_gate(design: Design) -> Object:
    names = _directory.allowed_users(design)
    if "group" not in design.ldap and names is None:
        return {}
    rule = f"simple_allow_users = {','.join(names)}" if names else f"simple_allow_groups = {design.ldap['group']}"
    return {"additionalConfig": f"access_provider = simple\n{rule}\n"}


def nsscache(design: Design) -> Object:
    ldap, bound = design.ldap, "bind_dn" in design.ldap
    classes = {"passwd": "posixAccount", "group": "posixGroup", "shadow": "shadowAccount", "sshkey": "ldapPublicKey"}
    if ldap["schema"] == "AD":
        classes = {**dict.fromkeys(classes, "user"), "group": "group"}
    default = {
        "source": "ldap",
        "cache": "files",
        "maps": ["passwd", "shadow", "group", "sshkey"],
        "timestamp_dir": "/var/lib/nsscache",
        "files_dir": "/etc/nsscache",
        "files_cache_filename_suffix": "cache",
        "ldap_uri": ldap["uri"],
        "ldap_base": ldap["base"],
        "ldap_scope": "sub",
        "ldap_rfc2307bis": int(ldap["schema"] == "rfc2307bis"),
        "ldap_default_shell": "/bin/bash",
        **({"ldap_bind_dn": ldap["bind_dn"]} if bound else {}),
        **({"ldap_ad": 1} if ldap["schema"] == "AD" else {}),
        **({"ldap_tls_starttls": 1} if ldap["start_tls"] else {}),
    }
    gate, filters = _gate(design), {}
    for name, kind in classes.items():
        own = f"(objectClass={kind})"
        filters[name] = {"ldap_filter": f"(&{own}{gate})" if gate and name != "group" else own}
    return {
        "enabled": True,
        "existingSecret": DIRECTORY_SECRET,
        "nsscacheConfig": {"default": default, **filters},
        # Each of its syncs would delete the associations that we make.
        "slurmUserProvisioning": {"enabled": False},
        **({"sudoGroups": [_users.SUDO_GROUP]} if _directory.sudoers(design) else {}),
    }


def for_7(design: Design, compute: Object) -> Object:
    ldap = design.ldap
    if not _conflicts.uses_sssd(design.settings):
        sources = {"passwd": ["files", "cache"], "group": ["files", "cache"], "shadow": []}
        own = {"cronJobSchedule": "* * * * *", "tolerations": design.control["tolerations"], "nsswitchConfig": sources}
        return {"nsscache": {**nsscache(design), **own, **design.resources("directory")}}
    bind = {"bindDn": ldap["bind_dn"], "existingSecret": DIRECTORY_SECRET} if "bind_dn" in ldap else {}
    directory = {
        "name": "site",
        "enabled": True,
        "ldapUri": ldap["uri"],
        "user": {"searchBase": ldap["base"], **bind},
        "schema": ldap["schema"],
        "startTLS": ldap["start_tls"],
        "ignoreGroupMembers": True,
        "overrideHomeDir": "/home/%u",
        "fallbackHomeDir": "/home/%u",
        "defaultShell": "/bin/bash",
        **(_AUTHENTIK if ldap["schema"] == "authentik" else {}),
        **_sssd_gate(design),
    }
    service = {"directoryService": {"directories": [directory]}}
    return {
        "nsscache": {"enabled": False},
        "sssdContainer": {"enabled": True},
        "compute": {**compute, **service},
        **service,
    }
