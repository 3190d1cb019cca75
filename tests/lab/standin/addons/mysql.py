"""Stand-in for MOCO's MySQL image: MySQL itself, with MOCO's users."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from support.runtime import write

MYSQL, DATA = Path("/opt/lab/mysql"), Path("/var/lib/mysql/data")
GRANTS = {
    "admin": "ALL",
    "writable": "ALTER, ALTER ROUTINE, CREATE, CREATE ROUTINE, CREATE TEMPORARY TABLES, CREATE USER, CREATE VIEW, "
    "DELETE, DROP, EVENT, EXECUTE, INDEX, INSERT, LOCK TABLES, PROCESS, REFERENCES, SELECT, SHOW DATABASES, "
    "SHOW VIEW, TRIGGER, UPDATE",
    "readonly": "SELECT",
}
OPTIONS = (
    "--no-defaults",
    f"--basedir={MYSQL}",
    f"--datadir={DATA}",
    "--socket=/tmp/mysqld.sock",
    "--pid-file=/tmp/pid",
    "--init-file=/tmp/users.sql",
    "--skip-name-resolve",
    "--secure-file-priv=NULL",
    "--gtid-mode=ON",
    "--enforce-gtid-consistency",
    # To be small and quick.
    "--mysqlx=OFF",
    "--performance-schema=OFF",
    "--skip-log-bin",
    "--innodb-buffer-pool-size=32M",
    "--innodb-redo-log-capacity=8M",
    "--innodb-flush-log-at-trx-commit=2",
    "--innodb-use-native-aio=0",
)


def main() -> None:
    if not DATA.exists():
        Path(shutil.copytree(MYSQL / "blank", DATA.with_name("new"), dirs_exist_ok=True)).rename(DATA)
    users = [
        f"CREATE USER IF NOT EXISTS 'moco-{user}'@'%' IDENTIFIED BY '{os.environ[f'{user.upper()}_PASSWORD']}';\n"
        f"GRANT {grant} ON *.* TO 'moco-{user}'@'%';\n"
        for user, grant in GRANTS.items()
    ]
    write(Path("/tmp/users.sql"), "".join(users))
    os.execv(MYSQL / "bin/mysqld", ["mysqld", *OPTIONS])
