"""A page is judged with what it pulls in."""

import io
import os
import sys

import pytest
from PIL import Image

from pytest_dog.core.digests import digest_of, hex_digest

MKDOCS = "markdown_extensions:\n  - pymdownx.snippets\n"
#: A page of each kind that includes `parts/p` with that suffix, from the folder `docs`.
PAGES = {
    "snippet.md": '# Page\n\n--8<-- "docs/parts/p.md"\n\nThe end.\n',
    "block.md": "# Page\n\n--8<--\n; gone.md\ndocs/parts/p.md\n--8<--\nThe end.\n",
    "tab.md": '# Page\n\n=== "Tab"\n\n    --8<-- "docs/parts/p.md"\n\nThe end.\n',
    "myst.md": "# Page\n\n```{include} parts/p.md\n```\n\nThe end.\n",
    "colons.md": "# Page\n\n::::{note}\n:::{include} parts/p.md\n:::\n::::\nThe end.\n",
    "nested.md": "# Page\n\n````{note}\n> ```{include} parts/p.md\n> ```\n````\nThe end.\n",
    "eval.md": "# Page\n\n```{eval-rst}\n.. include:: parts/p.md\n```\nThe end.\n",
    "rst.md": "# Page\n\n:::{eval-rst}\n.. note::\n\n   .. include:: parts/p.md\n:::\nThe end.\n",
    "foot.md": "[^1]: A note.\n\n    ```{include} parts/p.md\n    ```\n\nThe end.\n",
    "term.md": 'Term\n:   It means:\n\n    --8<-- "docs/parts/p.md"\n\nThe end.\n',
    "import.md": "import P from './parts/p.md'\n\n# Page\n\n<P />\n\nThe end.\n",
    "page.mdx": 'import P from "./parts/p.mdx";\n\n<Tabs>\n  <P\n a="b" />\n</Tabs>\nThe end.\n',
    "page.rst": "Page\n====\n\n.. include:: parts/p.rst\n\nThe end.\n",
    "note.rst": "Page\n====\n\n- .. note::\n\n     .. include:: /parts/p.rst\n\nThe end.\n",
    "tabs.rst": "Page\n====\n\n.. tab-set-code::\n\n  .. include:: parts/p.rst\n\nThe end.\n",
    "code.rst": "Page\n====\n\n.. literalinclude:: parts/p.rst\n   :caption: A\n\nThe end.\n",
    "rst.txt": "Page\n====\n\n.. note::\n\n   .. include:: parts/p.txt\n\nThe end.\n",
    "code.txt": "Page\n====\n\n.. literalinclude:: parts/p.txt\n\nThe end.\n",
    "adoc.txt": "= Page\n\ninclude::parts/p.txt[]\n\nThe end.\n",
    "page.adoc": "= Page\n:dir: parts\n\ninclude::{dir}/p.adoc[leveloffset=+1]\n\nThe end.\n",
    "code.adoc": "= Page\n\n----\ninclude::parts/p.adoc[]\n----\nThe end.\n",
    "page.tex": "\\section{Page}\nSee \\input{parts/p} here.\nThe end.\n",
    "bare.tex": "\\section{Page}\n\\input parts/p\nThe end.\n",
    "whole.tex": "\\section{Page}\n\\include{parts/p}% Why\nThe end.\n",
    "sharp.tex": "\\lstinputlisting[language={[Sharp]C}]{parts/p.tex}\nThe end.\n",
    "cite.tex": "\\lstinputlisting[caption={\\cite[p.~3]{k}}]{parts/p.tex}\nThe end.\n",
}


def judge_page(project, name, instruction="pass", *options):
    project.graph(f"target: {name}\ninstruction: {instruction}")
    return project.run(*options)


def places(goal):
    return [(finding["file"], finding["line"]) for finding in goal["evidence"]["findings"]]


def png(color):
    Image.new("RGB", (8, 8), color).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


