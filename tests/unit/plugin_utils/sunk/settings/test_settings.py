"""Slurm's variables."""

import pytest
from slurm_planning import ADA, KEY, SUNK_7, SUNK_8, resolve
from typeguard import check_type

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.run import _login
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings import _users as _sunk_users
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.settings._types import Settings

LDAP = {"uri": "ldaps://ldap.example.com", "base": "dc=example,dc=com"}
DATABASE = {"host": "db.example.com", "user": "slurm", "password": "MARKER"}


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"sunk_backend": "sunk", "sunk_chart_version": "7.5.0"}, "SUNK needs sunk_chart_repo"),
        ({"sunk_chart_repo": "https://charts.example.com"}, "SUNK needs sunk_chart_version"),
        ({**SUNK_7, "sunk_chart_version": "2.11.0"}, "Set sunk_generation to 7 or 8"),
        ({**SUNK_7, "sunk_chart_version": 7.5}, "Put it in quotes"),
        ({"sunk_chart_version": "8.3.0"}, "For SUNK, set sunk_chart_repo"),
        ({"sunk_chart_mirror": "https://me:MARKER@charts.example.com"}, "holds credentials"),
        ({"sunk_profile": "prod"}, "Use one of: minimal, production"),
        ({"sunk_home_nfs": "nfs.slurm.svc.cluster.local:/"}, "knows no Service names"),
        ({"sunk_home_nfs": "nas:/home", "sunk_home_claim": "home"}, "Keep one"),
        ({"sunk_reserved_memory": "4096"}, "with its unit"),
        ({"sunk_node_groups": [{"name": "a"}]}, "either nodes or a selector"),
        ({"sunk_node_groups": [{"name": "a", "nodes": "n", "gpu": 1}]}, 'Did you mean "gpus"'),
        ({"sunk_users": ["ada"]}, "no ssh_keys"),
        ({"sunk_users": [{**ADA, "name": "root"}]}, "already use"),
        ({"sunk_users": [ADA, ADA]}, '"ada" twice'),
        ({"sunk_users": [{**ADA, "uid": 2001}, {**ADA, "name": "bob", "uid": 2001}]}, "has the uid 2001, and so has"),
        ({"sunk_users": [{**ADA, "ssh_keys": [KEY[:30]]}]}, "not a whole public key"),
        ({"sunk_users": [{**ADA, "ssh_keys": ["-----BEGIN OPENSSH PRIVATE KEY-----\nMARKER"]}]}, "holds a private key"),
        ({"sunk_database": {**DATABASE, "password": "MARKER#1"}}, "would cut it off"),
        ({**SUNK_7, "sunk_database": DATABASE}, "needs SUNK 8 or Slinky"),
        ({"sunk_ldap": {**LDAP, "password": "MARKER"}}, "both bind_dn and password"),
        ({"sunk_ldap": {**LDAP, "bind_dn": "cn=a", "password": "MARKER\n[domain/x]"}}, "not one line"),
        ({**SUNK_8, "sunk_ldap": {**LDAP, "group": "hpc", "client": "sssd"}}, "Use nsscache"),
        ({"sunk_health_checks": True}, "Set gcm in sunk_chart_versions"),
        ({"sunk_ldap": LDAP, "sunk_users": []}, "the whole directory could log in"),
        ({**SUNK_7, "sunk_ldap": {**LDAP, "group": "hpc"}}, "Add group_dn"),
        ({"sunk_partitions": [{"name": "a", "max_time": 90}]}, 'Write "4:00:00" for hours'),
        ({"sunk_partitions": [{"name": "a", "max_time": "1:30"}]}, 'Write "4:00:00" for hours'),
        ({"sunk_partitions": [{"name": "a", "default": True}, {"name": "b", "default": True}]}, "Keep one"),
        ({"sunk_partitions": [{"name": "a", "qos": ["hgih"]}], "sunk_qos": ["high"]}, 'Did you mean "high"'),
        ({"sunk_accounts": [{"name": "a", "parent": "b"}]}, "which is not listed"),
        ({"sunk_accounts": [{"name": "a", "parent": "b"}, {"name": "b", "parent": "a"}]}, "its own parent"),
        ({"sunk_accounts": ["physics"], "sunk_users": [{**ADA, "account": "phisics"}]}, 'Did you mean "physics"'),
        ({"sunk_qos": [{"name": "a", "preempt": ["b"]}, {"name": "b", "preempt": ["a"]}]}, "a preemption loop"),
        ({"sunk_slurm_conf": {"MaxArraySise": 1}}, 'Did you mean "MaxArraySize"'),
        ({"sunk_slurm_conf": {"MaxArraySize": "many"}}, "Use a whole number"),
        ({"sunk_slurm_conf": {"MailDomain": "a\nSlurmUser=root"}}, "with a line end"),
        ({"sunk_slurm_conf": {"ClusterName": "other"}}, "the chart already sets"),
        ({"sunk_prolog": "echo one\necho two"}, "no first line such as #!/bin/sh"),
        ({"sunk_epilog": "#!/bin/sh\n" + "#" * 200_000}, "longer than 128 KiB"),
        ({"sunk_mounts": [{"path": "/home/", "nfs": "nas:/a"}]}, "the pods need for themselves"),
        ({"sunk_mounts": [{"path": "/data", "nfs": "nas:/a", "claim": "b"}]}, "exactly one of"),
        ({"sunk_backup_mount": "/backups"}, "not under a path of sunk_mounts"),
        ({"sunk_login_address": "203.0.113.9", "cilium_l2_pools": ["203.0.113.200"]}, "none of cilium_l2_pools"),
        ({"sunk_users": [{**ADA, "sudo": True}]}, "login image lacks that program"),
        ({"sunk_users": [{**ADA, "groups": ["sudo"]}]}, "For sudo, set sudo: true"),
        ({"sunk_users": [{**ADA, "uid": 2001, "groups": [{"name": "ml", "gid": 2001}]}]}, "which ada has too"),
        ({"sunk_chart_values": {"slurm": {"slurmConfig": {"A": 1}}}}, "it is for SUNK 7. Use sunk_slurm_conf"),
        ({**SUNK_8, "sunk_chart_values": {"slurm": {"nodesets": {}}}}, "it is for Slinky"),
        ({"sunk_chart_values": {"slurm": {"controller": {"extraConfMap": {"MaxJobCont": 1}}}}}, '"MaxJobCount"'),
    ],
)
def test_a_mistake_is_named_once_with_its_fix_and_no_secret(variables, said):
    (problem,) = resolve(**variables)[1]
    assert said in problem
    assert "MARKER" not in problem


