"""--dog-audit judges inherited verdicts again."""

import pytest
from judge_server import failure, verdict
from staging import error_of, goal, goals


@pytest.mark.parametrize(("share", "audited"), [("0", 0), ("0.01", 1), ("0.3", 3), ("1", 10)])
def test_that_share_is_judged_again(project, judge, share, audited):
    goals(project, 10)
    project.run()
    judge.requests.clear()
    assert project.run(f"--dog-audit={share}").code == 0
    assert len(set(judge.instructions)) == len(judge.requests) == audited


@pytest.mark.parametrize(("before", "after"), [("pass", "fail"), ("fail", "pass")])
def test_a_disagreement_needs_a_person_until_it_is_rejudged(project, judge, before, after):
    goal(project)
    judge.script(verdict(before), verdict(after))
    project.run("--dog-record")
    for options in (["--dog-audit=1"], [], ["--dog-audit=1", "--dog-record"], ["--dog-offline"]):
        result = project.run(*options)
        assert result.code == 10
        assert [vote["verdict"] for vote in result.goals["root"]["votes"]] == [before, after]
        assert "An audit disagrees" in result.output
    assert len(judge.requests) == 2

    assert project.run("--dog-rejudge").goals["root"]["verdict"] == after
    assert project.run().goals["root"]["verdict"] == after


def test_a_review_ends_a_disagreement_and_is_never_audited(project, judge):
    project.git("init")
    project.git("config", "user.name", "Tester")
    goal(project)
    judge.script(verdict("pass"), verdict("fail"))
    project.run()
    assert project.run("--dog-audit=1").code == 10
    review = project.dog("review", "g.dog.yaml", "root", "--verdict=pass", "--reason=It is.")
    assert review.returncode == 0, review.stderr
    assert project.run("--dog-audit=1").code == 0
    assert len(judge.requests) == 2


def test_a_recorded_verdict_is_audited_too(project, judge):
    goal(project)
    project.run("--dog-record", "--dog-store=elsewhere")
    judge.script(verdict("fail"))
    assert project.run("--dog-audit=1").code == 10


def test_an_audit_that_cannot_be_made_is_an_error_and_loses_nothing(project, judge):
    goal(project)
    project.run()
    judge.script(failure(400))
    assert error_of(project.run("--dog-audit=1"))
    assert project.run().code == 0


def test_nothing_is_audited_offline(project, judge):
    goal(project)
    project.run()
    assert project.run("--dog-audit=1", "--dog-offline").code == 0
    assert len(judge.requests) == 1
