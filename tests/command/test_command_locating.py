"""Commands that do not load pytest must find the store that pytest does."""

import pytest
from command_help import graph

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
