"""The entries of rke2_charts, and the HelmChart that each stands for."""

from __future__ import annotations

import base64
import json
from typing import Any

from ...module_utils._base._data import Object, Values, Vars
from ...module_utils._rke2._own_charts import Chart, login_name
from .._base import _checks, _yaml
from .._base._errors import InvalidValue
from .._base._local_files import LocalFiles
from .._rke2.settings._charts import PACKAGED

_NAME = r"[a-z0-9]([a-z0-9-]{0,%d}[a-z0-9])?"
_URL = r"(https?|oci)://[^\s/@]+(/\S*)?"


def parse(entries: list[Any], local: LocalFiles) -> list[Chart]:
    checks = {
        "name": _checks.text(_NAME % 48, "Use up to 50 lower-case letters, digits and '-'."),
        "namespace": _checks.text(_NAME % 61, "Use up to 63 lower-case letters, digits and '-'."),
        "chart": _checks.text(rf"\w[\w.-]*|{_URL}", "Write its name in the repo, or its whole URL with no password."),
        "repo": _checks.text(_URL, "Write an https:// or oci:// URL. Give a login in username and password."),
        "version": _checks.text(r"v?\d+(\.\d+){0,2}([-+_][\w.+-]+)?", 'Write one version in quotes, such as "1.2.0".'),
        "values": _values,
        "username": lambda value: _checks.secret(str(value) if isinstance(value, int) else value),
        "password": _checks.secret,
        "ca_file": lambda name: local.read(str(name)),
        "plain_http": _checks.flag,
        "wait": _checks.flag,
        "state": _checks.choice("present", "absent"),
    }
    checked = {entry["name"]: entry for entry in _checks.named(entries, checks)}
    found = []
    for name in (str(entry["name"]) for entry in entries):
        try:
            found.append(_chart(checked[name]))
        except InvalidValue as error:
            raise InvalidValue(f'entry "{name}" {error}') from None
    return found


def _values(written: Any) -> Values:
    values = _yaml.map_as_go_reads(written) if isinstance(written, str) else written
    if not isinstance(values, dict):
        raise InvalidValue("is not a map. Write the chart's values below it.")
    # Helm reads every key as text.
    return dict(json.loads(json.dumps(values, default=str)))


def _chart(entry: Vars) -> Chart:
    name, values = entry["name"], entry.get("values", {})
    if name in PACKAGED or name.startswith("rke2-"):
        raise InvalidValue("has the name of one of RKE2's charts. Give those their values in rke2_chart_values.")
    if entry.get("state") == "absent":
        return Chart(name=name, present=False, wait=False, values={}, spec={}, login=None)
    spec: Object = {
        **_source(entry),
        "targetNamespace": entry.get("namespace", name),
        "createNamespace": True,
        "valuesContent": _yaml.dump(values) if values else "",
        "repoCA": entry.get("ca_file"),
        "plainHTTP": entry.get("plain_http"),
    }
    login, oci = _login(entry, spec["chart"]), spec["chart"].startswith("oci://")
    if login:
        spec["dockerRegistrySecret" if oci else "authSecret"] = {"name": login_name(name)}
    return Chart(name=name, present=True, wait=entry.get("wait", True), values=values, spec=spec, login=login)


def _source(entry: Vars) -> Object:
    chart, repo = str(entry.get("chart", entry["name"])), entry.get("repo", "").rstrip("/")
    if ("://" in chart) == bool(repo):
        raise InvalidValue("needs either a repo, or a chart that is a whole URL. Give one of them.")
    if "version" not in entry and not chart.startswith("http"):
        raise InvalidValue("has no version, so what it installs would depend on the day. Add one.")
    place = {"chart": f"{repo}/{chart}"} if repo.startswith("oci://") else {"chart": chart, "repo": repo}
    return {**place, "version": entry.get("version")}


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _login(entry: Vars, chart: str) -> Object | None:
    given = {key: entry[key] for key in ("username", "password") if key in entry}
    if len(given) == 1:
        raise InvalidValue("has only one of username and password. Give both.")
    if not given:
        return None
    if not chart.startswith("oci://"):
        return {"type": "kubernetes.io/basic-auth", "data": {key: _encoded(value) for key, value in given.items()}}
    config = {"auths": {chart.split("/")[2]: {"auth": _encoded(f"{given['username']}:{given['password']}")}}}
    return {"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": _encoded(json.dumps(config))}}
