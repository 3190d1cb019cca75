"""Check the `nvidia_gpu_*` variables without contacting a host. Types and choices are the argument spec's job."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from ...module_utils._base._data import Vars
from .._base._errors import closest, some
from ._cluster import CHARTS

_SHARED = ("nvidia_gpu_mode", "nvidia_gpu_chart_repo", "nvidia_gpu_chart_version", "nvidia_gpu_chart_values")
_URL = r"(https?|file)://\S+"
_PASSWORD = re.compile(r"\w+://[^/]*@")
_FORMS = {
    "nvidia_gpu_driver_branch": (r"auto|[5-9]\d\d", '"auto" or a branch such as "580"'),
    "nvidia_gpu_toolkit_version": (r"(\d+\.\d+\.\d+(-\d+)?)?", 'a version such as "1.20.0"'),
    "nvidia_gpu_chart_version": (r"(v?\d+\.\d+\.\d+(-[\w.]+)?)?", 'an exact version such as "0.20.0"'),
    "nvidia_gpu_chart_repo": (r"((https?|oci)://\S+)?", "an https:// or oci:// URL"),
    "nvidia_gpu_driver_repo_url": (_URL, "an https://, http:// or file:// URL"),
    "nvidia_gpu_epel_url": (_URL, "an https://, http:// or file:// URL"),
    "nvidia_gpu_toolkit_repo_url": (_URL, "an https://, http:// or file:// URL"),
    "nvidia_gpu_driver_key_url": (f"({_URL})?", "an https://, http:// or file:// URL"),
    "nvidia_gpu_toolkit_key_url": (f"({_URL})?", "an https://, http:// or file:// URL"),
    "nvidia_gpu_test_image": (r"\S+", "the name of an image"),
}
# Values that the role derives per host; set for the whole chart, they would override or drop those.
_OWNED_VALUES = {
    "device_plugin": (("migStrategy",), ("config",)),
    "operator": (("mig",), ("devicePlugin", "config")),
}
_MAPS = {"device_plugin": ("image",), "operator": ("daemonsets", "devicePlugin")}


def _lookup(values: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        values = values.get(key) if isinstance(values, Mapping) else None
    return values


def _older(version: Any, floor: str) -> bool:
    found, wanted = (re.match(r"v?(\d+)\.(\d+)\.(\d+)", str(text)) for text in (version, floor))
    return bool(found and wanted and list(map(int, found.groups())) < list(map(int, wanted.groups())))


def _chart_problems(settings: Vars) -> Iterator[str]:
    mode, values = settings["nvidia_gpu_mode"], settings["nvidia_gpu_chart_values"]
    plugin = CHARTS["device_plugin"]
    tag = ("image", "tag") if mode == "device_plugin" else ("devicePlugin", "version")
    for variable, version, chart in (
        ("nvidia_gpu_chart_version", settings["nvidia_gpu_chart_version"], CHARTS[mode]),
        (f"nvidia_gpu_chart_values.{'.'.join(tag)}", _lookup(values, tag), plugin),
    ):
        if _older(version, chart.oldest):
            yield (
                f'{variable} is "{version}", but a {chart.title} older than {chart.oldest} crashes on a GPU that '
                f"reports no memory, such as the GB10. Use {chart.oldest} or later."
            )
    for path in _OWNED_VALUES[mode]:
        if path[-1] in (parent if isinstance(parent := _lookup(values, path[:-1]), Mapping) else ()):
            yield (
                f"nvidia_gpu_chart_values sets {'.'.join(path)}, which the role derives for each host. "
                "Use nvidia_gpu_time_slices and nvidia_gpu_mig_strategy."
            )
    for key in _MAPS[mode]:
        if key in values and not isinstance(values[key], Mapping):
            yield f"nvidia_gpu_chart_values.{key} is {json.dumps(values[key], default=str)}. Give a map."
    parent = values if mode == "device_plugin" else values.get("daemonsets")
    if isinstance(parent, Mapping) and not isinstance(parent.get("tolerations", []), list):
        yield "nvidia_gpu_chart_values has tolerations that are not a list. Give a list; it is added to the role's."


def check_host(settings: Vars) -> list[str]:
    """Return the problems in one GPU host's settings."""
    found = [
        f'{variable} is "{settings[variable]}". Give {form}.'
        for variable, (pattern, form) in _FORMS.items()
        if not re.fullmatch(pattern, settings[variable]) and not _PASSWORD.match(settings[variable])
    ]
    found += [
        f"{variable} holds a password, which would be printed with the plan. "
        "Keep credentials in the package manager's own configuration on the host."
        for variable in _FORMS
        if _PASSWORD.match(settings[variable])
    ]
    if settings["nvidia_gpu_time_slices"] < 1:
        found.append(
            f"nvidia_gpu_time_slices is {settings['nvidia_gpu_time_slices']}. "
            "Give the number of pods per GPU; 1 means no sharing."
        )
    if settings["nvidia_gpu_mode"] in CHARTS:
        found += _chart_problems(settings)
    return found


def _disagreements(hosts: Mapping[str, Vars], *variables: str) -> Iterator[tuple[str, str]]:
    names = sorted(hosts)
    for variable in variables:
        if others := [name for name in names if hosts[name][variable] != hosts[names[0]][variable]]:
            yield (
                "",
                f"{variable} differs between {names[0]} and {some(others)}, and the cluster can have only one value. "
                "Set it once, in group_vars/all.",
            )


def problems(
    groups: Mapping[str, list[str]], nodes: Collection[str], hosts: Mapping[str, Vars]
) -> Iterator[tuple[str, str]]:
    """Yield (host, problem) pairs. `nodes` are all servers and agents; `hosts` are the settings in this run."""
    group = hosts[min(hosts)]["nvidia_gpu_group"]
    members = groups.get(group, [])
    yield from _disagreements(hosts, "nvidia_gpu_group")
    yield from _disagreements({name: hosts[name] for name in members if name in hosts}, *_SHARED)
    for name in members:
        if name not in nodes:
            yield name, f"is in {group} but is neither a server nor an agent. Add it to one of those groups too."
        elif name in hosts:
            yield from ((name, problem) for problem in check_host(hosts[name]))
    for name, listed in groups.items():
        if not members and set(listed) & set(nodes) and closest(name.lower().replace("-", "_"), [group], cutoff=0.92):
            yield "", f'The group "{name}" is not used. Did you mean "{group}"? If not, set nvidia_gpu_group.'
