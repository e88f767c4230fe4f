"""Commands that do not load pytest must find the store that pytest does."""

import pytest
from command_help import graph, refusal

from pytest_dog.cli.common import find_store

STORE = "--dog-store=chosen"


@pytest.mark.parametrize("git", [False, True], ids=["plain", "git"])
@pytest.mark.parametrize(
    "files",
    [
        {},
        {"setup.py": ""},
        {"pyproject.toml": "[tool.dog]\nstore = 'chosen'", "sub/tox.ini": "[tox]"},
        {"pyproject.toml": f"[tool.pytest]\naddopts = ['{STORE}']", "sub/pyproject.toml": ""},
        {"pyproject.toml": f"[tool.pytest.ini_options]\naddopts = '-q {STORE}'"},
        {"dog.toml": "store = 'chosen'", "sub/pytest.ini": ""},
        {"pytest.toml": "[pytest]\naddopts = ['--dog-store', 'chosen']", "tox.ini": "[pytest]"},
        {"setup.cfg": f"[tool:pytest]\naddopts =\n  -q\n  {STORE}"},
        {"tox.ini": "[pytest]\naddopts = @more.txt", "sub/more.txt": STORE},
    ],
    ids=lambda files: "+".join(files) or "nothing",
)
def test_the_store_is_the_gates(project, judge, monkeypatch, files, git):
    for name, text in files.items():
        project.write(name, text)
    if git:
        project.git("init", "-q")
    project.write("sub/a.md", "Text.\n")
    graph(project, "sub/g.dog.yaml", good="Is good.")
    monkeypatch.chdir(project.path / "sub")
    assert project.run().code == 0
    (ledger,) = project.path.rglob("ledger.sqlite")
    assert find_store(None)[1] == ledger.parent
    assert find_store("given")[1] == project.path / "sub" / "given"


@pytest.mark.parametrize("option", [("--dog-json", "out.json"), ("--dog-scripts", "docs")])
def test_an_options_value_is_no_target(project, judge, option):
    project.write("pytest.ini", "[pytest]\ntestpaths = docs")
    project.write("out.json", "")
    project.write("docs/a.md", "Text.\n")
    graph(project, "docs/g.dog.yaml", good="Is good.")
    graph(project, bad="fail")
    assert project.dog("run", *option).returncode == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("dog.toml", "strict = true"),
        ("pyproject.toml", "[tool.dog]\nstrict = true"),
        ("pytest.ini", "[pytest]\naddopts = --dog-strict"),
    ],
)
def test_settings_nearer_to_a_graph_are_never_passed_over(project, judge, name, text):
    project.write(f"sub/{name}", text)
    project.write("sub/a.md", "Text.\n")
    graph(project, "sub/g.dog.yaml", x={"instruction": "fail", "failure": "tolerable"})
    result = project.run()
    assert (result.code, judge.requests) == (2, [])
    assert f"sub/{name} has settings" in result.output
    assert project.run("sub", "--rootdir=sub").code == 1


@pytest.mark.parametrize(
    "text",
    ["tool = 1", "tool.pytest = 1", "tool.pytest.ini_options = 1", "tool.pytest.addopts = 1"],
)
def test_a_value_of_the_wrong_type_is_refused(project, text):
    project.write("pyproject.toml", text)
    assert "must be a" in refusal(project, "status")
