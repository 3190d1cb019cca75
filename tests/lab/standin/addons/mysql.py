"""Stand-in for MOCO's MySQL image: MariaDB, with MOCO's users."""

from __future__ import annotations

import os
from pathlib import Path

from support.runtime import run, write

from .cert_manager import self_signed

DATA = Path("/var/lib/mysql/data")
GRANTS = {"admin": "ALL", "writable": "ALL", "readonly": "SELECT"}
OPTIONS = (
    "--no-defaults",
    f"--datadir={DATA}",
    "--innodb-buffer-pool-size=32M",
    "--innodb-log-file-size=8M",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-use-native-aio=0",
    "--debug-no-sync",
)


def main() -> None:
    if not DATA.exists():
        run("mariadb-install-db", *OPTIONS, "--skip-ssl", "--skip-test-db", "--skip-name-resolve")
    users = [
        f"GRANT {grant} ON *.* TO 'moco-{user}'@'%' IDENTIFIED BY '{os.environ[f'{user.upper()}_PASSWORD']}';\n"
        for user, grant in GRANTS.items()
    ]
    write(Path("/tmp/users.sql"), "".join(users))
    serving = ("--skip-name-resolve", "--socket=/tmp/mysqld.sock", "--pid-file=/tmp/pid", "--init-file=/tmp/users.sql")
    # MySQL has a certificate that it signed itself. MariaDB would spend seconds on an RSA key for one.
    pair = self_signed(["mysql.invalid"])
    write(Path("/tmp/tls.pem"), pair["tls.crt"] + pair["tls.key"])
    os.execvp("mariadbd", ["mariadbd", *OPTIONS, *serving, "--ssl-cert=/tmp/tls.pem", "--ssl-key=/tmp/tls.pem"])
