"""The built-ins, on files of every kind."""

import pytest
from document_files import deck, pdf, png, run, saved, text, word

from pytest_dog.formats import libreoffice

SCAN = "q 200 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q"


@pytest.fixture
def judged(project, monkeypatch):
    """Runs a built-in on each of some files, and gives the goals by the files' names."""
    monkeypatch.setattr(libreoffice, "find", lambda: None)

    def judged(files, script, args="{}"):
        for name, content in files.items():
            project.write(name, content)
        targets = dict.fromkeys(name.partition("/")[0] for name in files)
        goals = (
            f"  {name}: {{target: {name}, script: {script}, args: {args}}}" for name in targets
        )
        project.graph("all:\n  model: {target: a.md, instruction: pass}\n" + "\n".join(goals))
        found = project.run().goals
        return {name: found[name] for name in targets}

    return judged


def verdicts(goals):
    return {name: goal["verdict"] for name, goal in goals.items()}


def findings(goal, *keys):
    return [tuple(finding[key] for key in keys) for finding in goal["evidence"]["findings"]]


def test_a_blank_document_is_empty(judged, judge):
    files = {
        "b.html": "<title>Untitled</title><table><td>&nbsp;</table><ul><li></ul>",
        "b.docx": word("<w:p/><w:tbl><w:tr><w:tc><w:p/></w:tc></w:tr></w:tbl>"),
        "b.pptx": saved(deck("")),
        "b.ipynb": '{"nbformat": 4, "cells": [{"cell_type": "code", "source": " "}]}',
        "b.pdf": pdf("", "1 g 0 0 200 200 re f"),
        "c.pdf": b"",
    }
    assert verdicts(judged(files, "file-non-empty")) == dict.fromkeys(files, "fail")


@pytest.mark.parametrize(
    ("script", "args"),
    [("file-non-empty", "{}"), ("word-count", "{min: 2}"), ("slop-phrases", "{}")],
)
def test_the_markup_of_rich_text_is_not_taken_for_its_words(judged, judge, script, args):
    files = dict.fromkeys(("b.rtf", "b.doc"), r"{\rtf1\ansi{\fonttbl{\f0 Times New Roman;}}\par}")
    for name, goal in judged(files, script, args).items():
        assert f"{name} is in a format that is not read. Save it as .docx or PDF." in goal["error"]


def test_a_picture_is_content(judged, judge):
    files = {"b.png": png(), "b.html": "<img src=b.png>", "b.pdf": pdf(SCAN), "b.zip": b"PK\0"}
    assert verdicts(judged(files, "file-non-empty")) == dict.fromkeys(files, "pass")


@pytest.mark.parametrize("script", ["file-non-empty", "slop-phrases"])
def test_a_damaged_or_foreign_document_is_an_error(judged, judge, script):
    files = {"b.pdf": "%PDF-1.4\n", "b.xlsx": b"PK\0", "d/a.md": "Text", "d/z.docx": "cut"}
    errors = [goal["error"] for goal in judged(files, script).values()]
    assert [error.split()[0] for error in errors] == ["b.pdf", "b.xlsx", "d/z.docx"]


@pytest.mark.parametrize(("script", "args"), [("slop-phrases", "{}"), ("word-count", "{max: 9}")])
def test_text_that_was_not_read_is_left_to_a_person(judged, judge, script, args):
    files = {
        "b.pdf": pdf(text("Typed"), SCAN),
        "b.png": png(),
        "b.html": "<title>App</title><body><noscript>No</noscript><script src=a.js></script>",
        "b.docx": word(f"<w:p>{run('Typed')}</w:p><w:altChunk/>"),
    }
    goals = judged({**files, "d/a.md": "Typed", "d/a.png": png()}, script, args)
    assert verdicts(goals) == {**dict.fromkeys(files, "inconclusive"), "d": "pass"}
    assert findings(goals["b.pdf"], "file", "page") == [("b.pdf", "page 2")]