@pytest.mark.parametrize("name", PAGES)
def test_included_text_is_judged_and_its_findings_name_it(project, judge, name):
    part = f"docs/parts/p.{name.split('.')[1]}"
    project.write(f"docs/{name}", PAGES[name])
    project.write(part, "Fine.\n\nWe delve.\n")
    project.graph(f"""
        target: docs/{name}
        all: {{part: avoid delve, end: avoid end.}}
    """)
    goals = project.run().goals
    assert places(goals["part"]) == [(part, 3)]
    assert places(goals["end"]) == [(f"docs/{name}", PAGES[name].count("\n"))]
    project.write(part, "Fine.\n")
    assert project.run().states["part"] == "success"
    (project.path / part).unlink()
    if name != "code.adoc":
        error = project.run().goals["part"]["error"]
        assert "is missing or untracked" in error
        assert error.count(part) == 1


def test_plain_text_that_only_speaks_of_includes_is_shown_as_it_is(project, judge):
    project.write(
        "notes.txt", "Write .. include:: gone.rst there.\nOr include::gone.adoc[] here.\n"
    )
    assert judge_page(project, "notes.txt").code == 0
    assert "include::gone.adoc[] here" in judge.requests[0].material


def test_the_sources_in_a_built_sphinx_site_are_only_text(project, judge):
    project.write("site/_sources/index.rst.txt", ".. include:: ../README.rst\n")
    assert judge_page(project, "site").code == 0


def test_scripts_get_the_page_with_its_includes(either, judge):
    either.write("docs/changes.rst", ".. include:: ../CHANGES.rst\n")
    either.write("CHANGES.rst", "Changes\n=======\n\nWe delve.\n")
    either.code(
        "dog_scripts/lines.py",
        """
        import json, sys
        lines = open(sys.argv[1]).read().splitlines()
        findings = [{"file": "changes.rst", "line": lines.index("We delve.") + 1, "note": "No."}]
        print(json.dumps({"verdict": "fail", "evidence": {"findings": findings}}))
        """,
    )
    either.graph("""
        target: docs/changes.rst
        all: {mine: {script: lines}, slop: {script: slop-phrases}, model: pass}
    """)
    goals = either.run().goals
    assert places(goals["mine"]) == places(goals["slop"]) == [("CHANGES.rst", 4)]


def test_only_the_lines_that_are_included_are_in_the_anchor(project, judge):
    project.write("p.rst", ".. literalinclude:: app.py\n   :pyobject: main\n")
    for before, result, asked in (("", 1, 1), ("import os\n", 1, 1), ("", 2, 2)):
        project.write("app.py", f"{before}def main():\n    return {result}\n")
        assert judge_page(project, "p.rst").code == 0
        assert len(judge.requests) == asked


def test_a_review_outlasts_a_new_expander_but_not_an_edit(project, judge, monkeypatch):
    project.write("p.md", '--8<-- "a.md"\n')
    before = judge_page(project, "p.md").goals["root"]["anchor"]
    monkeypatch.setattr(sys.modules["pytest_dog.formats.markup"], "VERSION", 0)
    after = project.run().goals["root"]["anchor"]
    assert after["object"] == before["object"]
    assert after["judge"] != before["judge"]
    project.write("a.md", "Other.\r\n")
    assert project.run().goals["root"]["anchor"]["object"] != before["object"]


def test_a_page_that_pulls_in_nothing_has_the_digest_of_its_text(project, judge):
    page = "# Page\n\n![A chart](c.png)\n\n::: pkg.module\n"
    project.write("c.png", png("red"))
    project.write("mkdocs.yml", "nav: [p.md]\ndocs_dir: .\n")
    project.write("p.md", page)
    anchor = judge_page(project, "p.md").goals["root"]["anchor"]
    assert anchor["object"] == digest_of("file", [("p.md", hex_digest(page.encode()))])
    assert "converters" not in anchor["judge"]


def test_sections_run_through_includes_and_are_judged_again_one_by_one(project, judge):
    project.write("book.adoc", "= Book\nIntro.\n\ninclude::one.adoc[]\n\n== Last\nWe delve.\n")
    project.write("one.adoc", "== One\nFine.\n\n== Two\n\nWe delve.\n")
    project.graph("{each: book.adoc, per: section, instruction: avoid delve}")
    goals = project.run().goals
    assert [*goals][:-1] == [f"root[book.adoc#{slug}]" for slug in ("book", "one", "two", "last")]
    assert places(goals["root[book.adoc#two]"]) == [("one.adoc", 6)]
    assert places(goals["root[book.adoc#last]"]) == [("book.adoc", 7)]
    project.write("one.adoc", "== One\nFine,\nand longer.\n\n== Two\n\nWe delve.\n")
    assert places(project.run().goals["root[book.adoc#two]"]) == [("one.adoc", 7)]
    assert len(judge.requests) == 5


