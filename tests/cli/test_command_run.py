import json
import os
import signal
import subprocess
import sys

import pytest
from command_help import answer, as_reviewer, dog, graph, refusal
from gates import eventually

PARTIAL = {"good": "Is good.", "meh": {"instruction": "fail", "failure": "tolerable"}}


@pytest.mark.parametrize(("instruction", "code"), [("ok", 0), ("fail", 1), ("inconclusive", 10)])
def test_the_report_alone_is_printed_and_the_code_is_the_gates(project, judge, instruction, code):
    graph(project, one=instruction)
    project.code("conftest.py", "import os\ndef pytest_unconfigure(): os.write(1, b'noise')")
    report = answer(project, "run", "g.dog.yaml", code=code)
    assert (report["exitCode"], report["passed"]) == (code, code == 0)
    assert list(report["graphs"][0]["goals"]) == ["one", "root"]


def test_it_runs_graphs_only_and_passes_options_on(project, judge):
    graph(project, good="Is good.", bad="fail")
    project.write("test_broken.py", "import nowhere")
    assert answer(project, "run", "-k", "good")["graphs"][0]["complete"] is False
    assert dog(project, "run", "g.dog.yaml::good", "--dog-record").returncode == 0
    assert (project.path / "g.dog.lock").exists()
    assert judge.instructions == ["Is good."]


def test_an_invalid_graph_gives_its_problems(project):
    graph(project, one={"instrction": "Is good."})
    problems = answer(project, "run", "g.dog.yaml", code=2)["problems"]
    assert any("Did you mean 'instruction'" in problem for problem in problems)
    assert "Did you mean 'g.dog.yaml'" in refusal(project, "run", "gg.dog.yaml", code=2)
    assert "neither a file nor a revision" in refusal(project, "run", "abc123", code=2)


@pytest.mark.parametrize("where", ["addopts", "PYTEST_ADDOPTS"])
def test_of_addopts_the_settings_count_and_nothing_else(project, judge, monkeypatch, where):
    graph(project, **PARTIAL)
    words = "--cov=src -p not_installed --dog-strict -k nothing --dog-store kept --dog-json=r.json"
    if where == "addopts":
        project.write("pytest.ini", f"[pytest]\naddopts = {words}\n")
    else:
        monkeypatch.setenv(where, words)
    run = answer(project, "run", "g.dog.yaml", code=1)["graphs"][0]
    assert run["state"] == "partial"
    assert answer(project, "status")["runId"] == run["runId"]
    assert not (project.path / ".dog").exists()
    report = (project.path / "r.json").read_bytes()
    answer(project, "validate")
    assert (project.path / "r.json").read_bytes() == report


@pytest.mark.parametrize(
    "addopts", ["-W error", "-qWerror", "--max-warnings 0", "-o filterwarnings=error"]
)
def test_a_warning_that_fails_pytest_fails_it_too(project, judge, addopts):
    leaf = {"kind": "leaf", "target": "a.md", "verifier": {"mode": "agentic", "instruction": "ok"}}
    top = {"kind": "composite", "target": "a.md", "completion": {"op": "ref", "id": "soft"}}
    nodes = {"top": top | {"constraint": "hard"}, "soft": leaf | {"constraint": "soft"}}
    edge = {"parent": "top", "child": "soft", "required": True, "failure": "fatal"}
    long = {"schemaVersion": "0.9", "id": "g", "root": "top", "nodes": nodes, "contains": [edge]}
    project.write("g.dog.json", json.dumps(long | {"dependsOn": []}))
    project.write("pytest.ini", f"[pytest]\naddopts = {addopts}\n")
    assert dog(project, "run").returncode == project.run().code != 0


def test_warnings_as_errors_fail_no_gate_that_has_none(project, judge):
    graph(project, good="Is good.")
    project.write("pytest.ini", "[pytest]\naddopts = -W error\n")
    as_reviewer(project)
    done = project.dog("baseline", "g.dog.yaml")  # It holds several sessions in one process.
    assert done.returncode == 0, done.stderr


FOR_OTHER_TESTS = """
[tool.pytest.ini_options]
required_plugins = ["pytest-not-installed"]
strict_config = true
not_installed_mode = "auto"
filterwarnings = ["error", "ignore:Old:not_installed.OldWarning"]
"""


