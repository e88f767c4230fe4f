"""The commands of pytest.md, and those of the README that need make or a judge."""

import re
import shutil
import sysconfig

import pytest
from manual import ROOT, blocks


def test_a_gate_one_goal_and_the_other_tests(reader, judge, shell):
    gate, goal, others = blocks("sh", "pytest.md")[0].commands
    reader.write("test_other.py", "def test_other(): assert True")
    assert "The gate passed" in shell(gate)
    assert re.search(r"(?ms)^substance .*not complete.* 1 passed in", shell(goal))
    judge.requests.clear()
    assert re.search(r" 1 passed, \d+ deselected", shell(others))
    assert not judge.requests


def test_workers_on_this_machine(reader, judge, shell, monkeypatch):
    monkeypatch.setenv("PYTEST_XDIST_AUTO_NUM_WORKERS", "2")
    printed = shell(blocks("sh", "pytest.md", "Workers")[0].commands[0])
    assert "2 workers" in printed
    assert "3 judged" in printed


def test_a_worker_on_another_machine(reader, judge, shell, socket_worker, tmp_path):
    shutil.copytree(reader.path, tmp_path / "host/checkout")
    address = socket_worker(tmp_path / "host", None).removeprefix("--tx=socket=")
    command = blocks("sh", "pytest.md", "Workers")[0].commands[1]
    assert "3 judged" in shell(command.replace("HOST:8888", address))


def test_the_example_is_judged_live(reader, judge, shell):
    hosted, local = blocks("sh", "README.md", "Recorded and live verdicts")[0].commands
    # The fixture's OPENAI_BASE_URL stands in for OpenAI.
    assert "judged by gpt-5-mini" in shell(hosted)
    assert judge.requests[0].headers["authorization"] == "Bearer ..."
    local = local.replace("http://127.0.0.1:8080/v1", judge.url)
    assert "judged by my-model" in shell("unset OPENAI_API_KEY", local)


def test_the_demo_passes_once_it_is_installed(reader, shell):
    if not shutil.which("make"):
        pytest.skip("needs make to run the demo")
    demo, test = blocks("sh", "README.md")[0].commands
    shutil.copy(ROOT / "Makefile", reader.path)
    reader.write("pyproject.toml", "")
    reader.write(".venv/.product", "")
    (reader.path / ".venv/bin").symlink_to(sysconfig.get_path("scripts"))
    assert "The gate passed" in shell(demo)
    # Really running the second would run this test again.
    assert "pytest -n auto" in shell(f"MAKEFLAGS=n {test}")
