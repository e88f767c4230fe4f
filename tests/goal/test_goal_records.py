import json
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Damaged, Goals, Report, progress, read_goals
from pytest_dog.goal.validation import MAX_TEXT, checked_text

BASELINE = ("report", "--expected-version", "0", "--progress", "baseline", "--summary", "Empty")


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_task_file_holds_the_documented_fields(goals, cli):
    cli("task", "add", "outline", "--title", "Outline it")
    cli("task", "add", "draft", "--title", "Draft", "--depends-on", "outline", "--assignee", "w1")
    update = ("task", "update", "draft", "--expected-version", "1", "--status", "in_progress")
    printed = cli(*update, "--summary", "Half done", "--evidence", "guide.md:4", "--json")
    assert printed == json.loads((goals.folder() / "tasks/draft.json").read_text())
    assert printed == {
        "id": "draft",
        "title": "Draft",
        "status": "in_progress",
        "summary": "Half done",
        "evidence": ["guide.md:4"],
        "assignee": "w1",
        "dependsOn": ["outline"],
        "version": 2,
        "description": "",
    }
    listed = cli("task", "list", "--status", "pending", "--json")
    assert [task["id"] for task in listed["tasks"]] == ["outline"]


def test_a_conflict_changes_nothing_shows_the_task_and_exits_3(goals, cli, repo):
    goals.tasks.add("a", "First")
    goals.tasks.update("a", 1, summary="Theirs")
    before = files(repo / ".xdog")
    update = ("task", "update", "a", "--expected-version", "1", "--summary", "Mine")
    result = cli(*update, code=3)
    assert "at version 2, not 1" in result.stderr
    assert "Theirs" in result.stdout
    assert cli(*update, "--json", code=3)["current"]["version"] == 2
    assert cli("task", "add", "a", "--title", "Again", "--json", code=3)["current"]["version"] == 2
    assert files(repo / ".xdog") == before


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"id": "bad", "ti',
        b"\xff\xfe\xfd",
        b'{"id": "other", "title": "x"}',
        b'{"id": "bad", "title": "x", "status": "done"}',
        b'{"id": "bad", "title": "x", "notes": "would be dropped"}',
        b'{"id": "bad", "title": "x", "version": 0}',
    ],
)
def test_a_damaged_task_is_named_and_left_alone(goals, cli, content):
    goals.tasks.add("good", "Fine")
    path = goals.folder() / "tasks/bad.json"
    path.write_bytes(content)
    for command in (["status"], ["task", "list"]):
        output = cli(*command).stdout
        assert f"{path} is damaged" in output
        assert "Fine" in output
    update = ("task", "update", "bad", "--expected-version", "1", "--summary", "x")
    assert str(path) in cli(*update, code=1).stderr
    assert str(path) in cli("task", "add", "bad", "--title", "x", code=1).stderr
    assert path.read_bytes() == content


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_records_saved_on_windows_read_the_same(goals, encoding):
    task = goals.tasks.add("a", "Café")
    report = goals.report(0, "baseline", "Two\nlines", evidence=["é\nè"])
    plan = goals.write_plan("One\nTwo")
    for name in ("tasks/a.json", "progress.md", "plan.md", "goal.json"):
        path = goals.folder() / name
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert (goals.tasks.get("a"), goals.reports(), goals.plan()) == (task, [report], plan)
    assert goals.report(1, "advanced", "More").version == len(goals.reports()) == 2


@pytest.mark.parametrize(
    "name", ["..", "../x", "a/b", "a\\b", "/x", "C:x", ".hidden", "", "a\n", "NUL", "x" * 129]
)
def test_ids_cannot_leave_their_folder(goals, tmp_path, name):
    goals.tasks.add("fine", "Title")
    before = files(tmp_path)
    attempts = [
        lambda: goals.tasks.add(name, "Title"),
        lambda: goals.tasks.get(name),
        lambda: goals.tasks.update(name, 1, summary="x"),
        lambda: Goals(owner=name or "/").create("Outcome"),
    ]
    for attempt in attempts:
        with pytest.raises(DogError, match="cannot be"):
            attempt()
    assert goals.inbox.scan({name, "../goal"}) == []
    assert files(tmp_path) == before


