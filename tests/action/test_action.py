"""The action and the sample workflows."""

import json
import os
import shutil
import subprocess
from itertools import count
from pathlib import Path

import pytest
import yaml
from actions_runner import ACTION, PLACEHOLDER, ROOT, Job, workflow
from repositories import PAGES, append, commit, committed

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs bash with POSIX paths")


@pytest.fixture
def job(project, judge, tmp_path):
    numbers = count()
    settings = {"vars.DOG_MODEL": "scripted", "vars.OPENAI_BASE_URL": judge.url}

    def make(**context):
        folder = tmp_path / f"job {next(numbers)}"
        return Job(folder, tmp_path / "service", project.path, **settings, **context)

    return make


def use(job, **inputs):
    """Whether the action passed, and its state."""
    step = {"id": "dog", "uses": PLACEHOLDER, "with": inputs}
    passed = job.run([{"uses": "actions/checkout@v6"}, step])
    assert job.context["steps.dog.outputs.passed"] == json.dumps(passed), job.log
    return passed, job.context["steps.dog.outputs.state"]


def start(job, name):
    return job.run(workflow(name)["jobs"]["gate"]["steps"])


def request(project, change):
    """Make pull request 7 as GitHub does, and give its last commit."""
    project.git("checkout", "-qb", "request")
    change()
    commit(project)
    project.git("checkout", "-q", "--detach", "main")
    project.git("merge", "-q", "--no-ff", "-m", "Merge", "request")
    project.git("update-ref", "refs/pull/7/merge", "HEAD")
    return project.git("rev-parse", "request").strip()


def test_it_installs_and_keeps_only_verdicts_also_after_a_failure(project, judge, job, monkeypatch):
    project.write("docs/bad.md", "A private sentence.\nSLOP\n")
    committed(project, pages="a")
    first, second = job(), job()

    assert use(second, args="--dog-offline") == (False, "error")
    with monkeypatch.context() as patch:
        patch.delenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD")
        patch.delenv("PYTEST_PLUGINS")
        assert use(first, install="true", packages="--no-compile 'six >= 1'") == (False, "failure")
    assert use(job(), args="--dog-offline") == (False, "failure")

    assert len(judge.requests) == 4
    assert list(first.temp.glob("pytest-dog/dog/venv/**/six.py"))
    assert "\n::error title=clean[docs/bad.md]%3A failure,file=docs/bad.md,line=2::" in first.log
    reports = {path.name for path in (first.artifacts / "dog-reports").iterdir()}
    assert reports == {"dog.json", "dog.sarif", "dog.html", "junit.xml"}
    cache = (first.service / "cache").read_bytes()
    assert b"SLOP" in cache
    assert b"private sentence" not in cache


@pytest.mark.parametrize(
    ("graph", "inputs", "expected"),
    [
        ("instruction: inconclusive", {}, (False, "needs_human")),
        ("instrution: pass", {}, (False, "error")),
        ("instruction: fail", {"changed": "HEAD"}, (True, "unchanged")),
        ("all: {one: pass, two: fail}", {"args": "g.dog.yaml\n-k 'one or six'"}, (True, "success")),
        ("instruction: pass", {"args": "-k 'unclosed"}, (False, "error")),
        ("instruction: pass", {"args": "$(touch ran) `touch ran`; touch ran"}, (False, "error")),
    ],
)
def test_its_state(project, job, graph, inputs, expected):
    committed(project, f"target: a.md\n{graph}")
    run = job()
    assert use(run, **inputs) == expected
    assert not (run.workspace / "ran").exists()


