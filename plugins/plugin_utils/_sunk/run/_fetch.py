"""Getting the charts, and trying our values on them, before anything changes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from ansible import constants

from ....module_utils._base._errors import KubemeshError
from ..._base.kube import _helm
from ..plan._stages import Install, Step
from ..settings._types import Settings
from ..values import _charts
from ..values._charts import Chart

# Served by the time that a chart asks for them.
_OURS = ("cert-manager.io/v1", *(f"monitoring.coreos.com/v1{kind}" for kind in ("", "/PodMonitor", "/ServiceMonitor")))


class Charts:
    """They lie in Ansible's own temporary folder, which goes when the run ends."""

    def __init__(self, settings: Settings) -> None:
        login = settings["sunk_chart_repo_username"] or "", settings["sunk_chart_repo_password"] or ""
        source = settings["sunk_chart_mirror"] or settings["sunk_chart_repo"] or ""
        self.shelf = _helm.Shelf(constants.DEFAULT_LOCAL_TMP, {source: login} if all(login) else {})
        self.settings = settings
        self.problems: list[str] = []
        self._failed: set[str] = set()

    def fetch(self, chart: Chart) -> str | None:
        """One failure speaks for its source, whose other charts would each take as long to fail."""
        if chart.source in self._failed and "://" in chart.source:
            return None
        try:
            return self.shelf.fetch(chart.source, chart.name, chart.version)
        except KubemeshError as error:
            self._failed.add(chart.source)
            named = [name for name in ("sunk_chart_mirror", "sunk_chart_repo") if self.settings[name] == chart.source]
            fix = (
                f"Check {named[0]}, its login and the version." if named else "Without internet, set sunk_chart_mirror."
            )
            self.problems.append(
                f"Cannot get the chart {chart.name} {chart.version} from {chart.source}: {error}. {fix}"
            )
            return None

    def render(self, step: Install, version: str, apis: Iterable[str]) -> list[Any]:
        chart = step["chart"]
        try:
            return _helm.render(
                step["archive"], chart["release"], chart["namespace"], step["values"], version, {*apis, *_OURS}
            )
        except KubemeshError as error:
            self.problems.append(
                f"The chart {chart['name']} {chart['version']} cannot be installed with its values: {error}. "
                f"Check {step['key']} in sunk_chart_values, and the chart's version."
            )
            return []

    def provide(self, steps: Iterable[Step]) -> Iterator[Install]:
        """Gives each install its `archive`, and yields those that have one."""
        for step in steps:
            if step["do"] == "install":
                step["archive"] = self.fetch(Chart(**step["chart"])) or ""
                yield from [step] if step["archive"] else []

    def try_out(self, steps: Iterable[Step], version: str, apis: Iterable[str]) -> list[str]:
        """Fetches the charts that the steps install, and renders them. Returns the problems."""
        for step in self.provide(steps):
            # What SUNK's own charts ask of a live cluster is unknown.
            if not (self.settings["sunk_backend"] == "sunk" and step["key"] in ("operator", "slurm")):
                self.render(step, version, apis)
        return self.problems


def unreachable(settings: Settings) -> list[str]:
    """Of the charts that a blank cluster needs for Slurm itself."""
    charts, skipped = Charts(settings), ["moco"] if settings["sunk_database"] else []
    for key, chart in _charts.catalogue(settings).items():
        if key in ("cert-manager", "moco", *_charts.BACKEND) and key not in skipped:
            charts.fetch(chart)
    return charts.problems