def test_a_section_changes_when_an_include_moves_within_it(project, judge):
    project.write("part.txt", "Part.")
    project.graph("{each: p.adoc, per: section, instruction: pass}")
    for body in ("a\ninclude::part.txt[]\nb\nc", "a\nb\ninclude::part.txt[]\nc"):
        project.write("p.adoc", f"== One\n{body}")
        assert project.run().goals["root[p.adoc#one]"]["source"] == "judged"


def test_a_checkout_has_its_own_includes_and_no_others(project, judge, tmp_path):
    (fork := tmp_path / "fork").mkdir()
    (fork / "a.md").write_text("We delve.")
    (fork / "p.md").write_text('--8<-- "a.md"')
    result = judge_page(project, "p.md", "avoid delve", f"--dog-checkout={fork}")
    assert result.goals["root"]["verdict"] == "fail"
    (fork / "p.md").write_text(f'--8<-- "{os.path.relpath(project.path / "a.md", fork)}"')
    assert "not among" in project.run(f"--dog-checkout={fork}").goals["root"]["error"]


def test_a_file_without_a_splitter_is_an_error(project, judge):
    project.write("notes.txt", "# One\na\n")
    project.graph("{each: notes.txt, per: section, instruction: pass}")
    assert "notes.txt is none of them" in project.run().goals["root"]["error"]


def test_a_folder_shows_an_included_file_once(project, judge):
    project.write("paper/main.tex", "\\input{intro}\n")
    project.write("paper/intro.tex", "One two three.\n")
    project.graph("target: paper\nall: {read: pass, count: {script: word-count, args: {max: 3}}}")
    assert project.run().code == 0
    assert judge.requests[0].material.count("One two three.") == 1


def test_the_navigation_gives_a_page_its_title(project, judge):
    config = "theme: {icon: !!python/name:os.system }\nnav:\n  - Guide:\n    - %s: use/p.md\n%s"
    project.write("docs/use/p.md", "No heading.\n")
    project.write("mkdocs.yml", config % ("Delving", ""))
    result = judge_page(project, "docs/use/p.md", "avoid Delving")
    assert places(result.goals["root"]) == [("mkdocs.yml", 4)]
    project.write("mkdocs.yml", config % ("Digging", ""))
    assert project.run().code == 0
    assert "[title in the site's navigation] Digging\nNo heading." in judge.requests[-1].material
    project.write("mkdocs.yml", config % ("Digging", "  - Other: other.md\n"))
    assert project.run().goals["root"]["inherited"]
    project.write("mkdocs.yml", "nav: [")
    assert "mkdocs.yml:1 is not valid YAML" in project.run().goals["root"]["error"]


def test_mkdocs_says_where_snippets_are(project, judge):
    project.write("site/mkdocs.yaml", "INHERIT: base.yml\ndocs_dir: pages\n")
    project.write(
        "site/base.yml",
        "markdown_extensions:\n  pymdownx.snippets:\n"
        "    {base_path: [!relative $config_dir/code], auto_append: [terms.md]}\n",
    )
    project.write("site/code/app.py", "print(1)\n")
    project.write("site/code/terms.md", "*[API]: An interface\n")
    project.write("site/pages/p.md", '```py\n--8<-- "app.py"\n```')
    assert judge_page(project, "site/pages/p.md").code == 0
    assert "```py\nprint(1)\n```\n\n*[API]: An interface" in judge.requests[0].material


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", '```\n--8<-- "a.md"\n```\n\n    --8<-- "a.md"\n\n;--8<-- "a.md"\n`--8<-- "a.md"`'),
        ("p.md", "````md\n```{include} a.md\n```\n````\n\n```\n:::{include} a.md\n:::\n```"),
        ("p.md", '<details>\n```\n--8<-- "a.md"\n```\n\n<!--\n:::{include} a.md\n:::\n-->'),
        ("p.md", '<!--\n--8<-- "a.md"\n-->'),
        ("p.mdx", "```js\nimport A from './a.md'\n```\n\n<A />\n`![a](gone.png)`"),
        ("p.rst", "So::\n\n  .. include:: a.md\n\n.. code:: rst\n\n  .. include:: a.md"),
        ("p.rst", "..\n  .. include:: a.md\n\n``.. include:: a.md``"),
        ("p.rst", ".. rst:directive:: .. include:: a.md\n\n   Text."),
        ("p.adoc", "----\n\\include::a.md[]\n----\n// include::a.md[]\n////\ninclude::a.md[]"),
        ("p.tex", "% \\input{a.md}\n\\verb+\\input{a.md}+\\begin{verbatim}\n\\input{a.md}"),
    ],
)
def test_a_directive_in_code_or_a_comment_is_only_text(project, judge, name, text):
    project.write(name, text)
    result = judge_page(project, name)
    assert (result.code, result.goals["root"]["gaps"]) == (0, [])
    assert f"\n{text}\n" in judge.requests[0].material