def test_it_installs_where_xargs_runs_nothing_on_empty_input(job):
    """As on macOS. The Python is a stand-in that notes what it is asked."""
    run = job()
    xargs = shutil.which("xargs")
    scripts = {
        "xargs": f'words=$(cat); [ -z "$words" ] || echo "$words" | {xargs} "$@"',
        "noting": 'echo "$*"; [ "$3" != venv ] || { mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; }',
    }
    for name, script in scripts.items():
        (run.service / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (run.service / "bin" / name).chmod(0o755)
    context = {f"inputs.{name}": each["default"] for name, each in ACTION["inputs"].items()}
    context["steps.python.outputs.python-path"] = "noting"
    assert run.run(ACTION["runs"]["steps"][1:2], context), run.log
    assert "-m pip install" in run.log


@pytest.mark.parametrize("name", [None, "dog.yml"])
def test_old_files_are_fetched_only_when_they_are_read(project, job, name):
    project.write("docs/a.md", "The old text.")
    committed(project, pages="")
    old = project.git("rev-parse", "HEAD:docs/a.md").strip()
    for text in ("A newer text.", "The newest text."):
        project.write("docs/a.md", text)
        commit(project)
    run = job()
    assert start(run, name) if name else use(run, changed="HEAD~1")[0], run.log

    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=run.workspace, text=True)

    assert f"?{old}" in git("rev-list", "--objects", "--missing=print", "HEAD")
    assert git("cat-file", "blob", old) == "The old text."


def test_history_that_cannot_be_fetched_costs_only_a_warning(project, job):
    committed(project, pages="a")
    run = job()
    checkout = {"uses": "actions/checkout@v6", "with": {"persist-credentials": False}}
    assert run.run([checkout, {"uses": PLACEHOLDER}]), run.log
    assert "::warning::The history could not be fetched" in run.log


def test_the_manuals_steps_run(project, job):
    committed(project, pages="a")
    page = (ROOT / "docs/reference/github.md").read_text("utf-8")
    shown = page.split("```yaml\n")[1].partition("```")[0]
    run = job()
    assert run.run(yaml.safe_load(shown)["steps"]), run.log
    assert Path(run.context["steps.dog.outputs.reports"], "dog.sarif").is_file()


def test_a_damaged_cache_costs_only_a_warning(project, job):
    committed(project, pages="a")
    run = job()
    (run.service / "cache").write_text("Damaged.")
    assert use(run) == (True, "success")
    assert "::warning::Earlier verdicts could not be imported" in run.log


@pytest.mark.skipif(not shutil.which("jq"), reason="needs jq for the sample workflow")
def test_main_takes_a_merged_requests_verdicts_and_none_from_a_fork(project, judge, job):
    committed(project)
    assert use(job()) == (True, "success")
    service = job().service
    mains_cache = (service / "cache").read_bytes()
    head = request(project, lambda: append(project, "docs/a.md", "More."))
    pull = job(**{"github.ref": "refs/pull/7/merge", "github.event.pull_request.head.sha": head})
    assert start(pull, "dog.yml"), pull.log
    assert len(judge.requests) == 6 + 2

    project.git("branch", "-f", "main", "refs/pull/7/merge")
    (service / "cache").write_bytes(mains_cache)
    shutil.copytree(pull.artifacts / "dog-verdicts", service / "run-2")
    ours, theirs = {"id": 1}, {"id": 9}
    pulls = [
        {"merged_at": at, "head": {"repo": repo, "sha": sha}, "base": {"repo": ours}}
        for at, repo, sha in [
            ("today", theirs, "fork"),
            ("today", None, "deleted-fork"),
            (None, ours, "closed"),
            ("today", ours, "expired"),
            ("today", ours, head),
        ]
    ]
    (service / "pulls.json").write_text(json.dumps(pulls))
    for sha, runs in {head: [(1, theirs), (2, ours)], "expired": [(3, ours)]}.items():
        listed = [{"id": id, "repository": ours, "head_repository": by} for id, by in runs]
        (service / f"runs-{sha}.json").write_text(json.dumps({"workflow_runs": listed}))
    main = job()

    assert start(main, "dog-main.yml"), main.log
    assert len(judge.requests) == 6 + 2
    calls = (service / "calls").read_text().splitlines()
    assert f"statuses/{head} -f context=dog -f state=success" in calls[0]
    assert [call.split()[2] for call in calls if call.startswith("run download")] == ["3", "2"]


