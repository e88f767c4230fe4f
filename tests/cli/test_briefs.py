"""`dog brief` and `dog settle`."""

import json
import re

import pytest


@pytest.fixture(autouse=True)
def graph(project):
    project.graph("""
        target: a.md
        all:
          secret-name: It is tidy.
          other: It is kind.
          there: {script: file-non-empty}
    """)


def answer(brief, verdict="pass", quote=None):
    anchor = re.search(r'"anchor": "(\w+)"', brief)[1]
    findings = [{"note": "Here.", "quote": quote}] if quote else []
    return json.dumps(
        {"anchor": anchor, "summary": "So.", "findings": findings, "verdict": verdict}
    )


def settle(project, goal, text):
    return project.dog("settle", "g.dog.yaml", goal, "--by", "some-model", stdin=text)


def test_a_brief_is_answered_and_the_gate_uses_the_answer(project):
    brief = project.dog("brief", "g.dog.yaml", "secret-name").stdout
    assert brief.index("The first claim.") < brief.index("It is tidy.")
    assert "secret-name" not in brief
    assert "It is kind." not in brief
    fenced = f"```json\n{answer(brief, 'fail', 'claim that wraps')}\n```"
    assert settle(project, "secret-name", fenced).returncode == 0
    rest = project.dog("brief", "g.dog.yaml").stdout
    assert "It is tidy." not in rest
    assert settle(project, "other", answer(rest)).returncode == 0
    result = project.run()
    assert result.blocking == {"secret-name", "root"}
    result.pytest.stdout.fnmatch_lines(["a.md:4: Here.", "*recorded by some-model on 20*"])
    assert "No goal lacks" in project.dog("brief", "g.dog.yaml").stderr


def test_what_is_refused_leaves_no_entry(project):
    brief = project.dog("brief", "g.dog.yaml", "other").stdout
    for goal, text, message in [
        ("other", answer(brief, "fail", "never written"), "not in the text"),
        ("other", '{"verdict": "pass", "summary": "So."}', "has no 'anchor'"),
        ("other", "It passes.", "not one JSON object"),
        ("secret-name", answer(brief), "is for another goal"),
        ("there", answer(brief), "has no instruction"),
        ("oter", answer(brief), "Did you mean 'other'?"),
    ]:
        refused = settle(project, goal, text)
        assert refused.returncode == 1
        assert message in refused.stderr
    project.write("a.md", "Edited since.")
    assert "has changed since" in settle(project, "other", answer(brief)).stderr
    assert not (project.path / "g.dog.lock").exists()


def test_a_folder_of_briefs_and_answers(project):
    assert project.dog("brief", "g.dog.yaml", "--out", "briefs").returncode == 0
    first, second = sorted((project.path / "briefs").glob("*-*.txt"))
    first.with_suffix(".json").write_text(answer(first.read_text()), encoding="utf-16")
    second.with_suffix(".json").write_text("{")
    partly = project.dog("settle", "--from", "briefs", "--by", "some-model")
    assert (partly.returncode, partly.stdout.splitlines()[0]) == (1, "other: pass, 0 findings")
    assert second.with_suffix(".json").name in partly.stderr
    second.with_suffix(".json").write_text(answer(second.read_text()))
    assert project.dog("settle", "--from", "briefs", "--by", "some-model").returncode == 0
    assert project.run().code == 0


def test_one_answer_cannot_stand_for_votes(project):
    project.graph("{target: a.md, instruction: It is tidy., votes: 3}")
    refused = project.dog("brief", "g.dog.yaml")
    assert (refused.returncode, refused.stdout) == (1, "")
    assert "asks for votes or controls" in refused.stderr


def test_settling_says_when_the_gate_will_not_count_it(project, judge):
    brief = project.dog("brief", "g.dog.yaml", "other").stdout
    assert "'accept' setting" in settle(project, "other", answer(brief)).stderr
    assert judge.requests == []
