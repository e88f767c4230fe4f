"""What the tests of the `dog` command share."""

import json


def answer(project, *arguments, code=0):
    """What a command prints with --json."""
    done = project.dog(arguments[0], "--json", *arguments[1:])
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(project, *arguments, code=1):
    done = project.dog(*arguments)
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
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
