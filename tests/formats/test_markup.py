"""Which lines an include shows, and where they are said to come from."""

from pathlib import Path
from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.capture.includes.expander import Expander
from pytest_dog.capture.originals import file_of
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.formats.markup import kind_of

ROOT = Path("/project").absolute()


class InMemory:
    """The files of a project, and a cache that keeps nothing."""

    def __init__(self, files):
        self.files = {ROOT / name: text for name, text in files.items()}

    def find(self, path):
        return path if path in self.files else None

    def source(self, path, *, for_model):
        text = self.files[path]
        return text if isinstance(text, bytes) else text.encode()

    def is_ignored(self, path):
        return False

    def fetch(self, key, type, work_out):
        return work_out()


def expanded(name, text, files):
    project = InMemory({name: text, **files})
    expander = Expander(Project(ROOT), project, project)
    page = expander.expand(ROOT / name, kind_of(name), text, for_model=True)
    file, data = page.captured(file_of(name, name, text.encode()), text.encode())
    return file, data.decode()


def words(name, text, files):
    return " ".join(expanded(name, text, files)[1].split())


NUMBERS = "one\ntwo\nthree\nfour\nfive\n"
MARKED = "a\n# --8<-- [start:x]\nb\n# --8<-- [start:y]\nc\n# --8<-- [end:x]\nd\n# --8<-- [end:y]\n"
TAGGED = "a\n// tag::x[]\nb\n// tag::y[]\nc\n// end::y[]\n// end::x[]\n# tag::z[]\nd\n# end::z[]\n"
CODE = "import a\n\nclass A:\n    @property\n    def b(self):\n        return 1\n\n    c = 2\n"
FILES = {"n": NUMBERS, "m": MARKED, "t": TAGGED, "c.py": CODE}


@pytest.mark.parametrize(
    ("name", "directive", "shown"),
    [
        ("p.md", '--8<-- "n:4"', "four five"),
        ("p.md", '--8<-- "n::2"', "one two"),
        ("p.md", "-8<- 'n:1:1,3:-2'", "one three four"),
        ("p.md", '--8<-- "m"', "a b c d"),
        ("p.md", '--8<-- "m:x"', "b c"),
        ("p.md", "```{include} n\n:start-line: 1\n:end-line: -2\n```", "two three"),
        ("p.md", "~~~{include} n\n---\nstart-after: 'th'\n---\n~~~", "ree four five"),
        ("p.md", "```{literalinclude} n\n:language: py\n:lines: 2\n```", "```py two ```"),
        ("p.rst", ".. include:: n\n  :start-after: one\n  :end-before: ur", "two three fo"),
        ("p.rst", ".. include:: n\n  :code: py\n  :end-line: 1", ".. code-block:: py one"),
        ("p.rst", ".. literalinclude:: n\n  :lines: 1,4-", ".. code-block:: one four five"),
        (
            "p.rst",
            ".. literalinclude:: n\n  :start-at: two\n  :end-before: five\n  :lines: 2-",
            ".. code-block:: three four",
        ),
        (
            "p.rst",
            ".. literalinclude:: c.py\n  :pyobject: A.b\n  :caption: Why",
            ".. code-block:: :caption: Why @property def b(self): return 1",
        ),
        ("p.md", "- :::{include} n\n  :start-line: 4\n  :::\n- b", "- five - b"),
        ("p.md", "> 1. :::{include} n\n>    :end-line: 1\n>    :::", "> 1. > > one >"),
        ("p.rst", ".. include:: n\n  :start-after: one\n    tw", "o three four five"),
        ("p.md", '```{include} n\n:end-before: "ee\\nfour"\n```', "one two thr"),
        ("p.md", "```{include} n\n---\nstart-after: |\n  three\n  four\n---\n```", "five"),
        ("p.adoc", 'include::n[lines="4..,1"]', "one four five"),
        ("p.adoc", "include::n[lines=2..3;5..-1]", "two three five"),
        ("p.adoc", "include::t[tag=x]", "b c"),
        ("p.adoc", "include::t[tags=y;z]", "c d"),
        ("p.adoc", "include::t[tags=x;!y]", "b"),
        ("p.adoc", "include::t[tags=x;!*]", "b"),
        ("p.adoc", "include::t[tags=!x]", "a d"),
        ("p.adoc", "include::t[tags=*]", "b c d"),
        ("p.adoc", "include::t[tags=!*]", "a"),
        ("p.adoc", "include::t[tags=**]", "a b c d"),
        ("p.tex", "\\verbatiminput{m}", f"\\begin{{lstlisting}} {MARKED} \\end{{lstlisting}}"),
        (
            "p.tex",
            "\\lstinputlisting[firstline=5]{n}",
            "\\begin{lstlisting}[firstline=5] five \\end{lstlisting}",
        ),
    ],
)
def test_a_part_of_a_file(name, directive, shown):
    assert words(name, directive, FILES) == " ".join(shown.split())


