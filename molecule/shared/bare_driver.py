"""How scenario tests drive playbooks that need no host: a user's folder next to empty API servers."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from api_server import ApiServers
from lab_driver import ROOT, Run


class Controller:
    """The first server is the one that `kubectl` and `get` mean."""

    def __init__(self, home, *names, controllers=False):
        self.home, self.servers, self.variables = home, ApiServers(home / "servers"), {}
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(("ANSIBLE_", "MOLECULE_"))}
        self.env.update(ANSIBLE_NOCOLOR="1", TMPDIR=str(home / "tmp"))
        (home / "tmp").mkdir()
        self.servers.up(names, controllers)

    def attempt(self, *argv, stdin="", cwd=ROOT, **env):
        settings = [f"{name}={value}" for name, value in env.items()]
        command = self.servers.command("env", *settings, *argv)
        return subprocess.run(command, cwd=cwd, env=self.env, input=stdin, capture_output=True, text=True, timeout=300)

    def sh(self, *argv, **options):
        done = self.attempt(*argv, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextlib.contextmanager
    def background(self, *argv):
        with subprocess.Popen(self.servers.command(*argv), env=self.env, stdout=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.kill()

    def play(self, playbook, *args, ok=True, env=None, **variables):
        (self.home / "vars.json").write_text(json.dumps({**self.variables, **variables}))
        path = playbook if isinstance(playbook, Path) else f"playbooks/{playbook}.yml"
        done = self.attempt("ansible-playbook", path, "-ilocalhost,", f"-e@{self.home}/vars.json", *args, **(env or {}))
        run = Run(done.returncode, done.stdout + done.stderr)
        print(run.output[-8000:])
        assert (run.rc == 0) == ok, f"{playbook} exited with {run.rc}"
        # One line, whatever the callback folds.
        return Run(run.rc, run.output + " ".join(run.output.split()))

    def kubectl(self, *args, on="", stdin=""):
        done = self.servers.kubectl(*args, name=on, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def get(self, arguments, on=""):
        return json.loads(self.kubectl("get", *arguments.split(), "--output=json", on=on))
