"""Votes, panels and escalation."""

import pytest
from judge_server import failure, verdict
from msgspec.structs import replace
from staging import error_of, goal, judges

from pytest_dog.core.verdict import Evidence, Finding, Lookup, Trace, Verdict, now
from pytest_dog.judges.voting import combined

RULINGS = {"p": "pass", "f": "fail", "i": "inconclusive"}


def by_model(judge, **rulings):
    judge.respond = lambda request: verdict(rulings[request.body["model"]])


def asked(judge):
    return "".join(request.body["model"] for request in judge.requests)


def three(project, **more):
    judges(project, **{name: {"model": name} for name in "abc"} | more)


@pytest.mark.parametrize(
    ("votes", "cast", "state"),
    [
        (3, "pp", "success"),
        (3, "ff", "failure"),
        (3, "fpp", "success"),
        (3, "ipp", "success"),
        (3, "pfi", "needs_human"),
        (3, "ii", "needs_human"),
        (2, "pf", "needs_human"),
        (4, "ppff", "needs_human"),
        (4, "pfi", "needs_human"),
        (5, "pfpff", "failure"),
    ],
)
def test_voting_stops_once_a_strict_majority_agrees_or_cannot(project, judge, votes, cast, state):
    goal(project, votes=votes)
    rulings = [RULINGS[letter] for letter in cast]
    judge.script(*map(verdict, rulings))
    for source in ("judged", "store"):
        record = project.run().goals["root"]
        assert (record["state"], record["source"]) == (state, source)
        assert [vote["verdict"] for vote in record["votes"]] == rulings
    assert [request.body for request in judge.requests] == [judge.requests[0].body] * len(cast)


def test_the_findings_of_the_majority_are_merged(project, judge):
    goal(project, votes=3)
    first, second, title = ({"note": "No.", "quote": q} for q in ("first", "second", "Title"))
    judge.script(
        verdict("fail", findings=[first]),
        verdict("pass", findings=[title]),
        verdict("fail", findings=[first, second]),
    )
    findings = project.run().goals["root"]["evidence"]["findings"]
    assert [finding["line"] for finding in findings] == [3, 4]


def test_an_error_is_no_vote(project, judge):
    goal(project, votes=3)
    judge.script(verdict("pass"), failure(400), verdict("pass"))
    assert "400" in error_of(project.run())


def test_a_panel_votes_over_its_judges(project, judge):
    three(project, board={"panel": ["a", "b", "c"]})
    goal(project, judge="board")
    by_model(judge, a="pass", b="fail", c="fail")
    record = project.run().goals["root"]
    assert (record["verdict"], record["by"]) == ("fail", "panel(a, b, c)")
    assert [vote["by"] for vote in record["votes"]] == ["a", "b", "c"]


def test_no_member_is_asked_about_an_object_that_another_cannot_be_shown(project, judge):
    three(project, board={"panel": ["a", "b"]}, b={"model": "b", "context_window": 1000})
    project.write("a.md", "word " * 2000)
    goal(project, judge="board")
    assert "context_window is 1,000" in error_of(project.run())
    assert not judge.requests


def test_a_panel_is_judged_again_when_a_member_changes(project, judge):
    three(project, board={"panel": ["a", "b", "c"]})
    goal(project)
    assert project.run("--dog-judge=board").code == 0
    three(project, board={"panel": ["a", "b", "c"]}, c={"model": "c", "body": {"seed": 1}})
    assert project.run("--dog-judge=board").goals["root"]["changed"] == ["judge"]
    assert asked(judge) == "abab"


@pytest.mark.parametrize(
    ("first", "models", "ruling"),
    [("pass", "a", "pass"), ("fail", "a", "fail"), ("inconclusive", "ab", "pass")],
)
def test_only_an_inconclusive_verdict_is_escalated(project, judge, first, models, ruling):
    three(project, a={"model": "a", "escalate": "b"})
    goal(project, judge="a")
    by_model(judge, a=first, b="pass")
    record = project.run("--dog-record").goals["root"]
    assert (asked(judge), record["verdict"], record["by"]) == (models, ruling, models[-1])
    assert "a.md" in judge.requests[-1].prompt
    assert len(judge.requests[-1].messages) == 2
    assert project.run("--dog-store=fresh", "--dog-offline").goals["root"]["source"] == "lock"


def test_a_split_panel_escalates(project, judge):
    three(project, board={"panel": ["a", "b"], "escalate": "c"})
    goal(project, judge="board")
    by_model(judge, a="pass", b="fail", c="fail")
    record = project.run().goals["root"]
    assert (record["verdict"], record["by"], asked(judge)) == ("fail", "c", "abc")


def test_an_error_is_not_escalated(project, judge):
    three(project, a={"model": "a", "escalate": "b"})
    goal(project, "error now", judge="a")
    assert error_of(project.run())
    assert asked(judge) == "a"


def vote(ruling, *findings, words=None, **more):
    lookups = tuple(Lookup("search", {"text": word}, "digest") for word in words or ())
    trace = None if words is None else Trace("object", lookups, tuple(words))
    return Verdict(ruling, Evidence("Because.", findings), "a", now(), trace=trace, **more)


def test_a_combined_verdict_depends_on_all_that_any_vote_read():
    votes = [vote("pass", words="ab"), vote("fail", words="bc", read=0.5), vote("pass", words="")]
    both = combined(votes[0], votes[::2], by="a", votes=votes)
    assert [lookup.arguments["text"] for lookup in both.trace.lookups] == ["a", "b", "c"]
    assert (both.trace.files, both.read) == (("a", "b", "c"), 0.5)
    assert combined(votes[0], [], by="a", votes=[votes[0], vote("fail")]).trace is None


def test_a_combined_verdict_keeps_every_fix_and_gap():
    found = Finding("No.", "first", "a.md", 3)
    votes = [vote("fail", found), vote("fail", replace(found, fix=""), gaps=("a picture",))]
    both = combined(votes[0], votes, by="a", votes=votes)
    assert (both.evidence.findings, both.gaps) == ((replace(found, fix=""),), ("a picture",))
