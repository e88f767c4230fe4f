"""`dog fix`, on findings from a scripted judge and from scripts."""

import json
import os
import re
import subprocess

import pytest
from click.testing import CliRunner
from judge_server import verdict
from repositories import committed

from pytest_dog.cli.fix import fix as main

PAGE = "# Setup\n\nYou just run it.\nIt utilizes a cache.\n\nThe end.\n"
MENDED = "# Setup\n\nYou run it.\nIt uses a cache.\n\nThe end.\n"
FIXES = {"just": "", "utilizes": "uses"}

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.fixture
def judge(judge):
    """Its instruction is a JSON object: it fails each quote that it is shown, with that fix."""

    def respond(request):
        text = " ".join(request.material.split())
        findings = [
            {"note": "Reword it.", "quote": quote, "fix": fix}
            for quote, fix in json.loads(request.instruction).items()
            if quote in text
        ]
        return verdict("fail", findings=findings) if findings else verdict("pass")

    judge.respond = respond
    return judge


def goal(fixes=FIXES, **keys):
    return {"instruction": json.dumps(fixes), **keys}


def judged(project, page=PAGE, name="a.md", **graph):
    path = project.write(name, page)
    project.write("g.dog.yaml", json.dumps(graph or goal(target=name)))
    project.run()
    return path


