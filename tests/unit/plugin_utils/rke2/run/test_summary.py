import pytest
from planning import Site

from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run import _summary
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._rke2.run._summary import Part

PASSED = Part("Slurm", differs=True, lines=["  To run a first job: ssh alice@203.0.113.200"])


def summary(*parts, problems=(), check=False):
    return _summary.lines(Site().converge().plan(), list(parts), list(problems), check)


def test_each_part_says_whether_it_changed():
    lines = summary(Part("Nodes"), PASSED, Part("Flux"))
    assert lines[1].startswith("API server: https://")
    assert lines[2:] == [
        "Nodes: Nothing to change.",
        "Slurm: Changed, as the plan above says.",
        *PASSED.lines,
        "Flux: Nothing to change.",
    ]


def test_a_failed_run_ends_on_its_failure_though_slurm_passed():
    problems = [("a1", "the node is not Ready"), ("a2", "the node is not Ready")]
    assert summary(Part("Nodes", failed=True), PASSED, problems=problems)[-3:] == [
        "Problems:",
        "- a1, a2: the node is not Ready",
        "The run failed. There are problems with a1, a2. Fix them, and run the same command again.",
    ]


def test_a_part_that_failed_is_named_and_so_is_the_one_that_was_not_reached():
    assert summary(Part("Nodes"), Part("Slurm", failed=True), Part("Flux", begun=False))[3:] == [
        "Slurm: FAILED, with the error above.",
        "Flux: Not begun, because of an earlier failure.",
        "The run failed. There are problems with Slurm. Fix them, and run the same command again.",
    ]


def test_a_check_says_that_it_changed_nothing():
    lines = summary(Part("Nodes"), Part("Flux", differs=True), check=True)
    assert lines[-2] == "Flux: Would change, as the plan above says."
    assert lines[-1].startswith("This was a check, and nothing was changed.")


@pytest.mark.parametrize(
    ("named", "failing"), [([], []), (["a2"], ["a2"]), ([""], ["s1"]), (["", "a1"], ["a1"]), (["outside"], ["s1"])]
)
def test_the_hosts_with_problems_fail_and_one_fails_for_the_cluster(named, failing):
    assert _summary.to_fail([(host, "a problem") for host in named], ["s1", "a1", "a2"]) == failing
