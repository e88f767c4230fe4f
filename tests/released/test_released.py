"""What each release stored opens whole.

Each archive is a project as that release left it: two gates run before the scripted judge, one of
them recorded, with a review, a waiver and a baseline; an export; and an agent's gated goal.
From 0.2.0 it also has a revision, and a person's reviews of built-ins, a converted page and more.
From 0.3.0 its baseline holds text, a verdict has a trace, and the goal has a budget and a check.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from pytest_dog.store.ledger import Ledger

ARCHIVES = sorted(Path(__file__).parent.glob("*.zip"))


def opened(archive, project):
    with ZipFile(archive) as files:
        files.extractall(project.path)
    project.git("init", "-q")
    return project


@pytest.fixture(params=ARCHIVES, ids=lambda archive: archive.stem)
def left(request, project, judge):
    return opened(request.param, project)


@pytest.fixture(params=ARCHIVES[1:], ids=lambda archive: archive.stem)
def reviewed(request, project, judge):
    return opened(request.param, project)


@pytest.fixture(params=ARCHIVES[:2], ids=lambda archive: archive.stem)
def of_format_1(request, project, judge):
    return opened(request.param, project)


@pytest.fixture(params=ARCHIVES[2:], ids=lambda archive: archive.stem)
def of_format_2(request, project, judge):
    return opened(request.param, project)


def said(project, *arguments):
    done = project.dog(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def upgrade_baseline(project):
    if '"accepted"' not in (project.path / "docs.dog.lock").read_text():
        project.git("config", "user.name", "Tester")
        said(project, "baseline", "docs.dog.yaml")


def test_a_baseline_of_format_1_excuses_nothing_until_it_is_rewritten(of_format_1, judge):
    left = of_format_1
    result = left.run("docs.dog.yaml")
    assert "plain[docs/known.md]" in result.blocking
    assert "Rewrite it: dog baseline docs.dog.yaml" in result.output
    left.write("docs/new.md", "This is easy too.")
    left.git("config", "user.name", "Tester")
    done = left.dog("baseline", "docs.dog.yaml", "--json")
    assert list(json.loads(done.stdout)["blocking"]) == ["plain[docs/new.md]"]
    assert left.run("docs.dog.yaml").goals["plain[docs/known.md]"]["known"]
    assert len(judge.requests) == 1


def test_the_lock_file(left, judge):
    upgrade_baseline(left)
    result = left.run("docs.dog.yaml", "--dog-store=empty")
    plain = {
        page: result.goals[f"plain[docs/{page}.md]"] for page in ("known", "waived", "reviewed")
    }
    assert result.code == 0
    assert plain["known"]["known"] and plain["waived"]["state"] == "partial"
    assert (plain["reviewed"]["source"], plain["reviewed"]["by"]) == ("review", "Tester")
    assert all(goal["inherited"] for goal in result.goals.values() if goal["instruction"])
    assert not judge.requests


def test_the_store(left):
    with Ledger(left.path / ".dog", read_only=True) as ledger:
        first = ledger.runs()[-1].run_id
    (run,) = json.loads(said(left, "status", first, "--json"))["graphs"]
    assert run["goals"]["plain[docs/known.md]"]["evidence"]["findings"][0]["note"] == "Banned."
    assert "judged by scripted" in said(left, "status")


def test_a_stored_verdict_on_an_older_prompt_is_judged_once_more(of_format_1):
    assert of_format_1.run("stored.dog.yaml").goals["root"]["changed"] == ["judge"]
    assert of_format_1.run("stored.dog.yaml").goals["root"]["source"] == "store"


def test_a_stored_verdict_is_inherited(of_format_2):
    assert of_format_2.run("stored.dog.yaml").goals["root"]["source"] == "store"


def test_known_and_waived_findings_are_followed_through_an_edit(of_format_2):
    for page in ("known", "waived"):
        path = of_format_2.path / f"docs/{page}.md"
        path.write_text(f"A new start.\n\n{path.read_text()}")
    result = of_format_2.run("docs.dog.yaml")
    found = (each for goal in result.goals.values() for each in goal["evidence"]["findings"])
    assert [(each["line"], each["label"]) for each in found] == [(5, "known"), (5, "waived")]
    assert result.code == 0


@pytest.mark.parametrize("kept_in", ["store", "lock", "export"])
def test_a_trace_holds_until_its_lookup_changes(of_format_2, kept_in):
    options = ["--dog-store=empty"] * (kept_in != "store")
    if kept_in == "export":
        said(of_format_2, "import", "verdicts.json", *options)
    options += ["--dog-ignore-lock"] * (kept_in != "lock")
    for name, text, code in ("other", "MORE = 1\n", 0), ("limits", "LIMIT = 2\n", 1):
        of_format_2.write(f"src/{name}.py", text)
        assert of_format_2.run("traced.dog.yaml", "--dog-offline", *options).code == code


def test_the_agents_goal_keeps_its_budget_and_its_check(of_format_2):
    status = said(of_format_2, "goal", "status")
    assert "Check: git --version" in status
    assert all(f"of {it}" in status for it in ("7 turns", "90 minutes", "50,000 tokens"))


def test_the_export(left, monkeypatch):
    monkeypatch.setenv("DOG_STORE", "empty")
    said(left, "import", "verdicts.json")
    said(left, "export", "again.json")
    old, new = (
        json.loads((left.path / f"{name}.json").read_text()) for name in ("verdicts", "again")
    )
    assert [(each["anchor"], each["verdict"]["at"]) for each in old["verdicts"]] == [
        (each["anchor"], each["verdict"]["at"]) for each in new["verdicts"]
    ]


def test_the_agents_goal_completes_without_a_new_consent(left):
    status = said(left, "goal", "status")
    assert "No page talks down" in status and "One page is left." in status
    assert "Mend one page at a time." in said(left, "goal", "plan")
    assert "Mend the known page" in said(left, "goal", "task", "list")
    left.write("docs/known.md", "# known\n\nIt is plain.\n")
    assert "completed" in said(left, "goal", "complete", "--summary=Done.")


def test_reviews_outlast_changes_to_built_ins_and_converters(reviewed, judge):
    result = reviewed.run("reviewed.dog.yaml", "--dog-store=empty")
    by_a_person = {id for id, goal in result.goals.items() if goal["source"] == "review"}
    assert result.code == 0 and not judge.requests
    assert by_a_person == {
        *("length", "phrases", "present", "page", "compared", "sections[note.md#later]")
    }


def test_a_revision_runs_without_its_file(reviewed):
    revision = (reviewed.path / "revision.txt").read_text().strip()
    (run,) = json.loads(said(reviewed, "run", revision, "--json"))["graphs"]
    assert run["digest"] == revision
    assert {id: goal["state"] for id, goal in run["goals"].items()} == {
        **dict.fromkeys(("root", "present", "either", "plain", "unlike"), "success"),
        **dict.fromkeys(("short", "long"), "failure"),
    }
