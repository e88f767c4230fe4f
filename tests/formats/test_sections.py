import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.core.errors import DogError
from pytest_dog.formats.sections import Section, split_sections


def slugs(text, name="a.md"):
    return [section.slug for section in split_sections(name, text)]


def texts(text, name="a.md"):
    lines = text.split("\n")
    sections = split_sections(name, text)
    return {s.slug: "\n".join(lines[s.first_line - 1 : s.last_line]) for s in sections}


def test_every_level_and_style_of_heading_splits():
    assert split_sections("a.md", "Intro\n\n# One\na\n\n\nTwo\n---\nb\n###### Six\nc\n") == [
        Section("_top", 1, 1),
        Section("one", 3, 4),
        Section("two", 7, 9),
        Section("six", 10, 11),
    ]


@pytest.mark.parametrize(
    "block",
    ["```\n# no\n```", "~~~\n# no", "    # no", "> # no", "- # no", "<!--\n# no\n-->", "#no"],
)
def test_what_only_looks_like_a_heading_does_not_split(block):
    assert slugs(f"# One\n\n{block}\n") == ["one"]


@pytest.mark.parametrize("front", ["---\n# comment\ntitle: A\n---", "+++\n# comment\na = 1\n+++"])
def test_front_matter_is_the_top(front):
    assert texts(f"{front}\n# One\na") == {"_top": front, "one": "# One\na"}


def test_an_opening_rule_is_not_front_matter():
    assert slugs("---\n\n# One\na\n\n---\n") == ["_top", "one"]


def test_a_heading_without_a_body_joins_the_next_or_stands_last():
    assert texts("\n# Book\n\n## One\na\n## End\n") == {
        "one": "# Book\n\n## One\na",
        "end": "## End",
    }


def test_blank_text_has_no_sections():
    assert slugs("") == slugs(" \n\n") == []


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("What's `new` in *2.0*?", "whats-new-in-20"),
        ("A [link](http://x) &amp; <b>more</b>", "a-link--more"),
        ("snake_case and _stress_", "snake_case-and-stress"),
        ("Привет, Café", "привет-café"),
        ("安装指南。", "安装指南"),
        ("हिन्दी", "हिन्दी"),
        ("🎉", "section"),
        ("\\_top", "_top-1"),
    ],
)
def test_slugs(title, slug):
    assert slugs(f"# {title}\na") == [slug]


def test_repeats_are_numbered_past_any_slug_in_use():
    assert slugs("# A\nx\n# A 1\nx\n# A\nx\n# A\nx") == ["a", "a-1", "a-2", "a-3"]


def test_a_moved_section_has_equal_text():
    assert texts("# A\na\n\n# B\nb") == texts("# B\nb\n\n\n# A\na\n")


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.mdx", "<Note>\n## Hot\nIt is.\n</Note>\n\n# Next\na", ["hot", "next"]),
        ("a.mdx", "a\n\n<Tabs>\n    <Tab>\n\n        ## Deep\n        a", ["_top", "deep"]),
        ("a.mdx", "# A\n{/*\n# no\n*/}\n```\n<b>\n# no\n```\n## B <Badge />\nb", ["a", "b-"]),
        ("a.rst", "=====\n One\n=====\na\n\nTwo\n~~~\nb\n\nTri\n'''\nc", ["one", "two", "tri"]),
        ("a.rst", "A\n-\na\n\nB\n=\nb\n\nC\n^\nc\n\nD\n-\nd\n\nE\n^\ne", [*"abcde"]),
        ("a.rst", "One\n===\n::\n\n  No\n  ==\n\n.. note::\n\n   No\n   --\n\n----\n\nb", ["one"]),
        ("a.rst", "One\n===\n\n=== ===\nno  no\n=== ===\n\n..\n  No\n  ==", ["one"]),
        ("a.rst", ":mod:`os` and ``x_y``, `Z <http://z>`_\n" + "=" * 50 + "\na", ["os-and-x_y-z"]),
        ("a.adoc", "= Book\na\n\n== One ==\n----\n== no\n----\n=== Two\nb", ["book", "one", "two"]),
        ("a.asc", "== One\n====\n== no\n\n----\n====\n----\n====\n\n== Two\nb", ["one", "two"]),
        ("a.asciidoc", "== One\na\n== no\n\n[discrete]\n== no\n\n////\n== no\n////", ["one"]),
        ("a.adoc", "Older\n=====\na\n\n## Marked\nb\n\n|===\n== no\n|===", ["older", "marked"]),
        ("a.adoc", "== _On_ `git_x`(((index))) link:x[Y]\na", ["on-git_x-y"]),
        ("a.tex", "\\chapter{A}a\n\\section*[s]{B \\emph{x}}\nb\n\\paragraph{no}", ["a", "b-x"]),
        ("a.tex", "\\subsection{A}\n50\\% % \\section{no}\n\\subsubsection\n{B\nC}b", ["a", "b-c"]),
        ("a.tex", "\\section{A}\n\\begin{minted}{tex}\n\\section{no}\n\\end{minted}", ["a"]),
        ("a.tex", "\\def\\s{\\begin{x}\\section{no}}\n\\section{A}\\verb|%{|", ["_top", "a"]),
    ],
)
def test_each_language_has_its_own_headings(name, text, expected):
    assert slugs(text, name) == expected