def test_a_scan_holds_the_gate(project, judge):
    project.write("b.pdf", pdf(text("Two words"), SCAN))
    graph = "target: b.pdf\nall: {model: pass, n: {script: word-count, args: {max: %d}}}"
    project.graph(graph % 2)
    assert project.run().code == 10
    project.graph(graph % 1)
    assert project.run().goals["n"]["verdict"] == "fail"


def test_excusing_a_phrase_does_not_excuse_what_was_not_read(judged, judge):
    goal = judged({"b.pdf": pdf(text("We delve"), SCAN)}, "slop-phrases")["b.pdf"]
    assert findings(goal, "quote", "page") == [("delve", "page 1"), (None, "page 2")]


def test_a_phrase_is_quoted_as_it_is_written(judged, judge):
    quotes = {
        "b.md": "it is **worth**\n> noting",
        "c.md": "it&rsquo;s worth noting",
        "d.md": "seam\xadlessly",
        "e.md": "cutting\u2011edge",
        "f.md": "ｄelve",
        "g.md": "eﬃcient cafe\u0301",
        "b.txt": "seam-\nlessly",
        "c.txt": "cutting-\nedge",
        "b.rst": "it is *worth* noting",
        "b.adoc": "it is _worth_ noting",
        "b.tex": "it is~\\emph{worth} % hm\nnoting",
    }
    files = {name: f"First\n\n> So {quote} here" for name, quote in quotes.items()}
    goals = judged(files, "slop-phrases", "{phrases: [efficient café]}")
    assert {name: findings(goal, "quote", "line") for name, goal in goals.items()} == {
        name: [(quote, 3)] for name, quote in quotes.items()
    }


def test_what_is_not_a_phrase_in_prose(judged, judge):
    files = {
        "b.md": "[Guide](/deep-dive), `delve`, ~~delve~~\n\n- Go deep\n- dive in",
        "b.txt": "Go deep\n\ndive in at https://example.com/delve",
        "b.html": "<p>Go deep</p>\n<p>dive in <a href=delve>here</a>",
        "b.docx": word(f"<w:p><w:del>{run('delve')}</w:del>{run('study')}</w:p>"),
    }
    assert verdicts(judged(files, "slop-phrases")) == dict.fromkeys(files, "pass")


def test_a_fix_is_offered_where_it_is_sure(judged, judge):
    lines = [
        "It's worth noting that oil plays a crucial role in it.",
        "So it is worth noting that it plays a crucial role. It is worth noting the oil.",
    ]
    goal = judged({"b.md": "\n".join(lines)}, "slop-phrases")["b.md"]
    assert findings(goal, "fix") == [("Note",), ("is crucial",), (None,), (None,), (None,)]


def test_words_are_counted_in_any_script(judged, judge):
    counts = {
        "1. A [well-known](/x 'a b') pump—or `two seals` ![a b](c.png)": 6,
        "𠮷野家でﾗｰﾒﾝ OK": 9,
        "ฉันชอบกินข้าวกับปลาทุกวัน": 6,
        "ሰው፡ሁሉ፡እኩል፡ነው።": 4,
        "a replace-\nment": 2,
    }
    goals = judged({f"{n}.md": s for n, s in enumerate(counts)}, "word-count", "{min: 3, max: 6}")
    data = [goal["evidence"]["data"] for goal in goals.values()]
    assert [each["words"] for each in data] == list(counts.values())
    assert [each["excess"] for each in data] == [0, 3, 0, 0, 1]
    assert findings(goals["1.md"]) == []


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("script: slop-phrases", 1),
        ("script: word-count, args: {max: 5}", 1),
        ("script: has-todo", 1),
        ("script: file-non-empty", 0),
    ],
)
def test_only_absence_itself_can_be_negated_on_a_missing_target(project, judge, keys, code):
    project.write("dog_scripts/has-todo.py", """print('{"verdict": "fail", "evidence": "No."}')""")
    project.graph(
        f"""
        target: a.md
        instruction: It is fine.
        not:
          k: {{target: gone, {keys}}}
        """
    )
    result = project.run()
    assert (result.code, "Mend the path" in result.output) == (code, bool(code))
