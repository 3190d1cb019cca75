"""rke2_charts, from the inventory to the plan."""

import base64
import json

import pytest
import yaml
from planning import Site, settings

from ansible_collections.kubemesh.cluster.plugins.module_utils._rke2 import _own_charts

APP = {"name": "app", "repo": "https://charts.example.org", "version": "1.0.0"}


def parsed(**more):
    return settings("server", rke2_charts=[{**APP, **more}])["rke2_charts"][0]


def installed(**spec):
    site = Site(1, 0, rke2_charts=[APP]).converge()
    policy = site.plan().addons["charts"]["policy"]
    live = {
        "metadata": {"labels": {_own_charts.LABEL: "app"}},
        "spec": _own_charts.wanted_spec(parsed(), policy) | spec,
    }
    site.api["lists"] = {_own_charts.CHARTS: [live]}
    return site


def test_values_stay_text():
    values = {"a": "on", "b": "{{ x }}: [\n", "mode": 420}
    assert yaml.safe_load(parsed(values=values)["spec"]["valuesContent"]) == values


def test_an_oci_login_becomes_a_registry_secret_and_is_not_in_the_helm_chart():
    chart = parsed(repo="oci://registry.example.org:5000/charts", username="me", password="MARKER")
    assert chart["spec"]["chart"] == "oci://registry.example.org:5000/charts/app"
    assert "MARKER" not in str(chart["spec"])
    assert list(json.loads(base64.b64decode(chart["login"]["data"][".dockerconfigjson"]))["auths"]) == [
        "registry.example.org:5000"
    ]


@pytest.mark.parametrize(
    ("entries", "said"),
    [
        ([{**APP, "version": 1.10}], "in quotes"),
        ([{"name": "app", "repo": APP["repo"]}], "has no version"),
        ([{**APP, "repo": "https://me:MARKER@example.org"}], "username and password"),
        ([{**APP, "name": "rke2-cilium"}], "rke2_chart_values"),
        ([{**APP, "value": {}}], 'Did you mean "values"'),
        ([APP, APP], "app"),
    ],
)
def test_a_bad_entry_is_refused(entries, said):
    (problem,) = settings("server", rke2_charts=entries).problems
    assert said in problem
    assert "MARKER" not in problem


def test_the_plan_names_each_kind_of_change():
    assert installed().plan().addons["charts"]["changes"] == []
    assert installed(version="0.9.0").plan().addons["charts"]["changes"] == ["change app from 0.9.0 to 1.0.0"]
    assert installed(valuesContent="a: 1").plan().addons["charts"]["changes"] == ["reconfigure app"]
    assert "A release cannot move" in installed(targetNamespace="other").refusal()


def test_somebody_else_s_helm_chart_is_not_taken_over():
    site = Site(1, 0, rke2_charts=[APP]).converge()
    site.api["charts"] = ["app"]
    assert "hand it over" in site.refusal()
