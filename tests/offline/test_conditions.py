"""Fault 19: from ansible-core 2.19 on, a condition that is not a boolean is an error, also on a rare path."""

import pytest
from jinja2 import nodes
from task_files import conditions, parsed, type_of

# Variables that are conditions themselves, and the booleans of results that have no type.
FLAGS = {
    *("__rke2_changing", "__rke2_verifying", "__rke2_came_up", "__rke2_goes_on", "__rke2_downloads"),
    *("__rke2_operations_is_first", "__rke2_operations_is_server"),
    *("slurm", "flux", "wait", "report", "again", "deletes_cluster"),
}


def is_boolean(node):
    if isinstance(node, (nodes.And, nodes.Or)):
        return is_boolean(node.left) and is_boolean(node.right)
    if isinstance(node, nodes.Filter):
        return node.name == "bool" or (node.name == "default" and all(map(is_boolean, (node.node, *node.args))))
    if isinstance(node, nodes.Const):
        return isinstance(node.value, bool)
    if kind := type_of(node):
        return kind is bool
    name = getattr(node, "attr", None) or getattr(node, "name", None)
    return isinstance(node, (nodes.Compare, nodes.Test, nodes.Not)) or name in FLAGS


@pytest.mark.parametrize(
    "condition",
    ["rke2_token", "x.hosts | length", "__rke2_host.drain | default('')", "a == 1 and x.path", "__rke2_host.slurm"],
)
def test_text_and_numbers_are_not_taken_for_booleans(condition):
    assert not is_boolean(parsed(condition))


def test_every_condition_is_a_real_boolean():
    found = [(path.name, condition) for path, condition in conditions()]
    assert len(found) > 50
    assert [(name, condition) for name, condition in found if not is_boolean(parsed(condition))] == []
