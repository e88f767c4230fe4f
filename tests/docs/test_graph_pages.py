"""What the pages on graphs, fixes, reports, forks and dsh-dog tell a reader to type."""

import json
import re

import pytest
from judge_server import verdict
from manual import assert_shows, blocks


@pytest.mark.parametrize(
    ("heading", "ids"),
    [
        ("The short form", {"substance", "phrases"}),
        ("A copy for each file", {"style[docs/a.md]", "step[docs/install.md#linux]"}),
        ("A shared rubric", {"guide.plain", "pages.plain[docs/a.md]"}),
    ],
)
def test_the_graphs_run_with_the_ids_that_are_promised(reader, judge, heading, ids):
    reader.write("docs/a.md", "Words.\n")
    reader.write("docs/install.md", "# Install\n\n## Linux\n\nRun it.\n")
    reader.graph(blocks("yaml", "graphs.md", heading)[0].text)
    result = reader.run("g.dog.yaml")
    assert (result.code, ids - result.goals.keys()) == (0, set()), result.output


def test_a_finding_is_shown_to_an_editor_and_fixed(project, judge, shell):
    page = "# Setup\n\nTo start the server, just run `make`.\nIt listens on port 8000.\n"
    project.write("docs/setup.md", page)
    project.graph("all: {plain: {each: docs, instruction: It is plain.}}", "docs.dog.yaml")
    finding = {"note": '"just" belittles the step.', "quote": "just", "fix": ""}
    judge.script(verdict("fail", findings=[finding]))
    (fixing,), (editing,) = blocks("console", "fixes.md"), blocks("console", "reports.md")

    output = shell(*editing.commands, code=1)
    assert_shows(output, editing.text.partition("\n")[2])
    (task,) = json.loads(blocks("json", "reports.md")[0].text)["tasks"]
    pattern = re.compile(task["problemMatcher"]["pattern"]["regexp"], re.MULTILINE)
    found = pattern.findall(shell(task["command"], code=1))
    assert [each[:4] for each in found] == [("docs/setup.md", "3", "22", "error")]

    shown = fixing.text.partition("\n")[2].replace(": y\n", ": ")
    assert shell(f"echo y | {fixing.commands[0]}") == shown


def test_reports_are_written(reader, shell):
    shell(blocks("sh", "reports.md")[0].text)
    assert json.loads((reader.path / "report.json").read_bytes())["passed"]
    assert json.loads((reader.path / "report.sarif").read_bytes())["version"] == "2.1.0"


def test_a_fork_is_judged_from_beside_the_base(project, judge, shell):
    project.graph("{target: a.md, instruction: avoid SLOP}", "base/g.dog.yaml")
    project.write("base/a.md", "Fine.")
    project.write("fork/a.md", "SLOP")
    (command,) = blocks("sh", "github.md", "Forks")[0].commands
    assert "../fork/a.md:1: Banned." in shell("cd base", "git init -q", command, code=1)


def test_a_graph_of_dsh_dog_runs(project, judge, shell):
    graph = json.loads(blocks("json", "graphs.md", "The long form")[0].text)
    project.write("article-quality.graph.json", json.dumps(graph, indent="\t"))
    project.write("notes.md", "Words.")
    home = ('export HOME="$PWD/home"', "mkdir -p ~/.dsh/dog/scripts")
    assert "judged by my-model" in shell(*home, *blocks("sh", "dsh-dog.md")[0].commands)
