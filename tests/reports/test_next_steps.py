"""How a report ends: findings counted apart, the next commands, and a last line with the gaps."""

import json
import re
import shlex

import pytest
from document_files import deck
from judge_server import failure, verdict
from repositories import append, commit, committed


def commands(output):
    return re.findall(r"^[A-Z].*: (dog [^`\n]*)$", output, re.MULTILINE)


def last_line(output):
    (line,) = re.findall(r"^The gate .*", output, re.MULTILINE)
    return line


@pytest.mark.parametrize(
    ("goals", "expected"),
    [
        ("{one: pass}", []),
        ("{one: fail}", ["dog run g.dog.yaml"]),
        ("{one: error}", ["dog run g.dog.yaml"]),
        ("{one: inconclusive}", ["dog review g.dog.yaml"]),
        ("{one: {instrution: pass}}", ["dog run g.dog.yaml"]),
    ],
)
def test_every_result_that_is_not_a_pass_names_a_command(project, judge, goals, expected):
    project.graph(f"target: a.md\nall: {goals}")
    assert commands(project.run().output) == expected
    if project.path.joinpath(".dog").exists():
        assert commands(project.dog("status").stdout) == expected


def test_a_graph_that_passed_does_not_hide_the_others_of_its_session(project, judge):
    project.graph("target: a.md\ninstruction: inconclusive")
    project.graph("target: a.md\ninstruction: pass", "z.dog.yaml")
    unsure, passed = (graph["runId"] for graph in project.run().report["graphs"])
    assert commands(project.dog("status", passed).stdout) == [f"dog status {unsure}"]
    assert re.search(r"g\.dog\.yaml +needs a person", project.dog("history").stdout)


@pytest.mark.parametrize("named", ["docs/a.md", "docs"])
def test_a_run_of_some_documents_is_repeated_for_those_alone(project, judge, named):
    project.write("docs/a.md", "Text.")
    project.graph("each: '**/*.md'\ninstruction: fail")
    assert commands(project.dog("run", named).stdout) == [f"dog run {named}"]


def test_a_lock_file_that_falls_behind_is_pointed_out(project, judge):
    committed(project)
    project.write("docs/a.md", "Edited.\n")
    assert commands(project.run("--dog-changed=HEAD").output) == []
    project.run("--dog-record")
    commit(project)
    project.write("docs/a.md", "Edited again.\n")
    output = project.run("--dog-changed=HEAD").output
    assert "To record 2 verdicts" in output
    (command,) = commands(output)
    assert project.dog(*command.split()[1:]).returncode == 0
    assert commands(project.run("--dog-changed=HEAD").output) == []


