"""The commands of commands.md, pre-commit.md, review.md and trust.md, typed as they are shown."""

import json
import re

import pytest
import yaml
from judge_server import verdict
from manual import TEXTS, assert_shows, blocks

GRAPH = """
    target: article.md
    all:
      present: {script: file-non-empty}
      no-filler: avoid filler
"""


@pytest.fixture
def writer(project, judge):
    """A repository with one article and its graph, committed."""
    project.write("article.md", "# Title\n\nIt says one thing.\n")
    project.graph(GRAPH, "article.dog.yaml")
    project.write(".gitignore", "__pycache__/\n")
    project.git("init", "-q")
    project.git("config", "user.name", "Tester")
    project.git("config", "user.email", "tester@example.com")
    project.git("add", ".")
    project.git("commit", "-qm", "Start")
    return project


def shown_by(block):
    return block.text.partition("\n")[2]


def test_a_plan(writer, judge, shell, monkeypatch):
    (block,) = blocks("console", "commands.md", "plan")
    monkeypatch.setenv("DOG_MODEL", "my-model")
    others = "".join(f"      a{n}: {{target: a.md, instruction: Is {n}.}}\n" for n in range(4))
    writer.graph(GRAPH + others, "article.dog.yaml")
    writer.run()
    writer.write("article.md", "Some words.\n" * 500)
    printed, shown = (
        re.sub(r"\d,\d00", "N", text) for text in (shell(*block.commands), shown_by(block))
    )
    assert sorted(printed.splitlines()) == sorted(shown.splitlines())
    assert len(judge.requests) == 5


def test_the_ways_to_run(writer, judge, shell):
    printed = shell(*blocks("sh", "commands.md")[0].commands)
    assert "article.dog.yaml::no-filler PASSED (inherited)" in printed
    assert json.loads((writer.path / "report.json").read_bytes())["passed"]


def test_gits_own_hook_stops_a_commit(writer, shell):
    shell(*blocks("sh", "pre-commit.md")[0].commands)
    writer.write("article.md", "Some filler.\n")
    assert "article.md:1: Banned." in shell("git commit -am Edit 2>&1", code=1)


def test_a_commit_that_needs_a_person_goes_through_once_the_review_is_staged(writer, judge, shell):
    shell(*blocks("sh", "pre-commit.md")[0].commands)
    judge.script(verdict("inconclusive"))
    writer.write("article.md", "Who knows.\n")
    assert "(then stage the lock file): dog review article.dog.yaml" in shell(
        "git commit -am Edit 2>&1", code=1
    )
    review = blocks("sh", "review.md", "Overrule a judge")[0].commands
    assert "dog: passed" in shell(*review, "git add article.dog.lock", "git commit -am Edit 2>&1")


def test_the_hook_in_ones_own_environment_takes_the_arguments_shown(
    writer, judge, shell, monkeypatch, tmp_path
):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    keys = re.findall(r"`(\w+: .*?)`", TEXTS["pre-commit.md"].partition("| To |")[2])
    settings = [yaml.safe_load(each) for each in keys]
    hook = {"id": "dog", "name": "dog", "args": []}
    for ((key, value),) in map(dict.items, settings):
        if key == "args":
            hook[key] += value
        elif key not in ("repo", "additional_dependencies"):
            hook[key] = value
    config = {"repos": [{"repo": "local", "hooks": [hook]}]}
    writer.write(".pre-commit-config.yaml", yaml.dump(config))
    writer.write("article.md", "This filler is in no graph that was chosen.\n")
    tolerated = "{target: ../a.md, all: {x: {instruction: fail, failure: tolerable}}}"
    writer.write("docs/g.dog.yaml", tolerated)
    shell("pre-commit install", "git add .", "git commit -m Edit", code=1)
    assert judge.instructions == ["fail"]
    shell("SKIP=dog git commit -m Edit")


def test_going_through_what_is_undecided(project, judge, shell, monkeypatch):
    (block,) = blocks("console", "review.md")
    monkeypatch.setenv("DOG_MODEL", "my-model")
    project.git("init", "-q")
    project.git("config", "user.name", "Tester")
    lines = shown_by(block).splitlines()
    judge.script(verdict("inconclusive", lines[2]))
    reason = lines[-1].partition(": ")[2]
    project.write("article.md", "40% agree.\n")
    graph = "{target: article.md, all: {sources: It names them., tone: It is plain.}}"
    project.write("article.dog.yaml", graph)
    project.run()
    printed = shell(f"printf 'p\\n%s\\nq\\n' '{reason}' | {block.commands[0]}")
    assert_shows(printed, "\n".join(lines[:-1]).removesuffix("p"))
    assert project.run().goals["sources"]["evidence"]["summary"] == reason


def test_an_audit_that_disagrees_needs_a_person(writer, judge, shell):
    writer.run()
    judge.script(verdict("fail"))
    assert "An audit disagrees" in shell(*blocks("sh", "trust.md", "Audits")[0].commands, code=10)


def test_calibration(project, judge, shell):
    (block,) = blocks("console", "trust.md", "Calibration")
    for kind in ("good", "bad"):
        for number in range(6):
            project.write(f"known/{kind}{number}.md", f"It is {kind}{number}.\n")
    controls = {"pass": ["known/good*.md"], "fail": ["known/bad*.md"]}
    graph = {"target": "a.md", "instruction": "It is good.", "controls": controls}
    project.write("post.dog.yaml", json.dumps(graph))
    table = "[judges.{}]\nmodel = '{}'\nprices = {{input = {}, output = {}}}\n"
    judges = table.format("cheap", "small", 0.1, 0.4) + table.format("careful", "large", 2, 10)
    project.write("dog.toml", judges)

    def respond(request):
        is_missed = request.body["model"] == "small" and "bad3" in request.material
        passes = is_missed or "is good" in request.material
        return verdict("pass" if passes else "fail", "It reads well.")

    judge.respond = respond
    assert_shows(shell(f"{block.commands[0]} 2>&1"), shown_by(block))
