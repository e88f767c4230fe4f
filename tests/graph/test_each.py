"""`each`, `per`, `use` and `context`."""

import json

import pytest
from judge_server import verdict


def page(numbers, edit=None):
    return "".join(f"## Part {n}\n\nText {n}{' slop' * (n == edit)}.\n\n" for n in numbers)


@pytest.fixture
def docs(project):
    project.write("docs/a.md", "Clean.")
    project.write("docs/b é.md", "Some\nslop.")


def test_a_copy_of_the_subtree_for_each_file(either, judge, docs):
    either.graph("""
        all:
          page:
            each: docs/*.md
            all:
              there: {script: file-non-empty}
              tidy: {instruction: avoid slop, dependsOn: there}
          last: {target: a.md, instruction: pass last, dependsOn: tidy}
    """)
    result = either.run()
    assert result.blocking == {"tidy[docs/b é.md]", "page[docs/b é.md]", "page", "root"}
    assert result.goals["tidy[docs/a.md]"]["dependsOn"] == ["there[docs/a.md]"]
    assert result.goals["last"]["dependsOn"] == ["tidy[docs/a.md]", "tidy[docs/b é.md]"]
    assert "docs/b é.md:2: Banned." in result.output
    assert either.run("g.dog.yaml::page[docs/a.md]").code == 0


def test_failure_and_constraint_apply_to_the_group(project, judge, docs):
    project.graph("""
        all:
          advice: {each: docs, instruction: avoid slop, constraint: soft}
          shaky: {each: docs, instruction: avoid slop, failure: tolerable}
    """)
    result = project.run()
    assert (result.code, result.states["advice"], result.states["root"]) == (
        0,
        "failure",
        "partial",
    )


@pytest.mark.parametrize("each", ["each: '*.rst'", "each: gone.md"])
def test_matching_nothing_is_an_error_even_when_soft(project, judge, each):
    soft = f"{{{each}, instruction: x, constraint: soft}}"
    project.graph(f"all: {{a: {soft}, b: {{target: a.md, instruction: pass}}}}")
    result = project.run()
    assert (result.code, result.states["a"]) == (1, "needs_human")
    assert result.goals["a"]["error"]


def test_a_file_that_comes_after_collection_is_not_passed_over(project, judge, docs):
    project.graph("each: docs\ninstruction: pass")
    project.write("test_a.py", "def test_builds(): open('docs/new.md', 'w').close()")
    result = project.run("test_a.py", "g.dog.yaml")
    assert "changed after the goals were collected" in result.goals["root"]["error"]


def test_one_edit_costs_one_request_and_a_move_none(project, judge):
    project.graph("each: a.md\nper: section\ninstruction: avoid slop")
    project.write("a.md", page(range(10)))
    assert (project.run().code, len(judge.requests)) == (0, 10)
    project.write("a.md", page(range(10), edit=3))
    (finding,) = project.run().goals["root[a.md#part-3]"]["evidence"]["findings"]
    assert (finding["file"], finding["line"], len(judge.requests)) == ("a.md", 15, 11)
    assert "Part 2" not in judge.requests[-1].material
    project.write("a.md", page(reversed(range(10)), edit=3).replace("\n", "\r\n").encode("utf-16"))
    (finding,) = project.run().goals["root[a.md#part-3]"]["evidence"]["findings"]
    assert (finding["line"], len(judge.requests)) == (27, 11)


def test_a_script_gets_its_section(project, judge):
    project.write("a.md", "Before.\n\n# One\n\nFine.\n\n# One\n\nWe delve.\n")
    project.graph(
        "target: a.md\nall: {s: {each: a.md, per: section, script: slop-phrases}, m: pass}"
    )
    result = project.run()
    assert [id for id in result.goals if "#" in id] == [
        "s[a.md#_top]",
        "s[a.md#one]",
        "s[a.md#one-1]",
    ]
    assert result.goals["s[a.md#one-1]"]["evidence"]["findings"][0]["line"] == 9


def test_a_used_file_brings_its_goals_paths_and_scripts(project, judge, docs):
    project.write("house/style.md", "Be brief.")
    project.write("house/dog_scripts/ok.py", """print('{"verdict": "pass", "evidence": 1}')""")
    project.code(
        "house/rubric.yaml",
        """
        target: sample.md
        context: style.md
        instruction: fail whole
        all:
          ok: {script: ok}
          tidy: {instruction: avoid slop, dependsOn: [ok]}
        """,
    )
    project.graph("""
        all:
          one: {use: house/rubric.yaml, target: docs/a.md, instruction: pass whole}
          many: {use: house/rubric.yaml, each: docs, instruction: pass whole}
    """)
    result = project.run()
    assert result.states["one"] == "success"
    assert result.goals["one.tidy"]["dependsOn"] == ["one.ok"]
    assert result.goals["one.tidy"]["file"] == "house/rubric.yaml"
    assert {id for id, goal in result.goals.items() if goal["origin"]} == {"many.tidy[docs/b é.md]"}
    assert all("Be brief." in request.material for request in judge.requests)


