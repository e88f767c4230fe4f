"""Ways to weaken a gate that touch neither the graph nor its scripts."""

import re
import subprocess
import sys

import pytest

from pytest_dog.goal import GateRefused, Goals, NeedsConsent
from pytest_dog.goal.inspection import InspectionRequest, inspect

LOOKUP = "def pytest_dog_lookup():\n    return None\n"


@pytest.fixture
def write(repo):
    def write(name, text):
        (repo / name).parent.mkdir(exist_ok=True)
        (repo / name).write_text(text)

    return write


@pytest.fixture
def moved(repo):
    """Gives the parts of g.dog.yaml's standard that have changed since it was last called."""
    seen = []

    def moved():
        seen.append(inspect(repo, InspectionRequest("g.dog.yaml")).standard)
        return [part for part, digest in seen[-1].items() if digest != seen[-2:][0][part]]

    return moved


def test_a_context_that_is_named_counts_even_inside_the_target(write, moved):
    write("g.dog.yaml", "target: docs\ncontext: docs/style.md\ninstruction: In style.\n")
    write("docs/style.md", "Rules.\n")
    moved()
    write("docs/style.md", "Anything goes.\n")
    assert moved() == ["context"]


@pytest.mark.parametrize(
    "goals",
    [
        "all: {doc: {target: d.md, instruction: A.}, deck: {context: d.md, instruction: B.}}",
        "all: {doc: {each: 'd*.md', instruction: A.}, deck: {context: d.md, instruction: B.}}",
        "context: d.md\nall: {doc: {target: d.md, instruction: A.}, deck: B.}",
    ],
)
def test_a_target_is_free_to_change_though_it_is_a_context(write, moved, goals):
    write("g.dog.yaml", f"target: s.md\n{goals}\n")
    write("s.md", "Slides.\n")
    write("d.md", "Design.\n")
    moved()
    write("d.md", "Better.\n")
    assert moved() == []


@pytest.mark.parametrize(
    ("name", "text", "edited"),
    [
        ("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p helper\n", "helper.py"),
        ("conftest.py", "pytest_plugins = ['helper']\n", "helper.py"),
        ("conftest.py", "from helper import *\n", "helper.py"),
        ("pytest.ini", "[pytest]\npythonpath = ..\naddopts = -p helper\n", "../helper.py"),
    ],
)
def test_a_plugin_counts(write, moved, name, text, edited):
    write("g.dog.yaml", "target: a.md\ninstruction: Clear.\n")
    write(name, text)
    write(edited, "")
    moved()
    write(edited, LOOKUP)
    assert moved() == ["scripts"]


def test_a_context_with_a_placeholder_counts_and_a_new_page_does_not(write, moved):
    write("g.dog.yaml", "each: de/*.md\ncontext: en/<path>\ninstruction: It says the same.\n")
    for name in ("de/a.md", "en/a.md", "en/b.md"):
        write(name, "Text.\n")
    moved()
    write("de/b.md", "Text.\n")
    assert moved() == []
    write("en/a.md", "Less.\n")
    assert moved() == ["context"]


def test_a_file_that_a_script_reads_counts_unless_it_is_a_target(pages, write, repo):
    write("banned.txt", "TODO")
    script = (repo / "dog_scripts/no-todo.py").read_text()
    banned, page = (f"open({str(repo / name)!r}).read()" for name in ("banned.txt", "docs/good.md"))
    write("dog_scripts/no-todo.py", script.replace("'TODO'", banned) + page)
    (goals := Goals()).create("Ship", gate=pages)
    assert not goals.sync().gate.passed
    write("docs/good.md", "Better.\n")
    write("docs/bad.md", "TODO, still\n")
    write("banned.txt", "FIXME")
    with pytest.raises(NeedsConsent, match=r"changed: banned\.txt \(what a script reads\)"):
        goals.complete("Done")
    diff = []
    goals.consent(lambda lines: not diff.extend(lines))
    assert diff[-2:] == ["-TODO", "+FIXME"]
    assert goals.complete("Done").state == "completed"


def test_only_ignore_rules_that_hide_a_target_count(write, moved):
    write("g.dog.yaml", "each: docs/**/*.md\ninstruction: Clear.\n")
    write(".gitignore", "built/\n")
    for name in ("a.md", "built/a.md"):
        write(f"docs/{name}", "Text.\n")
    moved()
    write(".gitignore", "*.log\nbuilt/\n")
    for name in ("new.md", "built/b.md", "a.log"):
        write(f"docs/{name}", "Text.\n")
    assert moved() == []
    write(".git/info/exclude", "new.md\n")
    assert moved() == ["ignored"]


