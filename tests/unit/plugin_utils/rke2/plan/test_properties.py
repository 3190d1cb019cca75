"""Seeded: no state and no --limit yields a second bootstrap or a lost quorum."""

import random
from collections import Counter

import pytest
from planning import ETCD_ONLY, NEW, NOW, Site, blank

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run import _progress

SEEDS = range(500)


def damage(site, rng):
    for name in site.servers + site.agents:
        fault = rng.choices(
            ["none", "stopped", "service stopped", "off", "cut off", "wiped", "removed"], [14, 2, 1, 1, 1, 1, 1]
        )[0]
        if fault in ("stopped", "service stopped", "off"):
            site.stop(name, etcd_too=fault != "service stopped")
        if fault in ("off", "cut off"):
            site.unreachable.add(name)
        if fault in ("wiped", "removed"):
            site.wipe(name, forget=fault == "removed" and site.has_quorum() and len(site.etcd_members) > 1)
    site.variables["rke2_config"] = {"v": rng.randint(0, 1)}
    if rng.random() < 0.2:
        site.variables["rke2_version"] = NEW
    rng.shuffle(site.servers)


def etcd_answers(site, plan):
    """What each server's rke2_etcd would say now."""
    running = {name: name in site.etcd_running for name in site.servers}
    return [
        {"item": server, "healthy": up and site.has_quorum(), "members": site.etcd_members if up else None}
        for server in plan.servers
        if server["etcd"]
        for up in [running[server["host"]]]
    ]


def run(site, rng, seen):
    """One run under a random limit, which may be interrupted before or in the middle of any turn."""
    hosts = site.servers + site.agents
    plan = site.plan(rng.sample(hosts, rng.randint(1, len(hosts))) if rng.random() < 0.5 else None)
    seen["refused"] += bool(plan.refusals)
    site.prepare(plan)
    for wave in plan.waves:
        if wave.guarded and _progress.against_wave(plan, wave, etcd_answers(site, plan)):
            return
        seen[wave.role, wave.action] += 1
        if wave.action == "found":
            assert not site.unreachable.intersection(site.servers)
            assert not any(site.rke2(name)["etcd_data"] for name in site.servers)
            site.etcd_members, site.nodes = [], {}
        had_quorum = site.has_quorum()
        for name in wave.hosts:
            site.write_files(name, plan.hosts[name])
            assert wave.action == "found" or site.rke2(name)["etcd_data"] or "server" in plan.hosts[name].config
            if plan.hosts[name].action not in ("refresh", "defer"):
                site.stop(name)
        if len(site.etcd_members) >= 3:
            assert site.has_quorum() or not had_quorum
        if rng.random() < 0.1:
            return
        for name in wave.hosts:
            site.take_turn(name, plan.hosts[name])


def split(site, rng):
    """Add servers with no etcd, and take the API from some of the others."""
    for name in site.servers:
        if rng.random() < 0.7:
            site.host_variables[name] = {"rke2_host_config": ETCD_ONLY}
    for n, name in enumerate(rng.sample(["s0", "s8", "s9"], rng.randint(1, 2))):
        site.servers.append(name)
        site.seen[name] = blank(name, f"203.0.113.{100 + n}")
        site.host_variables[name] = {"rke2_host_config": {"disable-etcd": True}}


@pytest.mark.parametrize("shape", [lambda site, rng: None, split], ids=["full servers", "split servers"])
def test_no_state_and_no_limit_yields_a_second_bootstrap_or_a_lost_quorum(shape):
    seen = Counter()
    for seed in SEEDS:
        rng = random.Random(seed)
        site = Site(rng.choice([1, 2, 3, 3, 3, 4, 5]), rng.randint(0, 2), rke2_version=NOW)
        shape(site, rng)
        if rng.random() < 0.8:
            site.converge()
        try:
            for _ in range(2):
                damage(site, rng)
                run(site, rng, seen)
                run(site, rng, seen)
        except AssertionError as error:
            raise AssertionError(f"seed {seed}") from error
    # The property would also hold for a planner that refuses everything.
    assert min(seen["refused"], *(seen["server", action] for action in ("found", "join", "repair", "restart"))) > 50