@pytest.mark.parametrize(
    ("name", "directive", "problem"),
    [
        ("p.md", '--8<-- "m:z"', "has no section 'z'"),
        ("p.rst", ".. literalinclude:: n\n  :lines: 9-", "has none of the lines 9-"),
        ("p.rst", ".. literalinclude:: n\n  :lines: a", "has no lines 'a'"),
        ("p.rst", ".. literalinclude:: c.py\n  :pyobject: b", "does not define 'b'"),
        ("p.rst", ".. include:: n\n  :encoding: klingon", "is not in the encoding klingon"),
        ("p.adoc", "include::t[tag=w]", "has no tag 'w'"),
    ],
)
def test_a_part_that_is_not_there(name, directive, problem):
    with pytest.raises(DogError, match=f"{name}:1 includes .*, which {problem}"):
        expanded(name, directive, FILES)


@pytest.mark.parametrize(
    ("name", "text", "files"),
    [
        ("a/p.adoc", "include::b/q.adoc[]", {"a/b/q.adoc": "include::r[]", "a/b/r": "Found"}),
        ("p.adoc", "include::s.adoc[]\ninclude::{d}/r[]", {"s.adoc": ":d: b", "b/r": "Found"}),
        ("modules/a/pages/p.adoc", "include::b:partial$r[]", {"modules/b/partials/r": "Found"}),
        ("p.rst", ".. include:: b/q", {"b/q": ".. include:: r", "b/r": "Found", "r": "No"}),
        (
            "p.rst",
            ".. include:: b/q",
            {"b/q": ".. include:: r", "b/r": "No", "r": "Found", "conf.py": ""},
        ),
        ("d/a/p.rst", ".. include:: /r", {"d/conf.py": "", "d/a/r": "No", "d/r": "Found"}),
        ("p.rst", ".. include:: r\n  :encoding: cp1252", {"r": "é Found".encode("cp1252")}),
        ("book/ch/p.tex", "\\input{tables/r}", {"book/tables/r.tex": "Found"}),
        ("p.tex", "\\subimport{b/}{q}", {"b/q.tex": "\\input{r}", "b/r.tex": "Found"}),
        ("p.tex", "\\inputfrom{b/}{r}", {"b/r.tex": "Found"}),
        ("p.tex", "\\includestandalone{r}", {"r.tex": "No\\begin{document} Found \\end{document}"}),
        ("p.tex", "\\subfile{r}", {"r.tex": "No\n\\begin{document}\nFound\n\\end{document}"}),
        ("p.mdx", "import * as A from './r.md'\n\n<A.default/>", {"r.md": "Found"}),
        (
            "p.mdx",
            "import 'b'; import {\n default as A,\n} from './r.md'",
            {"r.md": "Found"},
        ),
        ("p.mdx", "import { // it's\n default as A} from /* x */ './r.md'", {"r.md": "Found"}),
        ("p.mdx", "import /* toc */ A from './r.md'\n\n<A/>", {"r.md": "Found"}),
        ("p.mdx", "export {default} from './r.md'", {"r.md": "Found"}),
        ("p.mdx", "import{default as A}from'./r.md'\n\n<A/>", {"r.md": "Found"}),
        ("p.tex", "\\ifx\\a\\b\n\\endinput\n\\fi\n\\input{r}", {"r.tex": "Found"}),
        ("p.mdx", "import {A} from './r.md'\nimport {toc} from './s.md'", {"r.md": "Found"}),
        ("d/p.md", "```{code-cell} python\n:load: r.py\n```", {"d/r.py": "Found"}),
        ("p.tex", "\\lstset{inputpath={b}}\\lstinputlisting{r}", {"b/r": "Found", "r": "No"}),
        ("p.tex", "\\lstset{inputpath=b}\\verbatiminput{r}", {"b/r": "No", "r": "Found"}),
        ("p.tex", "\\lstinputlisting[inputpath=b]{r}", {"b/r": "Found", "r": "No"}),
        ("p.tex", "\\iffalse\n\\ifx a\\fi\\input{s}\\fi\n\\input{r}", {"r.tex": "Found"}),
        ("p.adoc", '[cols="a,a"]\n|===\n| include::r[] | b\n|===', {"r": "Found"}),
        ("p.adoc", "|===\na|include::s[] a|include::r[]\n|===", {"r": "Found", "s": "b"}),
        ("p.adoc", ":n: 1\n\ninclude::r[lines={n}]", {"r": "Found"}),
        (
            "p.tex",
            "\\begin{document}\\input{r}",
            {"r.tex": "No \\begin{document} Found \\end{document}"},
        ),
        ("p.md", "```{Include} r\n```", {"r": "Found"}),
        ("p.adoc", ":D: b\ninclude::{d}/r[]", {"b/r": "Found"}),
        ("d/p.mdx", "import A from '@site/r.md'\n\n<A/>", {"r.md": "---\na: No\n---\nFound"}),
        ("p.mdx", "import A from '!!raw-loader!./r.js'\n\n<B>{A}</B>", {"r.js": "Found"}),
    ],
)
def test_each_tool_has_its_own_rules_for_paths(name, text, files):
    shown = expanded(name, text, files)[1].split()
    assert ("Found" in shown, "No" in shown) == (True, False)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.md", "```{include} n\n:end-line: 1\nKept"),
        ("p.md", ":::{include} n\n:end-line: 1\n\nKept"),
        ("p.rst", ".. include:: n\n  :end-line: 1\n\n  Kept"),
    ],
)
def test_text_that_a_directive_swallows_is_still_shown(name, text):
    assert words(name, text, FILES).endswith("Kept one")


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("<IMG SRC=a.png>", "a.png"),
        ('<object data="a.pdf"></object>', "a.pdf"),
        ("<embed src='a.pdf'>", "a.pdf"),
        ('{%\n  include-markdown "a.md"\n%}', "a.md"),
        ("```rust\n{{#include a.rs}}\n```", "a.rs"),
        ("```py\n{!a.py!}\n```", "a.py"),
        ("```js file=./a.js\n```", "a.js"),
        ("[!INCLUDE [Note](a.md)]", "a.md"),
        ("import picture from './a.png'", "a.png"),
        ("<<< @/a.js", "a.js"),
        ("<!--@include: ./a.md-->", "a.md"),
    ],
)
def test_what_markdown_embeds_in_other_ways_is_a_gap(text, named):
    [gap] = expanded("p.md", text, {})[0].gaps
    assert named in gap


