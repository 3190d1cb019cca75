"""The folders show the design only while imports go one way."""

import ast
from collections import Counter

import pytest
from offline import ROOT

PLUGINS = ROOT / "plugins"
# What each package may import, besides what those may.
BELOW = {
    "module_utils": {
        "_base": [],
        "_kube": ["_base"],
        "_host": ["_base"],
        "_rke2": ["_kube", "_host"],
        "_cilium": ["_kube"],
        "_gpu": ["_kube"],
        "_slurm": ["_kube"],
        "_gke": ["_base"],
        "_operations": ["_rke2", "_gpu", "_slurm"],
        "_diagnose": ["_rke2", "_cilium", "_slurm"],
        "_observe": ["_rke2", "_cilium", "_gpu", "_slurm"],
    },
    "plugin_utils": {
        "_base": [],
        "_rke2/settings": ["_base"],
        "_rke2/plan": ["_rke2/settings"],
        "_rke2/run": ["_rke2/plan"],
        "_api_vip": ["_rke2/plan"],
        "_cilium": ["_rke2/plan"],
        "_gpu": ["_rke2/plan"],
        "_charts": ["_rke2/plan"],
        "_addons": ["_api_vip", "_charts", "_cilium", "_gpu"],
        "_operations": ["_rke2/run", "_addons"],
        "_diagnose": ["_rke2/run", "_gpu"],
        "_rke2/_cluster_access": ["_rke2/settings"],
        "_monitoring": ["_base"],
        "_sunk/settings": ["_base", "_rke2/_cluster_access"],
        "_sunk/values": ["_sunk/settings", "_monitoring"],
        "_sunk/plan": ["_sunk/values"],
        "_sunk/run": ["_sunk/plan"],
        "_sunk/operations": ["_sunk/run"],
        "_gke": ["_sunk/run"],
        "_flux": ["_base", "_rke2/_cluster_access"],
        "_flux/tenants": ["_flux"],
        "_automation": ["_base"],
    },
}
# Whoever imports one of these gets nothing that lies behind it.
GATES = ("_addons", "_rke2/_cluster_access")


def package_of(path):
    """A package that is not listed is an add-on."""
    top, _, rest = path.relative_to(PLUGINS).with_suffix("").as_posix().partition("/")
    listed = [name for name in BELOW[top] if f"{rest}/".startswith(f"{name}/")]
    return top, max(listed, key=len, default="_gpu")


def reach(top, package):
    direct = BELOW[top][package]
    return {package, *direct, *(name for each in direct if each not in GATES for name in reach(top, each))}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
            yield from ([base / alias.name for alias in node.names] if base.is_dir() else [base])


def is_allowed(importer, imported):
    (top, package), (other_top, other) = package_of(importer), package_of(imported)
    return other in reach(top, package) if top == other_top else top == "plugin_utils"


@pytest.mark.parametrize(
    ("importer", "imported"),
    [
        ("module_utils/_rke2/_etcd", "plugin_utils/_base/_yaml"),
        ("plugin_utils/_rke2/settings/_keys", "plugin_utils/_rke2/plan/_state"),
        ("plugin_utils/_rke2/plan/_phases", "plugin_utils/_gpu/_addon"),
        ("plugin_utils/_flux/_settings", "plugin_utils/_rke2/settings/_settings"),
        ("plugin_utils/_operations/_reset", "plugin_utils/_cilium/_pools"),
    ],
)
def test_an_import_against_the_direction_is_noticed(importer, imported):
    assert not is_allowed(PLUGINS / importer, PLUGINS / imported)


def test_imports_go_one_way():
    edges = [(path, target) for path in PLUGINS.glob("*_utils/**/*.py") for target in imports(path)]
    assert len(edges) > 500
    wrong = [edge for edge in edges if not is_allowed(*edge)]
    assert [f"{one.relative_to(PLUGINS)} imports {other.relative_to(PLUGINS)}" for one, other in wrong] == []


def test_modules_import_nothing_of_the_controller():
    assert {package_of(target)[0] for path in PLUGINS.glob("modules/*.py") for target in imports(path)} == {
        "module_utils"
    }


def test_no_package_has_more_than_twenty_files():
    sizes = Counter(path.parent for path in PLUGINS.glob("*_utils/**/*.py"))
    assert {folder: size for folder, size in sizes.items() if size > 20} == {}
