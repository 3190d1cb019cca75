"""The nodes' service account. Compute Engine's default one may be Editor of the project, or may not write a metric."""

from __future__ import annotations

from ....module_utils._gke._observe import NODES, account_email
from .._state import Plan, Project

_DESCRIPTION = "Made by kubemesh.cluster (format 1) for the nodes of its clusters"
# The second lets them pull the project's own images, as the default account can.
_ROLES = ("roles/container.defaultNodeServiceAccount", "roles/artifactregistry.reader")


def makes_one(project: Project) -> bool:
    return not project.cluster and not project.settings["gke_node_service_account"]


def flags(project: Project) -> list[str]:
    """For a new cluster or pool."""
    given = project.settings["gke_node_service_account"]
    others = (pool["config"].get("serviceAccount") for pool in project.pools.values())
    # An interrupted run may have left a cluster with no pool.
    marked = makes_one(project) or NODES in project.cluster.get("resourceLabels", {})
    email = given or (
        account_email(NODES, project.settings.project) if marked else next(filter(None, others), "default")
    )
    return [f"--service-account={email}"] * (email != "default")


def _binding(project: Project, role: str) -> tuple[str, ...]:
    member = f"serviceAccount:{account_email(NODES, project.settings.project)}"
    return project.settings.project, f"--member={member}", f"--role={role}", "--condition=None"


def plan(made: Plan, project: Project) -> None:
    if not makes_one(project):
        return
    account = project.seen.get("node_account") or {}
    if not account:
        create = ("iam", "service-accounts", "create", NODES, f"--description={_DESCRIPTION}")
        made.add(f"create the service account {NODES}", *create)
    for role in (role for role in _ROLES if role not in account.get("roles", [])):
        made.add(f"give {NODES} {role}", "projects", "add-iam-policy-binding", *_binding(project, role))


def remove(made: Plan, project: Project) -> None:
    """The project's clusters share it."""
    account, email = project.seen.get("node_account"), account_email(NODES, project.settings.project)
    if not account or account["description"] != _DESCRIPTION:
        return
    for other in (each for each in project.seen["clusters"] if each != project.cluster):
        used = [pool["config"].get("serviceAccount") for pool in other.get("nodePools", [])]
        if email in used or NODES in other.get("resourceLabels", {}):
            made.notes.append(f"The service account {NODES} stays, since cluster {other['name']} uses it.")
            return
    for role in (role for role in _ROLES if role in account["roles"]):
        made.add(f"take {role} from {NODES}", "projects", "remove-iam-policy-binding", *_binding(project, role))
    made.add(f"delete the service account {NODES}", "iam", "service-accounts", "delete", email)
