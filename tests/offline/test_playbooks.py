"""What the playbooks say with no host to reach."""

import json
import os
import re
import shutil

import pytest
from offline import GOOD, ROOT, play


@pytest.fixture
def inventory(tmp_path):
    def write(text, name="hosts"):
        (tmp_path / name).write_bytes(text.encode())
        return f"--inventory={tmp_path / name}"

    return write


@pytest.mark.parametrize("example", sorted(ROOT.glob("inventories/*")), ids=lambda path: path.name)
def test_every_example_is_valid_with_no_warning(example, tmp_path):
    rc, output = play("-i", next(example.glob("hosts*")), **(gke(tmp_path) if example.name == "gke" else {}))
    assert (rc, "WARNING]" in output) == (0, False), output


def gke(home):
    """It has no RKE2 host. Its variables are checked by the role's first task, which finds the stand-in on PATH."""
    (home / "play.yml").write_text(
        "- {hosts: localhost, gather_facts: false, tasks: [kubemesh.cluster.gke_settings: {}]}"
    )
    path = f"{ROOT}/tests/lab/standin/gcloud/bin:{os.environ['PATH']}"
    return {"playbook": str(home / "play.yml"), "PATH": path}


@pytest.mark.parametrize("playbook", ["playbooks/validate.yml", "site.yml"])
@pytest.mark.parametrize("text", ["", "[rke2_server]\ns1\n", "[rke2_servers]\n[rke2_agents]\na1\n"])
def test_no_servers_is_an_error_and_never_an_empty_success(inventory, playbook, text):
    rc, output = play(inventory(text), playbook=playbook)
    assert rc != 0
    assert "The group rke2_servers has no hosts" in output


def test_groups_can_be_renamed_in_the_inventory_and_other_hosts_are_left_alone(inventory):
    text = (
        "[nas]\nn1\n[masters]\ns1\n[workers]\na1\n[all:vars]\nrke2_servers_group=masters\nrke2_agents_group=workers\n"
    )
    rc, output = play(inventory(text))
    assert (rc, "servers: 1, agents: 1" in output, "n1" in output) == (0, True, False), output


def test_an_ini_file_as_people_type_it_and_awxs_strings_are_understood(inventory):
    text = (
        "[rke2_servers]  # control plane\r\n\ts1\tansible_host=203.0.113.1  rke2_node_taints=a=b:NoSchedule \r\n"
        "[all:vars]\r\nrke2_version = 'v1.34.3+rke2r1'\r\nrke2_drain=no\r\nrke2_config={\"debug\": true}\r\n"
        "cilium_l2_pools=203.0.113.200-203.0.113.209, 203.0.113.224/29\r\n"
    )
    rc, output = play(
        inventory(text), "-e", '{"rke2_timeout": "90", "rke2_api_address": "", "rke2_allow_restart": "false"}'
    )
    assert rc == 0, output


def test_all_problems_come_at_once_and_before_any_host_is_contacted(inventory):
    text = GOOD + "[all:vars]\nrke2_chanel=stable\nrke2_version=1.34\nrke2_token='{{ vault_token }}'\n"
    rc, output = play(inventory(text), playbook="site.yml")
    assert rc != 0
    assert "3 problems; nothing was changed" in output
    assert re.search("rke2_token cannot be evaluated: .*vault_token", output)
    assert "Observe" not in output


def test_why_a_host_cannot_be_reached_is_not_censored(inventory):
    rc, output = play(inventory(GOOD), "-e", "rke2_kubeconfig_path=", playbook="site.yml")
    assert rc != 0
    assert re.search(r"\[s1]: UNREACHABLE.*Network is unreachable", " ".join(output.split())), output
    assert output.count("Network is unreachable") == 1


def test_with_ansible_core_alone_the_user_is_told_what_to_install(inventory):
    rc, output = play(
        inventory(GOOD),
        playbook="site.yml",
        ANSIBLE_COLLECTIONS_SCAN_SYS_PATH="false",
        ANSIBLE_COLLECTIONS_PATH="collections",
    )
    assert rc != 0
    assert "ansible-galaxy collection install ansible.posix" in output


def test_a_plain_copy_runs_under_any_name(inventory, tmp_path):
    copy = tmp_path / "my cluster"
    shutil.copytree(ROOT, copy, symlinks=True, ignore=shutil.ignore_patterns(".*", "tests", "molecule"))
    links = copy / "collections/ansible_collections/kubemesh/cluster"
    assert {path.name: path.resolve().parent for path in links.iterdir()} == dict.fromkeys(
        ("meta", "playbooks", "plugins", "roles"), copy
    )
    rc, output = play(inventory(GOOD), cwd=copy)
    assert rc == 0, output