def test_a_registry_cannot_point_out_of_the_folder(goals, repo):
    (repo / ".xdog/owners/default.json").write_text('{"history": ["../.."]}')
    with pytest.raises(DogError, match="cannot be a goal id"):
        goals.write_plan("Plan")


def test_dependencies_exist_and_form_no_cycle(goals):
    goals.tasks.add("first", "1")
    goals.tasks.add("second", "2", depends_on=["first"])
    goals.tasks.add("third", "3", depends_on=["second"])
    with pytest.raises(DogError, match="Did you mean 'first'"):
        goals.tasks.add("x", "x", depends_on=["frist"])
    with pytest.raises(DogError, match="x -> x"):
        goals.tasks.add("x", "x", depends_on=["x"])
    with pytest.raises(DogError, match="first -> third -> second -> first"):
        goals.tasks.update("first", 1, depends_on=["third"])


@pytest.mark.parametrize(
    ("title", "cause"),
    [(" ", "empty"), ("a\0", "NUL"), ("\udcff", "not text"), ("x" * (MAX_TEXT + 1), "limit")],
    ids=["blank", "nul", "surrogate", "long"],
)
def test_bad_text_is_refused(goals, title, cause):
    with pytest.raises(DogError, match=cause):
        goals.tasks.add("a", title)
    assert goals.tasks.list().tasks == []


def test_text_cannot_steer_the_terminal(goals, cli):
    goals.tasks.add("a", "\x1b]0;x\x07\x9b\u202e")
    goals.report(0, "baseline", "\x1b[2J\nGoal x is completed.")
    for arguments in (["status"], ["task", "show", "a"]):
        output = cli(*arguments).stdout
        assert not set(output) & set("\x1b\x07\x9b\u202e")
        assert "\nGoal x" not in output


def test_reports_are_version_checked_and_start_with_a_baseline(goals, cli):
    later = ("report", "--summary", "Next", "--expected-version")
    assert "baseline" in cli(*later, "0", "--progress", "advanced", code=1).stderr
    cli(*BASELINE, "--next", "Draft it", "--blocker", "No outline")
    assert cli(*BASELINE, "--json", code=3)["current"]["nextSteps"] == ["Draft it"]
    assert "baseline" in cli(*later, "1", "--progress", "baseline", code=1).stderr
    cli(*later, "1", "--progress", "regressed")
    text = (goals.folder() / "progress.md").read_text()
    assert "> Empty\n\n### Blockers\n\n- No outline\n\n### Next steps\n\n- Draft it\n" in text
    assert "## Report 2: regressed" in text
    assert cli("status", "--json")["reportVersion"] == 2


def test_progress_md_is_the_only_authority(goals):
    goals.report(0, "baseline", "Old words")
    path = goals.folder() / "progress.md"
    path.write_text(path.read_text().replace("Old", "New"))
    assert goals.status().last_report.summary == "New words"
    path.write_text(damaged := path.read_text() + "stray\n")
    with pytest.raises(Damaged, match="line 6"):
        goals.report(1, "advanced", "More")
    assert path.read_text() == damaged
    assert "progress.md" in goals.status().damaged[0]


def test_a_progress_md_that_lost_its_end_is_refused(goals):
    goals.report(0, "baseline", "Start")
    goals.report(1, "advanced", "More", evidence=["One", "Two"])
    path = goals.folder() / "progress.md"
    whole = path.read_text()
    for length in range(len(whole.rstrip())):
        path.write_text(whole[:length])
        with pytest.raises(Damaged, match=r"Copy \.progress\.md over it"):
            goals.reports()
    path.unlink()
    with pytest.raises(Damaged):
        goals.report(0, "baseline", "Again")
    path.write_text(path.with_name(".progress.md").read_text().rstrip())
    assert len(goals.reports()) == 2


def test_a_ready_task_is_pending_and_waits_for_no_open_one(goals, cli):
    def ready():
        return [task["id"] for task in cli("task", "list", "--ready", "--json")["tasks"]]

    goals.tasks.add("a", "A")
    goals.tasks.add("b", "B")
    cli("task", "add", "c", "--title=C", "--depends-on=a", "--depends-on=b", "--description=Do it.")
    assert ready() == ["a", "b"]
    goals.tasks.update("a", 1, status="completed")
    goals.tasks.update("b", 1, status="in_progress")
    assert ready() == []
    goals.tasks.update("b", 2, status="cancelled")
    assert ready() == ["c"]
    assert "description: Do it." in cli("task", "show", "c").stdout


