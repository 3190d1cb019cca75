"""The built-in directory, and what a backend needs to read that or the site's."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable

from ....module_utils._base._data import Object
from ....module_utils._slurm._record import User
from ..settings import _users
from ..settings._types import Ldap
from ._design import DIRECTORY_SECRET, Design

NAME = "slurm-directory"
SUDOERS, SUDOERS_FOLDER = "slurm-sudoers", "/etc/kubemesh-sudo"
CA_FILE = "/etc/kubemesh-ldap/ca.crt"
PASSWORD_KEY = "bind-password"
_BASE, _PORT = "dc=slurm,dc=local", 3890
_READER = f"cn=reader,{_BASE}"
# The database is rebuilt from the Secret at each start, so there is nothing to keep. slapd sizes a table by the limit
# of open files, which some runtimes set to a billion.
_START = f"""ulimit -n 4096 || true
rm -f /data/*.mdb
/usr/sbin/slapadd -f /config/slapd.conf -l /config/users.ldif
exec /usr/sbin/slapd -f /config/slapd.conf -h ldap://:{_PORT} -d none
"""
_SCHEMA = """attributetype ( 1.3.6.1.4.1.24552.500.1.1.1.13 NAME 'sshPublicKey' EQUALITY octetStringMatch
  SYNTAX 1.3.6.1.4.1.1466.115.121.1.40 )
objectclass ( 1.3.6.1.4.1.24552.500.1.1.2.0 NAME 'ldapPublicKey' SUP top AUXILIARY MAY ( sshPublicKey $ uid ) )"""
# Its uid attribute is a hash, and cn has the name.
_AUTHENTIK = {
    "ldap_schema": "rfc2307bis",
    "ldap_user_object_class": "user",
    "ldap_user_name": "cn",
    "ldap_group_object_class": "group",
    "ldap_group_name": "cn",
}


def built_in(namespace: str, password: str) -> Ldap:
    """In the terms of sunk_ldap. No cluster domain, which the pods' search path supplies."""
    uri = f"ldap://{NAME}.{namespace}.svc"
    return Ldap(uri=uri, base=_BASE, schema="rfc2307", start_tls=False, bind_dn=_READER, password=password)


def secret(design: Design, name: str, texts: dict[str, str]) -> Object:
    return design.object(
        "v1", "Secret", name, data={key: base64.b64encode(text.encode()).decode() for key, text in texts.items()}
    )


def _entry(dn: str, classes: str, **attributes: object) -> str:
    lines = [f"dn: {dn}", *(f"objectClass: {name}" for name in classes.split())]
    for key, values in attributes.items():
        for value in values if isinstance(values, list) else [values]:
            lines.append(f"{key}:: {base64.b64encode(str(value).encode()).decode()}")
    return "\n".join(lines) + "\n"


def ldif(users: Iterable[User], password: str) -> str:
    entries = [
        _entry(_BASE, "domain", dc="slurm"),
        _entry(_READER, "organizationalRole simpleSecurityObject", cn="reader", userPassword=password),
        *(_entry(f"ou={name},{_BASE}", "organizationalUnit", ou=name) for name in ("users", "groups")),
    ]
    members: dict[tuple[str, int], list[str]] = {(_users.GROUP, _users.GROUP_ID): []}
    for user in users:
        name, uid = user["name"], _users.uid(user)
        posix = {
            "uidNumber": uid,
            "gidNumber": uid,
            "homeDirectory": f"/home/{name}",
            "loginShell": user.get("shell", "/bin/bash"),
        }
        own = {_users.GROUP: _users.GROUP_ID, **user.get("groups", {})}
        for group in (own | ({_users.SUDO_GROUP: _users.SUDO_GROUP_ID} if user.get("sudo") else {})).items():
            members.setdefault(group, []).append(name)
        classes = "inetOrgPerson posixAccount shadowAccount ldapPublicKey"
        entries += [
            _entry(
                f"uid={name},ou=users,{_BASE}",
                classes,
                uid=name,
                cn=name,
                sn=name,
                sshPublicKey=user["ssh_keys"],
                **posix,
            ),
        ]
        members.setdefault((name, uid), [])
    for (name, gid), names in members.items():
        entries.append(_entry(f"cn={name},ou=groups,{_BASE}", "posixGroup", cn=name, gidNumber=gid, memberUid=names))
    return "\n".join(entries)


def allowed_users(design: Design) -> list[str] | None:
    """Who may log in by a site's directory that no group limits. None where no list is needed."""
    ldap = design.settings["sunk_ldap"]
    return [user["name"] for user in design.users] if ldap and not ("group" in ldap or ldap.get("everyone")) else None


def sudoers(design: Design) -> str:
    """Users have keys and no passwords, so sudo can ask for none."""
    return "".join(f'"{user["name"]}" ALL=(ALL:ALL) NOPASSWD: ALL\n' for user in design.users if user.get("sudo"))


def slapd_conf() -> str:
    lines = [
        *(f"include /etc/ldap/schema/{name}.schema" for name in ("core", "cosine", "nis", "inetorgperson")),
        _SCHEMA,
        "modulepath /usr/lib/ldap",
        "moduleload back_mdb",
        "sizelimit unlimited",
        "database mdb",
        f'suffix "{_BASE}"',
        "directory /data",
        "maxsize 104857600",
        "index objectClass,uid,cn,uidNumber,gidNumber,memberUid eq",
        "access to attrs=userPassword by anonymous auth",
        "access to * by users read by anonymous auth",
    ]
    return "\n".join(lines) + "\n"


def sssd_conf(ldap: Ldap, site: bool) -> str:
    domain = {
        "id_provider": "ldap",
        "auth_provider": "ldap" if site else "none",
        "ldap_uri": ldap["uri"],
        "ldap_search_base": ldap["base"],
        "ldap_schema": ldap["schema"].lower(),
        **(_AUTHENTIK if ldap["schema"] == "authentik" else {}),
        "ldap_id_use_start_tls": str(ldap["start_tls"]).lower(),
        "ldap_user_ssh_public_key": "sshPublicKey",
        "ldap_default_bind_dn": ldap.get("bind_dn"),
        "ldap_default_authtok": ldap.get("password"),
        "ldap_tls_cacert": CA_FILE if "ca_file" in ldap else None,
        "access_provider": "simple" if "group" in ldap else None,
        "simple_allow_groups": ldap.get("group"),
        "override_homedir": "/home/%u",
        "default_shell": "/bin/bash",
        # A changed key or a removed user takes effect within a minute, and so does a directory that is back.
        "entry_cache_timeout": 30,
        "offline_timeout": 10,
        "offline_timeout_max": 30,
        "offline_timeout_random_offset": 0,
    }
    sections: dict[str, Object] = {
        "sssd": {"services": "nss,pam,ssh", "domains": "DEFAULT"},
        "nss": {
            "filter_users": "root,slurm",
            "filter_groups": "root,slurm",
            "memcache_timeout": 15,
            "entry_negative_timeout": 3,
        },
        "domain/DEFAULT": domain,
    }
    return "\n".join(
        f"[{name}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items() if value is not None)
        for name, keys in sections.items()
    )


def _server(design: Design) -> list[Object]:
    files = {"slapd.conf": slapd_conf(), "users.ldif": ldif(design.users, design.ldap["password"])}
    container = {
        "name": "slapd",
        "image": design.settings["sunk_images"]["directory"],
        "command": ["/bin/sh", "-ec", _START],
        # So that a change of users replaces the pod.
        "env": [{"name": "CONTENT", "value": hashlib.sha256("".join(files.values()).encode()).hexdigest()[:16]}],
        "readinessProbe": {"tcpSocket": {"port": _PORT}, "periodSeconds": 2},
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "config", "mountPath": "/config"}, {"name": "data", "mountPath": "/data"}],
        **design.resources("directory"),
    }
    pod = {
        **design.control,
        "containers": [container],
        "securityContext": {
            "runAsUser": 911,
            "runAsGroup": 911,
            "runAsNonRoot": True,
            "seccompProfile": {"type": "RuntimeDefault"},
        },
        "volumes": [{"name": "config", "secret": {"secretName": NAME}}, {"name": "data", "emptyDir": {}}],
    }
    return [
        secret(design, NAME, files),
        design.policy(NAME, _PORT, [{"podSelector": {}}]),
        design.service(NAME, 389, _PORT),
        design.workload(NAME, pod),
    ]


def objects(design: Design) -> list[Object]:
    ldap, site = design.ldap, bool(design.settings["sunk_ldap"])
    # Under the keys that SUNK's two clients read.
    client: dict[str, str] = dict.fromkeys((PASSWORD_KEY, "nsscache-ldap-password"), str(ldap.get("password", "")))
    if design.settings["sunk_backend"] == "slinky":
        client.update(
            {"sssd.conf": sssd_conf(ldap, site), **({"ca.crt": ldap["ca_file"]} if "ca_file" in ldap else {})}
        )
    rules = sudoers(design) if design.settings["sunk_backend"] == "slinky" else ""
    # sudo reads no folder of a ConfigMap, for its mode. A file that is mounted alone is never updated.
    files = {"include": f"@include {SUDOERS_FOLDER}/users\n", "users": rules}
    sudo = [design.object("v1", "ConfigMap", SUDOERS, data=files)] if rules else []
    return [secret(design, DIRECTORY_SECRET, client), *sudo, *([] if site else _server(design))]
