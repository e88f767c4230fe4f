"""Graph files as people write and save them."""

import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from test_validation import long_form

from pytest_dog.config.project import Project
from pytest_dog.graph.compiler import compile_graph
from pytest_dog.graph.problems import InvalidGraph, Problems
from pytest_dog.graph.source import parse

GRAPH = "title: Café\ntarget: a.md\nall:\n  a: >\n    avoid second\n    café\n  b: pass\n"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")],
)
def test_encoding_and_line_ends_make_no_difference(project, judge, encoding, line_end):
    project.write("g.dog.yaml", GRAPH)
    clean = project.run()
    for name in ("g.dog.yaml", "a.md"):
        text = (project.path / name).read_text("utf-8")
        project.write(name, text.replace("\n", line_end).encode(encoding))
    for options in ([], ["--dog-rejudge"]):
        saved = project.run(*options)
        assert saved.graph["title"] == "Café"
        assert saved.goals["a"]["inherited"] == (not options)
        assert saved.goals["a"]["evidence"] == clean.goals["a"]["evidence"]
        assert saved.goals["a"]["evidence"]["findings"][0]["line"] == 4


def test_a_legacy_encoding_is_named(project, judge):
    project.write("g.dog.yaml", GRAPH.encode("cp1252"))
    assert "g.dog.yaml is not UTF-8 or UTF-16 text" in project.run().output


def test_words_and_numbers_are_ids(project, judge):
    project.graph("""
        target: a.md
        all:
          no: pass
          on: pass
          404: pass
          1.10: pass
          null: {instruction: pass, dependsOn: [no, 404, 1.10]}
    """)
    result = project.run()
    assert result.states == dict.fromkeys(["no", "on", "404", "1.10", "null", "root"], "success")


def test_aliases_and_merge_keys(project, judge):
    project.graph("""
        target: a.md
        all:
          a: &advice {instruction: fail, constraint: soft}
          b: {<<: *advice, instruction: inconclusive}
          c: pass
    """)
    result = project.run()
    assert (result.code, result.states["b"]) == (0, "needs_human")


def test_which_files_are_collected_and_their_ids(project, judge):
    short = '{"target": "a.md", "instruction": "pass"}'
    for name in ("one.v2.dog.yaml", "two.dog.yml", "three.dog.json", "other.yaml"):
        project.write(name, short)
    project.write("four.graph.json", json.dumps(long_form(), indent="\t"))
    assert {graph["id"] for graph in project.run().report["graphs"]} == {"one", "two", "three"}
    assert project.run("four.graph.json").graph["id"] == "notes"


def test_the_long_form_in_yaml_needs_no_quotes(project, judge):
    project.write("g.dog.yaml", yaml.safe_dump(long_form()).replace("'0.9'", "0.9"))
    assert project.run().states == {"clear": "success", "top": "success"}


def test_an_edit_to_a_compiled_graph_or_a_file_it_uses_is_seen(project, judge):
    project.graph("target: a.md\nall: {house: {use: house.yaml}}")
    project.write("house.yaml", "instruction: pass")
    assert project.run().code == 0
    project.write("house.yaml", "instruction: fail")
    assert project.run().code == 1
    project.graph("target: a.md\nnot: {house: {use: house.yaml}}")
    assert project.run().code == 0
    for cached in (project.path / ".dog/cache").iterdir():
        cached.write_bytes(cached.read_bytes().replace(b"fail", b"pass"))
    assert project.run().code == 0


def test_reading_a_graph_loads_only_what_its_form_needs(project, monkeypatch):
    project.write("g.dog.json", json.dumps(long_form()))
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = project.run("-s", "--collect-only", subprocess=True)
    loaded = {line.rpartition(" ")[2] for line in result.pytest.errlines}
    assert loaded & {"pydantic", "yaml"} == {"pydantic"}


def test_the_schema_takes_the_examples_and_refuses_a_mistyped_key(project, pytestconfig):
    validator = jsonschema.Draft202012Validator(json.loads(project.dog("schema").stdout))
    examples = [*pytestconfig.rootpath.glob("examples/*.dog.yaml")]
    assert examples
    for graph in (long_form(), *(yaml.safe_load(path.read_bytes()) for path in examples)):
        validator.validate(graph)
    assert not validator.is_valid({"target": "a.md", "all": {"a": {"instrution": "x"}}})
    assert (
        "model"
        in validator.schema["$defs"]["ShortGoal"]["properties"]["instruction"]["description"]
    )


data = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text().filter("<<".__ne__), inner),
    max_leaves=20,
)


@seeded
@given(data, st.sampled_from([None, "\t", 2]), st.booleans())
def test_json_reads_as_the_library_reads_it(value, indent, ascii):
    text = json.dumps(value, indent=indent, ensure_ascii=ascii)
    assert parse(text, "g.dog.json", Problems()) == value


KEYS = """all any not atLeast of instruction script args target context failure degradeTo constraint
dependsOn each per use judge votes controls sample title id a b root schemaVersion nodes contains
kind verifier mode completion op items item count parent child required source pass"""
WORDS = "a b root soft hard degrade 0.9 leaf composite agentic ref all not atLeast section ../x"
jumble = st.recursive(
    st.sampled_from([*WORDS.split(), "", None, True, 0, 1, 2]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
    max_leaves=15,
)


@seeded
@given(st.data())
def test_any_jumble_compiles_or_has_problems(tmp_path_factory, source):
    short = {"target": "a.md", "all": {"a": {"instruction": "x"}, "b": {"any": {"c": "y"}}}}
    graph = place = source.draw(st.sampled_from([short, long_form()]))
    while inner := [each for each in _values(place) if each and isinstance(each, dict | list)]:
        if source.draw(st.integers(0, 2)) == 0:
            break
        place = source.draw(st.sampled_from(inner))
    graph = json.loads(
        json.dumps(graph).replace(json.dumps(place), json.dumps(_spoiled(place, source)))
    )
    root = tmp_path_factory.getbasetemp()
    (root / "jumble.dog.json").write_text(json.dumps(graph))
    problems = Problems()
    try:
        compiled = compile_graph("jumble.dog.json", Project(root), problems)
    except InvalidGraph as error:
        problems.found = error.problems
    assert problems.found or len(compiled.bottom_up()) == len(compiled.goals)


def _values(container):
    return container.values() if isinstance(container, dict) else container


def _spoiled(place, source):
    if isinstance(place, list):
        return [*place, source.draw(jumble)]
    key = source.draw(st.sampled_from(list(place)) | st.sampled_from(KEYS.split()))
    return {**place, key: source.draw(jumble)}