@pytest.mark.parametrize(
    ("name", "text", "gap"),
    [
        ("p.rst", ".. autoclass:: a.B\n   :members:", 'build makes it: "autoclass a.B"'),
        ("p.md", "```{eval-rst}\n.. automodule:: a\n```", 'build makes it: "automodule a"'),
        ("p.md", "::: a.b\n\n{% include 'c.md' %}", 'build makes it: "::: a.b", "{% include'),
        ("p.md", '--8<-- "https://example.com/a.md"', "at an address"),
        ("p.md", '<video src="a.mp4"></video>', 'played or embedded: "a.mp4"'),
        ("p.md", "![Gone](gone.png)", 'it is not there: "gone.png"'),
        ("p.mdx", "import A from 'some-package/a.mdx'\n\n<A/>", "build makes it"),
        ("p.mdx", "<B>{require('!!raw-loader!./a.js').default}</B>", "build makes it"),
        ("p.mdx", "<include>./a.mdx</include>", "build makes it"),
        ("p.rst", ".. include:: <isonum.txt>", "in a system library"),
        ("p.tex", "\\input{glyphtounicode}", "in a system library"),
        ("p.tex", "\\newcommand{\\part}[1]{\\input{parts/#1}}", "build makes it"),
        ("p.tex", "\\IfFileExists{v.tex}{\\input{v}}{}", "it is not there"),
        ("p.tex", "\\csvautotabular{a.csv}", 'build makes it: "the table of a.csv"'),
        ("p.tex", "\\csvreader[head]{a.csv}{}{\\a}", '"the table of a.csv"'),
        ("p.tex", "\\pgfplotstabletypeset[columns={a}]{a.dat}", '"the table of a.dat"'),
        ("p.rst", '.. raw:: html\n\n   <iframe\n     src="a.html">', 'embedded: "a.html"'),
        ("p.md", "```{raw} html\n<video src=a.mp4></video>\n```", 'embedded: "a.mp4"'),
        ("p.tex", "\\ifdefined\\a\\ifx ab\\fi\\input{v}\\fi", 'it is not there: "v"'),
        ("p.adoc", "include::{generated}/a.adoc[]", "build makes it"),
        ("p.adoc", "ifdef::pdf[]\ninclude::gone.adoc[]\nendif::[]", "it is not there"),
        ("p.adoc", "include::build/list.txt[]", "git ignores it"),
    ],
)
def test_what_needs_more_than_the_files_is_a_gap(project, judge, name, text, gap):
    project.git("init")
    project.write(".gitignore", "build/\n")
    project.write(name, text)
    result = judge_page(project, name)
    assert result.code == 0
    assert gap in result.goals["root"]["gaps"][0]
    assert gap in judge.requests[0].material


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", "![A][chart]\n\n[chart]: img/c.png?raw=1"),
        ("p.md", '<p align="center"><img alt="A" src="/docs/img/c.png"></p>'),
        ("p.mdx", "<img src={require('./img/c.png').default} />"),
        ("p.rst", ".. |a| image:: img/c.*"),
        ("p.html", '<p>A chart.<IMG alt="A" src="img/c.png?v=2">'),
        (
            "p.ipynb",
            '{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "![](img/c.png)"}]}',
        ),
        ("p.adoc", ":imagesdir: img\n\nimage::c.png[A]"),
        ("p.tex", "\\graphicspath{{img/}}\\includegraphics[width=2cm]{c}"),
    ],
)
def test_local_pictures_are_listed(project, judge, name, text):
    project.write(f"docs/{name}", text)
    assert judge_page(project, f"docs/{name}").goals["root"]["gaps"]
    project.write("docs/img/c.png", png("red"))
    assert project.run().goals["root"]["gaps"] == []
    assert "view_picture" in judge.requests[1].material


