"""States, blame, and what pytest makes of them."""

import pytest

TOLERABLE = "{{instruction: {}, failure: tolerable}}".format


@pytest.mark.parametrize(
    ("body", "state", "code", "blocking"),
    [
        (f"all: {{a: pass, b: {TOLERABLE('fail')}}}", "partial", 0, ""),
        (f"all: {{a: pass, b: {TOLERABLE('inconclusive')}}}", "partial", 0, ""),
        ("all: {a: pass, b: {instruction: fail, constraint: soft}}", "success", 0, ""),
        ("all: {a: fail, b: inconclusive}", "failure", 1, "a root"),
        ("all: {a: pass, b: inconclusive}", "needs_human", 10, "b root"),
        ("any: {a: pass, b: inconclusive}", "success", 0, ""),
        ("any: {a: fail, b: inconclusive}", "needs_human", 10, "b root"),
        (
            f"all: {{g: {{any: {{a: {TOLERABLE('fail')}, b: {TOLERABLE('fail 2')}}}}}}}",
            "failure",
            1,
            "a b g root",
        ),
        ("all: {g: {not: {a: pass}}}", "failure", 1, "g root"),
        ("not: {a: fail}", "success", 0, ""),
        ("not: {a: inconclusive}", "needs_human", 10, "a root"),
        ("all: {a: {instruction: fail, degradeTo: b}, b: pass}", "success", 0, ""),
        ("all: {a: {instruction: fail, degradeTo: b}, b: fail}", "failure", 1, "a b root"),
        ("all: {a: {instruction: pass, degradeTo: b}, b: fail}", "success", 0, ""),
        ("atLeast: 2\nof: {a: pass, b: fail, c: pass 2}", "success", 0, ""),
        ("atLeast: 2\nof: {a: pass, b: fail, c: inconclusive}", "needs_human", 10, "c root"),
        ("instruction: fail\nall: {a: pass}", "failure", 1, "root"),
        ("instruction: pass\nall: {a: inconclusive}", "needs_human", 10, "a root"),
        ("instruction: fail\nall: {a: inconclusive}", "failure", 1, "root"),
    ],
)
def test_the_table(project, judge, body, state, code, blocking):
    project.write("g.dog.yaml", f"target: a.md\n{body}")
    result = project.run()
    assert (result.graph["state"], result.code) == (state, code)
    assert result.graph["passed"] == (code == 0)
    assert result.blocking == set(blocking.split())
    excused = {id for id, state in result.states.items() if state < "partial"} - result.blocking
    assert result.outcomes.get("failed", 0) == len(result.blocking)
    assert result.outcomes.get("xfailed", 0) == len(excused)


def test_an_assertion_is_not_asked_after_a_failure(project, judge):
    project.graph("target: a.md\ninstruction: pass whole\nall: {a: fail}")
    assert project.run().code == 1
    assert judge.instructions == ["fail"]


@pytest.mark.parametrize("ruling", ["fail", "inconclusive"])
def test_strict_fails_a_partial_root(project, judge, ruling):
    project.graph(f"target: a.md\nall: {{a: pass, b: {TOLERABLE(ruling)}}}")
    assert "PASSED (partial)" in project.run("-v").output
    result = project.run("--dog-strict")
    assert (result.code, result.graph["state"], result.blocking) == (1, "partial", {"b", "root"})


@pytest.mark.parametrize(
    "body",
    [
        f"all: {{a: pass, b: {TOLERABLE('error')}}}",
        "all: {a: pass, b: {instruction: error, constraint: soft}}",
        "any: {a: pass, b: error}",
        "all: {a: pass, n: {not: {b: error}}}",
        "all: {b: {instruction: error, degradeTo: a}, a: pass}",
    ],
)
def test_an_error_is_never_tolerated_or_stored(project, judge, body):
    project.write("g.dog.yaml", f"target: a.md\n{body}")
    for _ in range(2):
        result = project.run("--dog-record")
        assert (result.code, result.graph["passed"]) == (1, False)
        assert result.states["b"] == "needs_human"
        assert "ERROR g.dog.yaml::b" in result.output
    assert judge.instructions == ["error", "error", "pass"]


def test_a_not_shows_the_evidence_of_what_passed(project, judge):
    project.graph("target: a.md\nnot: {promotional: pass}")
    result = project.run()
    result.pytest.stdout.fnmatch_lines(["promotional passed, and must not.", "Because."])