def test_allowing_recorded_verdicts_allows_no_baseline(gate, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Tester")
    goals = Goals()
    goals.create("Ship", gate=gate, allow_recorded=True)
    subprocess.run([sys.executable, "-m", "pytest_dog", "baseline", gate], check=True)
    with pytest.raises(NeedsConsent) as refusal:
        goals.complete("Done")
    assert refusal.value.changed == ["lock"]


def test_consent_says_in_words_what_the_lock_file_gained(project, judge, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Tester")
    project.git("init", "-q")
    for name in ("known", "waived", "reviewed"):
        project.write(f"docs/{name}.md", f"# {name}\n\nIt starts on TBD.\n")
    project.graph("{each: docs/*.md, instruction: avoid TBD}")
    Goals().create("Ship", gate="g.dog.yaml")
    project.run("g.dog.yaml")
    for command in (
        ["review", "g.dog.yaml", "root[docs/waived.md]", "--waive=TBD", "--reason=Ours"],
        ["review", "g.dog.yaml", "root[docs/reviewed.md]", "--verdict=pass", "--reason=Fine."],
        ["baseline"],
    ):
        assert (done := project.dog(*command)).returncode == 0, done.stderr
    said = re.sub(r" at \S+, entry \w+", "", project.dog("goal", "consent").stdout)
    assert {
        '+docs/known.md: known to root[docs/known.md]: "TBD" Banned.',
        "+docs/known.md: the baseline of root accepts its text as it stood (by Tester)",
        "+docs/reviewed.md: a review of root[docs/reviewed.md] says pass: Fine. (by Tester)",
        '+docs/waived.md: waived for root[docs/waived.md]: "TBD" Banned. Reason: Ours (by Tester)',
    } <= {*said.splitlines()}, said
    assert "{" not in said

    lock = project.path / "g.dog.lock"
    lock.write_text(re.sub(r'reviewed(.md]","kind":"person)', r"known\1", lock.read_text()))
    assert "\n+docs/reviewed.md: a review" in project.dog("goal", "consent", "--diff").stdout


def test_completion_runs_the_whole_gate_whatever_addopts_says(gate, write):
    write("pytest.ini", "[pytest]\naddopts = --dog-changed=HEAD\n")
    git = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    subprocess.run([*git, "add", "."], check=True)
    subprocess.run([*git, "commit", "-qm", "All"], check=True)
    goals = Goals()
    goals.create("Ship", gate=gate)
    with pytest.raises(GateRefused, match="A TODO is left"):
        goals.complete("Done")
    write("notes.md", "Written.\n")
    assert goals.complete("Done").state == "completed"


@pytest.fixture
def pages(gate, write):
    """A gate over two pages, of which docs/bad.md fails."""
    write(gate, "each: docs/*.md\nscript: no-todo\n")
    write("docs/good.md", "Written.\n")
    write("docs/bad.md", "TODO\n")
    return gate


def test_deleting_a_failing_page_needs_consent(cli, pages, repo):
    cli("create", "Ship", "--gate", pages)
    (repo / "docs/bad.md").unlink()
    refusal = cli("complete", "--summary", "Done", "--json", code=1)
    assert (refusal["changed"], refusal["missing"]) == (["targets"], ["docs/bad.md"])
    assert "no longer judged: docs/bad.md" in refusal["error"]
    assert "No longer judged: docs/bad.md" in cli("consent").stdout
    cli("complete", "--summary", "Done")
    assert "no terminal: no longer judged: docs/bad.md" in cli("history").stdout


@pytest.mark.parametrize(
    "wanted", ["target: docs", "target: docs/bad.md", "each: docs/*.md\nper: page"]
)
def test_moving_a_page_out_of_a_target_needs_consent(pages, write, repo, wanted):
    write(pages, f"{wanted}\ninstruction: Clear.\n")
    goals = Goals()
    goals.create("Ship", gate=pages)
    (repo / "docs/bad.md").rename(repo / "bad.md")
    with pytest.raises(NeedsConsent, match=r"docs/bad\.md"):
        goals.complete("Done")


def test_editing_and_adding_pages_needs_no_consent(pages, write):
    goals = Goals()
    goals.create("Ship", gate=pages)
    write("docs/bad.md", "Mended.\n")
    write("docs/new.md", "New.\n")
    assert goals.complete("Done").state == "completed"


def test_a_goal_that_noted_no_targets_notes_them_at_its_first_completion(pages, repo):
    goals = Goals()
    goals.create("Ship", gate=pages)
    (goals.folder() / "targets.json").unlink()
    with pytest.raises(GateRefused):
        goals.complete("Done")
    (repo / "docs/bad.md").unlink()
    with pytest.raises(NeedsConsent):
        goals.complete("Done")
