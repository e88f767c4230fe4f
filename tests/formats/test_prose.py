import json
import re

import pytest
from document_files import hide_libreoffice, link, run, word
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.formats import as_text, convert, is_converted
from pytest_dog.formats.prose import BREAK, SKIP, prose


def read(name, source, *, code=False, asides=True):
    """The prose, with ` / ` wherever a phrase ends."""
    data = source if isinstance(source, bytes) else source.encode()
    parts = []
    for page in (convert if is_converted(name) else as_text)(name, data).pages:
        found = prose(name, page, code=code, asides=asides)
        assert len(found) == len(page.text)
        parts += found.replace(SKIP, "").split(BREAK)
    return " / ".join(" ".join(part.split()) for part in parts if re.search(r"\w", part))


SOURCES = {
    "a.md": [
        ("It is **very** im*port*ant, 2 * 3 snake_case", "It is very important, 2 * 3 snake_case"),
        ("# One #\nTwo\n\n1. Three\n- > Four\n  > five", "One / Two / Three / Four five"),
        (
            'See [the *guide*](/x "y z") now ![alt](a.png) <https://a.b> end',
            "See the guide now / end",
        ),
        ("[a][ref] [b][] [c]\n\n[c]: /deep-dive", "a b c"),
        ("Go to https://a.b/deep-dive or me@a.org today", "Go to / or / today"),
        ("Run `x` or\n```sh\ny\n```\n\n    z", "Run / or"),
        ("We ~~did not~~ do<!-- no --> <del>not </del><b>it</b>", "We do it"),
        (r"It&rsquo;s 5\*3 &lt;b&gt;", "It’s 5*3 <b>"),
        ("---\ntitle: Pumps\nslug: no\n---\nText", "Pumps / Text"),
        ("| a | b \\| c |\n|---|---|\n| `d` | a |", "a / b | c / a"),
        ('<div class="x">\nOne <i>two</i>\n<pre>no</pre><script>no</script></div>', "One two"),
        ('!!! note "Care"\n\n    Body\n\n=== "Tab"\n\n    More', '"Care" / Body / "Tab" / More'),
        ("```{note} Hi\n:class: no\n\nSee {ref}`this <no>` {func}`no`\n```", "Hi / See this"),
        (":::tip Title\nBody\n:::\n\n> [!NOTE]\n> - [x] Done", "Title Body / Done"),
        ("One[^n] {{ no }} two {#no}\n\n[^n]: Note\n\n    More", "One / two / Note / More"),
        (":::{note} Hi\n:class: no\nBody\n:::\n\n:tada: Yes", "Hi / Body / :tada: Yes"),
        ('<div class="x" markdown>\n!!! note\n\n    Body\n</div>', "Body"),
        ("```{csv-table} Title\n:widths: 1\n\na,*b*\nc,`no`\n```", "Title / a,b / c,"),
        ("```{note}\n```sh\nno\n```\n```\nOne", "One"),
        ("```{note}\n```sh\nno\n```\n```\nOne\n```sh\nno\n```\nTwo", "One / Two"),
        ("It costs $5 or $6, and $x_i$ is $$y$$", "It costs $5 or $6, and / is"),
    ],
    "a.mdx": [
        ("import A from './a'\nexport const b = 1\n\nWe export it", "We export it"),
        ('<Tab label="no" on={{a: "<b>",\n\n b: 1}}>\n    One {no} two\n</Tab>', "One two"),
        ("{/* no\n\nno */}\n\nA `{b}` \\{c\\}", "A / {c}"),
    ],
    "a.rst": [
        (
            "Title\n=====\nIt is **very** *good*\n\n- One\n- Two",
            "Title / It is very good / One / Two",
        ),
        (
            "See `the guide <no>`_, Python_ and :ref:`this <no>` [1]_",
            "See the guide, Python and this",
        ),
        ("Use ``no`` or :func:`no` or :doc:`no` or :term:`yes`", "Use / or / or / or yes"),
        ("Run::\n\n    no\n\nThen\n\n>>> no\nno", "Run:: / Then"),
        (
            ".. note:: One\n   two\n\n   Three\n.. code:: c\n   :name: no\n\n   no",
            "One two / Three",
        ),
        (".. no\n   no\n\n.. _no: /no\n.. toctree::\n\n   no\n\n:param no: Yes", "Yes"),
        ("..\n   no\n\n   no\n\n..\n\n   Quoted", "Quoted"),
        (".. figure:: no.png\n   :alt: no\n      no\n\n   Caption", "Caption"),
    ],
    "a.adoc": [
        (
            "= Title\n:no: no\n\nIt is *very* __good__\n\n* One\n* Two",
            "Title / It is very good / One / Two",
        ),
        (
            "See https://a.b[the guide^], <<no,this>> and <<no>> now",
            "See the guide, this and / now",
        ),
        (
            "[source]\n----\nno\n----\n\nUse `no` here\n// no\ntoo\n\n////\nno\n////",
            "Use / here too",
        ),
        ("NOTE: We [.line-through]#do not# go(((no))) image:no.png[no]", "We go"),
        ("|===\n2+|a |b\n|===\n\n.Title\nText footnote:[Note]", "a / b / Title / Text / Note"),
        ("Term::\n\n  One\n  two\n\n  no\n\nNext:: Three\n\n  no", "Term / One two / Next / Three"),
        ("|===\n  2+|a\n\n  b\n|===\n\n  | no", "a / b"),
        ('Set `a="b"` and `C4\'` now', "Set / and / now"),
        ('"`Quoted`" a{nbsp}b {no}', "Quoted a b"),
    ],
    "a.tex": [
        (r"One \inputminted{c}{no} two \subimport{no}{no} \path{no%} three", "One / two / three"),
        (r"It is~\emph{very} {\bf go}od, 5\% na\"ive", "It is very good, 5% naive"),
        ("One % no\ntw\\-o\\label{no} \\sout{no}three", "One two three"),
        ("\\iffalse\n\\ifx a\\ifx b\\fi\\else\\fi no % \\ifx\n$\\iff$ no\\fi Yes", "Yes"),
        ("\\iffalse\n\\newif\\ifno no\\fi Yes", "Yes"),
        (r"\section{Title}See \cite[no]{no}, $x$ and \href{no}{this}", "Title / See / and this"),
        (r"\begin{itemize}[no]\item One\item \texttt{no}\verb|no| Two\end{itemize}", "One / Two"),
        (r"\usepackage{no}\title{Pumps}no\begin{document}Text\end{document}no", "Pumps / Text"),
        ("\\begin{align}no\\end{align}\\[no\\]\\begin{verbatim}\n%no\n\\end{verbatim}Yes", "Yes"),
        (r"\begin{tabular}{no}a & \textcolor{no}{b}\end{tabular}\def\no#1{no}", "a / b"),
    ],
    "a.txt": [("Plain *text* at www.example.com/no", "Plain *text* at")],
    "a.html": [
        ("<h1>One</h1>\n<p>Tw<b\n>o</b> <a\nhref=no\n>three</a><img alt=no>", "One / Two three"),
        ("<p>We <del>do not</del> go<sup>1</sup> <code>no</code> on", "We go / on"),
        ("<ol><li>a<li>b</ol><table><td colspan=2>c<td>d</table>", "a / b / c / d"),
    ],
}


