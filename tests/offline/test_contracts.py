"""What the roles and the Python code expect of each other, which no type checker sees."""

import ast
import re
import subprocess

import pytest
import yaml
from jinja2 import nodes
from offline import ROOT
from task_files import everything, expressions, may_be_none, parsed, type_of

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._addons import ADDONS

FORMAT_1 = "9581749"
PUBLIC = {"cilium_status", "node_gpu_facts", "rke2_token", "slurm_lock", "slurm_verify"}


def faults(tree):
    for node in tree.find_all((nodes.Getattr, nodes.Getitem, nodes.Filter)):
        try:
            if isinstance(node, nodes.Filter) and node.name == "length" and may_be_none(type_of(node.node)):
                yield f"the length of {node.node.attr}, which may be none"
            type_of(node)
        except KeyError as error:
            yield f"no field {error}"


@pytest.mark.parametrize(
    "text", ["__rke2_plan.hosts[x].drained", "__rke2_plan.addons.l2", "__rke2_plan.lease | length"]
)
def test_a_field_that_the_plan_lacks_is_noticed(text):
    assert list(faults(nodes.Output([parsed(text)])))


def test_tasks_read_only_fields_that_the_types_have():
    assert {(path.relative_to(ROOT), fault) for path, tree in expressions() for fault in faults(tree)} == set()


def test_every_internal_variable_that_is_read_is_set_somewhere():
    given = {value if key in ("register", "loop_var", "index_var") else key for _, key, value in everything()}
    in_tasks = {node.name for _, tree in expressions() for node in tree.find_all(nodes.Name)}
    trees = (ast.parse(path.read_text()) for path in ROOT.glob("plugins/**/*.py"))
    in_python = {node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)}
    results = {f"__{addon.name}_result" for addon in ADDONS if addon.has_role}
    read = {name for name in in_tasks | in_python | results if re.fullmatch(r"__[a-z0-9_]*[a-z0-9]", str(name))}
    assert len(read) > 60
    assert read - given == set()


def steps(tasks):
    """The roles and task files that these tasks bring in, with the role rke2's own groupings spelt out."""
    for task in tasks:
        role = task.get("ansible.builtin.include_role") or task.get("ansible.builtin.import_role") or {}
        file = task.get("ansible.builtin.import_tasks") or task.get("ansible.builtin.include_tasks") or ""
        name = role.get("name", "rke2").rpartition(".")[2]
        step = name if name != "rke2" else role.get("tasks_from") or file.removesuffix(".yml")
        if step in ("begin", "converge"):
            yield from steps(yaml.safe_load((ROOT / f"roles/rke2/tasks/{step}.yml").read_text()))
        elif step:
            yield step
        yield from steps([*task.get("block", []), *task.get("always", [])])


def test_site_yml_names_the_roles_in_order_and_the_role_rke2_runs_the_same():
    _, *plays = yaml.safe_load((ROOT / "playbooks/site.yml").read_text())
    site = list(steps(task for play in plays for task in play["tasks"]))
    roles = [name for name in site if (ROOT / "roles" / name).is_dir()]
    assert roles == ["rke2_server", "rke2_agent", "cilium_l2", "nvidia_gpu", "sunk", "flux"]
    assert ", ".join(roles) in (ROOT / "site.yml").read_text()
    own = list(steps(yaml.safe_load((ROOT / "roles/rke2/tasks/main.yml").read_text())))
    assert [step for step in own if step != "patch_look"] == [step for step in site if step not in roles[2:]]


def test_the_tasks_at_which_scenarios_kill_a_run_exist():
    """Each run picks only some of them, so a renamed task could go unnoticed there."""
    banners = [f"{value}]" for _, key, value in everything() if key == "name"]
    chaos = re.findall(r'\("([^"]+)", \d, \d\)', (ROOT / "molecule/chaos/tests/test_chaos.py").read_text())
    assert len(chaos) > 5
    assert [task for task in chaos if not any(task in banner for banner in banners)] == []


def test_ansible_doc_marks_every_module_as_internal_but_the_public_ones():
    unmarked = {
        path.stem
        for path in ROOT.glob("plugins/modules/*.py")
        if 'short_description: "Internal: ' not in path.read_text()
    }
    assert unmarked == PUBLIC


def test_every_released_name_is_still_there():
    def git(*args):
        return subprocess.run(["git", *args], cwd=ROOT, check=True, capture_output=True, text=True).stdout

    def variables(text):
        return {name for entry in yaml.safe_load(text)["argument_specs"].values() for name in entry.get("options", {})}

    files = git("ls-tree", "-r", "--name-only", FORMAT_1).split()
    routed = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    redirected = [name for name, route in routed.items() if "redirect" in route]
    named = [
        file
        for file in files
        if re.fullmatch(r"playbooks/.*|roles/\w+/tasks/main.yml|plugins/(modules|filter|lookup)/.*", file)
    ]
    assert [file for file in named if not (ROOT / file).exists() and (ROOT / file).stem not in redirected] == []
    for file in (file for file in files if file.endswith("argument_specs.yml")):
        assert variables(git("show", f"{FORMAT_1}:{file}")) <= variables((ROOT / file).read_text())


def test_a_module_that_works_for_other_hosts_catches_the_loss_of_its_own():
    """With run_once, Ansible ends the play on an unreachable host, whatever ignore_unreachable says."""

    def shared(tasks, inherited=False):
        for task in tasks:
            for_others = inherited or "run_once" in task or "delegate_to" in task
            yield from (key.rpartition(".")[2] for key in task if for_others and key.startswith("kubemesh."))
            yield from shared([t for part in ("block", "rescue", "always") for t in task.get(part, [])], for_others)

    files = [path for path in ROOT.glob("roles/*/tasks/*.yml") if path.parts[-3] not in ("gke", "sunk", "flux")]
    used = {name for path in files for name in shared(yaml.safe_load(path.read_text()))}
    routed = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["plugin_routing"]["modules"]
    assert len(used) > 20
    assert used - routed.keys() - {path.stem for path in ROOT.glob("plugins/action/*.py")} == set()