@pytest.mark.parametrize(
    ("written", "shown"),
    [("4:00:00", "04:00:00"), ("36:00:00", "1-12:00:00"), ("2-0", "2-00:00:00"), ("infinite", "UNLIMITED")],
)
def test_a_time_is_kept_as_slurm_shows_it(written, shown):
    assert resolve(sunk_qos=[{"name": "a", "max_time": written}])[0]["sunk_qos"][0]["max_time"] == shown


def test_files_are_read_from_a_path_with_a_space_and_as_windows_saves_them(tmp_path):
    (folder := tmp_path / "my keys").mkdir()
    (folder / "ada key.pub").write_text(f"{KEY}\r\n")
    (folder / "prolog").write_bytes(b"\xef\xbb\xbf#!/bin/sh\r\ntrue\r\n")
    settings, problems = resolve(
        sunk_users=[{"name": "ada", "ssh_keys": [str(folder / "ada key.pub")]}], sunk_prolog=str(folder / "prolog")
    )
    assert (problems, settings["sunk_users"][0]["ssh_keys"], settings["sunk_prolog"]) == (
        [],
        [KEY],
        "#!/bin/sh\ntrue\n",
    )


def test_a_surveys_strings_are_understood():
    written = {"sunk_users": f'[{{"name": "ada", "ssh_keys": "{KEY}", "uid": "2001"}}]', "sunk_monitoring": "no"}
    settings, problems = resolve(**written, sunk_drain_timeout="60", sunk_namespace="")
    assert problems == []
    assert (settings["sunk_users"][0]["uid"], settings["sunk_users"][0]["ssh_keys"]) == (2001, [KEY])
    assert [settings[f"sunk_{key}"] for key in ("monitoring", "drain_timeout", "namespace")] == [False, 60, "slurm"]


@pytest.mark.parametrize(("login", "name"), [("Ada", "ada"), ("root", "slurmuser"), ("", "slurmuser")])
def test_the_first_user_is_named_after_whoever_runs_ansible(login, name):
    assert _sunk_users.first_user(login, KEY)["name"] == name


def test_skypilots_entry_is_replaced_and_the_rest_of_the_file_stays():
    own = "Host other\n    HostName example.com"
    first = _login.skypilot_config(own, "slurm", {"host": "203.0.113.1", "port": 22}, "ada", "/my keys/id")
    second = _login.skypilot_config(first + "# mine\n", "slurm", {"host": "203.0.113.2", "port": 22}, "ada", "")
    assert 'IdentityFile "/my keys/id"' in first
    assert second.startswith(own + "\n") and second.endswith("# mine\n")
    assert (second.count("Host slurm"), "203.0.113.1" in second, "HostName 203.0.113.2" in second) == (1, False, True)


def test_the_settings_type_has_the_roles_variables_and_holds_their_values():
    ldap = {"uri": "ldap://ldap.example.com", "base": "dc=example,dc=com"}
    database = {"host": "db.example.com", "user": "slurm", "password": "secret"}
    for variables in ({}, {"sunk_users": ["ada"], "sunk_ldap": ldap, "sunk_database": database}):
        settings, problems = resolve(**variables)
        assert (problems, check_type(settings, Settings)) == ([], settings)