def test_a_strategy_that_would_break_the_order_is_refused(inventory):
    rc, output = play(inventory(GOOD), playbook="site.yml", ANSIBLE_STRATEGY="free")
    assert rc != 0
    assert "servers could restart together" in output


def test_a_host_without_python_is_named_with_the_cause(inventory):
    text = "[rke2_servers]\ns1 ansible_connection=local ansible_become=false ansible_python_interpreter=/no/python\n"
    rc, output = play(inventory(text), "--check", "-e", "rke2_kubeconfig_path=", playbook="site.yml")
    assert rc != 0
    assert re.search(r"\[s1]: FAILED.*/no/python", " ".join(output.split())), output


AS_TYPED = (
    "[all:vars]\nrke2_timeout=\nrke2_config='debug: true'\nnvidia_gpu_time_slices=\nsunk_timeout=\nflux_timeout=\n"
)


@pytest.mark.parametrize(
    ("role", "reached"),
    [
        *((role, "[s1]: UNREACHABLE") for role in ("rke2", "rke2_server", "cilium_l2", "nvidia_gpu")),
        ("sunk", "There is no kubeconfig"),
        ("flux", "flux_git_url is not set"),
    ],
)
def test_a_role_used_alone_takes_the_values_that_site_yml_takes(inventory, tmp_path, role, reached):
    (tmp_path / "own.yml").write_text(f"- {{hosts: all, gather_facts: false, roles: [kubemesh.cluster.{role}]}}")
    text = f"{GOOD}{AS_TYPED}rke2_kubeconfig_path={tmp_path}/none\n"
    _, output = play(inventory(text), playbook=str(tmp_path / "own.yml"))
    assert reached in " ".join(output.split()), output


@pytest.mark.parametrize("named", ["", "sunk_kubeconfig={}"])
def test_slurm_asks_the_inventorys_cluster_whatever_the_current_context(inventory, tmp_path, named):
    ports = {"kubemesh": 1, "production": 2}
    config = {
        "kind": "Config",
        "current-context": "production",
        "clusters": [
            {"name": name, "cluster": {"server": f"https://127.0.0.1:{port}"}} for name, port in ports.items()
        ],
        "contexts": [{"name": name, "context": {"cluster": name, "user": "me"}} for name in ports],
        "users": [{"name": "me", "user": {"token": "any"}}],
    }
    (path := tmp_path / "config").write_text(json.dumps(config))
    text = f"{GOOD}[all:vars]\nrke2_kubeconfig_path={path}\n{named.format(path)}\n"
    rc, output = play(inventory(text), "--check", "-e", "sunk_confirm=slurm", playbook="playbooks/sunk_remove.yml")
    assert rc != 0
    assert "API server: https://127.0.0.1:1 (context kubemesh)" in " ".join(output.split()), output
    assert "127.0.0.1:2" not in output


