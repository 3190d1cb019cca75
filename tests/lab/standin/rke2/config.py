"""RKE2's settings: environment, then config.yaml and its drop-ins, then flags."""

from __future__ import annotations

import json
import os
import re
import secrets
import socket
from enum import Enum, auto
from functools import cached_property
from pathlib import Path

import yaml

from support.runtime import CODE, KUBERNETES, UPSTREAM, Fatal, Json, log, run, write

ENVIRONMENT = {
    "RKE2_TOKEN": "token",
    "RKE2_TOKEN_FILE": "token-file",
    "RKE2_AGENT_TOKEN": "agent-token",
    "RKE2_URL": "server",
    "RKE2_NODE_NAME": "node-name",
    "RKE2_DATA_DIR": "data-dir",
    "RKE2_DATASTORE_ENDPOINT": "datastore-endpoint",
    "RKE2_CONFIG_FILE": "config",
    "AWS_ACCESS_KEY_ID": "etcd-s3-access-key",
    "AWS_SECRET_ACCESS_KEY": "etcd-s3-secret-key",
}
SHORT_FLAGS = {"c": "config", "d": "data-dir", "o": "output", "s": "server", "t": "token"}
SWITCH = re.compile(r"cluster-reset|debug|help|disable-.*|(etcd-)?(s3(-insecure|-skip-ssl-verify)?|snapshot-compress)")
DEFAULTS = {
    "data-dir": "/var/lib/rancher/rke2",
    "cluster-cidr": "10.42.0.0/16",
    "service-cidr": "10.43.0.0/16",
    "cluster-domain": "cluster.local",
    "egress-selector-mode": "agent",
    "secrets-encryption-provider": "aescbc",
    "cni": "canal",
    "ingress-controller": "ingress-nginx",
    "private-registry": "/etc/rancher/rke2/registries.yaml",
}


class Datastore(Enum):
    EMBEDDED = auto()
    OTHER_SERVERS = auto()
    EXTERNAL = auto()
    SQLITE = auto()


def parse_flags(argv: list[str]) -> tuple[dict[str, list[str]], list[str]]:
    flags: dict[str, list[str]] = {}
    operands = []
    rest = iter(argv)
    for argument in rest:
        if not argument.startswith("-"):
            operands.append(argument)
            continue
        name, equals, value = argument.lstrip("-").partition("=")
        name = SHORT_FLAGS.get(name, name)
        if not equals:
            value = "true" if SWITCH.fullmatch(name) else next(rest, "")
        flags.setdefault(name, []).append(value)
    return flags, operands


