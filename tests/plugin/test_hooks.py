"""The hooks, as a team's conftest.py would use them."""

import shutil

import pytest

REMOTE_CACHE = """
from pathlib import Path

def pytest_dog_lookup(anchor):
    path = Path("remote", anchor.key)
    return path.read_text() if path.exists() else None

def pytest_dog_settled(goal, verdict):
    if verdict:
        Path("remote", goal.anchor.key).write_text(verdict.to_json())

def pytest_dog_finished(run):
    Path("finished.txt").write_text(f"{run.id} {run.state} {len(run.goals)}")
"""


def test_a_remote_cache_is_a_few_lines(either, judge):
    either.write("conftest.py", REMOTE_CACHE)
    (either.path / "remote").mkdir()
    either.graph("target: a.md\nall: {a: avoid second, b: error}")
    first = either.run()
    assert (either.path / "finished.txt").read_text() == "g failure 3"
    assert either.run().goals["a"]["source"] == "store"
    shutil.rmtree(either.path / ".dog")
    second = either.run()
    assert second.goals["a"]["source"] == "plugin"
    assert second.goals["a"]["evidence"] == first.goals["a"]["evidence"]
    assert judge.instructions == ["avoid second", "error", "error", "error"]
    assert either.run("--dog-rejudge").goals["a"]["source"] == "judged"


@pytest.mark.parametrize(
    ("hook", "message"),
    [
        ("def pytest_dog_lookup(): return True", "returned no verdict"),
        ("def pytest_dog_lookup(): raise OSError('Down.')", "OSError: Down."),
        ("def pytest_dog_settled(): raise OSError('Down.')", "OSError: Down."),
        ("def pytest_dog_finished(): raise OSError('Down.')", "OSError: Down."),
    ],
)
def test_a_broken_hook_fails_the_run(project, judge, hook, message):
    project.write("conftest.py", hook)
    project.graph("target: a.md\nall: {a: pass}")
    result = project.run()
    assert (result.code, result.report["passed"]) == (1, False)
    assert not result.graph["passed"]
    assert message in result.output


def test_judges_from_a_plugin(either, judge):
    either.code(
        "conftest.py",
        """
        async def picky(brief):
            assert "The first claim." in brief.material
            finding = {"note": "Here.", "quote": brief.task.split()[-1]}
            return {"verdict": "fail", "summary": "No.", "findings": [finding]}

        def pytest_dog_judges():
            return {"picky": picky, "table": {"model": "from-a-table"}}
        """,
    )
    either.graph("""
        target: a.md
        all:
          real: {judge: picky, instruction: first}
          invented: {judge: picky, instruction: nowhere}
          table: {judge: table, instruction: pass}
    """)
    goals = either.run().goals
    assert goals["real"]["evidence"]["findings"][0]["line"] == 3
    assert "not in the text" in goals["invented"]["error"]
    assert goals["table"]["by"] == "from-a-table"


def test_one_folders_judges_never_judge_anothers_graph(project, judge):
    for folder in "az":
        hook = f"def pytest_dog_judges(): return {{'j': {{'model': '{folder}'}}}}"
        project.write(f"{folder}/conftest.py", hook)
        project.graph("{target: ../a.md, instruction: pass, judge: j}", f"{folder}/g.dog.yaml")
    result = project.run()
    assert (result.code, judge.requests) == (2, [])
    assert "top conftest.py" in result.output
    assert project.run("z").goals["root"]["by"] == "z"