def fix(*arguments, answers=None, code=0):
    result = CliRunner().invoke(main, list(arguments), input=answers, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def apply(project, patch):
    subprocess.run(["git", "apply"], input=patch, cwd=project.path, check=True)


def test_fixes_are_made_without_a_judge_and_the_next_run_passes(project, judge):
    page = judged(project)
    output = fix("--yes").stdout
    assert (page.read_text(), len(judge.requests)) == (MENDED, 1)
    assert "Made 2 fixes in 1 file. Nothing has passed yet" in output
    assert output.endswith("To judge the result: dog run\n")
    assert (project.run().code, len(judge.requests)) == (0, 2)
    assert fix().stdout == "There is no fix to make.\n"


@pytest.mark.parametrize("key", ["each", "target"])
@pytest.mark.parametrize("named", ["docs/one/a.md", "docs/one"])
def test_naming_a_document_leaves_the_others_alone(project, judge, key, named):
    other = project.write("docs/b.md", "# Other\n\nIt is plainly so.\n")
    page = judged(project, name="docs/one/a.md", **goal(FIXES | {"plainly": ""}, **{key: "docs"}))
    output = fix("--yes", named).stdout
    assert (page.read_text(), other.read_text()) == (MENDED, "# Other\n\nIt is plainly so.\n")
    assert output.endswith(f"To judge the result: dog run {named}\n")


def test_a_document_that_no_goal_judges_is_refused(project, judge):
    judged(project)
    project.write("b.md", PAGE)
    assert "No goal judges b.md." in fix("b.md", code=2).stderr


@pytest.mark.parametrize(
    ("answers", "made"),
    [("n\ny\n", {"utilizes"}), ("what\nyes\nq\n", {"just"}), ("a\n", {*FIXES}), ("q\n", set())],
)
def test_each_fix_is_shown_and_asked_about(project, judge, answers, made):
    page = judged(project)
    lines = fix("g.dog.yaml", answers=answers).stdout.splitlines()
    assert lines[0] == "a.md:3: Reword it. [root]"
    assert lines[3:6] == ["- You just run it.", "+ You run it.", "  It utilizes a cache."]
    assert {word for word in FIXES if word not in page.read_text()} == made


def test_an_accepted_fix_is_kept_when_the_answers_run_out(project, judge):
    page = judged(project)
    result = project.dog("fix", stdin="y\n")
    assert (result.returncode, "give --yes" in result.stderr) == (1, True)
    assert page.read_text() == PAGE.replace("just ", "")


@pytest.mark.parametrize(
    ("encoding", "mark", "line_end"),
    [
        ("utf-8", "", "\n"),
        ("utf-8", "\ufeff", "\r\n"),
        ("utf-8", "", "\r"),
        ("utf-16-le", "\ufeff", "\r\n"),
        ("utf-16-be", "\ufeff", "\n"),
        ("utf-16-le", "", "\n"),
    ],
)
def test_the_patch_and_the_write_keep_encoding_and_line_ends(
    project, judge, encoding, mark, line_end
):
    def saved(text):
        return (mark + text.replace("\n", line_end)).encode(encoding)

    project.git("init", "-q")
    before, after = saved("Café 😀 one\ntwo.\nEnd"), saved("Café 😀 un\ndeux\ntrois.\nFin")
    fixes = {"one two": "un\ndeux\ntrois", "End": "Fin"}
    page = judged(project, before, **goal(fixes, target="a.md"))
    patch = fix("--diff").stdout_bytes
    assert page.read_bytes() == before
    apply(project, patch)
    assert page.read_bytes() == after
    page.write_bytes(before)
    fix("--yes")
    assert page.read_bytes() == after


@posix_only
def test_one_patch_holds_every_file_under_its_name_in_the_project(project, judge, monkeypatch):
    project.git("init", "-q")
    pages = [project.write(f"docs/{name}", PAGE) for name in ("a b.md", 'é"q".md', "c.md")]
    project.write("docs/g.dog.yaml", json.dumps(goal(each="*.md")))
    project.run()
    monkeypatch.chdir("docs")
    apply(project, fix("--diff").stdout_bytes)
    assert [page.read_text() for page in pages] == [MENDED] * 3


@posix_only
def test_a_link_stays_a_link_and_the_mode_is_kept(project, judge):
    real = project.write("real.md", PAGE)
    real.chmod(0o640)
    (project.path / "link.md").symlink_to("real.md")
    judged(project, **goal(each=["link.md", "real.md"]))
    assert fix("--yes").stderr == ""
    assert (project.path / "link.md").is_symlink()
    assert (real.read_text(), real.stat().st_mode & 0o777) == (MENDED, 0o640)


def test_a_read_only_file_is_left_alone(project, judge):
    page = judged(project)
    page.chmod(0o444)
    result = project.dog("fix", "--yes")
    assert (result.returncode, page.read_text()) == (1, PAGE)
    assert "a.md is read-only" in result.stderr


def test_a_file_that_is_edited_during_the_questions_is_not_overwritten(project, judge, monkeypatch):
    page = judged(project)
    monkeypatch.setattr("click.prompt", lambda _: page.write_text("Mine.") and "y")
    with pytest.raises(Exception, match=r"a\.md was edited meanwhile"):
        fix()
    assert page.read_text() == "Mine."


def test_of_two_that_overlap_the_blocking_one_is_made(project, judge):
    goals = {
        "advice": goal({"You just run": "Run"}, constraint="soft"),
        "rule": goal({"run it": "start it"}),
        "same": goal({"run it": "start it"}, votes=1, title="Another"),
    }
    page = judged(project, target="a.md", all=goals)
    assert fix("--yes").stderr == "a.md:3: Skipped a fix: it overlaps another fix.\n"
    assert "You just start it." in page.read_text()


def test_a_quote_that_the_judge_could_have_meant_twice_is_skipped(project, judge):
    page = judged(project, text := "It is just so.\n\n# Next\n\nYou just run it.\n")
    assert "its quote matches 2 passages" in fix("--yes").stderr
    assert page.read_text() == text
    judged(project, text, **goal(each="a.md", per="section"))
    fix("--yes")
    assert page.read_text() == text.replace("just ", "")


def test_fixes_survive_edits_elsewhere_and_are_never_made_twice(project, judge):
    fixes = {"a cache": "a cache on disk", "utilizes": "uses", "The end": "Fin"}
    page = judged(project, **goal(fixes, target="a.md"))
    page.write_text("It utilizes less.\n\n" + PAGE.replace("The end", "Bye"))
    expected = page.read_text().replace("utilizes a cache", "uses a cache on disk")
    assert fix("--yes").stderr.count("its passage has changed") == 1
    assert page.read_text() == expected
    assert fix("--yes").stderr.count("Skipped a fix") == 3
    assert page.read_text() == expected


def test_a_fix_in_included_text_is_made_once_in_the_included_file(project, judge):
    part = project.write("parts/cache.txt", "Skipped.\n\nIt utilizes\na cache.\n")
    page = "Setup\n=====\n\n.. note::\n\n   .. include:: ../parts/cache.txt\n\nYou just run it.\n"
    other = project.write("docs/b.rst", page)
    fixes = {"utilizes a cache": "caches", "just": ""}
    first = judged(project, page, "docs/a.rst", **goal(fixes, each="docs"))
    assert "Made 3 fixes in 3 files" in fix("--yes").stdout
    assert part.read_text() == "Skipped.\n\nIt caches.\n"
    assert first.read_text() == other.read_text() == page.replace("just ", "")


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.rst", ".. literalinclude:: part.txt\n"),
        ("a.rst", ".. literalinclude:: part.txt\n   :dedent:\n"),
        ("a.rst", ".. note::\n\n   .. include:: part.txt\n"),
        ("a.md", '=== "Tab"\n\n    --8<-- "part.txt"\n'),
    ],
)
def test_the_pages_indentation_stays_out_of_an_included_file(project, judge, name, page):
    def respond(request):
        quote = re.search(r"if x:\s+print\(y\)\s+end", request.material)[0]
        finding = {"note": "No.", "quote": quote, "fix": quote.replace("(y)", "(x)")}
        return verdict("fail", findings=[finding])

    judge.respond = respond
    part = project.write("part.txt", b"  if x:\n      print(y)\n  end\n")
    judged(project, page, name)
    fix("--yes")
    assert part.read_text() == "  if x:\n      print(x)\n  end\n"


