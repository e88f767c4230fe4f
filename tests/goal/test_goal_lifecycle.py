import tempfile
from contextlib import nullcontext

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals, Scope, Stalled


def test_an_unfinished_goal_is_never_replaced(cli):
    first = cli("create", "First", "--criterion", "a", "--criterion", "b", "--json")
    assert (first["state"], first["criteria"]) == ("active", ["a", "b"])
    assert "is unfinished: First" in cli("create", "Second", code=1).stderr
    cli("task", "add", "a", "--title", "A")
    assert "leaves 1 task open" in cli("complete", "--summary", "Done").stdout
    assert cli("status", "--json")["state"] == "completed"
    assert "is completed" in cli("task", "add", "b", "--title", "B", code=1).stderr
    cli("create", "Second")
    folder = Goals().folder()
    cli("clear")
    assert cli("status", "--json") is None
    history = [(goal["outcome"], goal["state"]) for goal in cli("history", "--json")]
    assert history == [("First", "completed"), ("Second", "cleared")]
    assert (folder / "goal.json").exists()


def test_each_owner_has_a_goal(cli, monkeypatch):
    cli("create", "Default's")
    cli("--owner", "ann", "create", "Ann's")
    monkeypatch.setenv("DOG_OWNER", "bot")
    cli("create", "Bot's")
    assert cli("status", "--json")["outcome"] == "Bot's"
    assert cli("status", "--owner", "ann", "--json")["outcome"] == "Ann's"
    assert "dog goal resume --owner bot" in cli("pause").stdout
    assert cli("status", "--owner", "default", "--json")["state"] == "active"


def test_only_the_answer_to_its_id_ends_a_user_wait(goals, cli):
    question = cli("wait", "--question", "Which licence?", "--json")["wait"]["id"]
    for refused in (
        ["activate"],
        ["resume"],
        ["complete", "--summary", "Done"],
        ["wait", "--question", "Another?"],
        ["answer", "q-other", "MIT"],
    ):
        assert question in cli(*refused, code=1).stderr
    cli("task", "add", "a", "--title", "A")
    cli("signal", "task", "a")
    cli("pause")
    assert cli("resume", "--json")["state"] == "waiting"
    assert cli("hook").stdout == ""
    assert cli("answer", question, "MIT", "--json")["state"] == "active"
    assert "the user said: MIT" in cli("hook").stdout


def test_a_task_wait_needs_open_tasks_that_workers_have(goals, cli):
    goals.tasks.add("free", "F")
    goals.tasks.add("mine", "M", assignee="default")
    goals.tasks.add("done", "D", assignee="w")
    goals.tasks.update("done", 1, status="completed")
    goals.tasks.add("theirs", "T", assignee="w")
    causes = {"free": "not assigned", "mine": "not assigned", "done": "already", "no": "no task"}
    for name, cause in causes.items():
        assert cause in cli("wait", "--task", "theirs", "--task", name, code=1).stderr
    cli("wait", code=2)
    assert "Waiting for: theirs" in cli("wait", "--task", "theirs").stdout
    goals.tasks.update("theirs", 1, status="completed")
    assert goals.current().state == "waiting"
    assert cli("activate", "--json")["state"] == "active"


@pytest.mark.parametrize("end", ["complete", "clear", "reassign", "reassign and back", "edit"])
def test_a_scope_ends(goals, cli, end):
    goals.tasks.add("a", "A")
    goals.tasks.add("secret", "S")
    token = cli("grant", "a", "--to", "w1").stdout.strip()
    assert token not in (goals.folder() / "goal.json").read_text()
    scope = Scope(token)
    assert scope.update("a", 2, status="completed").assignee == "w1"
    with pytest.raises(DogError, match="covers only"):
        scope.get("secret")
    if end == "complete":
        goals.complete("Done")
    elif end == "clear":
        goals.clear()
        goals.create("Next")
        goals.tasks.add("a", "A", assignee="w1")
    elif end == "edit":
        path = goals.folder() / "tasks/a.json"
        path.write_text(path.read_text().replace("w1", "w2"))
    else:
        goals.tasks.update("a", 3, assignee="w2")
        if end == "reassign and back":
            goals.tasks.update("a", 4, assignee="w1")
    for attempt in (scope.list, lambda: scope.update("a", 1, summary="x"), lambda: Scope(token)):
        with pytest.raises(DogError, match="has ended"):
            attempt()


@pytest.mark.parametrize("token", ["", "nonsense", "../x.1", "{goal}.wrong"])
def test_a_made_up_token_opens_nothing(goals, token):
    with pytest.raises(DogError, match="unknown"):
        Scope(token.format(goal=goals.current().id))


def allowed(condition):
    return nullcontext() if condition else pytest.raises(DogError)