@pytest.mark.parametrize(
    ("name", "source", "expected"),
    [(name, *case) for name, cases in SOURCES.items() for case in cases],
)
def test_what_is_prose(name, source, expected):
    assert read(name, source) == expected


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "`a *b*`\n```sh\nc\n```"),
        ("a.rst", "``a *b*``\n\n.. code-block:: sh\n\n   c"),
        ("a.adoc", "`a *b*`\n\n[source,sh]\n----\nc\n----"),
        ("a.tex", "\\verb|a *b*|\n\\begin{minted}{sh}\nc\n\\end{minted}"),
        ("a.html", "<code>a *b*</code><pre>c</pre>"),
    ],
)
def test_code_is_kept_if_asked_for(name, source):
    assert read(name, source, code=True).replace(" / ", " ") == "a *b* c"


def test_a_word_file(monkeypatch):
    hide_libreoffice(monkeypatch)
    body = (
        f"<w:p>{run('We ')}<w:del>{run('no ')}</w:del><w:ins>{run('go ')}</w:ins>"
        f'<w:hyperlink r:id="x">{run("far")}</w:hyperlink>{run(" no", "<w:strike/>")}'
        f'<w:r><w:commentReference w:id="1"/></w:r>{run("psst", "<w:vanish/>")}</w:p>'
    )
    data = word(
        body,
        links=link("x", "hyperlink", "no", "External") + link("c", "comments", "comments.xml"),
        parts={"comments": f'<w:comment w:id="1"><w:p>{run("no")}</w:p></w:comment>'},
    )
    assert (read("a.docx", data), read("a.docx", data, asides=False)) == (
        "We go far / psst",
        "We go far",
    )


def test_a_notebook():
    printed = {"output_type": "stream", "name": "stdout", "text": "out"}
    cells = [
        {"cell_type": "markdown", "source": "A [*link*](no)"},
        {"cell_type": "code", "source": "code", "outputs": [printed]},
    ]
    source = json.dumps({"nbformat": 4, "cells": cells})
    assert read("a.ipynb", source) == "A link"
    assert read("a.ipynb", source, code=True) == "A link / code / out"


PIECES = [
    *"\n\n\n\t *_`~[]()<>{}|\\$%#&:!-.é",
    "    ",
    "```",
    "{note}",
    "<b>",
    "&amp;",
    ".. ",
    "::",
]
PIECES += ["\\emph", "\\texttt", "\\begin{document}", "\\title", "----", "!!! ", "[^a]: ", "> "]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(list(SOURCES)), st.lists(st.sampled_from([*PIECES, *"QQQQXX"]), max_size=30))
def test_each_letter_of_the_prose_is_at_its_place_in_the_text(name, pieces):
    [page] = (convert if is_converted(name) else as_text)(name, "".join(pieces).encode()).pages
    found = prose(name, page, code=True, asides=True)
    assert all(
        ours == theirs for ours, theirs in zip(found, page.text, strict=True) if ours in "QX"
    )