@pytest.mark.parametrize(
    ("new", "title"), [("Using", "Using it"), ("How: using", "Utilizing it"), ("", "Utilizing it")]
)
def test_a_title_in_the_navigation_takes_a_fix_of_plain_words(project, judge, new, title):
    config = project.write("mkdocs.yml", "nav:\n  - Utilizing it: a.md\n")
    judged(project, "No heading.\n", "docs/a.md", **goal({"Utilizing": new}, each="docs"))
    assert ("not plain words" in fix("--yes").output) == (new != "Using")
    assert config.read_text() == f"nav:\n  - {title}: a.md\n"


def test_a_fix_that_two_pages_share_is_counted_once(project, judge):
    project.write("part.txt", "It utilizes a cache.\n")
    project.write("docs/b.md", '# B\n\n--8<-- "part.txt"\n')
    judged(project, '# A\n\n--8<-- "part.txt"\n', "docs/a.md", **goal(each="docs"))
    assert "a fix for 1 finding:" in project.run().output


def test_a_reworded_goal_offers_nothing(project, judge):
    page = judged(project)
    project.write("g.dog.yaml", json.dumps(goal({}, target="a.md")))
    assert "its goal has changed" in fix("--yes").stderr
    assert page.read_text() == PAGE


def test_a_failure_that_the_gate_wants_or_can_do_without_is_not_fixed(project, judge):
    goals = {
        "must-fail": {"not": {"a": goal({"just": ""})}},
        "either": {"any": {"b": goal({"utilizes": "uses"}), "c": goal({})}},
    }
    page = judged(project, target="a.md", all=goals)
    fix("--yes", "--known")
    assert page.read_text() == PAGE


@pytest.mark.parametrize("edited", [False, True])
def test_a_waived_finding_is_never_fixed(project, judge, edited):
    committed(project, json.dumps(goal(target="a.md")), pages="")
    page = judged(project)
    waiver = project.dog("review", "g.dog.yaml", "root", "--waive=just", "--reason=Meant.")
    assert waiver.returncode == 0
    page.write_text(PAGE + "More.\n" * edited)
    fix("--yes", "--known")
    assert "You just run it.\nIt uses a cache." in page.read_text()


def test_known_findings_are_fixed_on_request(project, judge):
    page = project.write("a.md", PAGE)
    committed(project, json.dumps(goal(target="a.md")), pages="")
    project.run()
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    assert "--known adds the fixes of 2 known findings" in fix("--yes").stdout
    assert page.read_text() == PAGE
    fix("--yes", "--known")
    assert page.read_text() == MENDED


def test_recorded_verdicts_need_no_run_here(project, judge):
    page = judged(project)
    project.run("--dog-record")
    fix("--yes", "--dog-store=empty")
    assert page.read_text() == MENDED


def script_finding(project, target="a.md", **finding):
    answer = {"verdict": "fail", "evidence": {"findings": [{"note": "No.", **finding}]}}
    project.write("dog_scripts/check.py", f"print({json.dumps(answer)!r})")
    project.graph(f"target: {target}\ncontext: style.md\nscript: check")
    project.write("style.md", "so so\n")
    project.run()


def test_a_scripts_line_says_which_match_it_means(project):
    page = project.write("a.md", "so\nso\nso so\n")
    script_finding(project, quote="so", line=3, fix="thus")
    assert "its quote matches 2 passages" in fix("--yes").stderr
    script_finding(project, quote="so", line=2, fix="thus")
    fix("--yes")
    assert page.read_text() == "so\nthus\nso so\n"


@pytest.mark.parametrize(
    ("file", "why"),
    [
        ("context:style.md", "not one that the goal judges"),
        ("style.md", "not one that the goal judges"),
        ("../outside.md", "outside the project"),
    ],
)
def test_only_a_goals_own_target_is_written(project, file, why):
    outside = project.write("../outside.md", "so so\n")
    script_finding(project, file=file, quote="so so", fix="thus")
    assert why in fix("--yes").stderr
    assert outside.read_text() == (project.path / "style.md").read_text() == "so so\n"


@pytest.mark.parametrize("option", ["--dog-workspace", "--dog-checkout"])
def test_a_target_outside_the_project_is_not_written(project, judge, tmp_path, option):
    (page := tmp_path / "elsewhere/a.md").parent.mkdir()
    page.write_text(PAGE)
    project.write("g.dog.yaml", json.dumps(goal(target="a.md")))
    assert project.run(elsewhere := f"{option}={page.parent}").code == 1
    assert "its file is outside the project" in fix("--yes", elsewhere).output
    assert page.read_text() == PAGE