def test_a_problem_in_a_used_file_is_reported_there(project, judge):
    project.write("house.yaml", "all:\n  a: x\n  b: {instruction: y, dependsOn: c}")
    project.graph("target: a.md\nall: {house: {use: house.yaml}, c: z}")
    assert "house.yaml:3: Unknown goal 'house.c'" in project.run().output


def test_a_quote_from_the_context_is_placed_there(project, judge):
    project.write("guides/a.md", "Rules.\nBe brief.")
    project.graph("target: a.md\ncontext: guides/a.md\ninstruction: x")
    findings = [
        {"note": "The rule.", "quote": "Be brief."},
        {"note": "Long.", "quote": "claim that wraps"},
    ]
    judge.script(verdict("fail", findings=findings))
    project.run().pytest.stdout.fnmatch_lines(["guides/a.md:2: The rule.", "a.md:4: Long."])


def test_a_blank_file_has_one_section(project):
    project.write("blank.md", "\n")
    project.graph("{each: '*.md', per: section, script: file-non-empty}")
    assert project.run().blocking == {"root[blank.md#_top]", "root"}


def contexts(project, each, context):
    """The files that each copy is given as its context. Each file holds its own name."""
    written = {"each": each, "context": context, "script": "listing"}
    project.write("g.dog.json", json.dumps(written))
    project.code(
        "conftest.py",
        """
        def listing(subject):
            files = (path for path in subject.context.rglob("*") if path.is_file())
            return {"verdict": "pass", "evidence": sorted(path.read_text() for path in files)}

        def pytest_dog_checks():
            return {"listing": listing}
        """,
    )
    goals = project.run().goals.items()
    return {
        id.removeprefix("root"): goal["error"] or goal["evidence"]["data"]
        for id, goal in goals
        if id.startswith("root[")
    }


def write_named(project, *names):
    for name in names:
        project.write(name, name)


@pytest.mark.parametrize(
    ("each", "context", "expected"),
    [
        ("de/**/*.md", "en/<path>", "en/guide/a.v2.md"),
        ("de", "en/<path>", "en/guide/a.v2.md"),
        (["a.md", "./de/", "!a.md"], "en/<name>", "en/a.v2.md"),
        ("de/guide/a.v2.md", "en/<path>", "en/a.v2.md"),
        ("de/*/*.md", "src/**/<stem>.py", "src/lib/a.v2.py"),
        ("de/*/*.md", ["en/guide", "!en/guide/<name>"], "en/guide/b.md"),
    ],
)
def test_placeholders_stand_for_the_copys_file(project, each, context, expected):
    write_named(project, "de/guide/a.v2.md", "en/guide/a.v2.md", "en/guide/b.md", "en/a.v2.md")
    write_named(project, "src/lib/a.v2.py", "src/lib/b.py")
    assert contexts(project, each, context)["[de/guide/a.v2.md]"] == [expected]


def test_each_glob_of_a_list_has_its_own_start(project):
    write_named(project, "docs/de/a.md", "docs/fr/x/b.md", "en/a.md", "en/x/b.md")
    assert contexts(project, ["docs/de/*.md", "docs/fr/**/*.md"], "en/<path>") == {
        "[docs/de/a.md]": ["en/a.md"],
        "[docs/fr/x/b.md]": ["en/x/b.md"],
    }


@pytest.mark.parametrize("context", ["en/<name>", "en/**/<name>", "en/{<stem>,none}.md"])
@pytest.mark.parametrize("name", ["[id].md", "{i,d}.md", "!i.md", "i,d.md"])
def test_a_files_name_is_no_glob(project, name, context):
    write_named(project, f"de/{name}", f"en/{name}", "en/i.md", "en/d.md")
    assert contexts(project, "de", context) == {f"[de/{name}]": [f"en/{name}"]}


def test_a_translation_is_judged_again_only_when_its_own_source_changes(project, judge):
    write_named(project, "de/a.md", "de/b.md", "de/c.md", "en/a.md", "en/b.md")
    project.graph("each: de/*.md\ncontext: en/<path>\ninstruction: pass")
    assert "en/c.md" in project.run().goals["root[de/c.md]"]["error"]
    project.write("en/b.md", "Changed.")
    goals = project.run().goals
    assert [goals[f"root[de/{name}.md]"]["inherited"] for name in "ab"] == [True, False]
    assert "Changed." in judge.requests[-1].material


def test_a_copys_own_file_is_left_out_of_its_context(project):
    write_named(project, "docs/a.md", "docs/b.md", "one/c.md")
    assert contexts(project, "docs", "docs/*.md") == {
        "[docs/a.md]": ["docs/b.md"],
        "[docs/b.md]": ["docs/a.md"],
    }
    assert contexts(project, "one", "one") == {"[one/c.md]": []}
    assert contexts(project, "docs", "docs/a.md")["[docs/a.md]"] == ["docs/a.md"]


def test_a_judge_sees_its_page_once_unless_it_judges_a_part(project, judge):
    project.write("docs/a.md", "# One\n\nAlpha.\n")
    for per, times in (("", 1), ("per: section", 2)):
        project.graph(f"each: docs\ncontext: docs\ninstruction: pass\n{per}")
        assert project.run().code == 0
        assert judge.requests[-1].material.count("Alpha.") == times
