"""What the tests of the `dog` command share."""

import json
from subprocess import CompletedProcess

from click.testing import CliRunner

from pytest_dog.cli import main


def dog(project, *arguments, stdin=""):
    """In this process, which is quicker, unless the command starts a gate."""
    if arguments[0] == "run":
        return project.dog(*arguments)
    done = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
    return CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def answer(project, *arguments, code=0):
    """What a command prints with --json."""
    done = dog(project, arguments[0], "--json", *arguments[1:])
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(project, *arguments, code=1):
    done = dog(project, *arguments)
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def graph(project, name="g.dog.yaml", target="a.md", **goals):
    """A graph that needs all of these goals."""
    return project.write(name, json.dumps({"target": target, "all": goals}, indent=1))


def as_reviewer(project):
    project.git("init", "-q")
    project.git("config", "user.name", "Tester")


def lock_entries(project, name="g.dog.lock"):
    path = project.path / name
    return (
        [json.loads(line) for line in path.read_bytes().splitlines() if line]
        if path.exists()
        else []
    )
