"""What only the user sets: checks and revisions. And where the work may be: in a worktree."""

import subprocess
import sys
import time

import pytest

from pytest_dog.goal import ChecksFailed, Goals, Scope

COMPLETE = ("complete", "--summary", "Done")
PYTHON = f'"{sys.executable}" -c'


def test_completion_needs_every_check_to_exit_0(cli, repo, monkeypatch):
    built = f"{PYTHON} \"open('built')\""
    cli("create", "Ship", "--check", built, "--check", f'{PYTHON} "pass"')
    (repo / "docs").mkdir()
    monkeypatch.chdir(repo / "docs")
    refusal = cli(*COMPLETE, "--json", code=1)
    assert [(it["command"], it["outcome"]) for it in refusal["checks"]] == [(built, "exited 1")]
    assert "| FileNotFoundError" in refusal["error"]
    assert "| FileNotFoundError" in cli("hook").stdout
    (repo / "built").touch()
    assert f"the check `{built}` exited 1" in cli(*COMPLETE).stdout


def test_the_gate_judges_what_the_checks_leave(cli, gate, repo):
    (repo / "notes.md").write_text("Written.\n")
    cli("create", "Ship", "--gate", gate, "--check", "echo TODO >> notes.md", "--check", "exit 3")
    refusal = cli(*COMPLETE, code=1).stderr
    assert "A TODO is left." in refusal
    assert "exit 3 (exited 3)" in refusal


def test_a_check_that_hangs_ends_with_the_goals_minutes(repo):
    (goals := Goals()).create("Ship", checks=[f'{PYTHON} "input()" || sleep 600'], max_minutes=0.01)
    started = time.monotonic()
    with pytest.raises(ChecksFailed, match=r"(?s)was stopped.*budget is spent"):
        goals.complete("Done")
    assert time.monotonic() - started < 60


def test_a_check_that_is_added_during_completion_is_not_passed_over(cli):
    revise = f'"{sys.executable}" -m pytest_dog goal revise --check "exit 1"'
    cli("create", "Ship", "--check", revise)
    assert "revised the goal meanwhile" in cli(*COMPLETE, code=1).stderr


def test_the_user_revises_a_goal_and_the_agent_hears_of_it(goals, cli):
    cli("revise", "--outcome", "Ship the manual", "--criterion", "Short", "--check", "exit 1")
    reminder = goals.inbox.take().text
    assert "the user revised the goal" in reminder
    assert "Outcome: Ship the manual\nCriterion: Short\nCheck: exit 1" in reminder
    assert 'outcome from "Ship the guide" to "Ship the manual"' in cli("history").stdout
    revised = cli("revise", "--check", "", "--json")
    assert (revised["checks"], revised["criteria"]) == ([], ["Short"])
    assert "changes nothing" in cli("revise", code=1).stderr


def test_a_gate_is_added_later_but_never_accepted_again_unseen(goals, cli, gate, repo):
    cli("revise", "--gate", gate)
    assert "A TODO is left." in cli(*COMPLETE, code=1).stderr
    (repo / gate).write_text("target: notes.md\nscript: file-non-empty\n")
    assert "dog goal consent" in cli("revise", "--gate", gate, code=1).stderr
    assert cli(*COMPLETE, "--json", code=1)["changed"] == ["graph", "scripts"]


def test_a_driven_agent_cannot_use_the_users_commands(goals, cli, monkeypatch):
    monkeypatch.setenv("DOG_DRIVEN", "1")
    assert cli("pause", "--json")["events"][-1]["by"] == "agent"
    for command in (["resume"], ["consent"], ["revise", "--max-turns=99"], ["answer", "q", "a"]):
        assert "is the user's" in cli(*command, code=1).stderr
    assert "is unfinished" in cli("clear", code=1).stderr


@pytest.fixture(params=["inside/tree", "../beside"])
def worktree(request, gate, repo):
    git = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    for command in (["add", "."], ["commit", "-qm", "All"], ["worktree", "add", request.param]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    return (repo / request.param).resolve()


def test_a_worktree_shares_the_records_and_its_own_files_are_judged(worktree, gate):
    (goals := Goals()).create("Ship", gate=gate)
    goals.tasks.add("a", "A", description="Write the notes.")
    scope = Scope(goals.tasks.grant(["a"], to="w").token, worktree / "dog_scripts")
    assert scope.update("a", 2, summary="Written").description == "Write the notes."
    (worktree / "notes.md").write_text("Written.\n")
    Goals(worktree).complete("Done")
    assert goals.current().account.worktree == str(worktree)
    assert not (worktree / ".xdog").exists()


def test_a_worktree_with_goals_of_its_own_keeps_them(worktree, goals):
    (worktree / ".xdog").mkdir()
    Goals(worktree).create("Another")
    assert goals.current().outcome == "Ship the guide"
