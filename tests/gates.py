"""A project to run gates in, as a user would."""

import json
import subprocess
import sys
import time
from dataclasses import dataclass
from textwrap import dedent

import pytest

ARTICLE = "# Title\n\nThe first claim.\nA second, longer claim\nthat wraps.\n"


@dataclass
class Result:
    pytest: pytest.RunResult
    report: dict

    @property
    def code(self):
        return int(self.pytest.ret)

    @property
    def output(self):
        return self.pytest.stdout.str() + self.pytest.stderr.str()

    @property
    def graph(self):
        (graph,) = self.report["graphs"]
        return graph

    @property
    def goals(self):
        return self.graph["goals"]

    @property
    def states(self):
        return {id: goal["state"] for id, goal in self.goals.items()}

    @property
    def blocking(self):
        return {id for id, goal in self.goals.items() if goal["blocking"]}

    @property
    def outcomes(self):
        return self.pytest.parseoutcomes()


class Project:
    """It starts with `a.md`. Gates run in this process, unless they are distributed."""

    def __init__(self, pytester, report, options=()):
        self.pytester = pytester
        self.path = pytester.path
        self.options = list(options)
        self._report = report
        self.write("a.md", ARTICLE)

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def graph(self, text, name="g.dog.yaml"):
        return self.write(name, dedent(text).lstrip("\n"))

    def code(self, name, text):
        return self.write(name, dedent(text).lstrip("\n"))

    def run(self, *arguments, subprocess=False):
        self._report.unlink(missing_ok=True)
        arguments = (*self.options, f"--dog-json={self._report}", *arguments)
        apart = subprocess or self.options
        run = self.pytester.runpytest_subprocess if apart else self.pytester.runpytest_inprocess
        return Result(run(*arguments), self.last_report())

    def start(self, *arguments, **options):
        """A gate in the background. Its report is `last_report()`."""
        command = [sys.executable, "-m", "pytest", *self.options, f"--dog-json={self._report}"]
        return subprocess.Popen(
            [*command, *arguments],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            **options,
        )

    def last_report(self):
        return json.loads(self._report.read_bytes()) if self._report.exists() else {}

    def dog(self, *arguments, stdin=""):
        command = [sys.executable, "-m", "pytest_dog", *map(str, arguments)]
        return subprocess.run(
            command, cwd=self.path, input=stdin, capture_output=True, encoding="utf-8", timeout=120
        )

    def git(self, *arguments):
        identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
        command = ["git", *identity, *arguments]
        done = subprocess.run(command, cwd=self.path, check=True, capture_output=True, text=True)
        return done.stdout


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
