"""The README and the manual, held against the product."""

import json
import re
import runpy
import shlex
import shutil
from contextlib import suppress
from itertools import dropwhile, pairwise, takewhile

import click
import msgspec
import pytest
import yaml
from judge_server import verdict
from manual import (
    MANUAL,
    PAGES,
    ROOT,
    TEXTS,
    TOKENS,
    assert_shows,
    blocks,
    blocks_of,
    dog,
    spans_of,
)

from pytest_dog.cli import main
from pytest_dog.config.judges import JudgeSettings
from pytest_dog.config.settings import Settings
from pytest_dog.goal.records import Task

# Links


def anchors_of(page):
    titles = (b.content for a, b in pairwise(TOKENS[page]) if a.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def assert_resolves(link, page):
    if "://" not in link:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.is_file(), link
        assert not anchor or anchor in anchors_of(target.name), link


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for span in spans_of(page):
        if link := span.attrs.get("href") or span.attrs.get("src"):
            assert_resolves(link, PAGES[page])


def test_the_changelogs_links_resolve():
    changelog = ROOT / "CHANGELOG.md"
    links = re.findall(r"\]\((.*?)\)", changelog.read_text("utf-8"))
    assert links
    for link in links:
        assert_resolves(link, changelog)


def test_the_readme_lists_every_page():
    listed = re.findall(r"\]\((docs/.*?)\)", TEXTS["README.md"].partition("## Manual")[2])
    assert sorted(ROOT / path for path in [*listed, "README.md"]) == sorted(PAGES.values())


# Graphs, settings and other data

FOR_OTHER_PROGRAMS = ("github.md", "pre-commit.md")
WITH_A_PDF = "deck-or-paper.md"  # test_guides.py runs its graph.
GRAPH_BLOCKS = [
    *(block for block in blocks("yaml") if block.page not in (*FOR_OTHER_PROGRAMS, WITH_A_PDF)),
    *blocks("json", "graphs.md"),
]


@pytest.mark.parametrize("block", GRAPH_BLOCKS, ids=str)
def test_graphs_are_valid(reader, block):
    reader.write("dog.toml", blocks("toml", "other-judges.md", "A coding agent")[0].text)
    for name in ("src/library.py", "patience/a.py", "docs/de/install.md", "docs/en/install.md"):
        reader.write(name, "# One thing\n")
    graph = reader.write(f"shown.dog.{block.language}", block.text)
    result = dog("validate", graph.name, "--json")
    assert result.exit_code == 0, result.output
    assert json.loads(result.stdout)["graphs"][0]["warnings"] == []


@pytest.mark.parametrize("block", blocks("toml"), ids=str)
def test_settings_are_valid(reader, block):
    others = ("first", "second", "third", "careful") if "panel" in block.text else ()
    tables = (f"[judges.{name}]\nmodel = '{name}'\n" for name in others)
    reader.write("dog.toml", block.text + "".join(tables))
    result = dog("validate", "guide.dog.yaml")
    assert result.exit_code == 0, result.output


def test_the_manuals_own_gate_is_valid(project):
    for folder in ("docs", "pytest_dog", "examples/workflows"):
        shutil.copytree(ROOT / folder, project.path / folder)
    for name in ("README.md", "action.yml", ".pre-commit-hooks.yaml", "pyproject.toml", "Makefile"):
        shutil.copy(ROOT / name, project.path)
    project.git("init", "-q")
    result = dog("validate", "docs/manual.dog.yaml", "--json")
    assert json.loads(result.stdout)["graphs"][0]["warnings"] == []


def test_the_task_record_is_one():
    shown = json.loads(blocks("json", "agent-tasks.md", "Records")[0].text)
    assert shown.items() <= json.loads(msgspec.json.encode(msgspec.convert(shown, Task))).items()


def test_the_labelled_file_calibrates(reader, judge):
    reader.write("cases.jsonl", blocks("jsonl")[0].text)
    result = dog("calibrate", "cases.jsonl", "--repeats=1")
    assert (result.exit_code, len(judge.requests)) == (0, 2), result.output


def test_the_hook_is_the_one_that_is_shipped():
    (repository,) = yaml.safe_load(blocks("yaml", "pre-commit.md")[0].text)["repos"]
    (shipped,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    assert repository["hooks"] == [{"id": shipped["id"]}]


# Python


def as_a_script(reader, judge, text):
    reader.write("dog_scripts/no-todo.py", text)
    reader.write("a.md", "Done.\nTODO: the rest\n")
    reader.graph("{target: a.md, all: {done: {script: no-todo}, other: pass}}")
    (finding,) = reader.run("g.dog.yaml").goals["done"]["evidence"]["findings"]
    assert (finding["file"], finding["line"]) == ("a.md", 2)


def as_a_check(reader, judge, text):
    reader.write("conftest.py", text)
    reader.write("b.md", "No title.\n")
    reader.graph("{target: a.md, all: {t: {each: '{a,b}.md', script: has-a-title}, other: pass}}")
    assert reader.run("g.dog.yaml").blocking == {"t[b.md]", "t", "root"}


def as_tests(reader, judge, text):
    reader.write("test_shown.py", text)
    result = reader.run("test_shown.py", "article.dog.yaml", "-m", "not dog")
    assert (result.code, result.outcomes["passed"]) == (0, text.count("def test_")), result.output


def as_a_shared_cache(reader, judge, text):
    reader.write("conftest.py", text)
    runs = [reader.run("guide.dog.yaml", f"--dog-store={store}") for store in ("mine", "yours")]
    assert [run.goals["root"]["source"] for run in runs] == ["judged", "plugin"]


def as_a_judge(reader, judge, text):
    answer = json.dumps({"verdict": "fail", "summary": "No."})
    reader.write("my_client.py", f"def complete(prompt): return {answer!r}")
    reader.write("conftest.py", text)
    goal = reader.run("guide.dog.yaml", "--dog-judge=in-house").goals["root"]
    assert (goal["verdict"], goal["by"]) == ("fail", "in-house")


def as_a_program(reader, judge, text):
    names = runpy.run_path(reader.write("program.py", text))
    assert names["prompt"].text and len(names["snapshots"]) == 1
    assert (
        '"completed"' in dog("goal", "task", "show", "install", "--owner=writer", "--json").stdout
    )


PYTHON_ROLES = {
    "Script files": as_a_script,
    "Python checks": as_a_check,
    "Fixtures": as_tests,
    "Hooks": as_a_shared_cache,
    "A Python function": as_a_judge,
    "Python": as_a_program,
}


@pytest.mark.parametrize("block", blocks("python"), ids=str)
def test_python_does_what_it_claims(reader, judge, block):
    PYTHON_ROLES[block.heading](reader, judge, block.text)


# Command lines


def words_of(line):
    """The program and its arguments, without variables, redirections or a comment."""
    words = shlex.split(re.sub(r"^\w+=\$\((.*)\)$", r"\1", line), comments=True)
    words = dropwhile(re.compile(r"\w+=|exec$").match, words)
    return list(takewhile(lambda word: word not in ("<", ">", ">>"), words))


def parse(pytester, words):
    """Raises what the real command would for these words, but does not run it."""
    program, *arguments = words
    if program == "dog":
        command = main
        while isinstance(command, click.Group) and arguments and arguments[0][0] != "-":
            command = command.get_command(click.Context(command), arguments.pop(0))
            assert command, words
        with suppress(click.exceptions.Exit, click.exceptions.NoArgsIsHelpError):
            context = command.make_context("dog", arguments)
            if passed_on := context.params.get("arguments"):
                pytester.parseconfig(*passed_on)
    elif program == "pytest" and "--version" not in arguments:
        pytester.parseconfig(*arguments)


@pytest.mark.parametrize("page", PAGES)
def test_command_lines_parse(reader, page):
    (reader.path / "briefs").mkdir()
    for block in blocks_of(page):
        for line in block.commands:
            parse(reader.pytester, words_of(line))
    for span in spans_of(page):
        if span.type == "code_inline" and re.match(r"(exec )?(dog|pytest) ", span.content):
            # In a sentence, arguments are left out, or stood for by words such as GRAPH.
            with suppress(click.BadParameter):
                parse(reader.pytester, words_of(re.sub(r"\[(--.*?)\]", r"\1", span.content)))


def test_commands_in_other_programs_settings_parse(reader):
    stop = json.loads(blocks("json", "agent-tasks.md", "`dog goal hook`")[0].text)["hooks"]["Stop"]
    parse(reader.pytester, words_of(stop[0]["hooks"][0]["command"]))
    entry = blocks("json", "mcp.md")[0].text.replace("/path/to/project", ".")
    server = json.loads(entry)["mcpServers"]["dog"]
    parse(reader.pytester, [server["command"], *server["args"]])


@pytest.mark.parametrize("line", ["dog vlidate", "dog prune --all", "dog run --dog-strikt"])
def test_a_wrong_command_line_would_be_noticed(project, line):
    with pytest.raises((AssertionError, click.UsageError, pytest.UsageError)):
        parse(project.pytester, words_of(line))


# The main flows


def test_the_readmes_graph_gives_the_readmes_output(project, shell):
    (graph,), (session,) = blocks("yaml", "README.md"), blocks("console", "README.md")
    library = shutil.copytree(ROOT / "examples/library", project.path / "examples/library")
    assert graph.text == (library / "docs.dog.yaml").read_text("utf-8")
    assert_shows(shell(*session.commands, code=1), session.text.partition("\n")[2])


def test_the_readme_is_enough_to_adopt_it(repository, judge, shell):
    def respond(request):
        if "port 80." not in request.material:
            return verdict("pass")
        return verdict("fail", findings=[{"note": "It is 8000.", "quote": "port 80."}])

    judge.respond = respond
    repository.write("src/server.py", "PORT = 8000\n")
    repository.write("docs/old.md", "It listens on port 80.\n")
    repository.write("docs/new.md", "It listens.\n")
    shell("git add .", "git commit -m Start")
    install, name, *steps, in_ci = blocks("sh", "README.md", "Adopt it in your repository")
    assert install.text.startswith("pip install")
    assert "1 known failure" in shell(name.text, *(step.text for step in steps))
    repository.git("update-ref", "refs/remotes/origin/main", "HEAD")

    repository.write("docs/new.md", "Open port 80.\n")
    assert "docs/new.md:1: It is 8000." in shell(name.text, "git commit -am Edit 2>&1", code=1)
    assert "docs/new.md:1: It is 8000." in shell(name.text, in_ci.text, code=1)
    assert len(judge.requests) == 3


def test_a_baseline_a_change_and_a_waiver(reader, judge, shell):
    (baseline,), (changed,) = blocks("sh", "baselines.md"), blocks("sh", "changes.md")
    (waive,) = blocks("sh", "review.md", "Waive one finding")
    reader.write("docs/install.md", "It is simply-typed.\n")
    assert "1 known failure" in shell(*baseline.commands)
    reader.git("add", "-A")
    reader.git("commit", "-qm", "Gate the docs")
    reader.git("update-ref", "refs/remotes/origin/main", "HEAD")
    reader.write("docs/setup.md", "This is simply-typed too.\n")
    assert "docs/setup.md:1: Banned." in shell(*changed.commands, code=1)
    assert "[waived]" in shell(*waive.commands, *changed.commands)


def test_a_review_overrules_a_judge(reader, judge, shell):
    judge.script(verdict("fail"))
    gate = "pytest article.dog.yaml::no-filler"
    shell(gate, code=1)
    (review,) = blocks("sh", "review.md", "Overrule a judge")
    assert "reviewed by Tester" in shell(*review.commands, gate)


def test_only_recording_writes_the_lock_file(reader, judge, shell):
    keep, record = blocks("sh", "store.md", "The store and lock files")[0].commands
    (lock := reader.path / "article.dog.lock").unlink()
    shell(keep)
    assert not lock.exists()
    assert "0 requests" in shell(record)
    assert lock.is_file()


def test_exported_verdicts_spare_another_store_the_judge(project, judge, shell):
    project.graph("{target: a.md, instruction: pass}")
    commands = blocks("sh", "store.md", "export and import")[0].commands
    shell(*commands)
    assert "inherited from scripted" in shell("export DOG_STORE=another", *commands)
    assert len(judge.requests) == 1


def test_the_flowchart_is_what_is_printed(reader, shell):
    printed = shell(*blocks("sh", "viewer.md", "dog graph")[0].commands)
    assert printed == blocks("mermaid")[0].text


# Nothing is left out


def unmentioned(names, text):
    return [name for name in names if not re.search(rf"[`\[ ]{re.escape(name)}(?![\w-])", text)]


def commands_under(command, name):
    yield name, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for each in command.list_commands(context):
            yield from commands_under(command.get_command(context, each), each)


def test_every_command_and_option_is_documented():
    assert not unmentioned(main.list_commands(None), TEXTS["commands.md"])
    for name, command in commands_under(main, "dog"):
        options = (each for each in command.params if isinstance(each, click.Option))
        flags = [each.opts[0] for each in options if not each.hidden]
        own = [flag for flag in flags if not flag.startswith("--dog-")]
        assert not unmentioned([name, *own], MANUAL), name


def test_every_setting_and_flag_is_documented_and_no_other(project):
    flags = set(re.findall(r"--dog-[a-z-]+", project.pytester.runpytest("--help").stdout.str()))
    rows = re.findall(r"(?m)^\| `(\w+)", TEXTS["settings.md"].partition("\n## ")[0])
    rows += re.findall(r"(?m)^\| `--dog-(\w+)", TEXTS["reports.md"])
    rows += re.findall(r"--dog-(\w+)", blocks("sh", "changes.md")[0].text)
    keys = {flag.removeprefix("--dog-").replace("-", "_") for flag in flags}
    assert set(rows) == keys | set(Settings.__struct_fields__)
    assert set(re.findall(r"--dog-[a-z][a-z-]*", MANUAL)) <= flags
    assert not unmentioned(JudgeSettings.__struct_fields__, TEXTS["judges.md"])


def test_every_field_of_the_json_report_is_documented(reader):
    result = reader.run("draft.dog.yaml")
    goal = result.goals["numbers"]
    parts = (goal["evidence"], goal["evidence"]["findings"][0], goal["anchor"], goal["usage"])
    for fields in (result.report, result.graph, goal, *parts):
        assert not [field for field in fields if f"`{field}`" not in TEXTS["reports.md"]]


def test_every_input_and_output_of_the_action_is_documented():
    action = yaml.safe_load((ROOT / "action.yml").read_bytes())
    rows = re.findall(r"(?m)^\| `([\w-]+)` \|", TEXTS["github.md"])
    assert sorted(rows) == sorted([*action["inputs"], *action["outputs"]])