def test_an_html_pages_picture_is_never_a_secret_or_outside_the_project(project, judge):
    project.write(".env", "TOKEN=hunter2")
    (project.path / "a.svg").symlink_to(".env")
    (project.path.parent / "b.png").write_bytes(png("red"))
    project.write("p.html", "<p>Text<img src=a.svg><img src=../b.png><img src=//a.invalid/c.png>")
    gaps = judge_page(project, "p.html").goals["root"]["gaps"]
    assert [gap.rpartition(": ")[2] for gap in gaps] == [
        '"a.svg".',
        '"../b.png".',
        '"//a.invalid/c.png".',
    ]
    assert "view_picture" not in judge.requests[0].material


@pytest.mark.parametrize(
    ("target", "problem"),
    [
        ("gone.rst", "p.rst:3 includes gone.rst, which is missing"),
        ("../outside.rst", "which is not among the project's files"),
        ("q.rst", "p.rst:3 includes q.rst, which leads round in a circle (p.rst > q.rst > p.rst)"),
        ("a.md\n   :start-after: Nowhere", "includes a.md, which does not hold 'Nowhere'"),
        (".env", "p.rst:3 includes .env. .env holds secrets"),
        (".git/config", "one of git's own files"),
        ("old.txt", "old.txt is not UTF-8"),
        ("big.txt", "big.txt is a Git LFS pointer"),
    ],
)
def test_an_include_that_cannot_be_followed_is_an_error(project, judge, target, problem):
    project.git("init")
    project.write("../outside.rst", "Outside.")
    project.write("q.rst", ".. include:: p.rst\n")
    project.write(".env", "TOKEN=1")
    project.write("old.txt", "café".encode("cp1252"))
    project.write("big.txt", "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n")
    project.write("p.rst", f"Text.\n\n.. include:: {target}\n")
    assert problem in judge_page(project, "p.rst").goals["root"]["error"]
    assert not judge.requests


@pytest.mark.skipif(os.name != "posix", reason="makes symbolic links")
def test_a_link_takes_an_include_neither_out_of_the_project_nor_to_a_secret(
    project, judge, tmp_path
):
    (tmp_path / "outside.md").write_text("Outside.")
    (project.path / "out.md").symlink_to(tmp_path / "outside.md")
    (project.path / "in.md").symlink_to(project.write(".env", "TOKEN=1"))
    for target, problem in (("out.md", "leads out of the project"), ("in.md", "holds secrets")):
        project.write("p.md", f'--8<-- "{target}"')
        assert problem in judge_page(project, "p.md").goals["root"]["error"]


@pytest.mark.parametrize(
    ("levels", "times", "last", "problem"),
    [
        (32, 1, "a", None),
        (33, 1, "a", "past 32 levels"),
        (20, 2, "", "10,000 includes"),
        (6, 2, "a" * 2**20, "32 MiB"),
    ],
    ids=["deep", "too-deep", "too-many", "too-large"],
)
def test_limits(project, judge, levels, times, last, problem):
    for level in range(levels):
        project.write(f"{level}.tex", f"\\input{{{level + 1}}}\n" * times)
    project.write(f"{levels}.tex", last)
    error = judge_page(project, "0.tex").goals["root"]["error"]
    assert problem in error if problem else error is None


def test_an_unchanged_gate_loads_no_parser(project):
    for name, text in PAGES.items():
        project.write(f"docs/{name}", text)
        project.write(f"docs/parts/p.{name.split('.')[1]}", "Fine.\n")
    project.write("mkdocs.yml", MKDOCS)
    project.graph(
        "{each: ['docs/*.*', '!**/*.txt'], per: section, script: word-count, args: {min: 0}}"
    )
    assert project.run().code == 0
    project.code(
        "conftest.py",
        """
        import sys
        def pytest_unconfigure():
            print("loaded:", {"yaml", "docutils", "markdown_it"} & set(sys.modules))
        """,
    )
    assert "loaded: set()" in project.run(subprocess=True).output


