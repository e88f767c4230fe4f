"""What each release stored opens whole.

Each archive is a project as that release left it: two gates run before the scripted judge, one of
them recorded, with a review, a waiver and a baseline; an export; and an agent's gated goal.
From 0.2.0 it also has a revision, and a person's reviews of built-ins, a converted page and more.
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


def said(project, *arguments):
    done = project.dog(*arguments)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def upgrade_baseline(project):
    project.git("config", "user.name", "Tester")
    said(project, "baseline", "docs.dog.yaml")


def test_a_baseline_of_format_1_excuses_nothing_until_it_is_rewritten(left, judge):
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
    # Judges are told something else now, so the stored verdict is judged once more.
    assert left.run("stored.dog.yaml").goals["root"]["changed"] == ["judge"]
    assert left.run("stored.dog.yaml").goals["root"]["source"] == "store"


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
