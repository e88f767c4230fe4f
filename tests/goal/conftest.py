import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from pytest_dog.cli import main
from pytest_dog.goal import Goals


@pytest.fixture
def repo(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    subprocess.run(["git", "init", "-q", folder], check=True)
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_PLUGINS", "pytest_dog.plugin")
    return folder


@pytest.fixture
def goals(repo):
    goals = Goals()
    goals.create("Ship the guide", ["A newcomer can follow it"])
    return goals


@pytest.fixture
def cli(repo):
    """Runs `dog goal ...`, checks its exit code, and parses what --json prints."""

    def run(*arguments, code=0, stdin=None):
        result = CliRunner().invoke(main, ["goal", *arguments], stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result

    return run


@pytest.fixture
def spawn(repo):
    """Starts Python with these arguments, and ends it after the test."""
    processes = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, *map(str, arguments)]
        processes.append(subprocess.Popen(command, text=True, **{**pipes, **options}))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def gate(repo):
    """A gate that needs no judge. It fails until notes.md has no TODO."""
    (repo / "notes.md").write_text("# Notes\n\nTODO: write them.\n")
    (repo / "notes.dog.yaml").write_text("target: notes.md\nscript: no-todo\n")
    (repo / "dog_scripts").mkdir()
    (repo / "dog_scripts/no-todo.py").write_text(
        "import json, sys\n"
        "left = 'TODO' in open(sys.argv[1]).read()\n"
        "evidence = {'summary': 'A TODO is left.' if left else 'No TODO.'}\n"
        "print(json.dumps({'verdict': 'fail' if left else 'pass', 'evidence': evidence}))\n"
    )
    return "notes.dog.yaml"
