"""Fault 19: from ansible-core 2.19 on, a condition that is not a boolean is an error, also on a rare path."""

from pathlib import Path

import jinja2
import pytest
import yaml
from jinja2 import nodes

ROOT = Path(__file__).resolve().parents[2]
KEYWORDS = ("when", "failed_when", "changed_when", "until")
# What a condition may use bare: Ansible's own booleans, and the fields that our typed code gives as bool.
FLAGS = {
    *("ansible_check_mode", "__rke2_operations_is_first", "__rke2_operations_is_server"),
    *(
        "admit",
        "at_start",
        "drain",
        "enable",
        "has_work",
        "in_cluster",
        "install",
        "lease",
        "look_again",
        "may_roll_back",
    ),
    *("reboot_at_turn", "tokens", "vip", "write", "first_slurm", "slurm", "wait", "report", "again"),
    *("first", "no_network"),
}


def conditions(data):
    if isinstance(data, dict):
        for key in data.keys() & KEYWORDS:
            yield from data[key] if isinstance(data[key], list) else [data[key]]
        data = list(data.values())
    for item in data if isinstance(data, list) else []:
        yield from conditions(item)


def is_boolean(node):
    if isinstance(node, (nodes.And, nodes.Or)):
        return is_boolean(node.left) and is_boolean(node.right)
    if isinstance(node, nodes.Filter):
        return node.name == "bool" or (node.name == "default" and all(map(is_boolean, (node.node, *node.args))))
    if isinstance(node, nodes.Const):
        return isinstance(node.value, bool)
    name = getattr(node, "attr", None) or getattr(node, "name", None)
    return isinstance(node, (nodes.Compare, nodes.Test, nodes.Not)) or name in FLAGS


def parsed(condition):
    return jinja2.Environment().parse(f"{{{{ {condition} }}}}").body[0].nodes[0]


@pytest.mark.parametrize("condition", ["rke2_token", "x.hosts | length", "x.drain | default('')", "a == 1 and x.path"])
def test_text_and_numbers_are_not_taken_for_booleans(condition):
    assert not is_boolean(parsed(condition))


def test_every_condition_is_a_real_boolean():
    files = [*ROOT.glob("roles/*/tasks/*.yml"), *ROOT.glob("playbooks/*.yml")]
    found = [(path.name, condition) for path in files for condition in conditions(yaml.safe_load(path.read_text()))]
    assert len(found) > 50
    assert [(name, condition) for name, condition in found if not is_boolean(parsed(condition))] == []