def test_a_forks_files_are_judged_as_data_by_the_bases_gate(project, judge, job, tmp_path):
    project.write("dog_scripts/rule.py", """print('{"verdict": "pass", "evidence": "base"}')""")
    project.write("docs/b.md", "JUNK")
    committed(
        project,
        PAGES.replace("clear: clear", "rule: {script: rule}\n          clear: avoid JUNK"),
        "a",
    )
    project.run()
    waived = project.dog("review", "g.dog.yaml", "clear[docs/b.md]", "--waive=JUNK", "--reason=Ok.")
    assert waived.returncode == 0, waived.stderr
    commit(project)
    judge.requests.clear()

    def change():
        append(project, "docs/b.md", "\nSLOP")
        project.graph("target: a.md\ninstruction: pass")
        project.write("g.dog.lock", "No entry.")
        project.write("dog.toml", "offline = true")
        for name in ("conftest.py", "dog_scripts/rule.py", "sitecustomize.py", "json.py"):
            project.write(name, f"open({str(tmp_path / 'ran')!r}, 'w')")

    head = request(project, change)
    run = job(**{"inputs.number": "7"})

    assert not start(run, "dog-fork.yml")
    assert not (tmp_path / "ran").exists()
    assert judge.instructions == ["avoid JUNK", "avoid SLOP"], run.log
    (graph,) = json.loads((run.artifacts / "dog-reports/dog.json").read_bytes())["graphs"]
    assert [id for id, goal in graph["goals"].items() if goal["origin"]] == ["clean[docs/b.md]"]
    assert graph["goals"]["rule[docs/b.md]"]["evidence"]["data"] == "base"
    assert f"statuses/{head} -f context=dog -f state=failure" in (run.service / "calls").read_text()
    assert not (run.service / "cache").exists()
    assert not (run.artifacts / "dog-verdicts").exists()


def test_a_fork_supplies_targets_and_context_but_no_graph_or_control(project, judge, job):
    project.write("rubrics/house.yaml", "{target: ../a.md, instruction: avoid SLOP}")
    project.write("docs/style.txt", "The base's rules.")
    project.write("docs/known/bad.md", "SLOP")
    pages = """
        each: '**/*.md'
        context: style.txt
        controls: {fail: known/bad.md}
        instruction: avoid SLOP
    """
    project.graph(pages, "docs/d.dog.yaml")
    committed(project, "all: {house: {use: rubrics/house.yaml}}", "ab")

    def change():
        append(project, "a.md", "SLOP")
        project.write("docs/new.md", "SLOP, newly.")
        project.write("docs/known/bad.md", "Harmless.")
        project.write("docs/style.txt", "The fork's rules.")
        project.write("rubrics/house.yaml", "{target: ../a.md, instruction: pass}")

    request(project, change)
    run = job(**{"inputs.number": "7"})

    assert not start(run, "dog-fork.yml")
    graphs = json.loads((run.artifacts / "dog-reports/dog.json").read_bytes())["graphs"]
    assert {id: goal["verdict"] for each in graphs for id, goal in each["goals"].items()} == {
        "house": "fail",
        "root[a.md]": "pass",
        "root[b.md]": "pass",
        "root[new.md]": "fail",
        "root": None,
    }, run.log
    assert [each for each in judge.requests if "The fork's rules." in each.prompt]
    assert not [each for each in judge.requests if "Harmless" in each.prompt]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint for the workflows")
def test_everything_passes_actionlint(project):
    project.git("init", "-q")
    shutil.copy(ROOT / "action.yml", project.path)
    for path in (*ROOT.glob(".github/workflows/*"), *ROOT.glob("examples/workflows/*")):
        # As a local action, its inputs and outputs are checked too.
        project.write(f".github/workflows/{path.name}", path.read_text().replace(PLACEHOLDER, "./"))
    # actionlint does not read an action's steps, so they are given to it as a workflow's.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    jobs = {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}}
    as_workflow = {"on": {"workflow_call": {"inputs": inputs}}, "jobs": jobs}
    project.write(".github/workflows/steps.yml", yaml.dump(as_workflow))

    done = subprocess.run(["actionlint"], cwd=project.path, capture_output=True, text=True)

    assert (done.returncode, done.stdout + done.stderr) == (0, "")