def test_a_notebook_is_not_written(project, judge):
    cell = {"cell_type": "markdown", "metadata": {}, "source": ["It utilizes a cache."]}
    text = json.dumps({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [cell]})
    page = judged(project, text, "a.ipynb")
    assert "its file is not plain text" in fix("--yes").stderr
    assert page.read_text() == text


def test_html_takes_only_fixes_of_plain_words(project, judge):
    text = "<p>It utilizes <b>a</b> cache.</p>\n<p>Less is more.</p>\n"
    fixes = {"utilizes": "uses", "Less is more": "a < b"}
    page = judged(project, text, "a.html", **goal(fixes, target="a.html"))
    assert "it has markup" in fix("--yes").stderr
    assert page.read_text() == text.replace("utilizes", "uses")


def test_html_takes_quotation_marks_in_its_text_but_not_to_end_an_attribute(project, judge):
    text = '<p class="a">It is open.</p><img src="x.png" alt="The Save button">'
    fixes = {"It is open": 'It\'s "open"', "The Save button": 'The "Save" button'}
    page = judged(project, text, "a.html", **goal(fixes, target="a.html"))
    assert "it would break the HTML attribute" in fix("--yes").stderr
    assert page.read_text() == text.replace("It is open", 'It\'s "open"')


def test_a_fix_cannot_drive_the_terminal(project, judge):
    page = judged(project, **goal({"just": "\x1b[2J", "utilizes": "\u202euses"}, target="a.md"))
    result = fix(answers="n\n")
    assert "it would write a control character" in result.stderr
    assert r"+ It \u202euses a cache." in result.stdout
    assert page.read_text() == PAGE


def test_it_says_what_is_left_to_do(project, judge):
    project.write("g.dog.yaml", json.dumps(goal({"first": None}, target="a.md")))
    assert "`dog run` has yet to give 1 goal a verdict." in fix().stdout
    project.run()
    result = fix("--diff")
    assert (result.stdout, "1 finding without a fix" in result.stderr) == ("", True)
    assert "Give one of them" in fix("--diff", "--yes", code=2).stderr


def test_a_fix_on_a_very_long_line_is_shown_with_only_the_text_near_it(project, judge):
    judged(project, "word " * 5000 + " ".join(PAGE.split()) + " word" * 5000)
    assert len(fix("--yes").stdout) < 20_000


def test_a_short_quote_is_not_taken_for_a_part_of_a_word(project, judge):
    findings = [{"note": "Tense.", "quote": "is", "fix": each} for each in ("are", "was")]
    judge.respond = lambda _: verdict("fail", findings=findings)
    page = judged(project, "# This page\n\nThe files is kept.\n\nYesterday it is broken.\n")
    fix("--yes")
    assert page.read_text() == "# This page\n\nThe files are kept.\n\nYesterday it was broken.\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One.\nGood. Truly.\nLast.\n", "One.\nLast.\n"),
        ("One.\r\n  Good. Truly. Yes.\r\nLast.\r\n", "One.\r\nLast.\r\n"),
        ("One.\n\nGood. Truly.\n\nLast.\n", "One.\n\nLast.\n"),
        ("One.\n\nGood.\nTruly.\n\nLast.\n", "One.\n\nLast.\n"),
        ("One.\n\nGood.\n  Truly. Yes.\n\nLast.\n", "One.\n\nLast.\n"),
        ("One.\n\nGood.\n\nTruly. Yes.\n", "One.\n"),
        ("Good. Truly.\n\nLast.\n", "Last.\n"),
        ("Good. Truly. Last.\n", "Last.\n"),
        ("One. Good. Truly. Last.\n", "One. Last.\n"),
        ("One. Good.\nTruly. Last.\n", "One.\nLast.\n"),
        ("- One.\n  Good.\nTruly. Last.\n", "- One.\nLast.\n"),
    ],
)
def test_deletions_side_by_side_leave_no_space_or_line_over(project, judge, text, expected):
    project.git("init", "-q")
    fixes = {"Good.": "", "Truly.": "", "Yes.": ""}
    page = judged(project, text.encode(), **goal(fixes, target="a.md"))
    apply(project, fix("--diff").stdout_bytes)
    assert page.read_bytes() == expected.encode()
    page.write_bytes(text.encode())
    fix(answers="y\n" * 3)
    assert page.read_bytes() == expected.encode()


def test_a_fix_that_could_break_front_matter_is_skipped(project, judge):
    fixes = {"Setup guide": "Setup: a guide", "Teh": "The", "So it": "So: it"}
    page = judged(
        project, "---\ntitle: Teh Setup guide\n---\nSo it is.\n", **goal(fixes, target="a.md")
    )
    assert "could break the YAML of the front matter" in fix("--yes").stderr
    assert page.read_text() == "---\ntitle: The Setup guide\n---\nSo: it is.\n"
