from io import BytesIO

import docx
import pytest
from document_files import RED, colour, hide_libreoffice, link, needs_libreoffice, png, saved, word
from docx.enum.text import WD_BREAK

from pytest_dog.formats import convert


def run(words):
    return f'<w:r><w:t xml:space="preserve">{words}</w:t></w:r>'


def field(code, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{run(result)}{end}"


def test_without_libreoffice_there_is_all_the_text_but_no_pages(monkeypatch):
    hide_libreoffice(monkeypatch)
    source = docx.Document()
    source.add_heading("Überblick", 2)
    for style in ("List Number", "List Number", "List Bullet"):
        source.add_paragraph("Step", style)
    for number, cell in enumerate(source.add_table(2, 2)._cells):
        cell.text = f"c{number}"
    source.add_picture(BytesIO(png()))
    source.add_comment(source.add_paragraph("Claim").runs, "Source?")
    source.sections[0].header.paragraphs[0].text = "Draft"
    source.sections[0].footer.paragraphs[0].text = "Internal"
    document = convert("a.docx", saved(source))
    [page] = document.pages
    assert page.text.split("\n\n") == [
        "## Überblick",
        "1. Step",
        "2. Step",
        "- Step",
        "| c0 | c1 |\n| c2 | c3 |",
        "[picture 1: no alt text]",
        "Claim\n[comment 1] Source?",
        "[header]\nDraft",
        "[footer]\nInternal",
    ]
    assert (document.unit, colour(page.pictures[0])) == (None, RED)
    assert "LibreOffice is not installed" in page.gaps[0]


BOXED = f"<w:txbxContent><w:p>{run('Boxed')}</w:p></w:txbxContent>"
BOX = f"<w:pict><v:textbox>{BOXED}</v:textbox></w:pict>"
PARAGRAPHS = {
    "A[footnote 1]\n[footnote 1] Note": run("A") + '<w:r><w:footnoteReference w:id="5"/></w:r>',
    "[text box] Boxed": (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="v">{BOX}</mc:Choice>'
        f"<mc:Fallback>{BOX}</mc:Fallback></mc:AlternateContent></w:r>"
    ),
    "[deleted: old][inserted: new]": (
        f"<w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins>{run('new')}</w:ins>"
    ),
    "[hidden: psst]": "<w:r><w:rPr><w:vanish/></w:rPr><w:t>psst</w:t></w:r>",
    "Filled in": f"<w:sdt><w:sdtContent>{run('Filled in')}</w:sdtContent></w:sdt>",
    "[site](https://example.com/)": f'<w:hyperlink r:id="site">{run("site")}</w:hyperlink>',
    "site [link: https://example.com/]": field('HYPERLINK "https://example.com/"', "site"),
    "Table 3 on ‹page number›": field("REF t", "Table 3") + run(" on ") + field(" PAGE ", "7"),
    "[equation: (a)/(b)]": (
        "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num>"
        "<m:den><m:r><m:t>b</m:t></m:r></m:den></m:f></m:oMath>"
    ),
}


@pytest.mark.parametrize("expected", PARAGRAPHS)
def test_what_a_paragraph_can_hold(expected, monkeypatch):
    hide_libreoffice(monkeypatch)
    data = word(
        f"<w:p>{PARAGRAPHS[expected]}</w:p>",
        links=link("notes", "footnotes", "footnotes.xml")
        + link("site", "hyperlink", "https://example.com/", "External"),
        parts={"footnotes": f'<w:footnote w:id="5"><w:p>{run("Note")}</w:p></w:footnote>'},
    )
    assert convert("a.docx", data).pages[0].text == expected


def test_a_header_is_read_when_there_is_nothing_else(monkeypatch):
    hide_libreoffice(monkeypatch)
    source = docx.Document()
    source.sections[0].header.paragraphs[0].text = "Letterhead"
    assert convert("a.docx", saved(source)).pages[0].text == "[header]\nLetterhead"


@needs_libreoffice
def test_text_is_on_the_page_whose_picture_shows_it():
    source = docx.Document()
    source.add_paragraph("Same words")
    after_break = source.add_paragraph().add_run()
    after_break.add_break(WD_BREAK.PAGE)
    after_break.add_text("Same words")
    source.add_picture(BytesIO(png()), width=5_000_000, height=6_000_000)
    source.add_page_break()
    for number, row in enumerate(source.add_table(4, 1).rows):
        row.height, row.cells[0].text = 3_000_000, f"row {number}"
    document = convert("a.docx", saved(source))
    assert document.unit == "page"
    assert [page.text for page in document.pages] == [
        "Same words",
        "Same words\n\n[picture: no alt text]",
        "| row 0 |\n| row 1 |",
        "| row 2 |\n| row 3 |",
    ]
    assert [colour(page.pictures[0]) == RED for page in document.pages] == [0, 1, 0, 0]
