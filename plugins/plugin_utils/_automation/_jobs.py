"""The one list of jobs for AWX and Semaphore. A question takes its wording and choices from the argument specs."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ...module_utils._base._data import Object
from .._base import _spec
from .._base._variables import ANSWER

# Every job gets these.
VARIABLES = {"rke2_job": True}


@dataclass(frozen=True)
class Job:
    name: str
    playbook: str
    description: str
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()  # these belong to one run, and no inventory sets them
    overriding: tuple[str, ...] = ()  # an inventory may set these, so they are asked under another name
    check: bool = False


_LEASE = ("rke2_break_lease",)
JOBS = (
    Job("Converge", "site.yml", "Bring the cluster up, or change it to what the inventory says.", optional=_LEASE),
    Job(
        "Drift check",
        "site.yml",
        "Show what a converge would change, and change nothing.",
        overriding=("rke2_fail_on_drift",),
        check=True,
    ),
    Job("Verify", "playbooks/verify.yml", "Check that the cluster works, and change nothing."),
    Job(
        "Snapshot",
        "playbooks/snapshot.yml",
        "Take, list or prune etcd snapshots.",
        optional=("rke2_snapshot_action", "rke2_snapshot_name"),
        overriding=("rke2_snapshot_keep",),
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
        _LEASE,
        ("rke2_keep_snapshots",),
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
        ("rke2_client_state",),
        ("rke2_client_role", "rke2_client_namespace", "rke2_client_ttl", "rke2_client_path"),
    ),
    Job("Back Slurm up", "playbooks/sunk_backup.yml", "Save accounting, the controller's state, the keys and /home."),
    Job(
        "Restore Slurm",
        "playbooks/sunk_restore.yml",
        "Load a backup into Slurm.",
        ("sunk_restore_backup", "sunk_confirm"),
    ),
    Job("Test Slurm", "playbooks/sunk_acceptance.yml", "Run a suite of real jobs."),
    Job(
        "Remove Slurm",
        "playbooks/sunk_remove.yml",
        "Take Slurm off the cluster.",
        ("sunk_confirm",),
        ("sunk_remove_data",),
    ),
    Job(
        "Tenants",
        "playbooks/tenants.yml",
        "Write the tenants into a clone on a mounted volume, or wait for them after the merge.",
        overriding=("flux_tenants_wait",),
    ),
    Job("GKE", "playbooks/gke.yml", "Make or change a GKE cluster with Slurm. Run it after each of GKE's upgrades."),
    Job(
        "GKE teardown",
        "playbooks/gke_teardown.yml",
        "Delete the GKE cluster, with its running jobs.",
        ("gke_teardown_confirm",),
        ("gke_teardown_filestore",),
    ),
)


def questions(job: Job) -> list[Object]:
    """Every answer is text: neither tool has a boolean, and an empty number is refused.

    None has a default, which AWX would pass as an extra variable, over the inventory's value.
    """
    found = []
    for name in (*job.required, *job.optional, *job.overriding):
        option = _spec.options()[name]
        described = option["description"] if isinstance(option["description"], str) else option["description"][0]
        default = str(option.get("default", ""))
        default = default.lower() if option["type"] == "bool" else default
        unanswered = f" Empty means {default}." * bool(default)
        if name in job.overriding:
            unanswered = f" Empty means the inventory's value{f', or else {default}' * bool(default)}."
        found.append(
            {
                "variable": ANSWER * (name in job.overriding) + name,
                "title": name,
                "description": re.sub(r"\b[COV]\((.*?)\)", r"\1", described) + unanswered,
                "required": name in job.required,
                "choices": ["false", "true"] if option["type"] == "bool" else option.get("choices", []),
            }
        )
    return found
