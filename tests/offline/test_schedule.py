"""tools/schedule.py, on a Makefile whose jobs only wait for each other."""

import os
import re
import signal
import subprocess
import sys

import pytest
from offline import ROOT

MAKEFILE = """
lint unit: lab-tools
\t@sh job $@
molecule: lab-tools
\t@sh job $(SCENARIO)
lab-tools:
\tfalse
"""
# A job named a-after-b ends only once b has started. A lab that is given to two jobs at once fails the second.
JOB = """
set -e
[ -z "$LAB_NAME" ] || mkdir "busy-$LAB_NAME"
echo "$1 begins"
echo "$LAB_NAME" > "$1.lab"
case $1 in *-after-*) timeout --foreground 120 sh -c "until [ -e ${1#*-after-}.lab ]; do sleep 0.05; done" ;; esac
echo "$1 ends" >&2
[ -z "$LAB_NAME" ] || rmdir "busy-$LAB_NAME"
[ "$1" != bad ] || { echo "FAILED test_it" > "$KUBEMESH_FAILURES"; exit 1; }
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "Makefile").write_text(MAKEFILE)
    (tmp_path / "job").write_text(JOB)

    def start(arguments, **env):
        return subprocess.Popen(
            [sys.executable, ROOT / "tools/schedule.py", *arguments.split()],
            cwd=tmp_path,
            env={"PATH": os.environ["PATH"], **env},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    return start


def labs(folder):
    return {path.stem: path.read_text().strip() for path in folder.glob("?*.lab")}


def test_the_free_lab_takes_the_next_scenario_and_outputs_stay_apart(start, tmp_path):
    run = start("--scenarios long-after-c a b c --hostless d-after-c")
    output = run.communicate()[0]
    assert run.returncode == 0
    used = labs(tmp_path)
    assert used["a"] == used["b"] == used["c"]
    assert {used["a"], used["long-after-c"]} == {"test1", "test2"}
    assert all(f"{name} begins\n{name} ends\n" in output for name in used)


def test_a_lab_with_no_scenario_left_helps_with_the_other_jobs(start):
    run = start("--labs 1 --hostless a-after-b b")
    run.communicate()
    assert run.returncode == 0


def test_a_failure_stops_no_other_job_and_is_named_at_the_end(start):
    run = start("--scenarios bad a b --targets lint unit")
    output = run.communicate()[0]
    assert run.returncode == 1
    assert re.findall(r"^passed .* (\w+)$", output, re.M) == ["lint", "unit", "a", "b"]
    assert output.endswith("bad failed. See .lab/test-logs/bad.log\nFAILED test_it\n")


@pytest.mark.parametrize(("env", "name"), [({"LAB_NAME": "mine"}, "mine1"), ({"LAB_RKE2": "real"}, "")])
def test_the_labs_are_named_after_lab_name_and_real_rke2_gets_the_unnamed_one(start, tmp_path, env, name):
    start("--labs 1 --scenarios a", **env).communicate()
    assert labs(tmp_path) == {"a": name}


def test_an_interrupt_starts_no_more_jobs_and_removes_both_labs(start, tmp_path):
    (tmp_path / "tests/lab").mkdir(parents=True)
    (tmp_path / "tests/lab/lab").write_text('#!/bin/sh\necho "$1 $LAB_NAME"\n')
    (tmp_path / "tests/lab/lab").chmod(0o755)
    run = start("--scenarios a-after-never b-after-never c")
    while len(labs(tmp_path)) < 2:
        with pytest.raises(subprocess.TimeoutExpired):
            run.wait(0.05)
    os.killpg(run.pid, signal.SIGINT)
    assert run.communicate()[0].endswith("down test1\ndown test2\n")
    assert run.returncode == 130
    assert "c" not in labs(tmp_path)


def test_make_test_all_has_every_scenario_and_make_test_its_own():
    def scheduled(target):
        argv = ["make", "--dry-run", "--old-file=lab-tools", target]
        env = {"PATH": os.environ["PATH"], "LAB_REAL": "/real"}
        return set(subprocess.check_output(argv, cwd=ROOT, env=env, text=True).split())

    scenarios = {path.parent.name for path in ROOT.glob("molecule/*/molecule.yml")}
    assert scenarios <= scheduled("test-all")
    documented = re.findall(r"^\| `(\w+)` \| (?!no )", (ROOT / "docs/testing.md").read_text(), re.M)
    assert scenarios & scheduled("test") == scenarios & set(documented)
