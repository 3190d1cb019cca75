"""Users' homes, keys and accounting associations. Their identities are the directory's."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ....module_utils._base._errors import KubemeshError
from ....module_utils._slurm._slurm import Slurm, is_ready

# For each name: the name, its uid and gid, and the owner of its home. What is not there is "-".
_LOOK = """
for name; do
  ids=$(getent passwd "$name" | cut -d: -f3,4)
  echo "$name ${ids:--} $(stat -c %u "/home/$name" 2>/dev/null || echo -)"
done
"""
# Moved into place whole, so that an interrupt leaves no home that root owns.
_MAKE_HOME = """
new=$(mktemp -d /home/.kubemesh.XXXXXX) || exit
{ [ ! -d /etc/skel ] || cp -R /etc/skel/. "$new"; } && chown -R "$2" "$new" && mv -T "$new" "/home/$1" && exit
rm -rf "$new"
exit 1
"""
_MARK = "kubemesh-managed"
# Run as the user, whose links root must not follow. Lines without our mark are the user's own.
_KEYS = f"""
file=$HOME/.ssh/authorized_keys
[ "$(grep ' {_MARK}$' "$file" 2>/dev/null)" = "$1" ] && exit
echo changed
[ "$2" = write ] || exit 0
umask 077
mkdir -p "$HOME/.ssh" || exit
{{ grep -v ' {_MARK}$' "$file" 2>/dev/null; [ -z "$1" ] || printf '%s\\n' "$1"; }} >"$file.new" || exit
mv "$file.new" "$file"
"""


def _rows(slurm: Slurm, *query: str) -> list[list[str]]:
    return [line.split("|") for line in slurm.run("sacctmgr", "--noheader", "--parsable2", "show", *query).splitlines()]


def associations(slurm: Slurm) -> Iterator[tuple[str, list[str]]]:
    """What is to be done, and sacctmgr's arguments for it. Associations that others made are left alone."""
    name = slurm.record["cluster_name"]
    cluster = f"cluster={name}"
    pairs = {(row[0], row[1]) for row in _rows(slurm, "associations", cluster, "format=account,user")}
    if not pairs:
        raise KubemeshError(f"the controller has not yet registered the cluster {name} with accounting")
    known = {row[0]: row[1:] for row in _rows(slurm, "users", "format=user,defaultaccount,adminlevel")}
    users = slurm.record["users"]
    for account in sorted({user["account"] for user in users.values()} - {account for account, __ in pairs}):
        yield f"add the account {account}", ["add", "account", account, cluster]
    for name, user in users.items():
        account, level = user["account"], "Administrator" if user["admin"] else "None"
        default, has_level = known.get(name, (account, "None"))
        if (account, name) not in pairs:
            yield f"add {name} to the account {account}", ["add", "user", name, cluster, f"account={account}"]
        changes = [f"defaultaccount={account}"] * (default != account) + [f"adminlevel={level}"] * (has_level != level)
        for change in changes:
            yield f"set {change} for {name}", ["modify", "user", "where", f"name={name}", "set", change]
    for name in slurm.record["leaving"]:
        if name in known:
            yield f"remove {name} from accounting", ["remove", "user", "where", f"name={name}", cluster]


class Users:
    def __init__(self, slurm: Slurm, write: bool) -> None:
        self.slurm, self.write = slurm, write
        self.changes: list[str] = []
        self.notes: list[str] = []
        # Those of the record's `leaving` that cannot go yet.
        self.busy: list[str] = []
        self._informed_pods: set[str] = set()

    def _shell(self, script: str, *args: str, user: str = "") -> str:
        switch = ("runuser", "-u", user, "--") if user else ()
        return self.slurm.run(*switch, "sh", "-c", script, "sh", *args, roles=["login"], timeout=300)

    def look(self, names: list[str]) -> dict[str, tuple[str, str]]:
        """Each one's `uid:gid` and the owner of the home. Raises while the directory lacks one of our users."""
        rows = (line.split() for line in self._shell(_LOOK, *names).splitlines())
        found = {row[0]: (row[1], row[2]) for row in rows}
        for name, user in self.slurm.record["users"].items():
            uid = found[name][0].split(":")[0]
            if uid == "-" or uid != str(user.get("uid", uid)):
                raise KubemeshError(f"{name} is not in the directory, as the login pod sees it")
        return found

    def homes(self, found: dict[str, tuple[str, str]]) -> None:
        record = self.slurm.record
        for name, (ids, owner) in found.items():
            user = record["users"].get(name)
            if user and owner == "-":
                self.changes.append(f"make /home/{name}")
                self._make_home(name, ids)
            elif user and owner != ids.split(":")[0]:
                raise KubemeshError(
                    f"/home/{name} belongs to the uid {owner}, and {name} has {ids.split(':')[0]}. Give the user that "
                    f"uid in sunk_users, or run `chown -R {ids} /home/{name}` in the login pod."
                )
            if record["site_directory"] and ids != "-" and (owner != "-" or (user and self.write)):
                keys = "\n".join(f"{key} {_MARK}" for key in (user["ssh_keys"] if user else []))
                if self._shell(_KEYS, keys, "write" if self.write else "look", user=name).strip():
                    self.changes.append(f"set the keys of {name}")

    def _make_home(self, name: str, ids: str) -> None:
        try:
            if self.write:
                self._shell(_MAKE_HOME, name, ids)
        except KubemeshError as error:
            raise KubemeshError(
                f"cannot make /home/{name} ({error}). If the export squashes root, make it on the server, for {ids}."
            ) from None

    def _require_known_everywhere(self) -> None:
        """Each of SUNK's pods learns of a user in its own time.

        slurmctld looks a name up when its association arrives, and after a miss only once an hour.
        """
        controllers = list(filter(is_ready, self.slurm.pods("controller")))
        if not controllers:
            raise KubemeshError(f"no controller pod is Ready in {self.slurm.namespace}")
        names = list(self.slurm.record["users"])
        for pod in (*controllers, *filter(is_ready, self.slurm.pods("compute"))):
            if (where := pod["metadata"]["name"]) not in self._informed_pods:
                done = self.slurm.execute(pod, "getent", "passwd", *names)
                known = {line.partition(":")[0] for line in done.stdout.splitlines()}
                if missing := next((name for name in names if name not in known), None):
                    raise KubemeshError(f"{missing} is not in the directory, as the pod {where} sees it")
                self._informed_pods.add(where)

    def accounting(self) -> None:
        self.busy, self.notes = [], []
        steps = list(associations(self.slurm))
        adds_a_user = any(arguments[:2] == ["add", "user"] for __, arguments in steps)
        if self.write and adds_a_user and self.slurm.record["backend"] == "sunk":
            self._require_known_everywhere()
        for what, arguments in steps:
            name = arguments[3].removeprefix("name=") if arguments[0] == "remove" else ""
            done = self.slurm.attempt("sacctmgr", "--immediate", *arguments) if self.write else None
            if done and done.rc and name and re.search(r"(?i)job\(s\) (active|running)", done.stdout + done.stderr):
                self.busy.append(name)
                self.notes.append(f"{name} still has jobs, and stays in accounting until a run finds none.")
            elif done and done.rc and "Nothing deleted" not in done.stdout + done.stderr:
                raise KubemeshError(f"cannot {what}: {done.complaint}")
            elif not (done and done.rc):
                self.changes.append(what)
