"""The end of pytest's output, on narrow terminals and for many failures."""

from command_help import as_reviewer
from judge_server import reply, verdict


def test_places_are_wrapped_whole(project, judge, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    quotes = [f"Claim {number}." for number in range(1, 8)]
    project.write("the first draft.md", "\n".join(quotes))
    project.graph("target: the first draft.md\ninstruction: It is plain.")
    judge.script(verdict("fail", "No.", [{"note": "Vague.", "quote": each} for each in quotes]))
    project.run().pytest.stdout.fnmatch_lines(
        [
            "root  failure *",
            "    the first draft.md:1, the first draft.md:2",
            "    the first draft.md:3, the first draft.md:4",
            "    the first draft.md:5 and 2 more",
        ],
        consecutive=True,
    )


def test_a_tree_that_is_cut_says_how_much_of_the_rest_blocks(project, judge):
    soft = "{instruction: avoid longer, constraint: soft}"
    goals = "".join(f"  g{number}: fail\n" for number in range(110))
    project.graph(f"target: a.md\nall:\n  first: {{all: {{bad: fail, advice: {soft}}}}}\n{goals}")
    output = project.run().output
    assert "14 more goals, 14 of them blocking (-v shows all)" in output
    assert "advisory" in output and "Banned." not in output
    assert "Banned." in project.run("-v").output


def test_hundreds_of_failures_follow_the_tree_and_hide_no_other_error(project, judge):
    project.write("a.md", "".join(f"# Part {number}\n\nA claim.\n" for number in range(500)))
    project.graph("each: a.md\nper: section\ninstruction: avoid claim")
    output = project.run().output
    assert "= FAILURES =" not in output and output.count(": Banned.\n") == 500
    project.write("test_other.py", "def test_other(absent): pass")
    assert "fixture 'absent' not found" in project.run().output


def test_the_command_prints_each_finding_and_error_once(project, judge):
    project.graph("target: a.md\nall: {inner: {all: {bad: avoid longer}}, b: error 1, c: error 1}")
    shown = project.dog("run").stdout
    assert shown.count("a.md:") == shown.count("Bad request 1") == 1
    assert "FAILURE g.dog.yaml::bad\n" in shown and "::b and 1 more goal\n" in shown
    assert not any(noise in shown for noise in ("FAILURES", "short test summary", "rootdir:"))
    shown = project.dog("run", "--tb=short").stdout
    assert "root > inner > bad" in shown and "FAILED g.dog.yaml::inner" in shown


def test_the_command_counts_known_findings_and_lists_them_on_request(project, judge):
    project.graph("target: a.md\ninstruction: avoid longer")
    as_reviewer(project)
    assert project.dog("baseline").returncode == 0
    shown = project.dog("run").stdout
    assert "Findings: 1 known" in shown and "Banned." not in shown
    assert "[known] Banned." in project.dog("run", "-v").stdout


def test_the_command_shows_no_more_failures_than_maxfail(project, judge):
    project.graph("target: a.md\nall: {one: fail 1, two: fail 2, three: fail 3}")
    project.run()
    shown = project.dog("run", "-x").stdout
    assert shown.count("FAILURE ") == 1 and "2 more goals block. `dog status -v`" in shown


def test_the_command_shows_a_failure_that_is_no_goals(project, judge):
    fixture = "@pytest.fixture(autouse=True)\ndef broken(): 1 / 0"
    project.write("conftest.py", f"import pytest\n{fixture}")
    project.graph("target: a.md\nall: {bad: avoid longer}")
    shown = project.dog("run").stdout
    assert "ZeroDivisionError" in shown and "Banned." in shown


def test_an_invalid_graph_is_explained_without_tracebacks(project):
    project.graph("target: a.md\ninstuction: It is plain.")
    assert "g.dog.yaml:2: Unknown key 'instuction'" in project.run("--tb=no").output


def test_lookups_are_listed_and_the_one_that_changed_is_named(project, judge):
    def respond(request):
        has_looked = any(message["role"] == "assistant" for message in request.messages)
        return verdict("fail") if has_looked else reply(calls=[("search", {"text": "PORT"})])

    judge.respond = respond
    project.write("src/filler.py", "filler = 1\n" * 30_000)
    project.write("src/settings.py", "PORT = 8080\n")
    project.graph("target: a.md\ncontext: src\ninstruction: It is true.")
    assert "looked up:   search(text='PORT')\n" in project.run().output
    project.write("src/settings.py", "PORT = 9090\n")
    output = project.run("-v", "--dog-html=run.html").output
    assert "1 lookup, the result of search(text='PORT') changed" in output
    assert "the result of search(text='PORT')" in (project.path / "run.html").read_text("utf-8")


def test_status_gives_an_error_once_and_keeps_its_lines(project, judge):
    project.write("conftest.py", "def pytest_dog_checks(): return {'boom': lambda _: 1 / 0}")
    project.write("b.md", "Other.")
    project.graph("instruction: pass\ntarget: a.md\nall: {p: {each: '*.md', script: boom}}")
    project.run()
    shown = project.dog("status").stdout
    assert shown.count("| ZeroDivisionError") == shown.count("The same error as p[a.md].") == 1


def test_one_long_id_does_not_widen_the_other_rows(project, judge, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    project.graph(f"target: a.md\nall: {{short: pass 1, {'long' * 15}: pass 2}}")
    assert "├─ short  success" in project.run().output
