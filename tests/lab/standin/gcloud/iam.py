"""Service accounts, and the IAM policies of the project and of each account."""

from __future__ import annotations

from .command import Call, Refused, command, named
from .state import PROJECT, Json

_BINDING = "member role condition"


def _account(call: Call) -> Json:
    return named(call.state["accounts"], call.names[0], "NOT_FOUND: Unknown service account.", "email")


def _policy(call: Call) -> Json:
    members: dict[str, list[str]] = {}
    for resource, role, member in call.state["bindings"]:
        if resource == call.names[0]:
            members.setdefault(role, []).append(member)
    bindings = [{"role": role, "members": each} for role, each in members.items()]
    return {"etag": "ACAB", **({"bindings": bindings} if bindings else {})}


def _binding(call: Call) -> list[str]:
    return [call.names[0], call.required("role"), call.required("member")]


def _bind(call: Call) -> Json:
    name = call.required("member").partition(":")[2]
    if "[" in name:
        if not any("workloadIdentityConfig" in cluster for cluster in call.state["clusters"]):
            raise Refused(f"INVALID_ARGUMENT: Identity Pool does not exist ({name.partition('[')[0]}).")
    elif name not in [account["email"] for account in call.state["accounts"]]:
        raise Refused(f"INVALID_ARGUMENT: Service account {name} does not exist.")
    if _binding(call) not in call.state["bindings"]:
        call.state["bindings"].append(_binding(call))
    return _policy(call)


@command("iam service-accounts list", "iam.serviceAccounts.list")
def accounts(call: Call) -> object:
    return call.state["accounts"]


@command("iam service-accounts create", "iam.serviceAccounts.create", "description")
def create(call: Call) -> object:
    email = f"{call.names[0]}@{PROJECT}.iam.gserviceaccount.com"
    if email in [account["email"] for account in call.state["accounts"]]:
        raise Refused(f"Resource in projects [{PROJECT}] is the subject of a conflict: it already exists.")
    call.state["accounts"].append({"email": email, "description": call.flags.get("description", "")})
    return call.state["accounts"][-1]


@command("iam service-accounts delete", "iam.serviceAccounts.delete")
def delete(call: Call) -> None:
    """What the account was given in the project stays there."""
    call.state["accounts"].remove(_account(call))
    call.state["bindings"] = [each for each in call.state["bindings"] if each[0] != call.names[0]]


@command("iam service-accounts get-iam-policy", "iam.serviceAccounts.getIamPolicy")
def account_policy(call: Call) -> object:
    _account(call)
    return _policy(call)


@command("iam service-accounts add-iam-policy-binding", "iam.serviceAccounts.setIamPolicy", _BINDING)
def bind_account(call: Call) -> object:
    _account(call)
    return _bind(call)


@command("projects remove-iam-policy-binding", "resourcemanager.projects.setIamPolicy", _BINDING)
def unbind_project(call: Call) -> object:
    if _binding(call) not in call.state["bindings"]:
        raise Refused("Policy binding with the specified principal, role, and condition not found!")
    call.state["bindings"].remove(_binding(call))
    return _policy(call)


command("projects get-iam-policy", "resourcemanager.projects.getIamPolicy")(_policy)
command("projects add-iam-policy-binding", "resourcemanager.projects.setIamPolicy", _BINDING)(_bind)
