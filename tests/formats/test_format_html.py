from base64 import b64encode

import pytest
from document_files import RED, colour, png
from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert


def page(source):
    return convert("a.html", source.encode()).pages[0]


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<h2>A  <em>b</em>c</h2>", "## A bc"),
        ("<p>One<p>Two<br>Three", "One ¶ Two ¶ Three"),
        ('See <a href="/x?a=1&amp;b">R&amp;D</a>.', "See [R&D](/x?a=1&b)."),
        ('<img src="a.png" alt="A dog">', "[picture: A dog](a.png)"),
        ('<img src="a.png">', "[picture: no alt text](a.png)"),
        ("<ol start=3><li>a\n<li><p>b</ol><ul>\n<li>c", "3. a\n4. b\n- c"),
        ("<table><tr><th>a<th><p>b\n<tr><td>1<td>2\n</table>", "| a | b |\n| 1 | 2 |"),
        ("<pre><code>if a:\n    b</code></pre>", "```if a:\n    b```"),
        ("a<script>x<y</script><style>p{}</style><!-- c --><template>t</template>b", "ab"),
        ('<p hidden>a<p style="display: none">b<p>c', "c"),
        ('<body style="visibility:hidden">a', "a"),
        ("<div role=tabpanel hidden>Yarn</div>", "[hidden: Yarn]"),
        ("<p hidden>Thanks</p><script>show()</script>", "[hidden: Thanks]"),
        ("10<sup>6</sup> m<sup>-2</sup> H<sub>2</sub>O 1<sup>st</sup>", "10^6 m^(-2) H_2O 1st"),
        ("<style>.c{vertical-align:super}</style>10<span class=c>6</span>", "10^6"),
        ("<style>i,.o{text-decoration:line-through}</style><b class=o>90 </b>60", "~~90~~ 60"),
        ('<b style="text-decoration-line: line-through"><s>9</s></b><ins>6', "~~9~~[inserted: 6]"),
        ('<style>p::before{content:"No\\74 e: "}p:after{content:"»"}</style><p>a', "Note: a"),
        ('<b style="display:block">a</b>b', "a ¶ b"),
        ("<x-y><template shadowrootmode=closed>Hi <slot></slot>!</template>Al</x-y>", "Hi Al!"),
        ("<ol type=i reversed><li>a<li value=9>b<li>c", "iii. a ¶ ix. b ¶ viii. c"),
        ("<ol type=A start=28><li>a\n<ul><li>b</ul></ol>", "AB. a\n  - b"),
        ("<select><option>a<option selected>b</select>", "[drop-down: ( ) a (•) b]"),
        ("<input type=checkbox checked>a<input type=password value=p>", "☒ a [input: password]"),
        (
            "<textarea placeholder=Why></textarea><meter value=2 max=5>",
            "[input: Why] [meter: 2 of 5]",
        ),
        ("<ruby>犬<rp>(<rt>いぬ<rp>)</ruby> <q>a</q>", "犬(いぬ) “a”"),
        ('<iframe srcdoc="<p>In&amp;amp;out">No frames</iframe>', "[iframe: In&out]"),
        ("<svg><text><![CDATA[a<b]]></text><text>c</text></svg>", "a<b c"),
        ("<style>ol{list-style:inside upper-roman}</style><ol type=a start=4><li>a", "IV. a"),
        ('<abbr title="Dog of goals">DoG</abbr>', "DoG [stands for: Dog of goals]"),
        (
            "<dialog>Sure?</dialog><dialog open>Yes</dialog><script></script>",
            "[hidden: Sure?] ¶ Yes",
        ),
        ('<img srcset="a.png 1x, b.png 2x" alt=A>', "[picture: A](a.png)"),
        (
            "<style>.o{text-decoration:line-through}a{text-decoration:none}</style><a class=o>9",
            "~~9~~",
        ),
        (
            "<style>@layer x{@media screen{i{vertical-align:sub}}}</style><i>2",
            "_2",
        ),
        ("<style>@layer base{sup{vertical-align:baseline;top:-.5em}}</style>10<sup>6", "10^6"),
        ("<style>del{text-decoration:none;background:red}</style><del>9</del> 6", "~~9~~ 6"),
        ("<style>@media print{i{vertical-align:sub}}</style><i>2", "2"),
        ("<table>Above<tr><td>a|b<td></table>", r"Above ¶ | a\|b |  |"),
    ],
)
def test_what_a_reader_sees(source, text):
    assert page(source).text == text


def test_a_drawing_is_a_gap_and_an_icon_is_not():
    assert page("<p>Plan<svg><path/></svg>").gaps
    assert page("<a href=big.svg><svg><text>Plan</text></svg></a>").gaps
    assert not page("<a href=/><svg><path/></svg>Home</a><button><svg/>Copy</button>").gaps


def test_a_request_to_turn_on_scripts_is_not_the_pages_text():
    assert page("<body><noscript>Enable scripts.</noscript><script src=app.js></script>").unread
    assert page("<div id=app>Loading…</div><script src=app.js></script>").unread


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ("<td rowspan=2>a<td>b\n<td>c", "| a | b |\n| [merged up] | c |"),
        ("<td>a<td rowspan=0>b\n<td>c", "| a | b |\n| c | [merged up] |"),
        ("<td colspan=2>a<td>b\n<td>c<td>d<td>e", "| a | [merged left] | b |\n| c | d | e |"),
        ("<td colspan=999>a\n<td>b<td>c", "| a | [merged left] |\n| b | c |"),
        ("<td rowspan=2>a<tbody>\n<td>b", "| a |\n| b |"),
    ],
)
def test_each_value_stands_under_its_heading(rows, text):
    assert page("<table><tr>" + rows.replace("\n", "\n<tr>")).text == text