@pytest.mark.parametrize(
    ("name", "second"),
    [
        ("a.rst", ".. _two:\n\nTwo\n===\nb"),
        ("a.adoc", "[[two]]\n[appendix]\n== Two\nb"),
        ("a.tex", "\\chapter{Empty}\n\\label{e}\n\\section{Two}\nb"),
    ],
)
def test_a_label_goes_with_its_heading(name, second):
    assert texts(f"a\n\n{second}\n", name) == {"_top": "a", "two": second}


@pytest.mark.parametrize("name", ["a.txt", "a.org", "README", "a.docx"])
def test_any_other_kind_of_file_is_refused(name):
    with pytest.raises(DogError, match=f"{name} is none of them"):
        slugs("# One\na", name)


def test_a_long_page_has_all_of_its_sections():
    text = "Title\n=====\n\n- So::\n\n    No\n    ==\n\n" * 600
    sections = split_sections("a.rst", text)
    assert [section.first_line for section in sections] == list(range(1, 600 * 8, 8))


NOISE = st.text("#aé -_*=.:\t\x0c\x85\u2028\xa0<>|{}[]\\%`", max_size=6)
COMMON = ["", " ", "A", "  A", "===", "---", "----", "```", "- x"]
MARKUP = {
    "a.md": ["# A", "## A", "# A-1", "#", "+++", "> # Q", "[r]: /"],
    "a.mdx": ["# A", "  ## A", "<A>", "</A>", "{/*", "*/}", "import A from './a.mdx'"],
    "a.rst": ["=", "~~~~", "::", ".. _a:", ".. note::", ".. [1] a", "+---+", "| a |", "== =="],
    "a.adoc": ["= A", "== A", "[[a]]", ".A", "====", "--", "////", "ifdef::a[]", ":a: b"],
    "a.tex": ["\\section{A}", "\\section{", "}", "\\label{a}", "} \\chapter{B} b", "\\iffalse"],
}


@pytest.mark.parametrize("name", MARKUP)
@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.data())
def test_sections_hold_every_line_once_under_unique_slugs(name, data):
    lines = data.draw(st.lists(st.sampled_from(COMMON + MARKUP[name] * 2) | NOISE, max_size=14))
    sections = split_sections(name, "\n".join(lines))
    covered = [n for section in sections for n in range(section.first_line - 1, section.last_line)]
    filled = [number for number, line in enumerate(lines) if line.strip()]
    assert [number for number in covered if lines[number].strip()] == filled
    assert all({section.first_line - 1, section.last_line - 1} <= {*filled} for section in sections)
    assert len({section.slug for section in sections} - {""}) == len(sections)


def test_restructured_text_with_no_blank_line_past_the_limit():
    with pytest.raises(DogError, match=r"a\.rst is too large: .* 20,000 lines with no blank"):
        split_sections("a.rst", "=\n" * 20_001)
