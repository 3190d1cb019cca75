"""A Semaphore inside the lab's network, with our project restored and filled in as the manual says."""

import base64
import json
import os
import secrets
import subprocess

import pytest
import yaml
from lab_driver import LAB, ROOT, STATE, Run, copy_working_tree, eventually

URL = "http://127.0.0.1:3000/api"


def sh(*argv, stdin=""):
    done = subprocess.run(argv, input=stdin, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Semaphore:
    def __init__(self, folder):
        self.folder, self.repository, self.project = folder, folder / "repository", ""

    def call(self, method, path, body=None):
        jar, data = self.folder / "cookies", ["--json", "@-"] * (body is not None)
        curl = ("curl", "-sS", "--fail-with-body", "--noproxy", "*", "-b", jar, "-c", jar, "-X", method, *data)
        return json.loads(sh(LAB, "run", *curl, URL + path, stdin=json.dumps(body)) or "null")

    def named(self, kind, name):
        return next(each for each in self.call("GET", f"{self.project}/{kind}") if each["name"] == name)

    def edit(self, kind, name, **fields):
        item = self.named(kind, name)
        self.call("PUT", f"{self.project}/{kind}/{item['id']}", {**item, **fields})

    def commit(self, files):
        for name, content in files.items():
            path = self.repository / "inventories/cluster" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content if isinstance(content, str) else yaml.safe_dump(content))
        git = ("git", "-C", self.repository, "-c", "user.name=test", "-c", "user.email=test@example.com")
        sh(*git, "add", "--all")
        sh(*git, "commit", "--quiet", "--message=change")

    def run(self, template, ok=True, limit="", **answers):
        asked = {"template_id": self.named("templates", template)["id"], "environment": json.dumps(answers)}
        task = f"{self.project}/tasks/{self.call('POST', f'{self.project}/tasks', {**asked, 'limit': limit})['id']}"
        status = eventually(lambda: {self.call("GET", task)["status"]} & {"success", "error"}, 900)
        output = "\n".join(line["output"] for line in self.call("GET", f"{task}/output"))
        print(output[-12000:])
        assert status == {"success" if ok else "error"}
        kept = subprocess.run(["grep", "-rlE", "client-key-data: [A-Za-z0-9+/]{100}", self.folder], capture_output=True)
        assert not kept.stdout, "an admin kubeconfig has outlived the task"
        return Run(0, output + " ".join(output.split()))


@pytest.fixture(scope="module")
def semaphore(lab, real):
    semaphore, program = Semaphore(lab.scratch), real / "semaphore/bin/semaphore"
    keys = {
        name: base64.b64encode(secrets.token_bytes(32)).decode() for name in ("cookie_hash", "access_key_encryption")
    }
    config = {"dialect": "bolt", "bolt": {"host": str(lab.scratch / "database")}, "tmp_path": str(lab.scratch / "tmp")}
    (lab.scratch / "config.json").write_text(json.dumps({**config, **keys, "interface": "127.0.0.1", "port": ":3000"}))
    option = f"--config={lab.scratch}/config.json"
    admin = ("--admin", "--login=admin", "--name=admin", "--email=admin@example.com", "--password=admin")
    sh(LAB, "run", program, "user", "add", *admin, option)
    sh("git", "init", "--quiet", "--initial-branch=main", semaphore.repository)
    copy_working_tree(semaphore.repository)
    with subprocess.Popen([LAB, "run", program, "server", option], env=lab.env, stdout=subprocess.DEVNULL) as server:
        try:
            eventually(
                lambda: not subprocess.run([LAB, "run", "curl", "-s", "--noproxy", "*", f"{URL}/ping"]).returncode
            )
            semaphore.call("POST", "/auth/login", {"auth": "admin", "password": "admin"})
            backup = json.loads((ROOT / "automation/semaphore-project.json").read_text())
            semaphore.project = f"/project/{semaphore.call('POST', '/projects/restore', backup)['id']}"
            semaphore.edit("repositories", "kubemesh", git_url=f"file://{semaphore.repository}")
            key = {"login": "", "private_key": (STATE / "id_ed25519").read_text()}
            semaphore.edit("keys", "Hosts", ssh=key, override_secret=True)
            semaphore.edit("keys", "Vault", login_password={"password": "the-vault"}, override_secret=True)
            env = {"PATH": sh(LAB, "run", "printenv", "PATH").strip(), "LANG": "C.UTF-8", "ANSIBLE_NOCOLOR": "1"}
            semaphore.edit("environment", "Runner", env=json.dumps({**env, "ANSIBLE_FORCE_COLOR": "0"}))
            yield semaphore
        finally:
            os.kill(server.pid, 15)
