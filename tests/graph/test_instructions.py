"""An instruction reaches its judge as it was typed, or the graph is refused."""

import json

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from test_forms import seeded
from test_validation import long_form, rejected

from pytest_dog.config.project import Project
from pytest_dog.graph.compiler import compile_graph
from pytest_dog.graph.problems import InvalidGraph, Problems


def compiled(text, root, name="g.dog.yaml"):
    """The instruction of the goal `a`, and the problems."""
    problems = Problems()
    try:
        graph = compile_graph(name, Project(root), problems, lambda *_: text)
    except InvalidGraph as error:
        return None, [str(error)]
    verifier = graph.goals["a"].verifier
    return verifier and verifier.instruction, [problem.message for problem in problems.found]


def test_a_cut_instruction_is_refused_and_shown_in_quotes(project, judge):
    project.graph("target: a.md\nall:\n  a: It doesn't cite issue #12 or name a customer.\n")
    output = rejected(project, judge)
    assert "g.dog.yaml:3: YAML drops '#12 or name a customer.' from this instruction" in output
    assert "'It doesn''t cite issue #12 or name a customer.'" in output


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("It has a ## Usage heading", "It has a ## Usage heading"),
        ("Café 😀 is #fff.", "Café 😀 is #fff."),
        ("Headings start with # and a space.", "Headings start with # and a space."),
        ("It has `x = 1 # Why` in it", "It has `x = 1 # Why` in it"),
        ("It never cites\n    issue #12.", "It never cites issue #12."),
        ("It never cites issue\n    #12 or a customer.", "It never cites issue #12 or a customer."),
        (">-\n      It never cites\n    #12.", "It never cites #12."),
        ("It starts with\n    # and a space.", "It starts with # and a space."),
        ("#12 is\n    never cited.", "#12 is never cited."),
        ("\n    instruction: No #hashtags.", "No #hashtags."),
        ("&nbsp is never left in.", "&nbsp is never left in."),
        ("{instruction: It has an author, title}", "It has an author, title"),
        ("{instruction: It is short, plain, and true}", "It is short, plain, and true"),
    ],
)
def test_the_mend_gives_the_whole_sentence(tmp_path, written, meant):
    _, problems = compiled(f"target: a.md\nall:\n  a: {written}\n", tmp_path)
    (mend,) = [problem.partition("in quotes: ")[2] for problem in problems if "YAML" in problem]
    assert compiled(f"target: a.md\nall:\n  a: {mend}\n", tmp_path) == (meant, [])


@pytest.mark.parametrize("name", ["g.dog.yaml", "g.dog.json"])
@pytest.mark.parametrize(
    "word", [r"\begin", r"\ref", r"\textbf", r"C:\new", r"`\n", r"\newcommand"]
)
def test_a_backslash_that_was_meant_as_itself(tmp_path, name, word):
    text = f'{{"target": "a.md", "all": {{"a": "It has no {word}{{x}}."}}}}'
    doubled = word.replace("\\", "\\\\")
    assert compiled(text, tmp_path, name)[1][0].endswith(f"is an escape. Write {doubled}.")
    assert compiled(text.replace(word, doubled), tmp_path, name) == (f"It has no {word}{{x}}.", [])


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("It is clear. # why we ask this.", "It is clear."),
        ("It is clear # Added in March.", "It is clear"),
        ("It is clear  # why we ask this.", "It is clear"),
        ("It is clear # for now", "It is clear"),
        ("It is clear #", "It is clear"),
        ("It is about C# and page#anchor.", "It is about C# and page#anchor."),
        ("'It cites #12.' #note", "It cites #12."),
        (">- #note\n    It cites\n    #12.", "It cites #12."),
        ("It is clear.\n  #b: It is short.", "It is clear."),
        ("It is clear.\n    # Added in March.", "It is clear."),
        ("&rule It is clear.\n  b: *rule", "It is clear."),
        ("{instruction: It is clear, votes: 3} #note", "It is clear"),
        ("\n    target: a.md #note\n    instruction: It is clear.", "It is clear."),
        (r'"Rules:\nfirst\n\tsecond, \"caf\xe9\""', 'Rules:\nfirst\n\tsecond, "café"'),
    ],
)
def test_comments_anchors_and_escapes_that_are_meant(tmp_path, written, meant):
    assert compiled(f"target: a.md\nall:\n  a: {written}\n", tmp_path) == (meant, [])


def test_the_long_form_aliases_and_used_files(project, judge):
    project.write("g.dog.yaml", yaml.safe_dump(long_form()).replace(": pass", ": No #tags"))
    assert "YAML drops '#tags'" in rejected(project, judge)
    project.write("house.yaml", "title: &rule No #tags\ninstruction: *rule")
    project.graph("target: a.md\nall: {house: {use: house.yaml}}")
    assert "house.yaml:2: YAML drops '#tags'" in rejected(project, judge)


def test_escapes_in_a_scripts_arguments_are_left_alone(project, judge):
    project.write("dog_scripts/ok.py", """print('{"verdict": "pass", "evidence": 1}')""")
    goals = {"a": "pass", "b": {"script": "ok", "args": {"between": "\bx"}}}
    project.write("g.dog.json", json.dumps({"target": "a.md", "all": goals}))
    assert project.run().code == 0


WORDS = """it cites #12 ## C# &amp &x *x !x ! "so" 'so' it's [a] {a} a, a: - ? | > % @ ` ~ <<"""


@seeded
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=5))
@example(["&amp", "it"])
def test_a_sentence_typed_without_quotes_is_kept_or_refused(tmp_path_factory, words):
    sentence = " ".join([*words, "here."])
    text = f"target: a.md\nall:\n  a: {sentence}\n"
    instruction, problems = compiled(text, tmp_path_factory.getbasetemp())
    assert problems or instruction == sentence