@pytest.mark.parametrize("command", ["run", "run -n1", "plan", "validate", "fix"])
def test_a_writer_needs_no_package_of_the_other_tests(project, judge, command):
    project.write("pyproject.toml", FOR_OTHER_TESTS)
    for folder in ("tests", "src/lib/tests"):
        project.write(f"{folder}/conftest.py", "import not_installed")
    graph(project, good="Is good.")
    done = project.dog(*command.split())
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("command", ["run", "run -n1", "validate"])
@pytest.mark.parametrize("folder", [".", "docs"])
def test_a_conftest_above_a_graph_is_never_left_out(project, judge, command, folder):
    project.write("house.py", "import not_installed, os\nos.environ['DOG_STRICT'] = '1'")
    project.write("pytest.ini", "[pytest]\npythonpath = .")
    project.write(f"{folder}/conftest.py", "import house\ndef helper(): return house")
    graph(project, "docs/g.dog.yaml", "../a.md", **PARTIAL)
    done = project.dog(*command.split())
    said = done.stdout + done.stderr
    assert done.returncode != 0 and not judge.requests
    assert "No module named 'not_installed'" in said and "Install the package" in said


def test_a_plugin_that_is_there_and_cannot_be_imported_is_never_left_out(project, judge):
    project.write("house.py", "import not_installed")
    project.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p house")
    graph(project, good="Is good.")
    done = project.dog("run")
    assert done.returncode != 0 and "not_installed" in done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_a_graph_behind_a_link_among_other_tests_is_run(project, judge):
    graph(project, good="Is good.")
    graph(project, ".gates/bad.dog.yaml", "../a.md", bad="fail")
    project.write("tests/conftest.py", "")
    (project.path / "tests/gates").symlink_to("../.gates")
    assert dog(project, "run").returncode == project.run().code != 0


def test_what_may_bear_on_a_gate_is_still_loaded_and_required(project, judge):
    project.write(
        "tests/conftest.py", "def pytest_dog_finished(run): open('finished', 'w').close()"
    )
    project.write("test_docs/conftest.py", "open('imported', 'w').close()")
    graph(project, "test_docs/g.dog.yaml", "../a.md", good="Is good.")
    assert answer(project, "run")["passed"]
    assert (project.path / "finished").exists() and (project.path / "imported").exists()
    project.write("pytest.ini", "[pytest]\nrequired_plugins = pytest-dog-house")
    assert "pytest-dog-house" in refusal(project, "run", code=4)


@pytest.fixture
def site(project):
    for name in ("docs/a.md", "docs/[b].md", "docs/api/c.md", "docs/part.txt", "notes.md"):
        project.write(name, f"Words of {name}.\n")
    project.write("docs/a.md", '--8<-- "docs/part.txt"\n')
    project.git("init", "-q")
    advice = {"instruction": "fail", "constraint": "soft"}
    pages = {"each": "docs/**/*.md", "all": {"plain": "Is plain.", "advice": advice}}
    graph(project, pages=pages, other="fail")
    graph(project, "gates/site.dog.yaml", "../docs/api", whole="Is whole.")
    return project


def asked(report):
    goals = (each for run in report["graphs"] for each in run["goals"].values())
    return sorted(goal["id"] for goal in goals if goal["verdict"])


@pytest.mark.parametrize("options", [(), ("-n", "1")], ids=["plain", "xdist"])
def test_a_document_runs_the_goals_that_judge_it(site, judge, options):
    report = answer(site, "run", "docs/api/c.md", *options)
    assert asked(report) == ["advice[docs/api/c.md]", "plain[docs/api/c.md]", "whole"]
    assert (report["passed"], report["complete"]) == (True, False)
    assert "some of it left out" in dog(site, "status", report["graphs"][0]["runId"]).stdout
    assert "No goal judges notes.md" in site.dog("run", "a.md", "notes.md", *options).stdout
    assert len(judge.requests) == 3


@pytest.mark.parametrize(
    ("folder", "arguments", "expected"),
    [
        (".", ["docs/[b].md", "a.md"], {"plain[docs/[b].md]", "other"}),
        (".", ["docs/part.txt"], {"plain[docs/a.md]"}),
        (".", ["docs/api"], {"plain[docs/api/c.md]", "whole"}),
        (".", ["gates/site.dog.yaml", "docs/api/c.md"], {"whole"}),
        (".", ["-k", "a.md", "g.dog.yaml"], {"plain[docs/a.md]"}),
        (".", ["--dog-changed", "nowhere", "a.md"], {"other"}),
        ("docs/api", ["c.md"], {"plain[docs/api/c.md]", "whole"}),
    ],
)
def test_which_goals_judge_what_is_named(site, judge, monkeypatch, folder, arguments, expected):
    monkeypatch.chdir(folder)
    goals = {id for each in answer(site, "plan", *arguments)["graphs"] for id in each["goals"]}
    assert {id for id in goals if not id.startswith("advice")} == expected


