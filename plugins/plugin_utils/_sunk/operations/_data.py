"""Where Slurm keeps its data, and the scripts that read and replace each part."""

from __future__ import annotations

import posixpath
import re
from typing import NamedTuple

from ....module_utils._base._data import Object
from ....module_utils._base._errors import KubemeshError
from ....module_utils._slurm._slurm import claims_of
from ..plan import _storage
from ..run._shell import TAR
from ..values import _data_job
from ..values._design import DATABASE_SECRET, STATE_CLAIM, mounted
from ._site import Site

ACCOUNTING, STATE, HOST_KEYS, KEYS, HOME = (
    "accounting.sql.gz", "state.tar.gz", "host-keys.tar.gz", "keys.json.gz", "home.tar.gz",
)  # fmt: skip
SET_ASIDE, VOLUME_FOLDER = ".before-restore-", "/volume"
_KEYS = re.compile(r"slurm-(auth-slurm|auth-jwt|munge-key|.*-ssh-host-keys)")
_CONNECT = '--host="$DB_HOST" --port="$DB_PORT" --user="$DB_USER"'
# slurmdbd makes its stored procedures anew at each start. The other options need no rights beyond the database.
DUMP = (
    f"mysqldump {_CONNECT} --single-transaction --quick --hex-blob --no-tablespaces --set-gtid-purged=OFF "
    '--column-statistics=0 "$DB_NAME" | gzip'
)
LOAD = f"""
mysql {_CONNECT} --execute="DROP DATABASE IF EXISTS \\`$DB_NAME\\`; CREATE DATABASE \\`$DB_NAME\\`" </dev/null
gzip --decompress | mysql {_CONNECT} "$DB_NAME"
"""
# Status 1 is for a file that changed while it was read, which a running cluster always has.
PACK_LIVE = (
    f'{{ {TAR} --directory="$1" --exclude=./lost+found --exclude="./{SET_ASIDE}*" --exclude="./.kubemesh*" --create . '
    "|| [ $? = 1 ]; } | gzip --fast"
)
PACK = f'{TAR} --directory="$1" --exclude=./lost+found --warning=no-file-changed --create . | gzip'
_UNPACK = f"{TAR} --extract --gzip --preserve-permissions"
REPLACE = f'find "$1" -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf {{}} + ; {_UNPACK} --directory="$1"; sync'
# Nothing that is there is deleted: a home that the backup also has is moved aside, and the others stay.
RESTORE_HOMES = f"""
new=/home/.kubemesh-restore old=/home/$1
rm -rf $new
mkdir -m 700 $new $new/all
{_UNPACK} --directory=$new/all
shopt -s dotglob nullglob
for entry in $new/all/*; do
  name=${{entry##*/}}
  if [ -e "/home/$name" ] || [ -L "/home/$name" ]; then
    mkdir -p -m 700 "$old"
    mv -T "/home/$name" "$old/$name"
  fi
  mv -T "$entry" "/home/$name"
done
rm -r $new
sync
"""


class Volume(NamedTuple):
    claim: str
    role: str  # of the pod that mounts it
    path: str  # there


def volumes(site: Site) -> dict[str, Volume]:
    """By its file in a backup. SUNK keeps the host keys on a volume, and Slinky in a Secret."""
    found = {}
    for file, role, sign in ((STATE, "controller", "state"), (HOST_KEYS, "login", "ssh")):
        for claim, path in (pair for pod in site.slurm.pods(role) for pair in claims_of(pod).items()):
            found.update({file: Volume(claim, role, path)} if sign in claim and claim.startswith("slurm-") else {})
    return found


def claims(site: Site) -> dict[str, str]:
    """The same, also while the controller has no pod."""
    known = {STATE: STATE_CLAIM} if site.slurm.record["backend"] == "slinky" else {}
    return {**known, **{file: volume.claim for file, volume in volumes(site).items()}}


def keys(site: Site) -> list[Object]:
    """The Secrets that Slurm's parts and its users' SSH clients trust, without what ties them to this cluster."""
    return [
        {
            **{key: item[key] for key in ("apiVersion", "kind", "type", "immutable", "data") if key in item},
            "metadata": {key: item["metadata"].get(key) for key in ("name", "labels", "annotations")},
        }
        for item in site.api.items(site.path("secrets"))
        if _KEYS.fullmatch(item["metadata"]["name"])
    ]


def _database(site: Site) -> list[Object]:
    if given := site.settings["sunk_database"]:
        where = (given["host"], str(given["port"]), given["user"], given["name"])
        password = {"name": DATABASE_SECRET, "key": "db-password"}
    else:
        clusters = site.api.items(f"/apis/moco.cybozu.com/v1beta2/namespaces/{site.slurm.namespace}/mysqlclusters")
        name = next((own for item in clusters if (own := item["metadata"]["name"]).startswith("slurm")), None)
        if name is None:
            raise KubemeshError(
                f"there is no MySQLCluster in {site.slurm.namespace}. For another database, set sunk_database."
            )
        where = (f"moco-{name}-primary", "3306", "moco-writable", "slurm_acct_db")
        password = {"name": f"moco-{name}", "key": "WRITABLE_PASSWORD"}
    env = [{"name": f"DB_{name}", "value": own} for name, own in zip(("HOST", "PORT", "USER", "NAME"), where)]
    return [*env, {"name": "MYSQL_PWD", "valueFrom": {"secretKeyRef": password}}]


def volume_job(site: Site, claim: str) -> Object:
    """For one claim alone, since two volumes may be tied to different nodes or zones."""
    return _data_job.job(_data_job.VOLUME, site.settings, site.placement, [_data_job.claim_at(VOLUME_FOLDER, claim)])


def job(site: Site, name: str) -> Object:
    """With the database, /home and the backups' mount."""
    settings, record, folder = site.settings, site.slurm.record, site.settings["sunk_backup_mount"]
    mounts = []
    if settings["sunk_backup_home"]:
        if record.get("home_claim") == "":
            raise KubemeshError("sunk_chart_values mounts a /home of your own. Set sunk_backup_home to false.")
        mounts.append(_data_job.claim_at("/home", _storage.home_claim(record["home"], record["storage"])))
    for mount in settings["sunk_mounts"]:
        if folder and posixpath.commonpath([folder, mount["path"]]) == mount["path"]:
            mounts.append(mounted({**mount, "read_only": False}))
    return _data_job.job(name, settings, site.placement, mounts, _database(site))
