"""Parses a command line, checks credentials, API and permission as Google does, and prints JSON."""

from __future__ import annotations

import json
import sys

from . import compute, container, filestore, iam, monitoring, services, state
from .command import COMMANDS, Call, Command, Refused

_REGISTERED = (compute, container, filestore, iam, monitoring, services)
_GLOBAL = ("project", "quiet", "format")


def _authorise(call: Call, found: Command) -> None:
    core = call.state["config"]["core"]
    if not core.get("account"):
        raise Refused(
            "You do not currently have an active account selected.\nPlease run:\n\n  $ gcloud auth login\n\n"
            "to obtain new credentials."
        )
    project = call.flags.get("project", core["project"])
    who = (
        f"This command is authenticated as {core['account']} which is the active account specified by the "
        "[core/account] property."
    )
    if project != state.PROJECT or found.permission in call.state["denied"]:
        needed = f'Required "{found.permission}" permission(s) for "projects/{project}".'
        raise Refused(f"ResponseError: code=403, message={needed} {who}")
    if found.api not in call.state["apis"]:
        raise Refused(
            f"PERMISSION_DENIED: {found.api} has not been used in project {project} before or it is disabled. {who}\n"
            "  reason: SERVICE_DISABLED"
        )


def _run(words: str, call: Call) -> object:
    found = COMMANDS[words]
    if unknown := [f"--{flag}" for flag in call.flags if flag not in (*found.flags, *_GLOBAL)]:
        raise Refused(f"unrecognized arguments: {' '.join(unknown)}")
    if call.flags.get("format") != "json":
        raise Refused("the stand-in prints only --format=json.")
    if found.mutates and words.endswith(("delete", "resize", "update")) and "quiet" not in call.flags:
        raise Refused("This prompt could not be answered because you are not in an interactive session.")
    if found.permission:
        _authorise(call, found)
    if call.state["errors"].get(words):
        raise Refused(call.state["errors"][words].pop(0))
    container.advance(call.state)
    return found.run(call)


def main(argv: list[str]) -> int:
    plain = [word for word in argv if not word.startswith("--")]
    flags = dict(word[2:].partition("=")[::2] for word in argv if word.startswith("--"))
    words = next((each for each in COMMANDS if plain[: each.count(" ") + 1] == each.split()), None)
    if not words:
        print(f"ERROR: (gcloud) Invalid choice: '{' '.join(plain)}'.", file=sys.stderr)
        return 2
    with state.opened() as project:
        project["calls"].append({"argv": argv, "mutates": COMMANDS[words].mutates})
        try:
            answer = _run(words, Call(project, plain[words.count(" ") + 1 :], flags))
        except Refused as error:
            print(f"ERROR: (gcloud.{words.replace(' ', '.')}) {error}", file=sys.stderr)
            return 1
    print(json.dumps([] if answer is None else answer, indent=2))
    return 0
