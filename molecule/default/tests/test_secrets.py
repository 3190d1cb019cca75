"""Fault 14. It needs a first install, so it runs last and starts from blank hosts."""

import re

from lab_driver import DATA, STATE


def test_no_secret_is_in_the_output_the_fact_cache_or_a_file_that_others_can_read(lab):
    for name in ("server1", "agent1", "agent2"):
        lab.control("wipe", name)
    (STATE / "kubeconfig").unlink()
    cache = lab.scratch / "facts"
    secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "default"}}
    variables = {
        "rke2_server_config": {"etcd-s3-secret-key": "MARKER-s3"},
        "rke2_chart_values": {"rke2-ingress-nginx": {"password": "MARKER-chart"}},
        "rke2_manifests": [{"name": "secret", "content": {**secret, "stringData": {"key": "MARKER-manifest"}}}],
    }
    env = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": str(cache)}
    runs = [lab.site("-vvv", "--diff", variables=variables, env=env) for _ in range(2)]
    assert 0 < runs[0].executions["agent1"] <= 6  # the budget for a new agent, which only a first run can show
    output = "".join(run.output for run in runs)
    output += "".join(path.read_text() for path in cache.glob("*"))

    agent_password = lab.sh("server1", f"cat {DATA}/server/agent-token").rpartition(":")[2]
    admin_key = re.search(r"client-key-data: (\S{80})", (STATE / "kubeconfig").read_text())[1]
    assert "+node-name: server1" in output
    assert [text for text in ("MARKER", agent_password, admin_key) if text in output] == []
    for name in ("server1", "agent1"):
        search = f"grep -rlsE 'MARKER|{agent_password}' /etc /var/lib/kubemesh {DATA}/server /var/log /tmp /home"
        assert lab.sh(name, search + " || true") != ""
        assert lab.sh(name, f'runuser -u lab -- sh -c "{search}" || true') == ""
        assert "MARKER" not in lab.sh(name, "journalctl --no-pager")
