"""Runs that a test kills, pauses or races, and a client that writes meanwhile."""

import os
import signal
import subprocess
from pathlib import Path

from lab_driver import DATA, ROOT, Run, eventually


class Background:
    def __init__(self, lab, playbook, variables):
        # Only with skipped hosts shown does Ansible print a task's name as the task starts.
        env = {**lab.env, "ANSIBLE_DISPLAY_SKIPPED_HOSTS": "true", "PYTHONUNBUFFERED": "1"}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        command = lab.command(playbook, variables=variables)
        self.process, self.output = subprocess.Popen(command, cwd=ROOT, env=env, start_new_session=True, **pipes), ""

    def reach(self, task, occurrence=1):
        while occurrence:
            line = self.process.stdout.readline()
            assert line, f"the run ended before {task!r}: {self.output[-3000:]}"
            self.output += line
            occurrence -= line.startswith("TASK") and task in line
        return self

    def send(self, number):
        os.killpg(self.process.pid, number)
        return self

    def kill(self):
        assert self.send(signal.SIGKILL).end().rc == -signal.SIGKILL, "the run ended before the point of the kill"

    def end(self):
        with self.process:
            self.output += self.process.stdout.read()
        print(self.output[-6000:])
        return Run(self.process.returncode, self.output)


class Writer:
    """On agent1, through all three servers."""

    def __init__(self, lab, pause):
        self.lab, self.pause, tls = lab, pause, f"{DATA}/server/tls"
        admin = lab.sh("server1", f"cat {tls}/client-admin.crt {tls}/client-admin.key")
        lab.sh("agent1", "cat > /root/ca.crt", lab.sh("server1", f"cat {tls}/server-ca.crt") + "\n")
        lab.sh("agent1", "cat > /root/admin.pem", admin + "\n")
        lab.sh(
            "agent1", "cat > /root/writer.py; : > /root/acknowledged", Path(__file__).with_name("writer.py").read_text()
        )

    def start(self):
        before, servers = self.acknowledged(), "198.18.0.11 198.18.0.12 198.18.0.13"
        self.lab.sh("agent1", f"systemd-run --unit writer python3 /root/writer.py {self.pause} {servers}")
        eventually(lambda: self.acknowledged() != before)

    def stop(self):
        self.lab.sh("agent1", "systemctl stop writer")

    def acknowledged(self):
        """Each write's name, and its time."""
        return dict(line.split() for line in self.lab.sh("agent1", "cat /root/acknowledged").splitlines())