def test_a_rerun_is_as_strict_and_as_narrow_but_not_of_the_runner(project, judge, monkeypatch):
    committed(project, "target: a.md\nall: {a: pass, b: {instruction: fail, failure: tolerable}}")
    project.write("a.md", "Edited.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := project.path / "summary"))
    options = "--dog-store=kept --dog-changed=HEAD --dog-strict"
    assert commands(project.run(*options.split()).output) == [f"dog run g.dog.yaml {options}"]
    assert "<code>dog run g.dog.yaml --dog-strict</code>" in summary.read_text()


def test_findings_that_wait_for_a_blame_judgment_say_so_at_the_end(project, judge):
    committed(project, "target: a.md\ninstruction: It is plain.")
    judge.script(verdict("fail", "Vague.", [{"note": "No.", "quote": "first"}]))
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    commit(project)
    append(project, "a.md", "\nHarmless.\n")
    found = verdict("fail", "Vague.", [{"note": "No.", "quote": q} for q in ("first", "wraps")])
    judge.script(found, failure(400))
    project.run()
    output = project.run("--dog-offline").output
    failures, _, end = output.partition("= dog =")
    assert "The findings of 1 goal may not be new. A judge must say" in end
    assert "Mend the failures" not in end
    assert commands(end) == ["dog brief g.dog.yaml", "dog run g.dog.yaml"]
    assert "Vague." not in failures.splitlines()


def test_without_a_judge_the_questions_are_offered(project):
    project.graph("target: a.md\ninstruction: It is plain.")
    assert commands(project.run().output) == ["dog brief g.dog.yaml", "dog run g.dog.yaml"]


def test_a_command_works_as_printed_from_where_the_gate_was_run(project, judge, monkeypatch):
    project.write("pytest.ini", "")
    project.graph("target: ../a.md\ninstruction: inconclusive", "my docs/it's.dog.yaml")
    monkeypatch.chdir(project.path / "my docs")
    (command,) = commands(project.run("--dog-store=other store", subprocess=True).output)
    _, *arguments = shlex.split(command)
    assert arguments[:2] == ["review", "it's.dog.yaml"]
    project.path /= "my docs"
    assert "The judge says inconclusive." in project.dog(*arguments, "--json").stdout


@pytest.mark.parametrize(("target", "is_offered"), [("a.html", True), ("a.pptx", False)])
def test_dog_fix_is_offered_only_for_a_file_that_it_can_edit(project, judge, target, is_offered):
    project.write("a.html", "<p>Teh plan</p>")
    deck("Teh plan").save(project.path / "a.pptx")
    project.graph(f"target: {target}\nall: {{one: It is spelled well., two: It is plain.}}")
    judge.script(verdict("fail", "No.", [{"note": "A typo.", "quote": "Teh", "fix": "The"}]))
    output = project.run().output
    assert 'fix: "The"' in output and ("a fix for 1 finding: dog fix" in output) == is_offered


def test_a_fix_is_shown_under_its_quote(project, judge):
    project.write("a.md", "::before it is teh best.\nIndeed.\n")
    project.graph("target: a.md\ninstruction: It is plain.")
    findings = [
        {"note": "A typo.", "quote": "::before it is teh", "fix": "::before it is the"},
        {"note": "Filler.", "quote": "Indeed.", "fix": ""},
    ]
    judge.script(verdict("fail", "No.", findings))
    result = project.run()
    result.pytest.stdout.fnmatch_lines(
        [
            "a.md:1: A typo.",
            '    "::before it is teh"',
            '    fix: "::before it is the"',
            "a.md:2: Filler.",
            '    "Indeed."',
            "    fix: delete it",
        ],
        consecutive=True,
    )
    assert commands(result.output) == ["dog fix g.dog.yaml", "dog run g.dog.yaml"]


def test_the_last_line_counts_each_gap_once_however_large_the_graph(project, judge):
    for number in range(25):
        video = "<video src='intro.mp4'></video>" * (number < 2)
        project.write(f"docs/{number}.html", f"<p>Page {number}.</p>{video}")
    project.graph("each: docs/*.html\nall: {one: pass 1, two: pass 2}")
    result = project.run("--dog-sarif=sarif", "--dog-editor=editor")
    assert (result.code, result.report["gaps"]) == (0, 2)
    assert json.loads((project.path / "sarif").read_bytes())["runs"][0]["properties"]["gaps"] == 2
    assert (project.path / "editor").read_text() == "note: 2 gaps in what was shown\n"
    assert last_line(result.output).endswith("; 2 gaps in what was shown")
    assert "2 gaps in what was shown" in project.dog("status").stdout.splitlines()[-1]


def test_new_known_waived_and_mended_findings_are_counted_apart(project, judge, monkeypatch):
    for number in range(45):
        project.write(f"docs/{number}.md", f"Page {number} has a zebra.\n")
    project.graph("each: docs/*.md\ninstruction: avoid zebra")
    project.git("init")
    project.git("config", "user.name", "Tester")
    project.run()
    waive = ["root[docs/0.md]", "--waive=zebra", "--reason=It is a name."]
    assert project.dog("review", "g.dog.yaml", *waive).returncode == 0
    assert project.dog("baseline", "g.dog.yaml").returncode == 0
    project.write("docs/1.md", "Mended.\n")
    project.write("docs/new.md", "A new zebra.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := project.path / "summary"))

    output = project.run().output

    for report in (output, summary.read_text("utf-8")):
        assert "Findings: 1 new, 43 known, 1 waived, 1 mended" in report
        assert re.search("1 finding waived by Tester.*: .*It is a name", report)
        assert "dog baseline g.dog.yaml" in report
    assert re.findall(r"^::(\w+) .*file=([^,]*)", output, re.MULTILINE) == [
        ("error", "docs/new.md")
    ]
    assert "docs/30.md" not in output


def test_review_is_named_for_a_doubt_that_a_failure_keeps_from_blocking(project, judge):
    project.graph("target: a.md\nall: {bad: fail, doubt: inconclusive}")
    assert "1 goal that no verifier could: dog review g.dog.yaml" in project.run().output


def test_the_cause_of_errors_is_among_the_last_lines(project):
    project.graph("target: a.md\nall:\n" + "".join(f"  g{n}: Is {n}.\n" for n in range(30)))
    (line,) = (line for line in project.run().pytest.outlines[-6:] if line.startswith("Error in"))
    assert line.startswith("Error in 30 goals: ") and "DOG_MODEL" in line


def test_a_baseline_that_needs_a_person_names_the_review(project, judge):
    committed(project, "target: a.md\nall: {old: avoid first, open: inconclusive}")
    done = project.dog("baseline")
    assert (done.returncode, commands(done.stdout)) == (10, ["dog review g.dog.yaml"])
