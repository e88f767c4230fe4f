"""Known answers, which a judge must get right to be believed."""

import pytest
from gates import ARTICLE
from judge_server import failure, verdict
from staging import error_of, goal

CONTROLS = {"pass": ["good.md"], "fail": ["bad.md"]}


@pytest.fixture(autouse=True)
def _controls(project):
    project.write("good.md", "Plain words.")
    project.write("bad.md", "Let us delve.")
    goal(project, "avoid delve", controls=CONTROLS)


def test_controls_are_shown_under_the_targets_name_and_inherited(project, judge):
    result = project.run()
    assert (result.code, result.goals["root"]["usage"]["requests"]) == (0, 3)
    for request in judge.requests:
        assert '"a.md"' in request.material
        assert not any(word in request.prompt for word in ("good.md", "bad.md", "control"))

    project.write("a.md", ARTICLE + "More.")
    assert project.run().code == 0
    assert len(judge.requests) == 4


@pytest.mark.parametrize(
    ("ruling", "control"), [("pass", "bad.md"), ("fail", "good.md"), ("inconclusive", "good.md")]
)
def test_a_judge_that_gets_one_wrong_is_not_believed(project, judge, ruling, control):
    judge.script(verdict(ruling))
    for _ in range(2):
        result = project.run("--dog-record")
        assert (result.code, result.states["root"]) == (10, "needs_human")
        assert f"said {ruling} to the control {control}" in result.goals["root"]["reason"]
    assert len(judge.requests) == 2
    assert not (project.path / "g.dog.lock").exists()


def test_a_verdict_given_without_controls_is_not_inherited_with_them(project, judge):
    judge.script(verdict("pass"))
    goal(project, "avoid delve")
    assert project.run().code == 0
    goal(project, "avoid delve", controls=CONTROLS)
    assert project.run().code == 10


def test_an_edited_control_is_judged_again(project, judge):
    assert project.run().code == 0
    project.write("bad.md", "Not bad after all.")
    assert project.run().code == 10


def test_an_error_on_a_control_is_an_error(project, judge):
    judge.script(failure(400))
    assert "400" in error_of(project.run())


def test_a_missing_control_is_an_error(project, judge):
    (project.path / "bad.md").unlink()
    assert "bad.md" in error_of(project.run())
    assert not judge.requests


def test_a_recorded_verdict_needs_no_controls_judged(project, judge):
    assert project.run("--dog-record").code == 0
    assert project.run("--dog-store=fresh", "--dog-offline").code == 0
