"""What a command is: its flags, the API and the permission that it needs, and its errors."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from .state import ZONE, Json


class Refused(Exception):
    """Its text follows `ERROR: (gcloud.the.command)`."""


class Call(NamedTuple):
    state: Json
    names: list[str]
    flags: dict[str, str]

    def pairs(self, flag: str) -> dict[str, str]:
        """A flag of the form key=value,key=value."""
        return dict(pair.partition("=")[::2] for pair in self.flags.get(flag, "").split(",") if pair)

    def required(self, flag: str) -> str:
        if flag not in self.flags:
            raise Refused(f"argument --{flag}: Must be specified.")
        return self.flags[flag]

    def zone(self, flag: str = "location") -> str:
        zone = self.required(flag)
        if zone not in (ZONE, "us-central1-b"):
            raise Refused(
                f"ResponseError: code=403, message=Permission denied on 'locations/{zone}' (or it may not exist)."
            )
        return zone


Handler = Callable[[Call], object]


class Command(NamedTuple):
    run: Handler
    permission: str
    flags: list[str]

    @property
    def api(self) -> str:
        service = self.permission.partition(".")[0]
        return f"{'cloud' * (service == 'resourcemanager')}{service}.googleapis.com"

    @property
    def mutates(self) -> bool:
        return bool(self.permission) and not self.permission.rpartition(".")[2].startswith(("get", "list"))


COMMANDS: dict[str, Command] = {}


def command(words: str, permission: str, flags: str = "") -> Callable[[Handler], Handler]:
    def register(run: Handler) -> Handler:
        COMMANDS[words] = Command(run, permission, flags.split())
        return run

    return register


def named(items: list[Json], name: str, missing: str, key: str = "name") -> Json:
    for item in items:
        if item[key] == name:
            return item
    raise Refused(missing)
