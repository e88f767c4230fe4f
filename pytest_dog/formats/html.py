"""HTML: what a reader sees, with each word on the line that it has in the source."""

from pytest_dog.formats import html_source
from pytest_dog.formats.document import Document
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.html_text import HtmlReader


def convert(name: str, data: bytes) -> Document:
    is_xml = name.lower().endswith(".xhtml")
    source = html_source.decoded(name, data)
    draft = Draft()
    lines = HtmlReader(html_source.from_xml(source) if is_xml else source, draft).read(
        whole_page=True
    )
    # In a minified page a line number tells nothing, and the blocks are worth more.
    is_minified = lines.is_minified()
    draft.write(lines.by_block() if is_minified else lines.by_line())
    return Document((draft.page(),), None if is_minified else "line")
