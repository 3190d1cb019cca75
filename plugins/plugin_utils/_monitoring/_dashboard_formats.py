"""A dashboard as Grafana and as Cloud Monitoring want it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ...module_utils._base._data import Object
from ._dashboards import Dashboard, Panel

# Grafana's name for each unit, and Cloud Monitoring's.
_UNITS = {
    "": ("none", "1"),
    "percent": ("percent", "%"),
    "bytes": ("bytes", "By"),
    "bytes/s": ("Bps", "By/s"),
    "seconds": ("s", "s"),
    "celsius": ("celsius", "Cel"),
    "watts": ("watt", "W"),
}
_LABEL = re.compile(r"\{(\w+)\}")
_DATA_SOURCE = {"type": "prometheus", "uid": "${datasource}"}


def _tiles(board: Dashboard, scale: int) -> Iterator[tuple[Panel, int, int, int, int]]:
    """Each panel with x, y, width and height, on a grid of 24 * scale columns."""
    y = 0
    for row in board.rows:
        width, height = 24 * scale // len(row), (4 if row[0].form == "number" else 8) * scale
        for index, panel in enumerate(row):
            yield panel, index * width, y, width, height
        y += height


def _grafana_panel(panel: Panel) -> Object:
    number = panel.form == "number"
    defaults: Object = {"unit": _UNITS[panel.unit][0], "min": 0}
    if panel.if_empty:
        defaults["noValue"] = panel.if_empty
    if panel.form == "stack":
        defaults["custom"] = {"stacking": {"mode": "normal"}, "fillOpacity": 30}
    targets = [
        {
            "refId": chr(ord("A") + index),
            "datasource": _DATA_SOURCE,
            "expr": query.promql,
            "legendFormat": _LABEL.sub(r"{{\1}}", query.legend),
            "instant": number,
            "range": not number,
        }
        for index, query in enumerate(panel.queries)
    ]
    return {
        "type": "stat" if number else "timeseries",
        "title": panel.title,
        "datasource": _DATA_SOURCE,
        "fieldConfig": {"defaults": defaults, "overrides": []},
        "options": {"colorMode": "none"} if number else {"tooltip": {"mode": "multi"}},
        "targets": targets,
    }


def grafana(board: Dashboard) -> Object:
    return {
        "uid": f"kubemesh-slurm-{board.name}",
        "title": board.title,
        "tags": ["kubemesh", "slurm"],
        "schemaVersion": 39,
        "editable": False,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "links": [{"type": "dashboards", "tags": ["kubemesh", "slurm"], "title": "Slurm", "keepTime": True}],
        # Another team's Grafana has its own name for its Prometheus.
        "templating": {
            "list": [{"name": "datasource", "label": "Prometheus", "type": "datasource", "query": "prometheus"}]
        },
        "panels": [
            {"id": index, "gridPos": {"x": x, "y": y, "w": width, "h": height}, **_grafana_panel(panel)}
            for index, (panel, x, y, width, height) in enumerate(_tiles(board, 1), 1)
        ],
    }


def _widget(panel: Panel) -> Object:
    queries = [{"prometheusQuery": query.promql, "unitOverride": _UNITS[panel.unit][1]} for query in panel.queries]
    if panel.form == "number":
        return {"title": panel.title, "scorecard": {"timeSeriesQuery": queries[0]}}
    data_sets = [
        {
            "timeSeriesQuery": series,
            "plotType": "STACKED_AREA" if panel.form == "stack" else "LINE",
            "legendTemplate": _LABEL.sub(r"${labels.\1}", query.legend),
            "targetAxis": "Y1",
        }
        for series, query in zip(queries, panel.queries)
    ]
    return {"title": panel.title, "xyChart": {"dataSets": data_sets}}


def cloud_monitoring(board: Dashboard, cluster: str) -> Object:
    """A project's dashboards share one list, so the title names the cluster."""
    tiles = []
    for panel, x, y, width, height in _tiles(board, 2):
        place = {"xPos": x, "yPos": y, "width": width, "height": height}
        # The API leaves zeros out of its answers.
        tiles.append({**{key: value for key, value in place.items() if value}, "widget": _widget(panel)})
    return {"displayName": f"{board.title} ({cluster})", "mosaicLayout": {"columns": 48, "tiles": tiles}}
