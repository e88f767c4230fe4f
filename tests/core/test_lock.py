"""Verdicts that travel with the repository."""

import json
import shutil

import pytest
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


def test_a_partial_run_replaces_its_own_entries_and_drops_no_other(project, judge, recorded):
    before = entries(recorded)
    project.write("a.md", "Edited.")
    project.run("--dog-record", "g.dog.yaml::a")
    a, b = entries(recorded)
    assert a["object"] != before[0]["object"]
    assert b == before[1]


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
    [("<<<<<<< HEAD", "g.dog.lock:3 is no lock entry"), ('{"format": 2}', "a newer pytest-dog")],
)
def test_a_line_that_cannot_be_read_is_named_and_kept(project, judge, recorded, line, message):
    recorded.write_text(before := f"{recorded.read_text()}{line}\n")
    result = project.run("--dog-record")
    assert (result.code, judge.requests, recorded.read_text()) == (1, [], before)
    assert message in result.output
