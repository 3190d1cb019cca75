"""Users' homes and keys. Their identities are the directory's."""

from __future__ import annotations

from ....module_utils._base._errors import KubemeshError
from ....module_utils._slurm._slurm import Slurm
from ....module_utils._slurm._verify import is_open
from ..plan._guards import IN_CLUSTER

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
# pam_nologin refuses all but root while this file is there.
_NOLOGIN, _MOVING = "/run/nologin", "/home is being moved."
_CLOSE = f"""
echo '{_MOVING}' >{_NOLOGIN} || exit
for process in /proc/[0-9]*; do
  uid=$(sed -n 's/^Uid:\\s*\\([0-9]*\\).*/\\1/p' "$process/status" 2>/dev/null)
  [ "${{uid:-0}}" -lt 1000 ] || [ "$uid" = 65534 ] || kill -KILL "${{process#/proc/}}" 2>/dev/null
done
sync
"""
_OPEN = f"! grep -qsxF '{_MOVING}' {_NOLOGIN} || rm {_NOLOGIN}"


def close_logins(slurm: Slurm) -> None:
    for pod in slurm.pods("login"):
        if pod["status"].get("phase") == "Running" and (done := slurm.execute(pod, "sh", "-c", _CLOSE)).rc:
            raise KubemeshError(f"cannot end the sessions in {pod['metadata']['name']}: {done.complaint}")


def open_logins(slurm: Slurm) -> None:
    for pod in slurm.pods("login"):
        slurm.execute(pod, "sh", "-c", _OPEN)


class Homes:
    def __init__(self, slurm: Slurm, write: bool) -> None:
        self.slurm, self.write = slurm, write
        self.changes: list[str] = []

    def _shell(self, script: str, *args: str, user: str = "") -> str:
        switch = ("runuser", "-u", user, "--") if user else ()
        return self.slurm.run(*switch, "sh", "-c", script, "sh", *args, roles=["login"], timeout=300)

    def look(self, names: list[str]) -> dict[str, tuple[str, str]]:
        """Each one's `uid:gid` and the owner of the home. Raises while the directory lacks one of our users."""
        if lacking := self.slurm.lacks(self.slurm.ready_pod("login")):
            raise KubemeshError(f"the login pod does not mount {', '.join(lacking)} as planned")
        rows = (line.split() for line in self._shell(_LOOK, *names).splitlines())
        found = {row[0]: (row[1], row[2]) for row in rows}
        for name, user in self.slurm.record["users"].items():
            uid = found[name][0].split(":")[0]
            if uid == "-" or uid != str(user.get("uid", uid)):
                raise KubemeshError(f"the login pod does not find {name} in the user directory")
        return found

    def _close_top(self) -> None:
        """Whoever can write /home itself can replace a home. A server that is not ours only gets the sticky bit."""
        if is_open(self._shell(f"{_OPEN if self.write else ':'}; stat -c %a /home").strip()):
            self.changes.append("restrict the permissions of /home, so that no user can replace another's home")
            if self.write:  # the verification names a server that refuses
                self._shell('chmod "$1" /home || true', "755" if self.slurm.record["home"] == IN_CLUSTER else "+t")

    def make(self, found: dict[str, tuple[str, str]]) -> None:
        record = self.slurm.record
        self._close_top()
        for name, (ids, owner) in found.items():
            user = record["users"].get(name)
            if user and owner == "-":
                self.changes.append(f"create /home/{name}")
                self._make_home(name, ids)
            elif user and owner != ids.split(":")[0]:
                raise KubemeshError(
                    f"/home/{name} belongs to the uid {owner}, and {name} has {ids.split(':')[0]}. Give the user that "
                    f"uid in sunk_users, or run `chown -R {ids} /home/{name}` in the login pod."
                )
            if record["site_directory"] and ids != "-" and (owner != "-" or (user and self.write)):
                keys = "\n".join(f"{key} {_MARK}" for key in (user["ssh_keys"] if user else []))
                if self._shell(_KEYS, keys, "write" if self.write else "look", user=name).strip():
                    self.changes.append(f"update the SSH keys of {name}")

    def _make_home(self, name: str, ids: str) -> None:
        try:
            if self.write:
                self._shell(_MAKE_HOME, name, ids)
        except KubemeshError as error:
            raise KubemeshError(
                f"cannot create /home/{name} ({error}). If the export squashes root, create it on the NFS server, "
                f"owned by {ids}."
            ) from None
