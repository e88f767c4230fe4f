"""The example and the graphs of docs-against-code.md."""

import shutil

import pytest
from manual import ROOT, blocks

PAGE = "docs-against-code.md"


@pytest.fixture
def library(project):
    return shutil.copytree(ROOT / "examples/library", project.path / "examples/library")


def unanswered(project):
    goals = project.run("examples/library").goals
    return [id for id, goal in goals.items() if goal["error"]]


def test_the_stale_default_is_caught_with_no_judge(project, library):
    result = project.run("examples/library")
    assert (result.code, result.blocking) == (1, {"root[docs/quickstart.md]", "root"})


def test_a_first_graph_holds_each_page_to_the_code(project, judge, shell):
    project.write("src/server.py", "PORT = 8000\n")
    project.write("docs/one.md", "It listens.")
    assert "The gate passed" in shell(blocks("sh", PAGE)[0].text)
    (request,) = judge.requests
    assert "PORT = 8000" in request.material


def test_only_a_page_whose_lookups_changed_needs_a_judge(project, library):
    (library / "patience/clock.py").write_text("import time\n\nnow = time.monotonic\n")
    assert unanswered(project) == []
    waiting = library / "patience/waiting.py"
    waiting.write_text(waiting.read_text().replace("30.0", "60.0"))
    assert unanswered(project) == ["root[docs/waiting.md]"]


def test_a_page_is_held_to_the_others(project, judge):
    project.graph(blocks("yaml", PAGE, "Pages against each other")[0].text)
    project.write("docs/one.md", "The first page.")
    project.write("docs/two.md", "The second page.")
    assert project.run().code == 0
    assert [request.material.count(" page.") for request in judge.requests] == [2, 2]


def test_an_edit_to_a_source_has_only_its_translation_judged(project, judge):
    project.graph(blocks("yaml", PAGE, "Translations")[0].text)
    for name in ("de/a.md", "de/guide/start.md", "en/a.md", "en/guide/start.md"):
        project.write(f"docs/{name}", f"The text of {name}.")
    project.run()
    judge.requests.clear()
    project.write("docs/en/guide/start.md", "New words.")
    assert project.run().code == 0
    (request,) = judge.requests
    assert "de/guide/start.md" in request.material
    assert "New words." in request.material