def test_a_snippet_in_a_code_block_shows_its_directives_as_text(project, judge):
    project.write("mkdocs.yml", MKDOCS)
    project.write("docs/p.md", '````\n--8<-- "sample.md"\n````\n')
    project.write("sample.md", "```{include} slop.md\n```\n")
    project.write("slop.md", "SLOP")
    assert judge_page(project, "docs/p.md", "avoid SLOP").code == 0
    assert "{include} slop.md" in judge.requests[0].material


def test_a_missing_chapter_is_an_error_where_git_ignores_all_but_the_sources(project, judge):
    project.git("init")
    project.write(".gitignore", "*\n!*.tex\n")
    project.write("p.tex", "Text.\n\\input{plot.pgf}\n\\input{chapter}\n")
    assert "p.tex:3 includes chapter" in judge_page(project, "p.tex").goals["root"]["error"]


@pytest.mark.parametrize("command", ["import{ch/}{one}", "subimport{ch/}{one}", "subfile{ch/one}"])
def test_an_imported_chapter_gets_its_own_file_of_a_shared_name(project, judge, command):
    project.write("p.tex", f"\\input{{intro}}\n\\{command}\n")
    project.write("intro.tex", "Fine.\n")
    project.write("ch/one.tex", "\\input{intro}\n")
    project.write("ch/intro.tex", "We delve.\n")
    assert places(judge_page(project, "p.tex", "avoid delve").goals["root"]) == [
        ("ch/intro.tex", 1)
    ]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.tex", "\\begin{document}\n\\input{figure}\nWe delve.\n\\end{document}"),
        ("p.tex", "We delve.\n\\input{figure}"),
        ("p.tex", "\\mintinline{tex}{\\input{gone} % a} We delve."),
        ("p.tex", "\\lstinline[language=C]|a % b| We delve."),
        ("p.tex", "\\title{A}\n\\abstract{We delve.}\n\\begin{document}\\end{document}"),
        ("p.md", "!!!note\n\n    We delve."),
        ("p.md", "> !!! note\n>\n>     We delve."),
        ("p.md", "Term\n: One.\n\n    We delve."),
        ("p.md", "<Tabs>\n  <TabItem>\n\n    We delve.\n\n  </TabItem>\n</Tabs>"),
        ("p.adoc", "|===\n  | One | We delve.\n|==="),
    ],
)
def test_built_ins_read_all_of_the_prose(project, name, text):
    figure = "\\documentclass[tikz]{standalone}\n\\begin{document}\nA\n\\end{document}\n"
    project.write("figure.tex", figure)
    project.write(name, text)
    project.graph(f"target: {name}\nscript: slop-phrases")
    line = text.partition("delve")[0].count("\n") + 1
    assert places(project.run().goals["root"]) == [(name, line)]


def test_an_include_that_opens_a_cell(project, judge):
    project.write("p.adoc", "|===\n|image:c.png[] a|include::part.adoc[]\n|===\n")
    project.write("part.adoc", "Fine.\nWe delve.\n")
    assert places(judge_page(project, "p.adoc", "avoid delve").goals["root"]) == [("part.adoc", 2)]
    assert "c.png" in project.run().goals["root"]["gaps"][0]


@pytest.mark.parametrize(("header", "code"), [(":os: a", 0), (":os: b", 1), ("", 1)])
def test_a_tag_may_be_an_attribute(project, judge, header, code):
    project.write("p.adoc", header + "\n\ninclude::part.adoc[tag={os}]\n")
    project.write("part.adoc", "// tag::a[]\nFine.\n// end::a[]\n// tag::b[]\nWe delve.\n")
    result = judge_page(project, "p.adoc", "avoid delve")
    assert (result.code, result.goals["root"]["error"]) == (code, None)


@pytest.mark.parametrize("target", ["./\\_a.md", "!!raw-loader?esModule=false!./_a.md"])
def test_other_spellings_of_an_import(project, judge, target):
    project.write("p.mdx", f"import A from '{target}'\n\n<A/>\n")
    project.write("_a.md", "We delve.\n")
    assert places(judge_page(project, "p.mdx", "avoid delve").goals["root"]) == [("_a.md", 1)]