class Lifecycle(RuleBasedStateMachine):
    """The service against a model of the rules, with a new service object for every step."""

    LIMIT = 2

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.current = self.unfinished = self.paused = False
        self.wait = None
        self.created = 0
        self.ids = set()

    def teardown(self):
        self.folder.cleanup()

    @property
    def goals(self):
        return Goals(self.folder.name, "owner")

    def forget(self):
        self.pending, self.outstanding, self.outstanding_id = set(), set(), None

    def user_acted(self):
        self.pending.add("user")
        self.unanswered, self.stalled = 0, False

    @initialize()
    def start(self):
        self.create()

    @rule()
    def create(self):
        with allowed(not self.unfinished):
            self.goals.create("Outcome")
            self.goals.tasks.add("t", "Task", assignee="worker")
            self.current = self.unfinished = self.task_open = True
            self.paused, self.wait, self.stalled, self.blocked = False, None, False, False
            self.created += 1
            self.version, self.reports, self.unanswered = 1, 0, 0
            self.forget()
            self.pending.add("task")

    @rule(stale=st.booleans(), status=st.sampled_from(["blocked", "completed"]))
    def update_task(self, stale, status):
        with allowed(self.unfinished and not stale):
            self.goals.tasks.update("t", self.version - stale, status=status)
            self.version += 1
            self.task_open = self.blocked = status == "blocked"
            self.pending.add("task")

    @rule(progress=st.sampled_from(["advanced", "unchanged", "regressed"]))
    def report(self, progress):
        with allowed(self.unfinished):
            self.goals.report(self.reports, progress if self.reports else "baseline", "So far")
            self.unanswered *= bool(self.reports and progress != "advanced")
            self.stalled &= self.unanswered > 0
            self.reports += 1

    @property
    def asked(self):
        return self.wait not in (None, "tasks")

    @property
    def may_act(self):
        return self.unfinished and not self.asked and not self.paused

    @rule()
    def ask(self):
        with allowed(self.may_act):
            self.wait = self.goals.wait_for_user("Which?").wait.id
            self.forget()

    @rule()
    def wait_for_task(self):
        with allowed(self.may_act and self.task_open):
            self.goals.wait_for_tasks(["t"])
            self.wait = "tasks"
            self.forget()
            self.pending |= {"task"} if self.blocked else set()

    @rule(right=st.booleans())
    def answer(self, right):
        with allowed(self.asked and right):
            self.goals.answer(str(self.wait) if right else "q-wrong", "This")
            self.wait = None
            self.user_acted()

    @rule()
    def activate(self):
        with allowed(self.unfinished and not self.asked and (self.wait or not self.paused)):
            self.goals.activate()
            self.wait = None

    @rule()
    def pause(self):
        with allowed(self.unfinished):
            self.goals.pause()
            self.paused = True

    @rule()
    def resume(self):
        with allowed(self.unfinished and (self.paused or self.stalled)):
            self.goals.resume()
            self.paused = False
            self.user_acted()

    @rule(clear=st.booleans())
    def finish(self, clear):
        with allowed(self.current if clear else self.may_act):
            self.goals.clear() if clear else self.goals.complete("Done")
            self.current, self.unfinished, self.paused, self.wait = not clear, False, False, None
            self.forget()

    @rule(kind=st.sampled_from(["turn", "task", "gate"]))
    def signal(self, kind):
        with allowed(self.current):
            self.goals.inbox.signal(kind)
            self.pending.add(kind)

    @rule(turn_ended=st.booleans(), delivered=st.booleans())
    def take(self, turn_ended, delivered):
        signals = self.pending | self.outstanding | ({"turn"} if turn_ended else set())
        wanted = "task" in signals if self.wait else signals
        due = self.unfinished and not self.paused and not self.asked and wanted
        if due and not self.outstanding and self.unanswered >= self.LIMIT:
            with pytest.raises(Stalled):
                self.goals.inbox.take(self.LIMIT, turn_ended=turn_ended)
            self.pending |= {"turn"} if turn_ended else set()
            self.stalled = True
            return
        prompt = self.goals.inbox.take(self.LIMIT, turn_ended=turn_ended)
        self.pending |= {"turn"} if turn_ended else set()
        assert (prompt is not None) == bool(due)
        if due and not self.outstanding:
            assert prompt.id not in self.ids
            self.ids.add(prompt.id)
            self.pending, self.outstanding, self.outstanding_id = set(), signals, prompt.id
            self.unanswered += 1
        if due:
            assert prompt.id == self.outstanding_id
            if delivered:
                self.acknowledge()

    @precondition(lambda self: self.outstanding)
    @rule()
    def acknowledge(self):
        self.goals.inbox.acknowledge(self.outstanding_id)
        self.outstanding = set()

    @invariant()
    def agrees(self):
        history, status = self.goals.history(), self.goals.status()
        assert len(history) == self.created
        assert all(goal.finished for goal in history[:-1])
        assert (status is not None) == self.current
        if self.unfinished:
            assert status.state == (
                "paused" if self.paused else "waiting" if self.wait else "active"
            )
            assert {signal.kind for signal in status.reminders.pending} == self.pending
            assert (self.goals.tasks.get("t").version, status.report_version) == (
                self.version,
                self.reports,
            )
        else:
            assert history[-1].state == ("completed" if self.current else "cleared")


TestLifecycle = Lifecycle.TestCase
TestLifecycle.settings = settings(
    derandomize=True, deadline=None, max_examples=40, stateful_step_count=30
)
