import json
import threading
import time

import pytest

from pytest_dog.goal import Leased

WATCH = ("-m", "pytest_dog", "goal", "watch")


def reason(result):
    answer = json.loads(result.stdout)
    assert answer == {"decision": "block", "reason": answer["reason"]}
    return answer["reason"]


def test_a_burst_makes_one_reminder_and_a_later_signal_the_next(goals):
    for number in range(40):
        goals.tasks.add(f"t{number}", "Task")
    first = goals.inbox.take()
    assert "task t0 changed" in first.text
    assert "tasks changed" in first.text
    goals.inbox.signal("gate")
    assert goals.inbox.take() == first
    goals.inbox.acknowledge(first.id)
    second = goals.inbox.take()
    assert second.text.startswith(f"Goal reminder {second.id} (the gate settled).")
    goals.inbox.acknowledge(first.id)
    assert goals.inbox.take() == second
    goals.inbox.acknowledge(second.id)
    assert goals.inbox.take() is None


def test_the_hook_reminds_until_the_limit_and_again_after_an_advance(goals, cli):
    hook = ("hook", "--max-reminders", "2")
    first = reason(cli(*hook))
    assert "Outcome: Ship the guide\nCriterion: A newcomer can follow it" in first
    assert "baseline" in first
    assert f"{goals.current().id}/2" in reason(cli(*hook))
    stopped = cli(*hook)
    assert stopped.stdout == ""
    assert "no advance after 2 reminders" in stopped.stderr
    goals.report(0, "baseline", "Start")
    assert "expected version 1" in reason(cli(*hook))
    goals.report(1, "unchanged", "Stuck")
    goals.report(2, "regressed", "Worse")
    assert "last 2 reports show no advance" in reason(cli(*hook))
    goals.report(3, "unchanged", "Still stuck")
    assert cli(*hook).stdout == ""
    assert [need.why for need in goals.status().needs] == ["stalled"]
    cli("resume")
    assert reason(cli(*hook))


@pytest.fixture
def stop(cli, tmp_path):
    """Ends a turn of a conversation that has read these texts. Says whether it is reminded."""

    def stop(session, *texts):
        path = tmp_path / f"{session}.jsonl"
        if texts:
            path.write_text("".join(json.dumps({"content": text}) + "\n" for text in texts))
        event = json.dumps({"session_id": session, "transcript_path": str(path)})
        return bool(cli("hook", stdin=event).stdout)

    return stop


def test_the_hook_reminds_only_the_conversation_that_works_on_the_goal(goals, cli, stop):
    assert not stop("bystander", "What is the time?")
    assert stop("first", cli("status").stdout)
    report = cli("report", "--expected-version=0", "--progress=baseline", "--summary=Go").stdout
    assert not stop("onlooker", cli("status").stdout, repr(cli("status", "--json")))
    assert goals.current().reminders.issued == 1
    assert stop("successor", report)
    assert not stop("first")


def test_without_transcripts_the_first_to_stop_has_the_goal_until_a_resume(goals, stop):
    assert [stop("a"), stop("b"), stop("a")] == [True, False, True]
    goals.pause()
    goals.resume()
    assert [stop("b"), stop("a")] == [True, False]


@pytest.mark.parametrize("awaited", ["stuck", "other"])
def test_a_block_just_before_a_wait_is_not_lost(goals, cli, awaited):
    for name in ("stuck", "other"):
        goals.tasks.add(name, "T", assignee="w")
    goals.tasks.update("stuck", 1, status="blocked", summary="I need the logo.")
    goals.wait_for_tasks([awaited])
    assert "Task stuck is blocked: I need the logo." in reason(cli("hook"))
    assert cli("hook").stdout == ""


def test_the_hook_finds_the_project_that_the_host_names(goals, cli, repo, monkeypatch):
    monkeypatch.chdir(repo.parent)
    assert cli("hook", stdin="not JSON").stdout == ""
    event = {"hook_event_name": "Stop", "stop_hook_active": True, "cwd": str(repo)}
    assert "Ship the guide" in reason(cli("hook", stdin=json.dumps(event)))


def test_the_hook_never_exits_2_which_would_block(goals, cli):
    assert "--typo" in cli("hook", "--typo", code=1).stderr


def test_the_hook_tells_the_agent_of_damaged_reports(goals, cli):
    (goals.folder() / "progress.md").write_text("stray")
    assert "progress.md is damaged" in reason(cli("hook"))


def test_while_waiting_on_tasks_only_a_task_change_reminds(goals, cli):
    goals.tasks.add("a", "A", assignee="w")
    goals.wait_for_tasks(["a"])
    cli("signal", "gate")
    assert cli("hook").stdout == ""
    worker = threading.Timer(0.1, goals.tasks.update, ["a", 1], {"status": "completed"})
    worker.start()
    text = reason(cli("hook", "--wait", "30"))
    assert "You are waiting for a: completed." in text
    assert "no further reminder will come" in text
    worker.join()
    assert cli("hook").stdout == ""


def test_the_hook_leaves_reminders_to_a_driver(goals, cli):
    with goals.inbox.lease("drive"):
        assert cli("hook").output == ""
    assert reason(cli("hook"))


def edit(goals, name, title):
    (goals.folder() / f"tasks/{name}.json").write_text(json.dumps({"id": name, "title": title}))


def test_the_watcher_signals_only_what_others_wrote(goals, spawn):
    goals.tasks.add("ours", "Ours", assignee="w")
    goals.wait_for_tasks(["ours"])
    edit(goals, "early", "Before the watcher")
    watcher = spawn(*WATCH)
    assert watcher.stdout.readline().startswith("Watching")
    assert watcher.stdout.readline() == "Changed: early\n"
    assert "task early changed" in goals.inbox.take().text
    goals.tasks.update("ours", 1, summary="Signalled as it is written")
    (goals.folder() / "tasks/early.json").unlink()
    assert watcher.stdout.readline() == "Changed: early\n"

    goals.pause()
    edit(goals, "quiet", "During the pause")
    time.sleep(0.6)
    assert "quiet" not in [signal.subject for signal in goals.current().reminders.pending]
    goals.resume()
    assert watcher.stdout.readline() == "Changed: quiet\n"
    goals.complete("Done")
    assert watcher.communicate(timeout=30) == ("", "")
    assert watcher.returncode == 0


def test_a_second_watcher_is_refused_and_a_dead_ones_lease_is_taken_over(goals, spawn):
    first = spawn(*WATCH)
    first.stdout.readline()
    with pytest.raises(Leased, match="Another `dog goal watch`"), goals.inbox.lease("watch", 0):
        pass
    first.kill()
    first.wait()
    assert spawn(*WATCH).stdout.readline().startswith("Watching")


def test_a_block_just_before_a_question_is_not_lost(goals, cli):
    goals.tasks.add("stuck", "T", assignee="w")
    goals.tasks.update("stuck", 1, status="blocked", summary="I need the logo.")
    asked = goals.wait_for_user("Which one?")
    assert cli("hook").stdout == ""
    cli("answer", asked.wait.id, "This one.")
    assert "Task stuck is blocked: I need the logo." in reason(cli("hook"))
