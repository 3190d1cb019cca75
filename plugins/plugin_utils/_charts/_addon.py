"""The user's own Helm charts: those of rke2_charts, and the HelmCharts in rke2_manifests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from ...module_utils._base._data import Object
from ...module_utils._rke2 import _manifests, _own_charts
from ...module_utils._rke2._own_charts import LABEL, NAMESPACE, Chart, Placed
from .._base import _masking, _yaml
from .._base._checks import Check
from .._base._errors import some
from .._base._local_files import LocalFiles
from .._rke2.plan._addon import Addon, Needs
from .._rke2.plan._plan import Share
from .._rke2.plan._planning import Planning
from .._rke2.plan._state import Cluster, Findings
from .._rke2.settings import _charts
from .._rke2.settings._inventory import Inventory, Problem
from . import _entries


class ChartShare(Share):
    policy: str
    placed: list[Placed]


class Charts(Addon[ChartShare]):
    name, title = "charts", "Charts"
    has_role = False
    cluster_wide = ("rke2_charts",)
    lists = (_own_charts.CHARTS, _own_charts.LOGINS)

    def refiners(self, local: LocalFiles) -> Mapping[str, Check]:
        return {"rke2_charts": lambda entries: _entries.parse(entries, local)}

    def problems(self, inventory: Inventory) -> Iterator[Problem]:
        placed = _placed(inventory.leading["rke2_manifests"])
        for chart in inventory.leading["rke2_charts"]:
            if (NAMESPACE, chart["name"]) in placed:
                yield "", f'rke2_charts has "{chart["name"]}", and so has a HelmChart in rke2_manifests. Keep one.'

    def plan(self, run: Planning) -> ChartShare | None:
        cluster, policy = run.cluster, _charts.failure_policy(run.chart_version)
        if cluster.leading.role != "server" or not run.verifies("rke2_server"):
            return None
        charts: list[Chart] = cluster.leading["rke2_charts"]
        if dropped := sorted(_live(cluster, _own_charts.CHARTS).keys() - {chart["name"] for chart in charts}):
            fix = "To uninstall one, list it with `state: absent`."
            run.findings.note(None, f"Charts that have left rke2_charts stay installed: {some(dropped)}. {fix}")
        changes = [change for chart in charts if (change := _change(chart, policy, cluster, run.findings))]
        in_force = {name: text for name, text in run.manifests.items() if name.startswith(_manifests.EXTRA_PREFIX)}
        # Slurm chooses its StorageClass for good, and a chart's pods may make theirs only once they run.
        placed = [Placed(namespace=where, name=name, pods=run.plan.first_slurm) for where, name in _placed(in_force)]
        if not (changes or placed or any(chart["present"] for chart in charts)):
            return None
        hosts = [cluster.inventory.leading_host]
        return ChartShare(hosts=hosts, changes=changes if run.parts else [], policy=policy, placed=placed)

    def diffs(self, cluster: Cluster, share: ChartShare) -> list[dict[str, str]]:
        live, found = _live(cluster, _own_charts.CHARTS), []
        for chart in cluster.leading["rke2_charts"] if share["changes"] else []:
            before = [_own_charts.spec_of(live[chart["name"]])] if chart["name"] in live else []
            after = [_own_charts.wanted_spec(chart, share["policy"])] if chart["present"] else []
            found += _masking.diff(f"the chart {chart['name']}", before, after)
        return found

    def download(self, cluster: Cluster, needs: Needs) -> None:
        if specs := [chart["spec"] for chart in cluster.leading["rke2_charts"] if chart["present"]]:
            needs.objects += [{"kind": "HelmChart", "spec": spec} for spec in specs]
            needs.notes.append("The images of the charts in rke2_charts are not listed.")


def _live(cluster: Cluster, path: str) -> dict[str, Object]:
    return {item["metadata"]["labels"][LABEL]: item for item in cluster.listed(path)}


def _placed(manifests: Mapping[str, str]) -> list[tuple[str, str]]:
    documents = (each for text in manifests.values() if "HelmChart" in text for each in _yaml.load_as_go_does(text))
    items = (item for each in documents for item in each.get("items") or [each])
    named = (item.get("metadata") or {} for item in items if item.get("kind") == "HelmChart")
    return [(str(metadata.get("namespace") or "default"), str(metadata.get("name"))) for metadata in named]


def _change(chart: Chart, policy: str, cluster: Cluster, findings: Findings) -> str:
    name = chart["name"]
    live, login = (_live(cluster, path).get(name) for path in Charts.lists)
    if live is None and name in cluster.charts:
        findings.refuse(
            None,
            f'rke2_charts has "{name}", and a HelmChart of that name is not from there. Choose another name, or hand '
            f"it over: kubectl -n {NAMESPACE} label helmchart {name} {LABEL}={name}",
        )
    if not chart["present"]:
        if live:
            findings.announce(None, f"Uninstalling {name} deletes its objects, and may delete its volumes' data.")
        return f"uninstall {name}" if live or login else ""
    before, after = _own_charts.spec_of(live), _own_charts.wanted_spec(chart, policy)
    if live is None:
        return f"install {name} {after.get('version', '')}".strip()
    if (namespace := before.get("targetNamespace", NAMESPACE)) != after["targetNamespace"]:
        findings.refuse(
            None,
            f'rke2_charts puts "{name}" in the namespace {after["targetNamespace"]}, and it is installed in '
            f"{namespace}. A release cannot move. Put the namespace back, or first run with `state: absent`.",
        )
    if before.get("version") != after.get("version"):
        return f"change {name} from {before.get('version', 'its version')} to {after.get('version', after['chart'])}"
    return f"reconfigure {name}" if before != after or _own_charts.login_of(login) != chart["login"] else ""
