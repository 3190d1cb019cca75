"""Our rules in ufw and in firewalld."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterable
from typing import NamedTuple, TypedDict, cast
from xml.etree import ElementTree

from .._base import _files, _paths, _process, _systemd
from .._base._errors import KubemeshError
from . import _pod_rules

ANY = "any"
_COMMENT = "kubemesh"
_UFW_RULES = ("/etc/ufw/user.rules", "/etc/ufw/user6.rules")
# Policies are consulted before any zone, and are files of our own, so the user's zones stay as they are.
_POLICIES = {False: "/etc/firewalld/policies/kubemesh-in.xml", True: "/etc/firewalld/policies/kubemesh-pods.xml"}
# Except for traffic routed within one zone, which meets no policy. So the pods get a zone, with no rule in it.
_ZONE = "/etc/firewalld/zones/kubemesh.xml"


class Rule(NamedTuple):
    """Traffic to let in or, when `routed`, through."""

    protocol: str = ANY
    ports: str = ANY  # one, or first-last
    source: str = ANY
    destination: str = ANY
    routed: bool = False


class RuleFields(TypedDict):
    """A rule on its way between host and controller."""

    protocol: str
    ports: str
    source: str
    destination: str
    routed: bool


def fields_of(rules: Iterable[Rule]) -> list[RuleFields]:
    return [cast(RuleFields, rule._asdict()) for rule in rules]


def observe(firewalld_is_on: bool) -> dict[str, list[RuleFields]]:
    """Each firewall that is on, with the rules of our kind that it has."""
    found = {"firewalld": fields_of(_in_firewalld())} if firewalld_is_on else {}
    if "ENABLED=yes" in (_files.read("/etc/ufw/ufw.conf") or "").split():
        found["ufw"] = fields_of(_in_ufw())
    return found


def allow_in_firewalld(rules: Iterable[Rule]) -> None:
    _set_policies(sorted({*_in_firewalld(), *rules}))


def disable_firewalld() -> None:
    with _pod_rules.kept():
        _process.run(["systemctl", "disable", "--now", "firewalld"], timeout=120)


def remove_ours() -> None:
    _pod_rules.remove()
    for rule, comment in _in_ufw().items():
        if comment == _COMMENT:
            words = ufw_words(rule)
            words.insert(words.index("allow"), "delete")
            _process.attempt(["ufw", *words], timeout=60)
    if any(map(os.path.exists, _POLICIES.values())):
        _set_policies([])


def ufw_words(rule: Rule) -> list[str]:
    words = [*(["route"] if rule.routed else []), "allow", *(["proto", rule.protocol] if rule.protocol != ANY else [])]
    words += ["from", rule.source, "to", rule.destination]
    return words + (["port", rule.ports.replace("-", ":")] if rule.ports != ANY else [])


def _in_ufw() -> dict[Rule, str]:
    return ufw_rules("".join(_files.read(path) or "" for path in _UFW_RULES))


def ufw_rules(text: str) -> dict[Rule, str]:
    """Each rule with its comment, from the lines that ufw itself reads its rules from."""

    def network(written: str) -> str:
        whole = "/128" if ":" in written else "/32"
        return ANY if written.endswith("/0") else written if "/" in written else written + whole

    pattern = r"^### tuple ### (route:)?allow (\S+) (\S+) (\S+) any (\S+) in(?: comment=([0-9a-f]+))?$"
    return {
        Rule(protocol, ports.replace(":", "-"), network(source), network(destination), bool(routed)): bytes.fromhex(
            comment
        ).decode(errors="replace")
        for routed, protocol, ports, destination, source, comment in re.findall(pattern, text, re.M)
    }


def _in_firewalld() -> list[Rule]:
    return [rule for routed, path in _POLICIES.items() for rule in policy_rules(_files.read(path) or "", routed)]


def policy_rules(text: str, routed: bool) -> list[Rule]:
    def attribute(rule: ElementTree.Element, tag: str, name: str) -> str:
        return next((child.get(name, ANY) for child in rule.findall(tag)), ANY)

    try:
        rules = ElementTree.fromstring(text).findall("rule")
    except ElementTree.ParseError:
        return []
    fields = (("port", "protocol"), ("port", "port"), ("source", "address"), ("destination", "address"))
    return [Rule._make([*(attribute(rule, *field) for field in fields), routed]) for rule in rules]


def policy(rules: Iterable[Rule], routed: bool) -> str:
    root = ElementTree.Element("policy", target="CONTINUE")
    ElementTree.SubElement(root, "description").text = _paths.HEADER.strip("# \n")
    ElementTree.SubElement(root, "ingress-zone", name="ANY")
    ElementTree.SubElement(root, "egress-zone", name="ANY" if routed else "HOST")
    for rule in rules:
        element = ElementTree.SubElement(root, "rule")
        for tag, address in (("source", rule.source), ("destination", rule.destination)):
            if address != ANY:
                element.set("family", "ipv6" if ":" in address else "ipv4")
                ElementTree.SubElement(element, tag, address=address)
        if rule.ports != ANY:
            ElementTree.SubElement(element, "port", port=rule.ports, protocol=rule.protocol)
        ElementTree.SubElement(element, "accept")
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode") + "\n"


def zone(rules: Iterable[Rule], others: str) -> str | None:
    """`others` is the text of the user's zones. firewalld refuses a source that is in two."""
    ranges = sorted({rule.source for rule in rules if rule.routed and f'"{rule.source}"' not in others} - {ANY})
    root = ElementTree.Element("zone")
    for source in ranges:
        ElementTree.SubElement(root, "source", address=source)
    return ElementTree.tostring(root, encoding="unicode") + "\n" if ranges else None


def _set_policies(rules: list[Rule]) -> None:
    before = {path: _files.read(path) for path in (*_POLICIES.values(), _ZONE)}
    parts = {routed: [rule for rule in rules if rule.routed == routed] for routed in _POLICIES}
    others = (_files.read(path) or "" for path in glob.glob(f"{os.path.dirname(_ZONE)}/*.xml") if path != _ZONE)
    policies = {_POLICIES[routed]: policy(part, routed) if part else None for routed, part in parts.items()}
    _replace({_ZONE: zone(rules, "".join(others)), **policies})
    if _systemd.unit("firewalld").state == "active":
        with _pod_rules.kept():
            done = _process.attempt(["firewall-cmd", "--reload"], timeout=120)
            if done.rc:
                _replace(before)
                _process.attempt(["firewall-cmd", "--reload"], timeout=120)
                raise KubemeshError(f"firewalld refused our rules, and is as it was: {done.complaint}")


def _replace(files: dict[str, str | None]) -> None:
    for path, text in files.items():
        if text is not None:
            _files.write(path, text, 0o644)
        else:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)
