"""Goals as pytest items: selection, outcomes, exit codes and reports."""

from xml.etree import ElementTree

import pytest

GRAPH = """
    title: A gate
    target: a.md
    all:
      good: pass
      group:
        all:
          bad: avoid second
      advice: {instruction: fail, constraint: soft}
"""


def test_items_have_flat_ids_and_children_come_first(project, judge):
    project.graph(GRAPH)
    project.write("test_other.py", "def test_other(): pass")
    lines = project.run("--collect-only", "-q", "-m", "dog").pytest.outlines
    ids = ["good", "bad", "group", "advice", "root"]
    assert lines[:6] == [*(f"g.dog.yaml::{id}" for id in ids), ""]


@pytest.mark.parametrize("option", ["--collect-only", "--setup-only", "--setup-plan", "--fixtures"])
def test_looking_spends_nothing(either, judge, option):
    either.graph(GRAPH)
    assert (either.run(option).code, judge.requests) == (0, [])


@pytest.mark.parametrize("selected", [["root"], ["root", "group"], ["root", "bad"]])
def test_a_failure_is_shown_once_though_its_goal_is_not_selected(either, judge, selected):
    either.graph(GRAPH)
    names = [f"g.dog.yaml::{id}" for id in selected]
    assert either.run(*names).output.count("a.md:4: Banned.") == 1


def test_a_failure_is_shown_once_with_its_evidence_and_path(either, judge):
    either.graph(GRAPH)
    result = either.run()
    assert (result.code, result.outcomes) == (1, {"failed": 3, "passed": 1, "xfailed": 1})
    assert result.output.count("Banned.") == 1
    result.pytest.stdout.fnmatch_lines(
        [
            "It says second.",
            "a.md:4: Banned.",
            '    "second"',
            "instruction: avoid second",
            "verdict: * fail, judged by scripted",
            "goal: * g.dog.yaml:7",
            "path: * root > group > bad",
        ]
    )
    result.pytest.stdout.fnmatch_lines(
        [
            "g.dog.yaml  A gate",
            "root       failure",
            "├─ good    success      judged by scripted",
            "├─ group   failure",
            "│  └─ bad  failure      judged by scripted",
            "│ * a.md:4",
            "└─ advice  failure      advisory, judged by scripted",
            "* The judge says fail.",
            "",
            "Findings: 1 new, 1 advisory",
            "Mend the failures, then run the gate again: dog run g.dog.yaml",
            "The gate did not pass: 5 goals (3 judged); 3 requests, 300 tokens in, 30 out",
        ],
        consecutive=True,
    )


def test_paths_can_be_clicked_from_where_pytest_ran(project, judge, monkeypatch):
    project.git("init")
    project.graph("target: ../a.md\ninstruction: avoid second", "sub/g.dog.yaml")
    monkeypatch.chdir("sub")
    result = project.run()
    assert "../a.md:4: Banned." in result.output
    assert result.goals["root"]["evidence"]["findings"][0]["file"] == "a.md"


def test_a_large_graph_shows_only_what_did_not_pass(project, judge):
    project.graph(
        "target: a.md\nall:\n  bad: fail\n" + "".join(f"  g{n}: pass\n" for n in range(60))
    )
    output = project.run().output
    assert "└─ bad" in output
    assert "g59" not in output
    assert "60 more goals that passed" in output


@pytest.mark.parametrize(
    ("options", "code", "settled"),
    [
        (["g.dog.yaml::good"], 0, "good"),
        (["g.dog.yaml::advice"], 1, "advice"),
        (["g.dog.yaml::group"], 1, "bad group"),
        (["-k", "good or advice"], 1, "good advice"),
        (["--deselect", "g.dog.yaml::bad"], 1, "good bad group advice root"),
    ],
)
def test_selection(project, judge, options, code, settled):
    project.graph(GRAPH)
    result = project.run(*options)
    assert (result.code, list(result.goals)) == (code, settled.split())
    assert result.graph["complete"] == ("root" in settled)


def test_a_dependency_is_settled_but_does_not_answer(project, judge):
    project.graph("target: a.md\nall: {a: fail, b: {instruction: pass, dependsOn: a}}")
    result = project.run("g.dog.yaml::b")
    assert (result.code, result.states) == (0, {"a": "failure", "b": "success"})


@pytest.mark.parametrize(("ruling", "code"), [("fail", 0), ("pass", 1)])
def test_selecting_beneath_a_not_selects_it(either, judge, ruling, code):
    either.graph(
        f"target: a.md\nall: {{other: fail 2, n: {{not: {{g: {{all: {{deep: {ruling}}}}}}}}}}}"
    )
    result = either.run("g.dog.yaml::deep")
    assert (result.code, result.graph["tops"]) == (code, ["n"])