def test_merged_cells_past_the_limit():
    with pytest.raises(DogError, match=r"a\.html is too large: its merged cells .* 1,000,000"):
        page("<table><tr><td colspan=1000 rowspan=0>" + "<tr><td>" * 1001)


@pytest.mark.parametrize(
    ("limit", "said"), [("MOST_TRIES", "times its elements"), ("MOST_MATCHES", "match over 99")]
)
def test_style_rules_past_a_limit(monkeypatch, limit, said):
    monkeypatch.setattr(f"pytest_dog.formats.html_styles.{limit}", 99)
    with pytest.raises(DogError, match=rf"a\.html is too large: its style rules {said}"):
        page(f"<style>{'b{display:block}' * 10}</style>" + "<b></b>" * 10)


@pytest.mark.parametrize("unclosed", ["<div>", "<x-y><template shadowrootmode=open>"])
def test_shadow_dom_past_the_limit(unclosed):
    with pytest.raises(DogError, match="shadow DOM, and over 400 levels"):
        page(unclosed * 600 + "<x-y><template shadowrootmode=open>a")


def test_xhtml_is_read_as_xml():
    source = (
        '<html><head><title/><script src="a.js"/></head><body>\n<p>a&nbsp;<![CDATA[<b>]]><br/>'
        '<m:math xmlns:m="urn:m"><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math></p>'
    )
    assert convert("a.xhtml", source.encode()).pages[0].text == "\na\xa0<b> ¶ [equation: x^(2)]"


@pytest.mark.parametrize(
    ("head", "encoding", "words"),
    [
        ("<meta charset=iso-8859-1>", "cp1252", "“café”"),
        ('<meta http-equiv=Content-Type content="text/html; charset=Shift_JIS">', "cp932", "犬①"),
        ('<?xml version="1.0" encoding="ISO-8859-2"?>', "iso8859-2", "żółć"),
        ("<meta charset=windows-1252>", "utf-8-sig", "café"),
        ("<meta charset=utf-16>", "utf-8", "café"),
    ],
)
def test_a_declared_encoding(head, encoding, words):
    assert convert("a.html", f"{head}<p>{words}".encode(encoding)).pages[0].text == words


@pytest.mark.parametrize("head", ["", "<meta charset=utf-8>"])
def test_an_encoding_is_not_guessed(head):
    with pytest.raises(DogError, match=r"a\.html is not UTF-8.*<meta charset>"):
        convert("a.html", f"{head}<p>café".encode("cp1252"))


@pytest.mark.parametrize("tag", ["<div>", "<b>", "<table><td>", "<a ", "<!--"])
def test_tags_that_are_never_closed(tag):
    assert page("Word" + tag * 3000).text.startswith("Word")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    document = convert("a.htm", "<p>\r\nGröße 大</p>".encode(encoding))
    assert (document.unit, document.pages[0].text) == ("line", "\nGröße 大")


@pytest.mark.parametrize(
    ("source", "gap"),
    [
        ("<link rel=stylesheet href=a.css>", "Style sheets"),
        ("<video src=a.mp4></video>", "not played"),
        ("<iframe src=a.html></iframe>", "Embedded pages"),
        ("<svg><path d='M0 0h9'/></svg>", "SVG drawings"),
        ("<div hidden>a</div>", "hides"),
        ("<div id=app></div><script src=app.js></script>", "Scripts are not run"),
    ],
)
def test_gaps(source, gap):
    [said] = page(source).gaps
    assert gap in said


def test_an_inline_picture_is_shown():
    shown = page(f'<img alt="Red" src="data:image/png;base64,{b64encode(png()).decode()}">')
    assert (shown.text, colour(shown.pictures[0]), shown.gaps) == ("[picture 1: Red]", RED, ())


def test_a_minified_page_has_a_block_a_line_and_promises_no_line_numbers():
    document = convert("a.html", b"<p>Some words.</p>" * 300)
    assert (document.unit, document.pages[0].text) == (None, "\n".join(["Some words."] * 300))


MARKUP = [
    "\n",
    "<p>",
    "</p>",
    "<pre>",
    "</pre>",
    "<li>",
    "<td>",
    "<br>",
    "<a\nhref='a\nb'>",
    "</a>",
]
MARKUP += ["<!--\n-->", "<script>\n</script>", "&#10;", "&NewLine;", "<img alt='a\nb'>", "\x0c"]
MARKUP += ["<table>", "</table>", "<tr>", "</x\n>", "</body>", "<textarea>\n</textarea>", "<b\n>"]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=20))
def test_every_word_is_on_its_source_line(pieces):
    source = "".join(f"{piece}w{number}." for number, piece in enumerate(pieces))
    lines = page(source).text.split("\n")
    for number in range(len(pieces)):
        assert f"w{number}." in lines[source.partition(f"w{number}.")[0].count("\n")]
