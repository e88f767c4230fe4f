from io import BytesIO

import docx
import pytest
from document_files import (
    RED,
    colour,
    hide_libreoffice,
    link,
    needs_libreoffice,
    png,
    run,
    saved,
    word,
)
from docx.enum.text import WD_BREAK

from pytest_dog.formats import convert

UP, DOWN = (f'<w:vertAlign w:val="{way}script"/>' for way in ("super", "sub"))


def field(code, result=None, form=""):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{step}"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
        for step in ("begin", "separate", "end")
    )
    saved = "" if result is None else separate + run(result)
    return f"{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{saved}{end}"


@pytest.fixture
def read(monkeypatch):
    hide_libreoffice(monkeypatch)
    return lambda body, **more: convert("a.docx", word(body, **more)).pages[0]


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
    "10^6 m^(-2.5)": run("10") + run("6", UP) + run(" m") + run("-", UP) + run("2.5", UP),
    "H_2O, 1st": run("H") + run("2", DOWN) + run("O, 1") + run("st", UP),
    "10^3": run("10") + run("3", '<w:position w:val="8"/>'),
    "10^9": run("10") + run("9", '<w:rStyle w:val="Higher"/>'),
    "~~90~~ 60": run("9", "<w:dstrike/>") + "<w:proofErr/>" + run("0 ", "<w:strike/>") + run("60"),
    "on": run("on", '<w:strike w:val="0"/>'),
    "5 μm ≤": run("5 ")
    + run("m", '<w:rFonts w:ascii="Symbol"/>')
    + run("m ")
    + '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>',
    "✓[symbol: Wingdings 33]": "".join(
        f'<w:r><w:sym w:font="Wingdings" w:char="{code}"/></w:r>' for code in ("F0FC", "F021")
    ),
    "😊": '<w:r><e:symEx xmlns:e="urn:e" e:font="Segoe UI Emoji" e:char="1F60A"/></w:r>',
    "±": field('SYMBOL 177 \\f "Symbol"'),
    "[Your name]": field("MACROBUTTON NoMacro [Your name]"),
    "[drop-down: No]": field(
        "FORMDROPDOWN",
        form='<w:ddList><w:result w:val="1"/><w:listEntry w:val="Yes"/><w:listEntry w:val="No"/>'
        "</w:ddList>",
    ),
    "☒": field("FORMCHECKBOX", form="<w:checkBox><w:checked/></w:checkBox>"),
    "[placeholder: Pick one]": (
        f"<w:sdt><w:sdtPr><w:showingPlcHdr/></w:sdtPr><w:sdtContent>{run('Pick one')}"
        "</w:sdtContent></w:sdt>"
    ),
    "[placeholder: Type here]": (
        '<w:sdt><w:sdtPr><w:placeholder><w:docPart w:val="P"/></w:placeholder></w:sdtPr></w:sdt>'
    ),
    "A[footnote]*\n[footnote] Note": run("A")
    + '<w:r><w:footnoteReference w:customMarkFollows="1" w:id="5"/><w:t>*</w:t></w:r>',
    "[deleted: [text box] Boxed]": f"<w:del><w:r>{BOX}</w:r></w:del>",
    "[hidden: [text box] Boxed]": f"<w:r><w:rPr><w:vanish/></w:rPr>{BOX}</w:r>",
    "A\n[hidden: [text box] Boxed]": run("A")
    + f'<w:r><w:drawing><w:anchor><w:docPr hidden="1"/>{BOXED}</w:anchor></w:drawing></w:r>',
    "On ‹date›": run("On ") + "<w:r><w:dayLong/></w:r>",
    "Figure ‹number›": run("Figure ") + field("SEQ Figure"),
    "[table of contents: not filled in yet]": field("TOC"),
    "Intro": f'<w:fldSimple w:instr="TOC">{field("REF a", "Intro")}</w:fldSimple>',
    "a [link: https://example.com/]": field("HYPERLINK https://example.com/", "a"),
    "犬(いぬ)": (
        f"<w:r><w:ruby><w:rt>{run('いぬ')}</w:rt><w:rubyBase>{run('犬')}</w:rubyBase></w:ruby></w:r>"
    ),
}


@pytest.mark.parametrize("expected", PARAGRAPHS)
def test_what_a_paragraph_can_hold(expected, read):
    page = read(
        f"<w:p>{PARAGRAPHS[expected]}</w:p>",
        links=link("notes", "footnotes", "footnotes.xml")
        + link("prompts", "glossaryDocument", "glossaryDocument.xml")
        + link("site", "hyperlink", "https://example.com/", "External"),
        parts={
            "footnotes": f'<w:footnote w:id="5"><w:p>{run("Note")}</w:p></w:footnote>',
            "glossaryDocument": '<w:docParts><w:docPart><w:docPartPr><w:name w:val="P"/>'
            f"</w:docPartPr><w:docPartBody>{run('Type here')}</w:docPartBody></w:docPart>"
            "</w:docParts>",
            "styles": f'<w:style w:styleId="High"><w:rPr>{UP}</w:rPr></w:style>'
            '<w:style w:styleId="Higher"><w:basedOn w:val="High"/></w:style>',
        },
    )
    assert page.text == expected


