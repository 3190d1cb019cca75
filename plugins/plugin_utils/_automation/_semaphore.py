"""The jobs as a project for Semaphore."""

from __future__ import annotations

import json

from ...module_utils._base._data import Object
from ._jobs import JOBS, VARIABLES, Job, questions


def _template(job: Job) -> Object:
    survey = [
        {
            "name": question["variable"],
            **{key: question[key] for key in ("title", "description", "required")},
            "type": "enum" if question["choices"] else "",
            "values": [{"name": choice, "value": choice} for choice in question["choices"]],
        }
        for question in questions(job)
    ]
    return {
        "name": job.name,
        "description": job.description,
        "app": "ansible",
        "type": "",
        # Beside the top site.yml is a requirements.yml, which Semaphore would download before each task.
        "playbook": f"playbooks/{job.playbook.removeprefix('playbooks/')}",
        "repository": "kubemesh",
        "inventory": "cluster",
        # Newer releases read the list.
        "environment": "Runner",
        "environments": ["Runner"],
        "vaults": [{"name": "default", "type": "password", "vault_key": "Vault"}],
        "arguments": json.dumps([*["--check", "--diff"] * job.check, f"--extra-vars={json.dumps(VARIABLES)}"]),
        "allow_override_args_in_task": False,
        "survey_vars": survey,
    }


def project() -> Object:
    """A backup to restore. It can carry no key, and the repository's address and the hosts are the user's to give."""
    repository = {"git_url": "https://git.example.com/kubemesh-cluster.git", "git_branch": "main", "ssh_key": "None"}
    # A file of the repository has its group_vars and other files beside it, which a static inventory has not.
    inventory = {"type": "file", "inventory": "inventories/cluster/hosts", "ssh_key": "Hosts", "become_key": "Sudo"}
    keys = {"None": "none", "Hosts": "ssh", "Sudo": "login_password", "Vault": "login_password"}
    # Semaphore 2.10 passes no PATH to a task.
    path = {"PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"}
    return {
        "meta": {"name": "kubemesh", "alert": False, "max_parallel_tasks": 1, "type": ""},
        "keys": [{"name": name, "type": kind} for name, kind in keys.items()],
        "repositories": [{"name": "kubemesh", **repository}],
        "inventories": [{"name": "cluster", **inventory}],
        "environments": [{"name": "Runner", "json": "{}", "env": json.dumps(path)}],
        "views": [],
        "templates": list(map(_template, JOBS)),
    }
