import os
import shutil
import subprocess
import sysconfig

import pytest
from manual import ROOT

#: The files that the manual's examples speak of, besides those in examples/.
PROSE = (
    *("README.md", "guide.md", "notes.md", "posts/launch.md"),
    *("docs/install.md", "docs/quickstart.md", "docs/setup.md"),
    *("docs/de/guide/setup.md", "docs/en/guide/setup.md"),
    *("controls/cited.md", "controls/studies-show.md"),
)
GRAPHS = {
    "rubrics/house.yaml": "all: {plain: It is plain.}",
    "docs.dog.yaml": "all: {plain: {each: docs/*.md, instruction: avoid simply-typed}}",
    "guide.dog.yaml": "{target: guide.md, instruction: It is plain.}",
    "post.dog.yaml": "{target: posts/launch.md, instruction: It is plain.}",
}


@pytest.fixture
def repository(project):
    """A git repository with no commits, in which one can commit."""
    project.git("init", "-q", "--initial-branch=main")
    project.git("config", "user.name", "Tester")
    project.git("config", "user.email", "tester@example.com")
    return project


@pytest.fixture
def reader(project, repository):
    """A reader's repository, which holds what the examples name."""
    apart = shutil.ignore_patterns("library")  # It is a project of its own.
    for folder in (project.path, project.path / "examples"):
        shutil.copytree(ROOT / "examples", folder, ignore=apart, dirs_exist_ok=True)
    for name in PROSE:
        project.write(name, f"# {name}\n\nIt says one thing.\n")
    for name, text in GRAPHS.items():
        project.write(name, text)
    return project


@pytest.fixture
def shell(project):
    """Types lines at a shell, and gives what they print. The last must exit with `code`."""
    if not (sh := shutil.which("sh")):
        pytest.skip("needs sh to run the manual's commands")

    def run(*lines, code=0):
        path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
        done = subprocess.run(
            [sh, "-ec", "\n".join(lines)],
            cwd=project.path,
            env=os.environ | {"PATH": path},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == code, done.stdout + done.stderr
        return done.stdout

    return run
