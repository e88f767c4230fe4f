import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.formats.sections import Section, split_sections


def slugs(text):
    return [section.slug for section in split_sections(text)]


def test_every_level_and_style_of_heading_splits():
    assert split_sections("Intro\n\n# One\na\n\n\nTwo\n---\nb\n###### Six\nc\n") == [
        Section("_top", 1, "Intro"),
        Section("one", 3, "# One\na"),
        Section("two", 7, "Two\n---\nb"),
        Section("six", 10, "###### Six\nc"),
    ]


@pytest.mark.parametrize(
    "block",
    ["```\n# no\n```", "~~~\n# no", "    # no", "> # no", "- # no", "<!--\n# no\n-->", "#no"],
)
def test_what_only_looks_like_a_heading_does_not_split(block):
    assert slugs(f"# One\n\n{block}\n") == ["one"]


@pytest.mark.parametrize("front", ["---\n# comment\ntitle: A\n---", "+++\n# comment\na = 1\n+++"])
def test_front_matter_is_the_top(front):
    assert split_sections(f"{front}\n# One\na") == [
        Section("_top", 1, front),
        Section("one", 5, "# One\na"),
    ]


def test_an_opening_rule_is_not_front_matter():
    assert slugs("---\n\n# One\na\n\n---\n") == ["_top", "one"]


def test_a_heading_without_a_body_joins_the_next_or_stands_last():
    assert split_sections("\n# Book\n\n## One\na\n## End\n") == [
        Section("one", 2, "# Book\n\n## One\na"),
        Section("end", 6, "## End"),
    ]


def test_blank_text_has_no_sections():
    assert split_sections("") == split_sections(" \n\n") == []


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
    before, after = split_sections("# A\na\n\n# B\nb"), split_sections("# B\nb\n\n\n# A\na\n")
    assert [section.text for section in before] == [section.text for section in after[::-1]]


MARKUP = [
    "",
    " ",
    "# A",
    "## A",
    "# A-1",
    "#",
    "===",
    "---",
    "+++",
    "```",
    "> # Q",
    "- x",
    "[r]: /",
]
LINES = st.sampled_from(MARKUP) | st.text("#aé -_*\t\x0c\x85\u2028\xa0<>|", max_size=6)


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(LINES, max_size=14))
def test_sections_hold_every_line_once_under_unique_slugs(lines):
    sections = split_sections("\n".join(lines))
    covered = []
    for section in sections:
        own = section.text.split("\n")
        start = section.first_line - 1
        assert own == lines[start : start + len(own)]
        assert own[-1].strip()
        covered += [start + offset for offset, line in enumerate(own) if line.strip()]
    assert covered == [number for number, line in enumerate(lines) if line.strip()]
    assert len({section.slug for section in sections} - {""}) == len(sections)
