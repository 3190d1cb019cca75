"""The one list of jobs for AWX and Semaphore. A question takes its wording and choices from the argument specs."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from ...module_utils._base._data import Object
from .._base import _spec


@dataclass(frozen=True)
class Job:
    name: str
    playbook: str
    description: str
    required: tuple[str, ...] = ()
    # An answer overrides the inventory, so nothing is asked that an inventory would set.
    optional: tuple[str, ...] = ()
    check: bool = False
    skip_tags: str = ""
    variables: dict[str, str] = field(default_factory=dict)


_LEASE = ("rke2_break_lease",)
JOBS = (
    Job("Converge", "site.yml", "Bring the cluster up, or change it to what the inventory says.", optional=_LEASE),
    # A job keeps no kubeconfig, and check mode writes none. Its absence is no drift, and Slurm and Flux would need it.
    Job(
        "Drift check",
        "site.yml",
        "Show what a converge would change, and change nothing.",
        check=True,
        skip_tags="sunk,flux",
        variables={"rke2_kubeconfig_path": ""},
    ),
    Job("Verify", "playbooks/verify.yml", "Check that the cluster works, and change nothing."),
    Job(
        "Snapshot",
        "playbooks/snapshot.yml",
        "Take, list or prune etcd snapshots.",
        optional=("rke2_snapshot_action", "rke2_snapshot_name", "rke2_snapshot_keep"),
    ),
    Job(
        "Restore",
        "playbooks/restore.yml",
        "Load an etcd snapshot. All that happened since is lost.",
        ("rke2_restore_snapshot", "rke2_confirm"),
        ("rke2_restore_from", *_LEASE),
    ),
    Job(
        "Remove a node",
        "playbooks/remove_node.yml",
        "Take one node out of the cluster, and RKE2 off its host.",
        ("rke2_remove_node", "rke2_confirm"),
        ("rke2_abandon_volumes", *_LEASE),
    ),
    Job(
        "Reset",
        "playbooks/reset.yml",
        "Take RKE2 and its data off the hosts.",
        ("rke2_confirm",),
        ("rke2_keep_snapshots", *_LEASE),
    ),
    Job("Rotate the token", "playbooks/rotate_token.yml", "Change the server token.", optional=_LEASE),
    Job("Rotate certificates", "playbooks/rotate_certs.yml", "Renew the nodes' certificates.", optional=_LEASE),
    Job(
        "Rotate the encryption key",
        "playbooks/rotate_encryption_key.yml",
        "Encrypt the cluster's Secrets with a new key.",
        optional=_LEASE,
    ),
    Job("Patch", "playbooks/patch.yml", "Update the hosts' packages, and reboot those that need it.", optional=_LEASE),
    Job("Diagnose", "playbooks/diagnose.yml", "Name what is wrong, and write a support bundle."),
    Job(
        "Client kubeconfig",
        "playbooks/kubeconfig.yml",
        "Grant or revoke a client's access.",
        ("rke2_client_name",),
        ("rke2_client_state", "rke2_client_role", "rke2_client_namespace", "rke2_client_ttl", "rke2_client_path"),
    ),
)


def _questions(job: Job) -> list[Object]:
    """Every answer is text: neither tool has a boolean, and an empty number is refused."""
    found = []
    for name in (*job.required, *job.optional):
        option = _spec.options()[name]
        default = option.get("default", "")
        found.append(
            {
                "variable": name,
                "description": re.sub(r"\b[COV]\((.*?)\)", r"\1", option["description"]),
                "required": name in job.required,
                "choices": ["false", "true"] if option["type"] == "bool" else option.get("choices", []),
                "default": default if isinstance(default, str) else json.dumps(default),
            }
        )
    return found


def _survey(job: Job) -> Object:
    spec = [
        {
            **{key: question[key] for key in ("variable", "required", "default")},
            "question_name": question["variable"],
            "question_description": question["description"],
            **({"type": "multiplechoice", "choices": question["choices"]} if question["choices"] else {"type": "text"}),
        }
        for question in _questions(job)
    ]
    return {"name": job.name, "description": job.description, "spec": spec} if spec else {}


def awx_templates(prefix: str) -> list[Object]:
    return [
        {
            "name": f"{prefix}: {job.name}",
            "description": job.description,
            "playbook": job.playbook,
            "job_type": "check" if job.check else "run",
            "skip_tags": job.skip_tags,
            "extra_vars": job.variables,
            "survey": _survey(job),
        }
        for job in JOBS
    ]


def _semaphore_template(job: Job) -> Object:
    arguments = ["--check", "--diff"] * job.check + [f"--skip-tags={job.skip_tags}"] * bool(job.skip_tags)
    arguments += [f"--extra-vars={json.dumps(job.variables)}"] * bool(job.variables)
    survey = [
        {
            "name": question["variable"],
            "title": question["variable"],
            "description": question["description"] + f" Empty means {question['default']}." * bool(question["default"]),
            "required": question["required"],
            "type": "enum" if question["choices"] else "",
            "values": [{"name": choice, "value": choice} for choice in question["choices"]],
        }
        for question in _questions(job)
    ]
    return {
        "name": job.name,
        "description": job.description,
        "app": "ansible",
        "type": "",
        "playbook": job.playbook,
        "repository": "kubemesh",
        "inventory": "cluster",
        # Newer releases read the list.
        "environment": "Empty",
        "environments": ["Empty"],
        "arguments": json.dumps(arguments),
        "allow_override_args_in_task": True,
        "survey_vars": survey,
    }


def semaphore_project() -> Object:
    """A backup to restore. It can carry no key, and the repository's address and the hosts are the user's to give."""
    repository = {"git_url": "https://git.example.com/kubemesh-cluster.git", "git_branch": "main", "ssh_key": "None"}
    hosts = "[rke2_servers]\n\n[rke2_agents]\n"
    return {
        "meta": {"name": "kubemesh", "alert": False, "max_parallel_tasks": 1, "type": ""},
        "keys": [{"name": "None", "type": "none"}, {"name": "Hosts", "type": "ssh"}],
        "repositories": [{"name": "kubemesh", **repository}],
        "inventories": [{"name": "cluster", "type": "static", "inventory": hosts, "ssh_key": "Hosts"}],
        "environments": [{"name": "Empty", "json": "{}", "env": "{}"}],
        "views": [],
        "templates": list(map(_semaphore_template, JOBS)),
    }
