"""QOS, accounts and users in Slurm's accounting: what the inventory sets there, and the commands that get there.

Only the fields that the inventory names, or once named, are touched.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....module_utils._slurm._record import Owned, Record, User
from ....module_utils._slurm._slurm import Slurm
from ..settings._policy import NORMAL, ROOT, UNLIMITED
from ..settings._types import Settings

Fields = dict[str, str]
Ledger = dict[str, Owned]

# An administrator's own limits on an association go along when its user moves to another account.
_LIMITS = (
    *("Fairshare", "QOS", "DefaultQOS", "GrpTRES", "GrpTRESMins", "GrpJobs", "GrpSubmit", "GrpWall"),
    *("MaxTRES", "MaxJobs", "MaxSubmit", "MaxWall"),
)
_COLUMNS = {
    "associations": ["Account", "User", "Partition", "ParentName", *_LIMITS],
    "qos": ["Name", "Priority", "Preempt", "PreemptMode", "MaxWall", "MaxJobsPU", "MaxTRESPU"],
    "users": ["User", "DefaultAccount", "AdminLevel"],
}
# SUNK 8 chooses the cluster's name itself.
_READ = """
cluster=$(scontrol show config | sed -n 's/^ClusterName *= //p')
[ -n "$cluster" ] || exit
echo "$cluster"
show() { echo; sacctmgr --noheader --parsable2 show "$@" || exit; }
show associations "cluster=$cluster" WOPLimits "format=$1"
show qos "format=$2"
show users "format=$3"
"""
# What sacctmgr shows for a field that is not set, and what it takes to unset one. For the others, nothing and -1.
_UNSET = {
    "Fairshare": ("1", "1"),
    "Priority": ("0", "0"),
    "ParentName": (ROOT, ROOT),
    "AdminLevel": ("None", "None"),
    "PreemptMode": ("cluster", "cluster"),
    "Preempt": ("", ""),
    "QOS": ("", ""),
}
_GPUS = "gres/gpu="
_NAMES = {"ParentName": "Parent"}


@dataclass
class State:
    cluster: str
    # By qos/NAME, account/NAME, user/NAME and user/NAME/ACCOUNT.
    entries: dict[str, Fields] = field(default_factory=dict)


class Command(NamedTuple):
    say: str
    arguments: list[str]  # sacctmgr's
    removes: str = ""  # the entry's key. Slurm refuses while it has jobs.


def blank() -> State:
    return State("", {f"qos/{NORMAL}": {}, f"account/{ROOT}": {}})


def read(slurm: Slurm) -> State:
    return parse(slurm.run("sh", "-c", _READ, "sh", *(",".join(own) for own in _COLUMNS.values()), timeout=30))


def parse(text: str) -> State:
    cluster, *tables = re.split(r"^\n", text, flags=re.M)
    state = State(cluster.strip())
    for (kind, columns), table in zip(_COLUMNS.items(), tables):
        for row in (dict(zip(columns, line.split("|"))) for line in table.splitlines()):
            if kind != "associations":
                state.entries[f"qos/{row['Name']}" if kind == "qos" else f"user/{row['User']}"] = row
            elif row["User"]:
                state.entries["/".join(filter(None, ("user", row["User"], row["Account"], row["Partition"])))] = row
            else:
                state.entries[f"account/{row['Account']}"] = row
    return state


def _fields(entry: Mapping[str, Any], **names: str) -> Fields:
    found = {}
    for key, name in names.items():
        value = entry.get(key)
        if isinstance(value, list):
            found.update({name: ",".join(sorted(value))} if value else {})
            found.update({"DefaultQOS": value[0]} if value and name == "QOS" else {})
        elif value is not None:
            found[name] = f"{_GPUS}{value}" if key == "max_gpus" else "" if value == UNLIMITED else str(value)
    return found


def _of_users(users: list[User]) -> Iterator[tuple[str, Fields]]:
    for user in users:
        for account in (user["account"], *user.get("accounts", [])):
            yield f"user/{user['name']}/{account}", _fields(user, qos="QOS", max_gpus="GrpTRES")
        yield (
            f"user/{user['name']}",
            {"DefaultAccount": user["account"], **({"AdminLevel": "Administrator"} if user["admin"] else {})},
        )


def wanted(settings: Settings, users: list[User]) -> dict[str, Fields]:
    of_qos = {"priority": "Priority", "preempt": "Preempt", "when_preempted": "PreemptMode"}
    of_qos.update(max_time="MaxWall", max_jobs="MaxJobsPU", max_gpus="MaxTRESPU")
    of_account = {"parent": "ParentName", "fair_share": "Fairshare", "qos": "QOS"}
    of_account.update(max_time="MaxWall", max_jobs="GrpJobs", max_gpus="GrpTRES")
    return {
        **{f"qos/{qos['name']}": _fields(qos, **of_qos) for qos in settings["sunk_qos"]},
        **{f"account/{own}": {} for user in users for own in (user["account"], *user.get("accounts", []))},
        **{f"account/{account['name']}": _fields(account, **of_account) for account in settings["sunk_accounts"]},
        **dict(_of_users(users)),
    }


def ledgers(before: Record, now: dict[str, Fields], state: State | None) -> tuple[Ledger, Ledger]:
    """What is ours, and what is to be undone. What accounting had before we named it is never removed."""
    # A record without a ledger set only what its users say.
    earlier: Ledger = {
        key: {"fields": own, "made": True} for key, own in _of_users(list(before.get("users", {}).values()))
    }
    retired: Ledger = {}
    for key, entry in (*before.get("retired", {}).items(), *before.get("accounting", earlier).items()):
        retired[key] = {**entry, "fields": {**retired.get(key, entry)["fields"], **entry["fields"]}}
    ours: Ledger = {}
    for key, fields in now.items():
        old = retired.pop(key, None)
        made = old["made"] if old else key.startswith("user/") or (state is not None and key not in state.entries)
        ours[key] = {"fields": fields, "made": made}
        if old and (dropped := {name: value for name, value in old["fields"].items() if name not in fields}):
            retired[key] = {"fields": dropped, "made": made}
    return ours, retired


def _unset(name: str) -> str:
    return _UNSET.get(name, ("",))[0]


def _shown(row: Fields, name: str) -> str:
    """Of a list of resources, only the GPUs are ours."""
    words = sorted((row.get(name) or _unset(name)).split(","))
    return ",".join(word for word in words if "TRES" not in name or word.startswith(_GPUS))


def _setting(name: str, value: str) -> str:
    cleared = f"{_GPUS}-1" if "TRES" in name else _UNSET.get(name, ("", "-1"))[1]
    return f"{_NAMES.get(name, name)}={value or cleared}"


def _title(key: str) -> str:
    kind, name, *account = key.split("/")
    return (
        f"{name} in the account {account[0]}"
        if account
        else name
        if kind == "user"
        else f"the {kind.replace('qos', 'QOS')} {name}"
    )


class Changes:
    def __init__(self, state: State, record: Record) -> None:
        self.has, self.cluster = state.entries, f"cluster={state.cluster}"
        self.ours, self.retired, self.leaving = record["accounting"], record["retired"], record["leaving"]
        self.notes: list[str] = []
        # Each entry that changes, before and after.
        self.differences: dict[str, tuple[Fields | None, Fields | None]] = {}
        self.commands = list(self._commands())

    def _where(self, key: str) -> list[str]:
        kind, name, *account = key.split("/")
        scope = [f"account={account[0]}", self.cluster] if account else [self.cluster] * (kind == "account")
        return [kind, "where", f"name={name}", *scope]

    def _depth(self, key: str, rows: Mapping[str, Fields]) -> int:
        parent = rows.get(key, {}).get("ParentName")
        return 1 + self._depth(f"account/{parent}", rows) if parent else 0

    def _commands(self) -> Iterator[Command]:
        """Each comes after what it names."""
        fields = {key: entry["fields"] for key, entry in self.ours.items()}
        qos, accounts, users = (
            sorted(k for k in {*self.ours, *self.retired} if k.startswith(f"{kind}/"))
            for kind in ("qos", "account", "user")
        )
        for key in (key for key in qos if key in self.ours and key not in self.has):
            self.differences[key] = (None, {})
            yield Command(f"add {_title(key)}", ["add", "qos", key.partition("/")[2]])
        for key in qos:
            yield from self._modify(key)
        for key in sorted(accounts, key=lambda key: self._depth(key, fields)):
            yield from self._add(key, {}) if key in self.ours and key not in self.has else self._modify(key)
        for key in sorted(users, key=lambda key: -key.count("/")):
            is_new = key in self.ours and key not in self.has and key.count("/") == 2
            yield from self._add(key, self._carried(key)) if is_new else self._modify(key)
        yield from self._removals(users, sorted(accounts, key=lambda key: -self._depth(key, self.has)), qos)

    def _left(self, key: str) -> str | None:
        """The association that the user of this new one gives up."""
        start = f"{key.rpartition('/')[0]}/"
        return next((old for old in sorted(self.retired) if old.startswith(start) and self._goes(old)), None)

    def _carried(self, key: str) -> Fields:
        old = self._left(key)
        by_hand = [name for name in _LIMITS if old and name not in self.retired[old]["fields"]]
        return {name: own for name in by_hand if (own := self.has[str(old)].get(name)) and own != _unset(name)}

    def _add(self, key: str, carried: Fields) -> Iterator[Command]:
        kind, name, *account = key.split("/")
        fields = {name: value for name, value in {**carried, **self.ours[key]["fields"]}.items() if value}
        settings, left = [_setting(*each) for each in fields.items()], account and self._left(key)
        say = f"add {name} to the account {account[0]}" if account else f"add {_title(key)}"
        say = f"move {name} from the account {left.rpartition('/')[2]} to {account[0]}" if left else say
        self.differences[key] = (None, fields)
        yield Command(
            say + (f", with {' '.join(settings)}" if settings else ""),
            ["add", kind, name, self.cluster, *(f"account={own}" for own in account), *settings],
        )

    def _modify(self, key: str) -> Iterator[Command]:
        if key not in self.ours and (key not in self.has or self.retired[key]["made"]):
            return
        wanted = {name: _unset(name) for name in (self.retired[key]["fields"] if key in self.retired else ())}
        wanted.update(self.ours[key]["fields"] if key in self.ours else {})
        # A new user's first account becomes the default one.
        first = next((k for k in sorted(self.ours) if k.startswith(f"{key}/")), "").rpartition("/")[2]
        row = self.has.get(key, {"DefaultAccount": first})
        if differing := {name: value for name, value in wanted.items() if _shown(row, name) != value}:
            settings = [_setting(*each) for each in differing.items()]
            self.differences[key] = (
                {name: _shown(row, name) for name in differing} if key in self.has else None,
                differing,
            )
            yield Command(
                f"set {' '.join(settings)} for {_title(key)}", ["modify", *self._where(key), "set", *settings]
            )

    def _goes(self, key: str) -> bool:
        return key in self.has and key not in self.ours and key in self.retired and self.retired[key]["made"]

    def _users_of(self, key: str) -> list[str]:
        """What stays in accounting, and needs this account or QOS."""
        kind, __, name = key.partition("/")
        columns = ("Account", "ParentName") if kind == "account" else ("QOS", "DefaultQOS", "Preempt")
        found = []
        for other, row in self.has.items():
            after = self.differences[other][1] if other in self.differences else row
            leaves = other.startswith("user/") and other.split("/")[1] in self.leaving
            if other != key and after is not None and not leaves:
                named = re.split(r"[,+]", ",".join({**row, **after}.get(column, "") for column in columns))
                found += [_title(other)] * (name in named)
        return found

    def _removals(self, users: list[str], accounts: list[str], qos: list[str]) -> Iterator[Command]:
        for name in (name for name in self.leaving if f"user/{name}" in self.has):
            self.differences[f"user/{name}"] = ({}, None)
            yield Command(
                f"remove {name} from accounting",
                ["remove", "user", "where", f"name={name}", self.cluster],
                f"user/{name}",
            )
        staying = [key for key in users if key.split("/")[1] not in self.leaving and key.count("/") == 2]
        for key in filter(self._goes, [*staying, *accounts, *qos]):
            if needed := [] if key in staying else self._users_of(key):
                self.notes.append(
                    f"The inventory no longer has {_title(key)}. It stays in Slurm, since {needed[0]} uses it."
                )
            else:
                self.differences[key] = (self.retired[key]["fields"], None)
                yield Command(
                    f"remove {_title(key).replace(' in the ', ' from the ')}", ["remove", *self._where(key)], key
                )

    def diff(self) -> tuple[str, str]:
        def text(side: int) -> str:
            rows = ((key, pair[side]) for key, pair in sorted(self.differences.items()))
            return "".join(
                f"{_title(key)}:\n"
                + "".join(f"  {_NAMES.get(name, name)}: {own}\n" for name, own in row.items() if own)
                for key, row in rows
                if row is not None
            )

        return text(0), text(1)
