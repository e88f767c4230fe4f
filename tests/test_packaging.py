"""The product as it is installed, and what it costs those who do not use it."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

LISTS_IMPORTS = """
import sys

def pytest_unconfigure():
    print("imported:", *sorted(set(sys.modules)))
"""


def imported(project, *arguments):
    project.write("conftest.py", LISTS_IMPORTS)
    result = project.pytester.runpytest_subprocess(*arguments)
    assert result.ret == 0
    return set(result.outlines[-1].split()[1:])


@pytest.mark.parametrize("options", [[], ["-n", "1"]])
def test_an_unrelated_run_imports_next_to_nothing(project, options):
    project.graph("target: a.md\ninstruction: pass")
    project.write("test_a.py", "def test_a(): pass")
    modules = imported(project, "test_a.py", *options)
    assert not modules & {"openai", "pydantic_core", "yaml", "msgspec", "sqlite3"}
    assert len([name for name in modules if name.startswith("pytest_dog")]) <= 8
    assert not (project.path / ".dog").exists()


def test_an_unchanged_gate_imports_nothing_heavy(project, judge):
    project.graph("each: a.md\nper: section\nall: {a: pass, b: {script: file-non-empty}}")
    assert "openai" in imported(project)
    assert not imported(project) & {"openai", "pydantic_core", "yaml", "asyncio", "markdown_it"}


@pytest.fixture
def source(pytestconfig, tmp_path):
    """What a checkout holds for a build."""
    folder = tmp_path / "source"
    ignored = shutil.ignore_patterns("__pycache__")
    for name in ("pytest_dog", "examples"):
        shutil.copytree(pytestconfig.rootpath / name, folder / name, ignore=ignored)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitattributes", ".gitignore"):
        shutil.copy(pytestconfig.rootpath / name, folder)
    return folder


def pip(*arguments):
    command = [sys.executable, "-m", "pip", *arguments, "--no-deps", "--no-build-isolation"]
    subprocess.run([*map(str, command), "--no-index", "--quiet"], check=True)


def from_a_wheel(source):
    pip("wheel", source, "--wheel-dir", source / "dist")
    return next((source / "dist").glob("*.whl"))


def from_git(source):
    identity = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "All"]):
        subprocess.run(["git", *command], cwd=source, check=True, capture_output=True)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [from_a_wheel, from_git])
def test_an_install_runs_the_example_outside_the_checkout(package, source, tmp_path):
    builder = venv.EnvBuilder()
    builder.create(tmp_path / "venv")
    python = builder.ensure_directories(tmp_path / "venv").env_exe
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path / "venv"}))
    pip("install", package(source), "--target", packages)
    # The dependencies are borrowed, so that the test needs no network. The checkout is not.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    elsewhere = shutil.move(source / "examples", tmp_path / "elsewhere")
    shutil.rmtree(source, ignore_errors=True)

    def run(*arguments):
        command = [python, "-I", *arguments]
        return subprocess.run(command, cwd=elsewhere, capture_output=True, text=True)

    assert str(packages) in run("-c", "import pytest_dog; print(pytest_dog.__file__)").stdout
    gate = run("-m", "pytest", "article.dog.yaml")
    assert (gate.returncode, "The gate passed" in gate.stdout) == (0, True), gate.stdout
    assert run("-m", "pytest", "draft.dog.yaml", "--dog-html=run.html").returncode == 1
    assert (elsewhere / "run.html").exists()
    assert run("-m", "pytest_dog", "init", "style-guide.md").returncode == 0