def test_each_value_stands_under_its_heading(monkeypatch):
    hide_libreoffice(monkeypatch)
    source = docx.Document()
    table = source.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 1)).text = "a|b"
    for number, row in enumerate(table.rows):
        row.cells[2].text = str(number)
    assert convert("a.docx", saved(source)).pages[0].text.split("\n") == [
        r"| a\|b | [merged left] | 0 |",
        "| [merged up] | [merged left] | 1 |",
        "|  |  | 2 |",
    ]


def test_a_row_that_starts_late_and_one_that_is_deleted(read):
    settings = ('<w:gridBefore w:val="1"/>', "<w:del/>")
    rows = (
        f"<w:tr><w:trPr>{s}</w:trPr><w:tc><w:p>{run('a')}</w:p></w:tc></w:tr>" for s in settings
    )
    assert read(f"<w:tbl>{''.join(rows)}</w:tbl>").text == "|  | a |\n[deleted: | a |]"


ONE = '<w:start w:val="1"/>'


def numbering(inner, override=""):
    return (
        f'<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0">{ONE}<w:numFmt w:val="upperRoman"/>'
        f'<w:lvlText w:val="%1."/></w:lvl><w:lvl w:ilvl="1">{inner}<w:lvlText w:val="%1.%2"/>'
        '</w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/>'
        f'<w:lvlOverride w:ilvl="1">{override}</w:lvlOverride></w:num>'
    )


@pytest.mark.parametrize(
    ("inner", "override", "numbers"),
    [
        (f'{ONE}<w:numFmt w:val="lowerLetter"/>', "", "I. I.a II. II.a"),
        (f'{ONE}<w:numFmt w:val="decimalZero"/><w:lvlRestart w:val="0"/>', "", "I. I.01 II. II.02"),
        (f'{ONE}<w:numFmt w:val="lowerLetter"/><w:isLgl/>', "", "I. 1.1 II. 2.1"),
        (f'{ONE}<w:numFmt w:val="russianUpper"/>', "", "I. I.А II. II.А"),
        (
            '<w:start w:val="21"/><w:numFmt w:val="chineseCounting"/>',
            "",
            "I. I.二十一 II. II.二十一",
        ),
        ("", "", "I. I.0 II. II.0"),
        (ONE, '<w:startOverride w:val="5"/>', "I. I.5 II. II.5"),
    ],
)
def test_numbers(read, inner, override, numbers):
    item = '<w:p><w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="1"/></w:numPr></w:pPr>{}</w:p>'
    body = "".join(item.format(level, run("x")) for level in (0, 1, 0, 1))
    text = read(body, parts={"numbering": numbering(inner, override)}).text
    assert text.split()[::2] == numbers.split()


def test_a_style_has_the_level_that_names_it(read):
    parts = {
        "numbering": numbering(f'{ONE}<w:pStyle w:val="S"/>'),
        "styles": '<w:style w:styleId="S"><w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>'
        "</w:style>",
    }
    body = f'<w:p><w:pPr><w:pStyle w:val="S"/></w:pPr>{run("x")}</w:p>'
    assert read(body, parts=parts).text == "  I.1 x"


def test_a_paragraph_that_names_no_style_has_the_default_one(read):
    style = '<w:style w:type="paragraph" w:default="1" w:styleId="N"><w:rPr><w:strike/></w:rPr>'
    assert read(f"<w:p>{run('a')}</w:p>", parts={"styles": f"{style}</w:style>"}).text == "~~a~~"


@pytest.mark.parametrize(("setting", "marked"), [("strike", "~~a~~"), ("vanish", "[hidden: a]")])
def test_a_second_style_switches_a_toggle_back(read, setting, marked):
    styles = "".join(
        f'<w:style w:styleId="{name}"><w:rPr><w:{setting} w:val="{value}"/></w:rPr></w:style>'
        for name, value in {"P": 1, "On": 1, "Off": 0}.items()
    )
    runs = run("a", '<w:rStyle w:val="Off"/>') + run("b", '<w:rStyle w:val="On"/>')
    body = f'<w:p><w:pPr><w:pStyle w:val="P"/></w:pPr>{runs}</w:p>'
    assert read(body, parts={"styles": styles}).text == f"{marked}b"


@pytest.mark.parametrize("is_used", [True, False])
def test_the_first_pages_header_is_read_if_it_is_used(monkeypatch, is_used):
    hide_libreoffice(monkeypatch)
    source = docx.Document()
    source.sections[0].first_page_header.paragraphs[0].text = "Cover"
    source.sections[0].different_first_page_header_footer = is_used
    assert ("Cover" in convert("a.docx", saved(source)).pages[0].text) == is_used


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