def test_a_document_without_a_graph_does_not_pass(project):
    assert "`dog init` writes one" in refusal(project, "run", "a.md", code=5)


def test_the_help_starts_with_the_everyday_commands(project):
    first = dog(project, "--help").stdout.partition("Everyday commands:\n")[2].partition("\n\n")[0]
    names = [line.split()[0] for line in first.splitlines() if line[2] != " "]
    assert (names[0], len(names), "fix" in names) == ("init", 9, True)


@pytest.mark.skipif(os.name != "posix", reason="imitates Windows with a shell script")
def test_detaching_returns_while_a_launcher_holds_the_output_open(project, judge):
    launcher = project.write("launcher", f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    graph(project, slow="hang")
    main = (
        f"import sys; sys.executable = {str(launcher)!r}; from pytest_dog.cli import main; main()"
    )
    command = [sys.executable, "-c", main, "run", "--detach", "g.dog.yaml"]
    run_id = subprocess.run(command, capture_output=True, text=True, timeout=60).stdout.strip()
    try:
        assert answer(project, "wait", run_id, "--timeout=0", code=124)["exitCode"] is None
    finally:
        answer(project, "cancel", run_id)


@pytest.mark.parametrize("command", ["status", "wait", "explain g.dog.yaml plain", "run"])
def test_a_pipe_with_a_windows_code_page(project, judge, monkeypatch, command):
    project.write("a.md", "Say 你好.\n")
    graph(project, plain="avoid 你好")
    project.run()
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = project.dog(*command.split())
    assert (done.stderr, r"\u4f60\u597d" in done.stdout) == ("", True)
    assert r"\u2514" not in done.stdout


def test_workers_get_the_settings_and_plugins_of_addopts(project, judge):
    project.write("site/b.md", "Elsewhere.\n")
    project.code(
        "house.py",
        "def pytest_dog_checks(): return {'house': lambda _: {'verdict': 'pass', 'evidence': 1}}",
    )
    project.write("pytest.ini", "[pytest]\npythonpath = .\naddopts = -p house --dog-workspace=site")
    graph(project, target="b.md", good="Is good.", rule={"script": "house"})
    assert answer(project, "run", "g.dog.yaml", "-n", "1")["passed"]


@pytest.mark.parametrize("options", [(), ("-n", "1")], ids=["plain", "xdist"])
def test_a_revision_runs_after_its_file_has_changed_or_gone(project, judge, options):
    project.write("docs/b.md", "Text.\n")
    project.code(
        "docs/conftest.py",
        "def pytest_dog_checks(): return {'near': lambda _: {'verdict': 'pass', 'evidence': 1}}",
    )
    each = {"each": "*.md", "instruction": "avoid claim"}
    file = graph(project, "docs/g.dog.yaml", "b.md", pages=each, rule={"script": "near"})
    graph(project, "docs/other.dog.yaml", "b.md", bad="fail")
    revision = answer(project, "create", file)["revision"]
    graph(project, "docs/g.dog.yaml", "b.md", bad="fail")
    (run,) = answer(project, "run", revision, *options)["graphs"]
    assert (run["digest"], run["path"], run["passed"]) == (revision, "docs/g.dog.yaml", True)
    file.unlink()
    project.write("docs/c.md", "A claim.\n")
    (run,) = answer(project, "run", revision[7:15], *options, code=1)["graphs"]
    assert (run["goals"]["pages[c.md]"]["state"], run["goals"]["rule"]["state"]) == (
        "failure",
        "success",
    )
    assert answer(project, "history", "--revisions")["revisions"][0]["digest"] == revision


def test_a_detached_run_is_waited_for(project, judge):
    graph(project, one="inconclusive")
    run_id = answer(project, "run", "g.dog.yaml", "--detach", "--dog-record")["runId"]
    report = answer(project, "wait", run_id[-8:-2], code=10)
    assert (report["runId"], report["graphs"][0]["state"]) == (run_id, "needs_human")
    assert (project.path / "g.dog.lock").exists()
    assert "one graph" in refusal(project, "run", "--detach", ".", code=2)


def test_a_run_is_watched_and_cancelled_and_keeps_its_verdicts(project, judge):
    graph(project, good="Is good.", slow="hang")
    run_id = dog(project, "run", "g.dog.yaml", "--detach").stdout.strip()
    try:
        eventually(lambda: "1 of 3 goals settled" in dog(project, "status").stdout)
        report = answer(project, "wait", run_id, "--timeout=0.1", code=124)
        assert (report["state"], report["passed"], report["exitCode"]) == ("running", False, None)
    finally:
        cancelled = answer(project, "cancel", run_id)
    assert cancelled["state"] == "cancelled"
    assert "was cancelled" in dog(project, "wait", run_id).stdout
    assert answer(project, "plan")["graphs"][0]["goals"]["good"]["action"] == "inherit"


def test_a_run_is_cancelled_before_it_reaches_the_ledger(project, judge):
    graph(project, slow="hang")
    waiting = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)"
    project.write("conftest.py", waiting)
    run_id = answer(project, "run", "g.dog.yaml", "--detach")["runId"]
    try:
        assert answer(project, "wait", run_id, "--timeout=0", code=124)["state"] == "starting"
    finally:
        command = [sys.executable, "-m", "pytest_dog", "cancel", run_id]
        with subprocess.Popen(command) as cancel:
            project.write("go", "")
    assert cancel.returncode == 0
    assert answer(project, "wait", run_id, code=2)["state"] == "cancelled"


