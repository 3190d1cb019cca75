"""Patches, maintenance and host files in the plan."""

import json

import pytest
from planning import Site, settings

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.plan import _plan_text

AWAY = {"rke2_maintenance": True}
NOTHING = {"packages": [], "driver": [], "reboot": [], "begun": False, "problem": ""}


class Patching(Site):
    def __init__(self, *args, **variables):
        super().__init__(*args, **variables)
        self.pending = {}

    def cluster(self, limit=None):
        cluster = super().cluster(limit)
        for name, host in cluster.hosts.items() if self.pending else ():
            host.pending = {**NOTHING, **self.pending.get(name, {})}
        return cluster


def test_servers_are_patched_one_by_one_and_agents_in_batches():
    site = Patching(3, 4, rke2_batch_size=2).converge()
    site.pending = {name: {"packages": ["libc6"]} for name in site.seen if name != "s2"}
    assert [wave[1:] for wave in site.order()] == [("s1",), ("s3",), ("a1", "a2"), ("a3", "a4")]
    assert all(steps.drain for steps in site.plan().hosts.values() if steps.patch)


def test_no_server_is_patched_while_etcd_cannot_spare_it():
    site = Patching(3, 0).converge()
    site.pending = {"s1": {"packages": ["libc6"]}}
    site.stop("s3")
    site.unreachable.add("s3")
    assert "quorum" in site.refusal()


def test_a_host_that_may_not_reboot_is_named_and_left():
    site = Patching(1, 1, rke2_patch_reboot="never").converge()
    site.pending = {"a1": {"reboot": ["the kernel 7"]}}
    assert site.order() == []
    assert any("a1: it needs a reboot (the kernel 7)" in note for note in site.plan().notes)


def test_an_interrupted_reboot_of_every_host_goes_on_with_those_that_are_left():
    site = Patching(1, 2, rke2_patch_reboot="always").converge()
    site.pending = {"a2": {"begun": True, "reboot": ["rke2_patch_reboot is always"]}}
    assert [wave[1:] for wave in site.order()] == [("a2",)]


def in_maintenance(site, name):
    record = {"format": 1, "host": name, "cordoned": True, "drained": True}
    site.nodes[name].update(maintenance=json.dumps(record), unschedulable=True)
    site.host_variables[name] = AWAY


def test_a_node_in_maintenance_gets_none_of_the_changes_until_it_is_back():
    site = Site(1, 2).converge()
    in_maintenance(site, "a1")
    site.variables["rke2_agent_config"] = {"debug": True}
    assert site.order() == [("restart", "a2")]
    del site.host_variables["a1"]
    assert "end its maintenance" in _plan_text.per_host(site.plan())["a1"]


def test_a_node_that_is_already_off_is_cordoned_and_not_drained():
    site = Site(1, 1).converge()
    site.unreachable.add("a1")
    site.nodes["a1"]["ready"] = False
    site.host_variables["a1"] = AWAY
    plan = site.plan()
    assert [(move["name"], move["drain"]) for move in plan.maintenance] == [("a1", False)]
    assert (plan.nodes["a1"]["status"], plan.nodes["a1"]["error"]) == ("maintenance", "")


def test_a_server_in_maintenance_outside_the_limit_still_keeps_the_others_from_restarting():
    site = Site(3, 0).converge()
    in_maintenance(site, "s3")
    site.host_variables["s1"] = {"rke2_host_config": {"debug": True}}
    assert "while s3 is in maintenance" in site.refusal(["s1"])


def test_a_stopped_service_is_the_first_thing_that_verify_says():
    site = Site(1, 1).converge()
    site.stop("a1")
    site.rke2("a1")["last_words"] = ["level=fatal msg=gone"]
    node = site.plan(parts=()).nodes["a1"]
    assert node["status"] == "STOPPED"
    assert node["error"].startswith("rke2-agent is inactive")
    assert "msg=gone" in node["error"]


def test_two_nics_on_one_network_draw_a_note():
    site = Site(1, 0, rke2_node_interface="eth0")
    addresses = site.seen["s1"]["machine"]["addresses"]
    assert not any("Bond them" in note for note in site.plan().notes)
    addresses.append({**addresses[0], "address": "203.0.113.99", "interface": "eth1"})
    assert any("eth0 and eth1 are on one network" in note for note in site.plan().notes)


def test_el_10_gets_the_running_kernel_s_netfilter_modules():
    site = Site(1, 0)
    machine = site.seen["s1"]["machine"]
    machine.update(kernel="6.12.0-55.el10_0.x86_64", package_manager="dnf")
    machine["modules"]["br_netfilter"] = "missing"
    steps = site.plan().hosts["s1"]
    assert steps.packages["first"] == ["kernel-modules-extra-6.12.0-55.el10_0.x86_64"]
    assert "br_netfilter" in steps.kernel["modules"]


def test_an_edit_of_a_host_file_restarts_and_a_new_mode_does_not():
    site = Site(1, 0, rke2_host_files=[{"dest": "/etc/ca.crt", "content": "one"}]).converge()
    assert site.order() == []
    site.variables["rke2_host_files"] = [{"dest": "/etc/ca.crt", "content": "one", "mode": "0644"}]
    assert site.order() == [("refresh", "s1")]
    site.variables["rke2_host_files"] = [{"dest": "/etc/ca.crt", "content": "two"}]
    assert site.plan().hosts["s1"].reasons == ["changed /etc/ca.crt"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({"dest": "ca.crt", "content": "x"}, "absolute path"),
        ({"dest": "/etc/rancher/rke2/../rke2/config.yaml", "content": "x"}, "belongs to RKE2"),
        ({"dest": "/etc/ca.crt"}, "either src or content"),
        ({"dest": "/etc/ca.crt", "content": "x", "mode": 420}, "octal mode in quotes"),
        ({"dest": "/etc/ca.crt", "content": "x" * (2 << 20)}, "larger than 1 MiB"),
    ],
)
def test_a_bad_host_file_is_refused(entry, said):
    assert said in settings("server", rke2_host_files=[entry]).problems[0]
