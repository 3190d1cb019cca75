"""What is done to Slurm's accounting, and what is left alone."""

import pytest
from slurm_planning import ADA, Cluster

from ansible_collections.kubemesh.cluster.plugins.module_utils._base._errors import KubemeshError
from ansible_collections.kubemesh.cluster.plugins.module_utils._base._process import Finished
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.plan import _accounting
from ansible_collections.kubemesh.cluster.plugins.plugin_utils._sunk.run._associations import Associations

BLANK = {"qos/normal": {}, "account/root": {}}
WITH_ADA = {**BLANK, "account/users": {}, "user/ada/users": {}, "user/ada": {"DefaultAccount": "users"}}


def changes(cluster, entries, **variables):
    cluster.seen.accounting = _accounting.State("slurm", entries)
    plan = cluster.plan(**variables)
    assert plan.refusals == []
    return _accounting.Changes(cluster.seen.accounting, plan.record)


def commands(cluster, entries, **variables):
    return [" ".join(command.arguments) for command in changes(cluster, entries, **variables).commands]


def test_each_entry_comes_after_what_it_names():
    assert commands(
        Cluster(),
        BLANK,
        sunk_qos=[{"name": "high", "preempt": ["low"]}, {"name": "low", "max_gpus": 2}],
        sunk_accounts=[{"name": "a", "parent": "z", "max_time": "36:00:00"}, {"name": "z", "fair_share": 5}],
        sunk_users=[{**ADA, "account": "a", "qos": ["low", "high"], "max_gpus": 0, "admin": True}],
    ) == [
        "add qos high",
        "add qos low",
        "modify qos where name=high set Preempt=low",
        "modify qos where name=low set MaxTRESPU=gres/gpu=2",
        "add account z cluster=slurm Fairshare=5",
        "add account a cluster=slurm Parent=z MaxWall=1-12:00:00",
        "add user ada cluster=slurm account=a QOS=high,low DefaultQOS=low GrpTRES=gres/gpu=0",
        "modify user where name=ada set AdminLevel=Administrator",
    ]


def test_what_an_administrator_made_or_set_stays():
    by_hand = {"qos/own": {}, "account/guests": {}, "user/eve/guests": {}, "user/eve": {"DefaultAccount": "guests"}}
    by_hand |= {"user/ada/users": {"MaxJobs": "7", "GrpTRES": "cpu=4,gres/gpu=1"}, "user/ada/guests": {}}
    assert commands(Cluster().converge(), WITH_ADA | by_hand) == []


def test_a_limit_is_put_back_and_is_lifted_once_the_inventory_drops_it():
    limited = {"sunk_users": [{**ADA, "max_gpus": 1}]}
    cluster, where = Cluster().converge(**limited), "modify user where name=ada account=users cluster=slurm set"
    raised = WITH_ADA | {"user/ada/users": {"GrpTRES": "cpu=4,gres/gpu=8"}}
    assert commands(cluster, raised, **limited) == [f"{where} GrpTRES=gres/gpu=1"]
    assert changes(cluster, raised, **limited).diff()[0] == "ada in the account users:\n  GrpTRES: gres/gpu=8\n"
    assert commands(cluster, raised) == [f"{where} GrpTRES=gres/gpu=-1"]


def test_a_user_who_moves_keeps_the_limits_that_were_set_by_hand():
    entries = WITH_ADA | {"user/ada/users": {"Account": "users", "MaxJobs": "7"}}
    assert commands(Cluster().converge(), entries, sunk_users=[{**ADA, "account": "physics"}]) == [
        "add account physics cluster=slurm",
        "add user ada cluster=slurm account=physics MaxJobs=7",
        "modify user where name=ada set DefaultAccount=physics",
        "remove user where name=ada account=users cluster=slurm",
        "remove account where name=users cluster=slurm",
    ]


def test_an_account_that_was_there_before_the_inventory_named_it_is_never_removed():
    cluster, entries = Cluster().converge(), WITH_ADA | {"account/old": {"Fairshare": "9"}}
    cluster.seen.accounting = _accounting.State("slurm", entries)
    cluster.converge(sunk_accounts=[{"name": "old", "fair_share": 9}])
    assert commands(cluster, entries) == ["modify account where name=old cluster=slurm set Fairshare=1"]


def test_our_account_stays_while_somebody_else_is_in_it():
    entries = WITH_ADA | {"account/lab": {}, "user/eve/lab": {"Account": "lab"}}
    found = changes(Cluster().converge(sunk_accounts=["lab"]), entries)
    assert (found.commands, found.notes) == (
        [],
        ["The inventory no longer has the account lab. It stays in Slurm, since eve in the account lab uses it."],
    )


class Scripted:
    """A Slurm whose accounting has these lines. The pod `late` does not know the users yet."""

    def __init__(self, record, associations="root|", users="", late="", answer=None):
        self.record, self.late, self.commands, self.answer = record, late, [], answer or Finished(0, "", "")
        self.text = f"slurm\n\n{associations}\n\nnormal|0\n\n{users}"

    def pods(self, role):
        return [{"metadata": {"name": role}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}]

    def run(self, *_argv, **_options):
        return self.text

    def execute(self, pod, *_argv):
        return Finished(2, "", "") if pod["metadata"]["name"] == self.late else Finished(0, "ada:x:2001\n", "")

    def attempt(self, *argv):
        self.commands.append(" ".join(argv[2:5]))
        return self.answer


@pytest.mark.parametrize("late", ["controller", "compute"])
def test_with_sunk_a_user_is_added_only_once_every_pod_knows_the_name(late):
    slurm = Scripted({**Cluster().plan().record, "backend": "sunk"}, late=late)
    associations = Associations(slurm, write=True)
    with pytest.raises(KubemeshError, match=f"the pod {late} does not find ada in the user directory"):
        associations.plan()
    slurm.late = ""
    associations.apply(associations.plan())
    assert slurm.commands == ["add account users", "add user ada"]


def test_a_user_whose_jobs_still_run_is_removed_by_a_later_run():
    busy = Finished(1, "", "Error with request: Job(s) active, cancel job(s) before remove")
    record = Cluster().converge().plan(sunk_users=[]).record
    associations = Associations(
        Scripted(record, "root|\nusers|\nusers|ada|", "ada|users|None", answer=busy), write=True
    )
    associations.apply(associations.plan())
    assert (associations.changes, associations.left()["leaving"]) == ([], ["ada"])
    assert (
        associations.notes[0] == "A later run will remove ada from accounting, which Slurm refuses while it has jobs."
    )


@pytest.mark.parametrize(
    ("known", "write", "reloads"),
    [
        ("UserName=\nUserName=ada(2001)\nUserName=ada(4294967294)\n", True, True),
        ("UserName=\nUserName=ada(2001)\nUserName=ada(4294967294)\n", False, False),
        ("UserName=\nUserName=ada(2001)\nUserName=bob(4294967294)\n", True, False),
    ],
)
def test_the_controller_is_reloaded_only_for_an_association_that_lacks_its_known_users_uid(known, write, reloads):
    slurm, ran = Scripted(Cluster().plan().record), []
    slurm.run = lambda *argv: ran.append(argv) or known
    associations = Associations(slurm, write)
    associations.connect_to_uids()
    assert (("scontrol", "reconfigure") in ran, len(associations.changes)) == (reloads, reloads)
