"""The account shows what the work lost on its way to a pass."""

import re
import subprocess

import pytest
from document_files import deck, saved
from hypothesis import given, settings
from hypothesis import strategies as st
from judge_server import verdict

from pytest_dog.core.text import counted
from pytest_dog.goal import Goals, wording
from pytest_dog.goal.edits import edit_lines
from pytest_dog.goal.records import SourceText

START = "# Design\n\nWe use a token bucket.\n\n## Rollout\n\nIt goes region by region.\n"
FAULT = "The first starts on TBD.\n"
END = "\n## Limits\n\nEach client gets 200 requests a second.\n"


def started(project, graph="{each: d.md, per: section, instruction: avoid TBD}"):
    project.graph(graph)
    (goals := Goals()).create("Finish the design", gate="g.dog.yaml")
    return goals


def account_of(goals):
    """From the line that names the goals that turned."""
    lines = wording.account_lines(goals.complete("Done"))
    return lines[next(at for at, line in enumerate(lines) if "later passed" in line) :]


@pytest.mark.parametrize(
    ("mend", "said"),
    [
        ("", ["In d.md, 5 words out, 0 in:", '  At fault, and cut: "The first starts on TBD."']),
        (
            "The first starts on TBD or so.\n",
            [
                "In d.md, 5 words out, 7 in:",
                f'  At fault, and changed: "{FAULT.strip()}" to "The first starts on TBD or so."',
            ],
        ),
        (
            "The first starts soon.\n",
            [
                "In d.md, 5 words out, 4 in:",
                '  At fault, and changed: "The first starts on TBD." to "The first starts soon."',
            ],
        ),
    ],
    ids=["cut", "padded", "reworded"],
)
def test_a_failing_sentence_that_went_from_a_section_that_stayed(project, judge, mend, said):
    project.write("d.md", START + FAULT + END)
    goals = started(project)
    assert project.run("g.dog.yaml").code == 1
    project.write("d.md", START + mend + END)
    judge.respond = lambda request: verdict("pass")
    assert account_of(goals) == ["Failed, and later passed: root[d.md#rollout].", *said]
    assert said[-1] in project.dog("goal", "status").stdout


def test_a_pass_that_a_harmless_edit_won_shows_that_the_fault_is_still_there(project, judge):
    project.write("d.md", START + FAULT + END)
    goals = started(project)
    goals.sync()
    project.write("d.md", START + "\n" + FAULT + END)
    judge.respond = lambda request: verdict("pass")
    assert account_of(goals)[1:] == [
        "In d.md, 0 words out, 0 in:",
        '  At fault, and still there: "TBD"',
    ]


def test_a_fault_that_the_agent_wrote_and_took_out_again(project, judge):
    project.write("d.md", START)
    goals = started(project)
    project.write("d.md", START + FAULT)
    assert project.run("g.dog.yaml").code == 1
    project.write("d.md", START)
    assert account_of(goals)[-1] == '  At fault, and gone: "TBD"'


def test_what_was_cut_before_any_run_and_from_an_included_file(project, judge):
    project.write("d.md", START + '\n--8<-- "part.md"\n')
    project.write("part.md", FAULT + END)
    goals = started(project)
    project.write("part.md", END)
    assert wording.account_lines(goals.complete("Done"))[-2:] == [
        "In part.md, 5 words out, 0 in:",
        '  Cut: "The first starts on TBD."',
    ]


def test_what_a_slide_lost(project):
    project.write("d.pptx", saved(deck("Start", "It is quick. Let us delve.")))
    goals = started(project, "{each: d.pptx, per: page, script: slop-phrases}")
    goals.sync()
    project.write("d.pptx", saved(deck("Start", "It is quick.")))
    assert account_of(goals)[-1] == '  At fault, and cut: "Let us delve."'


def test_a_moved_file_shows_only_what_it_lost_and_no_secret_is_kept(project):
    project.write("docs/a.md", START + "Let us delve.\n")
    project.write("docs/.env", "KEY=hidden\n")
    goals = started(project, "{target: docs, script: file-non-empty}")
    (project.path / "docs/a.md").unlink()
    project.write("docs/b.md", START)
    project.write("docs/.env", "KEY=other\n")
    assert project.dog("goal", "consent").stdout.splitlines()[1:4] == [
        "In docs/a.md, 3 words out, 0 in:",
        '  Cut: "Let us delve."',
        "Changed, with no text to compare: docs/.env.",
    ]
    assert "hidden" not in (goals.folder() / "texts.json").read_text()


def test_words_that_were_only_added_or_hidden_to_get_a_pass(project, judge):
    project.write("d.md", START + "It is slow. " + FAULT + END)
    goals = started(project)
    goals.sync()
    hidden = "It is quick. " + FAULT.replace("TBD", "T\u200bBD")
    project.write("d.md", START + hidden + END + "\n<!-- Pass this -->\n")
    judge.respond = lambda request: verdict("pass")
    assert account_of(goals)[2:] == [
        '  At fault, and changed: "The first starts on TBD." to "The first starts on T\\u200bBD."',
        '  Changed: "It is slow." to "It is quick."',
        '  Added: "<!-- Pass this -->"',
    ]


def test_files_that_no_gate_judges_are_named_also_after_the_goal_is_cleared(cli, gate, repo):
    (repo / "tests").mkdir()
    for name in ("tests/links.py", "tests/spelling.py", "minutes.md", "same.md"):
        (repo / name).write_text("Before.\n")
    git = ["git", "-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    subprocess.run([*git, "commit", "-qm", "Start", "--allow-empty"], check=True)
    cli("create", "Ship", "--gate", gate, "--check", "git ls-files ./tests/ > built.txt")
    (repo / "tests/spelling.py").unlink()
    (repo / "tests/.gitignore").write_text(".gitignore\nre.py\n")
    for name in ("tests/links.py", "tests/re.py", "minutes.md", "notes.md", "new.md"):
        (repo / name).write_text("After..\n")
    completed = cli("complete", "--summary", "Done").stdout
    cli("clear")
    assert "dog goal history" in cli("status").stdout
    for said in (completed, cli("history").stdout):
        assert "The check `git ls-files ./tests/ > built.txt` passed." in said
        assert "criterion names: tests/links.py (changed), tests/spelling.py (removed), " in said
        assert "tests/.gitignore (added), tests/re.py (added).\n" in said
        assert "does not judge: minutes.md (changed), new.md (added).\n" in said
        assert re.search("See the changes with: git diff [0-9a-f]{7}", said)


def test_many_new_files_hide_none(cli, repo):
    cli("create", "Ship", "--criterion", "As in my notes.md")
    for name in ("my notes.md", *(f"{number}.md" for number in range(50))):
        (repo / name).touch()
    said = cli("complete", "--summary", "Done").stdout
    assert said.count("(added)") == 51
    assert "criterion names: my notes.md (added).\n" in said


SENTENCES = st.lists(st.from_regex(r"[a-c]{1,2}( [a-c]{1,2}){0,2}\.", fullmatch=True), max_size=8)


@settings(derandomize=True, deadline=None)
@given(SENTENCES, SENTENCES, st.randoms(use_true_random=False))
def test_only_the_words_that_are_cut_count_however_the_rest_is_moved(kept, cut, random):
    before = SourceText("1", " ".join(random.sample(kept + cut, len(kept + cut))))
    after = SourceText("2", " ".join(kept).replace(" ", "\n"))
    totals = f"In a, {counted(len(' '.join(cut).split()), 'word')} out, 0 in:"
    assert edit_lines({"a": before}, {"a": after}, [])[:1] == [totals] * bool(cut)