def test_an_unknown_operation_is_refused_and_not_taken_for_a_restore(inventory, tmp_path):
    begin = {"name": "kubemesh.cluster.rke2_operations", "tasks_from": "begin"}
    tasks = [{"import_role": begin, "vars": {"__rke2_operations_name": "restor"}}]
    (tmp_path / "own.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    rc, output = play(inventory(GOOD), playbook=str(tmp_path / "own.yml"))
    assert (rc != 0, 'There is no operation "restor"' in output) == (True, True), output


def test_a_number_that_stands_for_text_is_taken_as_it_was_typed(inventory, tmp_path):
    (tmp_path / "group_vars").mkdir()
    (tmp_path / "group_vars/all.yml").write_bytes(
        b"\xef\xbb\xbfrke2_token: 0123456\r\n"
        b"my_rack: &rack 010\r\n"
        b"rke2_node_labels: {rack: *rack, row: '{{ my_rack }}', slot: 7}\r\n"
        b"rke2_environment: {UMASK: 0027, V: 1.10}\r\n"
        b"rke2_config:\r\n  etcd-s3-secret-key: 12:34:56\r\n  write-kubeconfig-mode: 0640\r\n"
        b"rke2_chart_values: {rke2-coredns: {mode: 0644}}\r\n"
    )
    keep = {"content": "{{ found.kinds[0] | to_json }}", "dest": str(tmp_path / "settings.json")}
    read = {"kubemesh.cluster.rke2_validate": {"parts": "all"}, "register": "found"}
    tasks = [read, {"copy": keep, "delegate_to": "localhost"}]
    (tmp_path / "own.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
    rc, output = play(inventory(GOOD), playbook=str(tmp_path / "own.yml"))
    assert rc == 0, output
    found = json.loads((tmp_path / "settings.json").read_text())
    assert (found["problems"], found["values"]["rke2_token"]) == ([], "0123456")
    assert found["values"]["rke2_node_labels"] == {"rack": "010", "row": "010", "slot": "7"}
    assert found["values"]["rke2_environment"] == {"UMASK": "0027", "V": "1.10"}
    assert (found["config"]["etcd-s3-secret-key"], found["config"]["write-kubeconfig-mode"]) == ("12:34:56", "0640")
    assert found["values"]["rke2_chart_values"] == {"rke2-coredns": {"mode": 420}}


def test_a_password_that_reads_as_a_template_is_not_quoted(inventory):
    auth = {"configs": {"r.example": {"auth": {"password": "a{%MARKER b"}}}}
    variables = {"rke2_token": "p{{MARKER}}x", "rke2_registries": auth}
    text = json.dumps({"rke2_servers": {"hosts": {"s1": variables}}})
    rc, output = play(inventory(text, "hosts.yml"), "-vvv")
    assert (rc != 0, "MARKER" in output) == (True, False), output
    said = " ".join(output.split())
    assert re.search("rke2_registries cannot be evaluated.*!unsafe.*rke2_token cannot be evaluated.*!unsafe", said)


def test_a_refusal_is_printed_once_and_with_no_excerpt_of_a_task(inventory):
    rc, output = play(inventory(GOOD), "-e", "rke2_version=1.34", playbook="site.yml")
    assert (rc, output.count("which is no RKE2 release"), "Origin:" in output) == (2, 1, False), output


def test_a_long_failure_stays_on_one_line_so_that_it_can_be_searched_for(inventory, tmp_path):
    said = " ".join(["error: it's a long way"] * 10)
    task = {"kubemesh.cluster.show_failure": {"msg": said}, "vars": {"ansible_collection_name": "kubemesh.cluster"}}
    (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "s1", "gather_facts": False, "tasks": [task]}]))
    rc, output = play(inventory(GOOD), playbook=str(tmp_path / "play.yml"))
    assert (rc, output.count(said)) == (2, 1), output


def test_an_unknown_variable_with_our_prefix_draws_one_warning(inventory):
    text = f"{GOOD}[rke2_agents]\na[1:3] cilium_bgp_peers=x\n[all:vars]\nsunk_wishes=1\nmy_own=1\n"
    rc, output = play(inventory(text))
    assert (rc, re.findall(r"WARNING]: (\w+) is not a variable", output)) == (0, ["cilium_bgp_peers", "sunk_wishes"])


def test_each_host_gets_the_settings_that_a_task_of_its_own_would_see(inventory, tmp_path):
    (tmp_path / "host_vars").mkdir()
    (tmp_path / "host_vars/a2.yml").write_text("rack: r2\nrke2_timeout: 7\nrke2_drain: false\n")
    text = f"{GOOD}[rke2_agents]\na[1:3]\n203.0.113.9 rke2_node_ip='{{{{ ansible_host }}}}'\n[all:vars]\nrack=r1\n"
    keep = {"content": "{{ found | to_json }}", "dest": str(tmp_path / "found.json")}
    read = {"kubemesh.cluster.rke2_validate": {"parts": "all"}, "register": "found"}
    variables = {"rke2_node_labels": {"rack": "{{ rack }}"}, "rke2_timeout": 99}  # a play's beat a host's
    tasks = [read, {"copy": keep, "delegate_to": "localhost"}]
    own = {"hosts": "all", "gather_facts": False, "run_once": True, "vars": variables, "tasks": tasks}
    (tmp_path / "own.yml").write_text(json.dumps([own]))
    rc, output = play(inventory(text), playbook=str(tmp_path / "own.yml"))
    assert rc == 0, output
    found = json.loads((tmp_path / "found.json").read_text())
    values = {host: found["kinds"][member["kind"]]["values"] for host, member in found["hosts"].items()}
    seen = {host: (v["rke2_node_labels"]["rack"], v["rke2_timeout"], v["rke2_drain"]) for host, v in values.items()}
    assert seen == {**dict.fromkeys(values, ("r1", 99, True)), "a2": ("r2", 99, False)}
    assert values["203.0.113.9"]["rke2_node_ip"] == ["203.0.113.9"]
    assert found["hosts"]["a1"] == {"kind": found["hosts"]["a3"]["kind"], "ansible_host": "a1"}
