"""Turns registries.yaml into containerd's hosts.toml files and credentials."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import yaml

from support.runtime import Fatal, Json, log, write

AUTH_FIELDS = {"username": "username", "password": "password", "auth": "auth", "identity_token": "identitytoken"}


def _prefix(pattern: str, replacement: str) -> str:
    """Only Rancher's containerd can rewrite. Ours can still put a prefix in front of every name."""
    kept = re.fullmatch(r"\^?([\w./-]*)\(\.[*+]\)\$?", pattern)
    if kept and replacement.endswith(ending := f"/{kept[1]}$1"):
        return replacement.removesuffix(ending)
    raise Fatal(f"the stand-in implements only rewrites that add a prefix, not {pattern}: {replacement}")


class Registries:
    def __init__(self, file: Path) -> None:
        self.mirrors: dict[str, Json] = {}
        self.configs: dict[str, Json] = {}
        if not file.exists():
            return
        log(f"Using private registry config file at {file}")
        try:
            content = yaml.safe_load(file.read_text()) or {}
            self.mirrors = {host: entry or {} for host, entry in (content.get("mirrors") or {}).items()}
            self.configs = {host: entry or {} for host, entry in (content.get("configs") or {}).items()}
        except (yaml.YAMLError, AttributeError) as error:
            raise Fatal(f"failed to load {file}: {error}") from error

    def _entry(self, endpoint: str, prefix: str = "") -> str:
        url = urlsplit(endpoint if "://" in endpoint else f"https://{endpoint}")
        path = f"{url.path.rstrip('/') or '/v2'}/{prefix}".rstrip("/")
        lines = [f'[host."{url.scheme}://{url.netloc}{path}"]', '  capabilities = ["pull", "resolve"]']
        if path != "/v2":
            lines.append("  override_path = true")
        return "\n".join([*lines, self._tls(url.netloc)])

    def _tls(self, host: str) -> str:
        tls, lines = (self.configs.get(host) or self.configs.get("*", {})).get("tls") or {}, []
        if tls.get("ca_file"):
            lines.append(f"  ca = {json.dumps([tls['ca_file']])}")
        if tls.get("cert_file"):
            lines.append(f"  client = {json.dumps([[tls['cert_file'], tls.get('key_file', '')]])}")
        if tls.get("insecure_skip_verify"):
            lines.append("  skip_verify = true")
        return "\n".join(lines) + "\n"

    def write_hosts(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
        for host, settings in self.configs.items():
            for path in filter(None, map((settings.get("tls") or {}).get, ("ca_file", "cert_file", "key_file"))):
                if not Path(path).exists():
                    log(f"Failed to get TLS config for registry {host}: open {path}: no such file", "error")
        for host in self.mirrors | self.configs:
            mirror = self.mirrors.get(host, {})
            endpoints = mirror.get("endpoint") or ([] if host == "*" else [host])
            prefixes = dict.fromkeys([*(_prefix(*rule) for rule in (mirror.get("rewrite") or {}).items()), ""])
            entries = [self._entry(endpoint, prefix) for endpoint in endpoints for prefix in prefixes]
            # The lines at the top are for the registry itself, which is asked last.
            write(folder / ("_default" if host == "*" else host) / "hosts.toml", "\n".join([self._tls(host), *entries]))

    def credentials(self, table: str) -> str:
        text = ""
        for host, settings in self.configs.items():
            if auth := settings.get("auth"):
                text += f"\n[{table}.registry.configs.{json.dumps(host)}.auth]\n"
                text += "".join(
                    f"  {to} = {json.dumps(str(auth[key]))}\n" for key, to in AUTH_FIELDS.items() if key in auth
                )
        return text
