"""Runs the real ansible-playbook, with no network at all."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ["unshare", "--net"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "--net"]
GOOD = "[rke2_servers]\ns1 ansible_host=203.0.113.1\n"


def play(*args, playbook="playbooks/validate.yml", cwd=ROOT, **env):
    argv = [*OFFLINE, str(Path(sys.executable).with_name("ansible-playbook")), playbook, *map(str, args)]
    done = subprocess.run(argv, cwd=cwd, env={**os.environ, **env}, input="", capture_output=True, text=True)
    return done.returncode, done.stdout + done.stderr