def test_last_failed(project, judge):
    project.graph(GRAPH)
    project.run()
    project.write("a.md", "Mended.")
    assert project.run("--lf").outcomes["passed"] == 3


def test_a_failure_counts_once_for_maxfail(either, judge):
    either.graph(GRAPH)
    either.write("test_z.py", "def test_z(): pass")
    result = either.run("--maxfail=2")
    assert (result.code, result.outcomes) == (1, {"failed": 3, "passed": 2, "xfailed": 1})


def test_needing_a_person_exits_10_unless_something_else_failed(either, judge):
    either.graph("target: a.md\nall: {a: inconclusive}")
    result = either.run()
    assert result.code == 10
    assert "NEEDS_HUMAN g.dog.yaml::a" in result.output
    either.write("test_z.py", "def test_z(): assert False")
    assert either.run().code == 1


@pytest.mark.parametrize("mark", ["skip", "xfail"])
@pytest.mark.parametrize("options", [[], ["-x"]])
def test_a_mark_cannot_pass_the_gate(either, judge, mark, options):
    either.graph(GRAPH)
    either.code(
        "conftest.py",
        f"""
        def pytest_collection_modifyitems(items):
            for item in items:
                item.add_marker({mark!r})
        """,
    )
    assert either.run(*options).code == 1


def test_leaving_early_cannot_pass_the_gate(project, judge):
    project.graph("target: a.md\ninstruction: pass")
    project.write("test_a.py", "import pytest\ndef test_a(): pytest.exit('Bye', returncode=0)")
    assert project.run("test_a.py", "g.dog.yaml").code == 1


def test_runxfail_changes_nothing(project, judge):
    project.graph(GRAPH)
    assert project.run("--runxfail").outcomes == {"failed": 3, "passed": 1, "xfailed": 1}


def test_autouse_fixtures_work(project, judge):
    project.graph("target: a.md\nall: {a: pass}")
    project.code(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(autouse=True, scope="module")
        def per_module(request):
            assert request.module.__name__

        @pytest.fixture(autouse=True)
        def per_test(request, monkeypatch):
            assert request.function.__name__
        """,
    )
    assert project.run().outcomes == {"passed": 2}


def test_junit(either, judge):
    either.graph("target: a.md\nall: {bad: avoid second, broken: error, good: pass}")
    judge.delay = 0.2
    either.run("--junitxml=out.xml")
    cases = {case.get("name"): case for case in ElementTree.parse("out.xml").iter("testcase")}
    properties = {each.get("name"): each.get("value") for each in cases["bad"].iter("property")}
    assert properties["dog.state"] == "failure"
    assert "sha256:" in properties["dog.anchor"]
    assert '"line":4' in properties["dog.evidence"]
    assert "a.md:4" in cases["bad"].find("failure").text
    assert "Bad request" in cases["broken"].find("error").text
    assert float(cases["good"].get("time")) >= 0.2


def test_json(project, judge):
    project.graph(GRAPH)
    result = project.run()
    assert result.report["version"] == 1
    graph, bad = result.graph, result.goals["bad"]
    expected = {
        "id": "g",
        "path": "g.dog.yaml",
        "state": "failure",
        "passed": False,
        "complete": True,
    }
    assert graph.items() >= expected.items()
    assert graph["digest"].startswith("sha256:")
    assert graph["runId"] != project.run().graph["runId"]
    expected = {"kind": "leaf", "verdict": "fail", "inherited": False, "blocking": True}
    expected |= {"source": "judged", "by": "scripted", "error": None, "reason": "It says second."}
    assert bad.items() >= expected.items()
    finding = {"file": "a.md", "line": 4, "quote": "second", "note": "Banned."}
    assert bad["evidence"]["findings"][0].items() >= finding.items()
    assert bad["anchor"].keys() == {"object", "judgment", "judge"}
    usage = {"requests": 1, "inputTokens": 100, "cachedTokens": 0, "outputTokens": 10}
    assert bad["usage"].items() >= usage.items()


def test_a_report_that_cannot_be_written_fails_the_run(project, judge):
    project.graph("target: a.md\ninstruction: pass")
    result = project.run("--dog-json=a.md/report.json")
    assert result.code == 1
    assert "Cannot write" in result.output


def test_a_project_that_makes_warnings_errors(either, judge):
    either.write("pytest.ini", "[pytest]\nfilterwarnings = error")
    either.write("dog.toml", "[judges.default]\ncontext_window = 999999\ncheck_truncation = false")
    either.write("a.md", "A long text.\n" * 200_000)
    either.write("dog_scripts/s.py", """print('{"verdict": "pass"}')""")
    either.graph("target: a.md\nall: {a: pass, s: {script: s}}")
    result = either.run("--dog-record", subprocess=True)
    assert (result.code, "Warning" in result.output) == (0, False), result.output
    assert "transfer-encoding" not in judge.requests[0].headers
