"""Anchors and the store: what is judged again, and what is not."""

import os
import sqlite3

import pytest
from gates import ARTICLE
from judge_server import verdict

GRAPH = """
    target: a.md
    instruction: pass whole
    all: {a: pass, b: {instruction: fail, constraint: soft}}
"""


def asked(judge):
    instructions, judge.requests = judge.instructions, []
    return instructions


def test_an_unchanged_gate_asks_nothing(either, judge):
    either.graph(GRAPH.replace("pass,", "pass, c: {instruction: inconclusive, constraint: soft},"))
    first = either.run()
    assert asked(judge) == ["fail", "inconclusive", "pass", "pass whole"]
    second = either.run("-v")
    assert asked(judge) == []
    assert second.states == first.states
    assert {(goal["source"], goal["inherited"]) for goal in second.goals.values()} == {
        ("store", True)
    }
    assert "PASSED (inherited)" in second.output
    assert "4 goals (4 inherited); 0 requests, 0 tokens" in second.output


def test_names_places_and_times_are_no_part_of_an_anchor(project, judge):
    project.graph("target: a.md\nall: {a: avoid second}")
    project.run()
    asked(judge)
    os.utime(project.write("moved/a.md", ARTICLE), (0, 0))
    project.graph(
        "target: a.md\nany: {renamed: {instruction: avoid second, title: T}}", "moved/h.dog.yaml"
    )
    finding = project.run("moved").goals["renamed"]["evidence"]["findings"][0]
    assert asked(judge) == []
    assert (finding["file"], finding["line"]) == ("moved/a.md", 4)


def test_equal_anchors_are_judged_once_in_a_run(either, judge):
    either.graph("target: a.md\nall: {a: pass, b: pass, c: {instruction: pass, dependsOn: a}}")
    either.graph("target: a.md\ninstruction: pass", "h.dog.yaml")
    result = either.run("--dog-rejudge")
    assert (result.code, asked(judge)) == (0, ["pass"])
    assert sum(graph["usage"]["requests"] for graph in result.report["graphs"]) == 1


@pytest.mark.parametrize(
    ("file", "text", "part"),
    [
        ("a.md", "Edited.", "object"),
        ("style.md", "Edited.", "object"),
        ("g.dog.yaml", "{target: b.md, context: style.md, instruction: pass}", "object"),
        ("g.dog.yaml", "{target: a.md, context: style.md, instruction: pass!}", "judgment"),
        (
            "g.dog.yaml",
            "{target: a.md, context: style.md, instruction: pass, votes: 2}",
            "judgment",
        ),
        (
            "g.dog.yaml",
            "{target: a.md, context: style.md, instruction: pass, sample: true}",
            "judgment",
        ),
        ("dog.toml", "[judges.default]\nbody = {temperature = 0}", "judge"),
    ],
)
def test_a_change_to_any_part_is_judged_again_and_named(project, judge, file, text, part):
    project.write("b.md", ARTICLE)
    project.write("style.md", "Be brief.")
    project.graph("{target: a.md, context: style.md, instruction: pass}")
    project.run()
    project.write(file, text)
    result = project.run("-v")
    assert result.goals["root"]["source"] == "judged"
    assert f"{part} changed" in result.output


def test_the_model_and_path_count_but_a_loopback_port_does_not(
    project, judge, make_server, monkeypatch
):
    project.graph("target: a.md\ninstruction: pass")
    project.run()
    other = make_server()
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    assert project.run().goals["root"]["inherited"]
    assert not project.run("--dog-model=another").goals["root"]["inherited"]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/elsewhere")
    assert not project.run().goals["root"]["inherited"]


def test_going_back_to_earlier_bytes_inherits(project, judge):
    project.graph("target: a.md\ninstruction: pass")
    for text in ("One.", "Two.", "One."):
        project.write("a.md", text)
        project.run()
    assert len(judge.requests) == 2


def test_offline_contacts_nothing(project, judge):
    project.graph("target: a.md\nall: {a: pass, b: {script: file-non-empty}}")
    result = project.run("--dog-offline")
    assert (result.code, judge.requests, result.states["b"]) == (1, [], "success")
    assert "--dog-offline" in result.goals["a"]["error"]
    project.run()
    assert project.run("--dog-offline").code == 0


def test_without_a_model_nothing_is_sent_and_nothing_passes(project, judge, monkeypatch):
    monkeypatch.delenv("DOG_MODEL")
    project.graph(GRAPH)
    result = project.run()
    assert (result.code, judge.requests) == (1, [])
    assert "Name a model with DOG_MODEL, or run `dog brief g.dog.yaml`" in result.output
    assert "g.dog.yaml::b - The same error as g.dog.yaml::a." in result.output
    assert "DOG_MODEL" in result.goals["a"]["error"]


def test_the_store_ignores_itself_and_can_be_moved(project, judge, tmp_path):
    project.git("init")
    project.graph(GRAPH)
    project.run()
    assert ".dog/" not in project.git("status", "--porcelain")
    assert not project.run(f"--dog-store={tmp_path / 'other'}").goals["a"]["inherited"]
    project.write("docs/mine.md", "Mine.")
    project.run("--dog-store=docs")
    assert not (project.path / "docs/.gitignore").exists()


def ledger(project):
    return sqlite3.connect(project.path / ".dog/ledger.sqlite", isolation_level=None)


def garble(project):
    project.write(".dog/ledger.sqlite", b"This is no database. " * 500)


def flip_a_verdict(project):
    ledger(project).execute(
        "UPDATE verdicts SET verdict = CAST(replace(CAST(verdict AS TEXT), 'fail', 'pass') AS BLOB)"
    )


def raise_the_format(project):
    ledger(project).execute("PRAGMA user_version = 99")


@pytest.mark.parametrize(
    ("damage", "message"),
    [(garble, "move it away"), (flip_a_verdict, "is damaged"), (raise_the_format, "has format 99")],
)
def test_a_damaged_store_is_named_and_gives_no_verdict(either, judge, damage, message):
    either.graph("target: a.md\nall: {a: fail}")
    either.run()
    damage(either)
    result = either.run()
    assert (result.code, result.goals["a"]["verdict"], len(judge.requests)) == (1, None, 1)
    assert message in result.goals["a"]["error"]
    assert "Traceback" not in result.output


def test_a_store_that_cannot_be_made_is_named(project, judge):
    project.graph(GRAPH)
    result = project.run("--dog-store=a.md/store")
    assert (result.code, judge.requests) == (1, [])
    assert "Cannot use the store in" in result.output


def test_a_damaged_copy_is_never_judged(project, judge):
    project.graph("target: a.md\ninstruction: avoid second")
    project.run("--dog-offline")
    for blob in (project.path / ".dog/objects").iterdir():
        blob.write_bytes(blob.read_bytes().replace(b"second", b"sekond"))
    assert "damaged" in project.run().goals["root"]["error"]
    assert project.run().goals["root"]["verdict"] == "fail"


def test_a_judge_that_has_since_failed_a_control_is_not_believed_again(project, judge):
    project.write("bad.md", "Some slop.")
    project.graph("{target: a.md, instruction: avoid slop, controls: {fail: bad.md}}")
    assert project.run().code == 0
    judge.script(verdict("pass"))
    assert project.run("--dog-rejudge").code == 10
    assert "control bad.md" in project.run().goals["root"]["reason"]