def test_included_code_cannot_close_its_fence():
    page = "> ```{literalinclude} r\n> ```\n"
    shown = expanded("p.md", page, {"r": "```\n\ncode\n```\n"})[1]
    assert shown == dedent("""\
        > ````
        > ```
        >
        > code
        > ```
        > ````
        """)


INCLUDES = {
    "md": ['--8<-- "{}"', "--8<--\n{}\n--8<--", "```{{include}} {}\n```", ":::{{include}} {}\n:::"],
    "mdx": ["import A from './{}'", "import B from './{}'\n\n<B />"],
    "rst": [".. include:: {}", ".. literalinclude:: {}\n   :dedent:", "- .. include:: {}"],
    "adoc": ["include::{}[]", "include::{}[leveloffset=+1]", "ifdef::a[include::{}[lines=1..]]"],
    "tex": ["\\input{{{}}}", "\\verbatiminput{{{}}}%", "{{\\include{{{0}}}\\input {0} }}"],
}
NOISE = st.sampled_from(
    ["", "", "```", "----", "::", ".. note::", "  ", "{", "}", "%", "> ", "<A>"]
)
NOISE |= st.text("#a -*=.:\t\x0c\u2028<>|{}[]\\`!", max_size=5)


@pytest.mark.parametrize("suffix", INCLUDES)
@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.data())
def test_no_word_is_lost_and_each_is_traced_to_its_line(suffix, data):
    files = {}
    for level in range(3):
        directives = [each.format(f"{level + 1}.{suffix}") for each in INCLUDES[suffix]]
        pieces = st.just("WORD") | NOISE | st.sampled_from(directives if level < 2 else [""])
        blocks = data.draw(st.lists(pieces, max_size=8))
        lines = "\n".join(f"\n{block}\n" if "WORD" in block else block for block in blocks)
        numbered = enumerate(f"Start\n\n{lines}".split("\n"), 1)
        files[f"{level}.{suffix}"] = "\n".join(
            line.replace("WORD", f"WORD:{level}.{suffix}:{number}") for number, line in numbered
        )
    page = f"0.{suffix}"
    try:
        file, shown = expanded(page, files[page], files)
    except DogError as error:  # The noise may have become part of a file's name.
        assert "which is missing" in str(error) or "not among" in str(error)
        return
    traced = set()
    for number, line in enumerate(shown.split("\n"), 1):
        for word in (word for word in line.split() if word.startswith("WORD")):
            assert word == "WORD:{}:{}".format(*file.origin(number))
            traced.add(word)
    sources = " ".join(files[name] for name in (page, *file.sources))
    assert traced == {word for word in sources.split() if word.startswith("WORD")}