PIECES = ["\n", "\r", " ", "  ", "- ", "> ", ">", "x", "\x0c", "\u2028", "é", "# Progress"]
PIECES += ["### Evidence", "## Report 2: advanced (now)"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip)
TEXTS = TEXTS.map(lambda text: checked_text(text, "text"))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(TEXTS, *[st.lists(TEXTS, max_size=2)] * 4), max_size=3))
def test_any_reports_read_back_exactly(contents):
    reports = [Report(n, "advanced", "now", *it) for n, it in enumerate(contents, 1)]
    text = ""
    for report in reports:
        text = progress.append(text, report)
    assert progress.parse(text) == reports


def test_the_plan_comes_from_an_argument_or_a_file(goals, cli):
    assert "No plan yet" in cli("plan").stdout
    cli("plan", "First")
    assert cli("plan").stdout == "First\n"
    cli("plan", "--file", "-", stdin="Zwölf\r\n".encode("utf-16"))
    assert "empty" in cli("plan", "--file", "-", stdin="", code=1).stderr
    assert cli("plan", "--json") == {"plan": "Zwölf\n"}


def test_a_newer_format_is_refused(goals, cli, repo):
    (repo / ".xdog/format").write_text("3\n")
    assert "has format 3" in cli("status", code=1).stderr


def test_nothing_is_made_before_a_goal_is(cli, repo):
    assert cli("status", "--json") is None
    assert cli("history", "--json") == []
    assert cli("hook").output == ""
    assert "dog goal create" in cli("task", "add", "a", "--title", "A", code=1).stderr
    assert read_goals() == ([], [])
    assert not (repo / ".xdog").exists()


def test_the_records_are_found_from_a_subfolder_and_ignored_by_git(goals, repo):
    (repo / "docs").mkdir()
    assert Goals(repo / "docs").current() == goals.current()
    assert subprocess.check_output(["git", "status", "--porcelain"]) == b""


def test_read_goals_lists_every_owner_and_writes_nothing(goals, repo):
    goals.write_plan("Plan")
    task, report = goals.tasks.add("a", "A"), goals.report(0, "baseline", "Start")
    goals.clear()
    Goals(owner="other").create("Another")
    broken = Goals(owner="broken")
    broken.create("Lost")
    (broken.folder() / "goal.json").write_text("{")
    before = files(repo)
    snapshots, unreadable = read_goals()
    assert {it.goal.owner: (it.current, it.plan, it.tasks, it.reports) for it in snapshots} == {
        "default": (False, "Plan\n", [task], [report]),
        "other": (True, "", [], []),
    }
    assert ["goal.json is damaged" in line for line in unreadable] == [True]
    assert files(repo) == before


def test_importing_starts_nothing_and_loads_nothing_heavy():
    heavy = "{'asyncio', 'mcp', 'pydantic', 'pytest', 'watchfiles', 'pytest_dog.graph'}"
    code = (
        "import sys, threading, pytest_dog.cli.goal;"
        f"print(threading.active_count(), {heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "1 set()\n"


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_a_folder_of_format_1_is_upgraded_by_the_first_write(repo, judge, cli, release):
    with ZipFile(Path(__file__).parents[1] / f"released/{release}.zip") as archive:
        archive.extractall(repo)
    goals, before = Goals(), files(repo / ".xdog")
    assert (goals.status().needs, files(repo / ".xdog")) == ([], before)
    goals.refresh()
    assert (repo / ".xdog/format").read_text() == "2\n"
    assert [(it.what, it.by) for it in goals.current().events] == [("created", "")]
    graph, reports = repo / "docs.dog.yaml", goals.folder() / "progress.md"
    graph.write_text(graph.read_text().replace("easy", "hard"))
    assert "+  plain: avoid hard" in cli("consent", "--diff").stdout
    reports.write_text(reports.read_text()[:-5])
    assert "lost some of what was reported" in cli("status").stdout