@pytest.mark.parametrize("conftest", ["", "import os; os._exit(0)"], ids=["invalid", "dies"])
def test_waiting_for_a_run_that_never_started(project, conftest):
    graph(project, one={"instrction": "Is good."})
    project.write("conftest.py", conftest)
    run_id = answer(project, "run", "g.dog.yaml", "--detach")["runId"]
    report = answer(project, "wait", run_id, code=2)
    assert report["passed"] is False
    assert ("instrction" in "\n".join(report["problems"])) == (not conftest)


@pytest.mark.parametrize("options", [[], ["-x"]], ids=["whole", "maxfail"])
@pytest.mark.parametrize("failing", ["a", "z"])
def test_wait_answers_for_all_of_the_latest_session(project, judge, failing, options):
    graph(project, f"{failing}.dog.yaml", bad="fail")
    graph(project, "m.dog.yaml", good="Is good.")
    project.run()
    assert project.run(*options).code == 1
    assert answer(project, "wait", code=1)["passed"] is False


def test_a_killed_run_reads_as_cancelled(project, judge):
    graph(project, slow="hang")
    with project.start() as gate:
        try:
            eventually(lambda: judge.requests)
        finally:
            os.kill(gate.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    assert answer(project, "wait", code=2)["state"] == "cancelled"


def test_wait_fails_where_the_session_failed_after_its_run_passed(project, judge):
    graph(project, good="Is good.")
    answer(project, "run", "g.dog.yaml", "--detach", "--dog-json=a.md/report.json")
    assert answer(project, "wait", code=1)["passed"] is False


def test_with_nothing_changed_there_is_nothing_to_plan_or_wait_for(project, judge):
    graph(project, good="Is good.")
    for step in (("init", "-q"), ("add", "."), ("commit", "-qm", "All")):
        project.git(*step)
    assert answer(project, "plan", "--dog-changed=HEAD", "--dog-json=r.json")["judgments"] == 0
    assert not (project.path / "r.json").exists()
    answer(project, "run", "g.dog.yaml", "--detach", "--dog-changed=HEAD")
    report = answer(project, "wait")
    assert (report["state"], report["passed"], report["complete"]) == ("unchanged", True, False)


def test_history_lists_runs_and_a_goals_settlements(project, judge):
    graph(project, plain="avoid claim")
    graph(project, "other.dog.yaml", good="Is good.")
    first = project.run("g.dog.yaml").graph["runId"]
    project.write("a.md", "Mended.\n")
    project.run()
    assert len(answer(project, "history")["runs"]) == 3
    assert [run["passed"] for run in answer(project, "history", "g.dog.yaml")["runs"]] == [
        True,
        False,
    ]
    newer, older = dog(project, "history", "g.dog.yaml", "plain").stdout.splitlines()
    assert "(object changed)" in newer
    assert older.startswith(f"{first}  failure")
    assert "a.md:3: Banned." in dog(project, "status", first[:-2]).stdout
    assert "Give more of it" in refusal(project, "status", first[:4])
    assert "dog history" in refusal(project, "cancel", "nothing")


@pytest.mark.parametrize("command", ["--help", "status", "history", "wait", "cancel x"])
def test_light_commands_load_nothing_heavy_and_make_no_store(project, command):
    python = [sys.executable, "-X", "importtime", "-m", "pytest_dog"]
    done = subprocess.run([*python, *command.split()], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "click" in loaded
    assert loaded.isdisjoint({"pytest", "pydantic", "yaml", "openai", "asyncio"})
    assert "Traceback" not in done.stderr
    assert not (project.path / ".dog").exists()
