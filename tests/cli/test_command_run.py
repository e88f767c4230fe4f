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
    assert "neither a file nor a revision" in refusal(project, "run", "nope.dog.yaml", code=2)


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
