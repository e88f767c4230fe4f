"""Verdicts that travel with the repository."""

import json
import shutil
from base64 import b64encode

import pytest
from document_files import png
from judge_server import verdict

GRAPH = "target: a.md\nall: {b: pass b, a: pass a}"


@pytest.fixture
def recorded(project, judge):
    """A fresh clone: the lock file, and no store."""
    project.graph(GRAPH)
    assert project.run("--dog-record").code == 0
    shutil.rmtree(project.path / ".dog")
    judge.requests.clear()
    return project.path / "g.dog.lock"


def entries(lock):
    return [json.loads(line) for line in lock.read_text().splitlines()]


def append(lock, goal, kind="model", **answer):
    entry = next(each for each in entries(lock) if each["goal"] == goal)
    entry = {**entry, "kind": kind, "answer": {**entry["answer"], **answer}}
    lock.write_text(lock.read_text() + json.dumps(entry) + "\n")


def test_only_recording_writes_it(project, judge):
    project.graph(GRAPH)
    project.run()
    assert not (project.path / "g.dog.lock").exists()
    project.run("--dog-record")
    assert [entry["goal"] for entry in entries(project.path / "g.dog.lock")] == ["a", "b"]


def test_it_answers_with_no_judge_and_says_who_gave_it(project, judge, recorded, monkeypatch):
    monkeypatch.delenv("DOG_MODEL")
    before = recorded.read_bytes()
    result = project.run("--dog-record")
    assert (result.code, result.goals["a"]["source"]) == (0, "lock")
    assert "recorded by scripted on 20" in result.output
    assert recorded.read_bytes() == before
    assert project.run("--dog-ignore-lock").code == 1
    project.write("a.md", "Edited.")
    assert project.run().code == 1


def test_it_reads_as_windows_checks_it_out(project, judge, recorded):
    recorded.write_bytes(b"\xef\xbb\xbf" + recorded.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert (project.run().code, judge.requests) == (0, [])


def test_another_models_entry_counts_only_if_accepted(project, judge, recorded):
    project.write("dog.toml", 'accept = ["scripted"]')
    assert project.run("--dog-model=other").goals["a"]["source"] == "lock"
    project.write("dog.toml", "")
    assert project.run("--dog-model=other").goals["a"]["source"] == "judged"


def test_only_a_complete_run_drops_outdated_entries(project, judge, recorded):
    before = entries(recorded)
    project.write("a.md", "Edited.")
    project.run("--dog-record", "g.dog.yaml::a")
    assert len([entry for entry in entries(recorded) if entry not in before]) == 1
    assert len(entries(recorded)) == 3
    project.write("a.md", "Edited again.")
    project.run("--dog-record")
    assert [entry["goal"] for entry in entries(recorded) if entry not in before] == ["a", "b"]
    assert len(entries(recorded)) == 2


def test_two_judges_of_one_question_both_stay(project, judge):
    project.write("dog.toml", "[judges.a]\nmodel = 'a'\n[judges.b]\nmodel = 'b'")
    project.graph(
        "target: a.md\nall: {x: {instruction: pass, judge: a}, y: {instruction: pass, judge: b}}"
    )
    for selected in ("g.dog.yaml::x", "g.dog.yaml", "g.dog.yaml"):
        project.run("--dog-record", selected)
    assert [entry["goal"] for entry in entries(project.path / "g.dog.lock")] == ["x", "y"]


def test_an_older_verdict_never_replaces_a_newer(project, judge, recorded):
    project.run("--dog-rejudge")
    newer = [
        entry | {"answer": entry["answer"] | {"verdict": "fail", "at": "2999"}}
        for entry in entries(recorded)
    ]
    recorded.write_text("".join(json.dumps(entry) + "\n" for entry in newer))
    project.run("--dog-record", "--dog-ignore-lock")
    assert entries(recorded) == newer


def test_two_graphs_do_not_write_one_lock_file(project, judge, recorded):
    before = recorded.read_bytes()
    project.write("g.dog.json", '{"target": "a.md", "all": {"a": "pass other"}}')
    result = project.run("--dog-record")
    assert (result.code, recorded.read_bytes()) == (1, before)
    assert "would share g.dog.lock" in result.output


def test_the_newer_of_store_and_lock_stands(project, judge, recorded):
    judge.script(verdict("fail"))
    assert project.run("--dog-rejudge").code == 1
    assert project.run().goals["a"]["source"] == "store"
    append(recorded, "a", at="2999-01-01T00:00:00.000Z")
    assert project.run().states == {"a": "success", "b": "failure", "root": "failure"}


def test_entries_that_disagree_need_a_person_until_judged_again(project, judge, recorded):
    project.run("--dog-rejudge")
    append(recorded, "a", verdict="fail")
    result = project.run("--dog-record")
    assert (result.code, result.states["a"]) == (10, "needs_human")
    assert {vote["verdict"] for vote in result.goals["a"]["votes"]} == {"pass", "fail"}
    assert project.run().code == 10
    project.run("--dog-rejudge", "--dog-record")
    assert project.run().code == 0


def test_a_persons_entry_outranks_all_but_a_failed_capture(project, judge, recorded):
    append(recorded, "a", "person", verdict="fail", by="Tester", at="2000-01-01T00:00:00.000Z")
    result = project.run("--dog-rejudge", "--dog-record")
    assert (result.code, result.goals["a"]["source"]) == (1, "review")
    assert "reviewed by Tester on 2000-01-01" in result.output
    assert "person" in {entry["kind"] for entry in entries(recorded)}
    (project.path / "a.md").unlink()
    assert "does not exist" in project.run().goals["a"]["error"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("<<<<<<< HEAD", "g.dog.lock:3 is no lock entry"), ('{"format": 3}', "a newer pytest-dog")],
)
def test_a_line_that_cannot_be_read_is_named_and_kept(project, judge, recorded, line, message):
    recorded.write_text(before := f"{recorded.read_text()}{line}\n")
    result = project.run("--dog-record")
    assert (result.code, judge.requests, recorded.read_text()) == (1, [], before)
    assert message in result.output