def _text(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def read_files(main: Path) -> dict[str, list[str]]:
    drop_ins = sorted(path for path in Path(f"{main}.d").glob("*") if path.suffix.lower() in (".yaml", ".yml"))
    values: dict[str, list[str]] = {}
    for file in filter(Path.is_file, [main, *drop_ins]):
        try:
            content = yaml.safe_load(file.read_text()) or {}
        except yaml.YAMLError as error:
            raise Fatal(f"yaml: {error}") from error
        if not isinstance(content, dict):
            raise Fatal(f"yaml: unmarshal errors: {file} does not hold a mapping")
        for key, value in content.items():
            name = str(key).removesuffix("+")
            earlier = values.get(name, []) if str(key).endswith("+") else []
            values[name] = earlier + [_text(item) for item in (value if isinstance(value, list) else [value])]
    return values


def _drop_unknown(values: dict[str, list[str]], role: str) -> None:
    catalogue = UPSTREAM / "rke2-config-keys.json"
    if not catalogue.exists():
        return
    types = {
        entry["key"]: entry["type"] for entry in json.loads(catalogue.read_text())["keys"] if role in entry["roles"]
    }
    for key in list(values):
        if key not in types:
            log(f"Unknown flag --{key} found in config.yaml, skipping", "warning")
            del values[key]
        elif types[key] == "bool" and not set(map(str.lower, values[key])) <= {"true", "false", "t", "f", "1", "0"}:
            raise Fatal(f'invalid boolean value "{values[key][-1]}" for -{key}: parse error')


class Config:
    def __init__(self, release: str, role: str, flags: dict[str, list[str]]) -> None:
        """The role is server or agent, or the name of a command that needs no key check."""
        self.release, self.role, self.flags = release, role, flags
        values = {key: [os.environ[name]] for name, key in ENVIRONMENT.items() if os.environ.get(name)}
        main = (values | flags).get("config", ["/etc/rancher/rke2/config.yaml"])[-1]
        # `rke2 token` reads no config file.
        from_files = {} if role == "token" else read_files(Path(main))
        if role in ("server", "agent"):
            _drop_unknown(from_files, role)
        self.values = values | from_files | {key: from_files.get(key, []) + given for key, given in flags.items()}
        self.data = Path(self.text("data-dir"))
        self.server, self.agent = self.data / "server", self.data / "agent"
        self.tls = self.server / "tls"
        self.facts: Json = json.loads((CODE.parent / "releases.json").read_text())[release]
        self.minor = int(release.split(".")[1])
        self.programs = KUBERNETES / release[1:].partition("+")[0]
        self.unpacked = self.data / "data" / release.replace("+", "-")

    def text(self, key: str, default: str = "") -> str:
        return (self.values.get(key) or [""])[-1] or default or DEFAULTS.get(key, "")

    def enabled(self, key: str) -> bool:
        return self.text(key).lower() in ("true", "t", "1")

    def each(self, key: str) -> list[str]:
        """A list whose items may also be separated by commas."""
        given = [part.strip() for item in self.values.get(key, []) for part in item.split(",") if part.strip()]
        return given or ([DEFAULTS[key]] if key in DEFAULTS else [])

    def arguments(self, key: str, defaults: Json) -> list[str]:
        """A component's flags: ours, overridden by the user's `<component>-arg`."""
        merged = {name: _text(value) for name, value in defaults.items()}
        for item in filter(None, self.values.get(key, [])):
            name, equals, value = item.lstrip("-").partition("=")
            if name == "feature-gates" and name in merged:
                value = f"{merged[name]},{value}"
            merged[name] = value if equals else "true"
        return [f"--{name}={value}" for name, value in sorted(merged.items())]

    def secret(self, key: str) -> str:
        file = self.text(f"{key}-file")
        return Path(file).read_text().strip() if file else self.text(key)

    @property
    def datastore(self) -> Datastore:
        if self.text("datastore-endpoint"):
            return Datastore.EXTERNAL
        if self.enabled("disable-etcd"):
            return Datastore.OTHER_SERVERS if self.text("server") else Datastore.SQLITE
        return Datastore.EMBEDDED

    @property
    def loopback(self) -> str:
        """For a URL. It follows the first service range."""
        return "[::1]" if ":" in self.each("service-cidr")[0] else "127.0.0.1"

    @cached_property
    def node_name(self) -> str:
        name = self.text("node-name", socket.gethostname()).lower()
        if self.enabled("with-node-id"):
            name += "-" + persistent_secret(Path("/etc/rancher/node/id"), 4)
        return name

    @cached_property
    def node_ips(self) -> list[str]:
        """Unless set: the address on the default route's link, or, unlike upstream, the first one."""
        if given := self.each("node-ip"):
            return given
        routes = json.loads(run("ip", "-json", "route", "show", "default"))
        device = ["dev", routes[0]["dev"]] if routes else []
        links = json.loads(run("ip", "-json", "-4", "address", "show", *device, "scope", "global"))
        return [next(entry["local"] for link in links for entry in link["addr_info"] if entry)]


def persistent_secret(path: Path, size: int) -> str:
    if not path.exists():
        write(path, secrets.token_hex(size) + "\n")
    return path.read_text().strip()


def seconds(duration: str) -> float:
    """Parses a Go duration."""
    if not re.fullmatch(r"0|([\d.]+(ms|h|m|s))+", duration):
        raise Fatal(f'invalid value "{duration}": parse error')
    units = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
    return sum(float(number) * units[unit] for number, unit in re.findall(r"([\d.]+)(ms|h|m|s)", duration))
