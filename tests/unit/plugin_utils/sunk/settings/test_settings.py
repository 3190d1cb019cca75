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
    ],
)
def test_a_mistake_is_named_once_with_its_fix_and_no_secret(variables, said):
    (problem,) = resolve(**variables)[1]
    assert said in problem
    assert "MARKER" not in problem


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
