"""Making and deleting service accounts, and the one for the nodes.

Compute Engine's default account may be Editor of the project, or may not write a metric.
"""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base._data import Object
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


def _binding(project: Project, name: str, role: str) -> tuple[str, ...]:
    member = f"serviceAccount:{account_email(name, project.settings.project)}"
    return project.settings.project, f"--member={member}", f"--role={role}", "--condition=None"


def provide(made: Plan, project: Project, name: str, description: str, roles: Sequence[str], seen: Object) -> None:
    """An account with these roles in the project. `seen` is empty while it does not exist."""
    if not seen:
        create = ("iam", "service-accounts", "create", name, f"--description={description}")
        made.add(f"create the service account {name}", *create)
    for role in (role for role in roles if role not in seen.get("roles", [])):
        made.add(f"grant {role} to {name}", "projects", "add-iam-policy-binding", *_binding(project, name, role))


def delete(made: Plan, project: Project, name: str, roles: Sequence[str], seen: Object) -> None:
    """Its roles go first, since they would stay in the project's policy."""
    for role in (role for role in roles if role in seen["roles"]):
        made.add(f"revoke {role} from {name}", "projects", "remove-iam-policy-binding", *_binding(project, name, role))
    email = account_email(name, project.settings.project)
    made.add(f"delete the service account {name}", "iam", "service-accounts", "delete", email)


def plan(made: Plan, project: Project) -> None:
    if makes_one(project):
        provide(made, project, NODES, _DESCRIPTION, _ROLES, project.seen.get("node_account") or {})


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
    delete(made, project, NODES, _ROLES, account)
