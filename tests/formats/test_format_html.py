from base64 import b64encode

import pytest
from document_files import RED, colour, png
from hypothesis import given, settings
from hypothesis import strategies as st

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
        ("<table><tr><th>a<th><p>b\n<tr><td>1<td>2\n</table>", "| a | b\n| 1 | 2"),
        ("<pre><code>if a:\n    b</code></pre>", "```if a:\n    b```"),
        ("a<script>x<y</script><style>p{}</style><!-- c --><template>t</template>b", "ab"),
        ('<p hidden>a<p style="display: none">b<p>c', "c"),
        ('<body style="visibility:hidden">a', "a"),
    ],
)
def test_what_a_reader_sees(source, text):
    assert page(source).text == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_as_windows_saves_it(encoding):
    document = convert("a.htm", "<p>\r\nGröße 大</p>".encode(encoding))
    assert (document.unit, document.pages[0].text) == ("line", "\nGröße 大")


@pytest.mark.parametrize(
    ("source", "gap"),
    [
        ("<img src=a.png>", "links to"),
        ("<video src=a.mp4></video>", "not played"),
        ("<iframe src=a.html></iframe>", "Embedded pages"),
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


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=20))
def test_every_word_is_on_its_source_line(pieces):
    source = "".join(f"{piece}w{number}." for number, piece in enumerate(pieces))
    lines = page(source).text.split("\n")
    for number in range(len(pieces)):
        assert f"w{number}." in lines[source.partition(f"w{number}.")[0].count("\n")]