def test_an_include_far_down_a_long_directive():
    text = ".. only:: html\n\n" + "   - a\n\n   b\n\n" * 1200 + "   .. include:: n\n"
    assert words("p.rst", text, FILES).endswith("b one two three four five")


@pytest.mark.parametrize(
    ("header", "gaps"),
    [
        (":d: a\nifdef::x[:d: b]", 1),
        (":d: a\nifndef::x[:d: b]", 1),
        ("ifdef::x[]\n:d: b\nendif::[]\nifndef::x[:d: a]", 1),
        (":e: a\nifdef::x[:e: b]\n:d: {e}", 1),
        (":d: a\nifndef::d[:d: b]", 0),
        ("ifdef::x[:d: b]\n:d: a", 0),
    ],
)
def test_a_path_that_a_condition_may_change_is_also_a_gap(header, gaps):
    file, shown = expanded("p.adoc", header + "\n\ninclude::{d}/r[]", {"a/r": "Found"})
    assert ("Found" in shown, len(file.gaps)) == (True, gaps)


@pytest.mark.parametrize(
    ("own", "shown"),
    [
        ("{pymdownx.snippets: {check_paths: true}}", "Part Terms"),
        ("{pymdownx.snippets: {auto_append: []}}", "Part"),
        ("[pymdownx.snippets]", "Top"),
    ],
)
def test_mkdocs_merges_inherited_mappings_but_not_lists(own, shown):
    files = {
        "mkdocs.yml": f"INHERIT: base.yml\nmarkdown_extensions: {own}",
        "base.yml": "markdown_extensions: {pymdownx.snippets: {base_path: b, auto_append: [t]}}",
    }
    files |= {"r": "Top", "b/r": "Part", "b/t": "Terms"}
    assert words("docs/p.md", '--8<-- "r"', files) == shown


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("p.tex", "\\newif\\ifa\\ifa b\\fi $c \\iff d$ \\input{gone}"),
        ("p.tex", "\\let\\ifdraft\\iftrue\n\\input{gone}"),
        ("p.tex", "\\newcommand{\\ifdraft}[1]{#1}\n\\input{gone}\n\\ifx ab\\fi"),
        ("p.tex", "\\def\\ifnotes#1{#1}\\ifx ab\\fi\\input{gone}"),
        ("p.adoc", "|===\na|include::gone[]\n|==="),
        ("p.adoc", "|===\n|One a|include::gone[]\n|==="),
    ],
)
def test_a_missing_include_outside_of_every_condition_is_an_error(name, text):
    with pytest.raises(DogError, match="includes gone, which is missing"):
        expanded(name, text, {})