def test_with_no_judge_a_newer_stored_fail_beats_a_recorded_pass(
    project, judge, recorded, monkeypatch
):
    judge.script(verdict("fail"))
    project.run("--dog-rejudge")
    monkeypatch.delenv("DOG_MODEL")
    assert project.run().goals["a"]["verdict"] == "fail"


def test_a_python_judges_entry_holds_only_for_its_code(project):
    conftest = (
        "def pytest_dog_judges(): return {'default': lambda _: dict(verdict='%s', summary='So.')}"
    )
    project.graph(GRAPH)
    project.write("conftest.py", conftest % "pass")
    assert project.run("--dog-record", subprocess=True).code == 0
    assert project.run("--dog-store=empty", subprocess=True).goals["a"]["source"] == "lock"
    project.write("conftest.py", conftest % "fail" + "\n")
    assert project.run(subprocess=True).code == 1


def test_a_pass_given_without_the_pictures_lapses_once_they_are_seen(project, judge):
    project.write(
        "a.html", f'<p>A chart.</p><img src="data:image/png;base64,{b64encode(png()).decode()}">'
    )
    project.graph("{target: a.html, instruction: pass}")
    project.write("dog.toml", "[judges.default]\nimages = false")
    project.run("--dog-record")
    assert project.run("--dog-store=empty").goals["root"]["source"] == "lock"
    project.write("dog.toml", "")
    assert project.run().goals["root"]["source"] == "judged"


def test_an_entry_lapses_with_the_converter_that_made_its_text(project, judge):
    project.write("a.html", "<p>Text.</p>")
    project.graph("{target: a.html, instruction: pass}")
    project.run("--dog-record")
    lock = project.path / "g.dog.lock"
    lock.write_text(lock.read_text().replace('"conversion":"html ', '"conversion":"html 0'))
    assert project.run("--dog-store=empty").goals["root"]["source"] == "judged"
