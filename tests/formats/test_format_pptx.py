from io import BytesIO

import pptx
import pytest
from document_files import (
    BLUE,
    GREEN,
    RED,
    colour,
    deck,
    hide_libreoffice,
    link,
    needs_libreoffice,
    paint,
    patched,
    png,
    saved,
)
from lxml.etree import SubElement
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.oxml.ns import qn

from pytest_dog.formats import convert, page_digests

BOX = (0, 0, 2_000_000, 1_000_000)


def figures(*values):
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", values)
    return data


def full_deck():
    presentation = deck("Plain", "Full")
    slide = presentation.slides[1]
    cells = slide.shapes.add_table(1, 2, *BOX).table.rows[0].cells
    cells[0].text, cells[1].text = "Größe", "大"
    box = slide.shapes.add_group_shape().shapes.add_textbox(*BOX)
    box.text = "Grouped"
    box.text_frame.paragraphs[0].runs[0].hyperlink.address = "https://example.com/"
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, figures(4.4, 2))
    picture = slide.shapes.add_picture(BytesIO(png()), *BOX)
    picture.element.xpath(".//p:cNvPr")[0].set("descr", "A red field")
    slide.notes_slide.notes_text_frame.text = "Pause here."
    return presentation


def digests(presentation):
    return page_digests("a.pptx", saved(presentation))


def test_all_of_a_slide_is_read_and_pictures_stand_in_for_a_rendering(monkeypatch):
    hide_libreoffice(monkeypatch)
    document = convert("a.pptx", saved(full_deck()))
    page = document.pages[1]
    assert document.unit == "slide"
    assert page.text.split("\n\n") == [
        "[title] Full",
        "[table]\n| Größe | 大 |",
        "[Grouped](https://example.com/)",
        "[chart]\nSeries (pie): Sales\n| North | 4.4 |\n| South | 2 |",
        "[picture 1: A red field]",
        "[speaker notes]\nPause here.",
    ]
    assert [(picture.label, colour(picture)) for picture in page.pictures] == [("picture 1", RED)]
    assert page.gaps == ("The slide's layout is not shown, as LibreOffice is not installed.",)


def slide_text(presentation, monkeypatch):
    hide_libreoffice(monkeypatch)
    return convert("a.pptx", saved(presentation)).pages[0].text


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        ({"baseline": "30000"}, "10^65"),
        ({"baseline": "-25%"}, "10_65"),
        ({"strike": "dblStrike"}, "10~~65~~"),
        ({"strike": "noStrike", "baseline": "0"}, "1065"),
    ],
)
def test_raised_lowered_and_struck_text(style, expected, monkeypatch):
    presentation = deck("10")
    for digit in "65":
        run = presentation.slides[0].shapes.title.text_frame.paragraphs[0].add_run()
        run.text = digit
        run.font._element.attrib.update(style)
    assert slide_text(presentation, monkeypatch) == f"[title] {expected}"


def test_bullets_and_numbers_come_from_the_template(monkeypatch):
    presentation = deck()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    slide.placeholders[1].text = "One\nTwo"
    assert slide_text(presentation, monkeypatch) == "- One\n- Two"
    style = slide.slide_layout.placeholders[1].element.xpath(".//a:lstStyle")[0]
    level = SubElement(style, qn("a:lvl1pPr"))
    SubElement(level, qn("a:buAutoNum"), type="alphaLcParenR")
    assert slide_text(presentation, monkeypatch) == "a) One\nb) Two"


def test_another_start_or_scheme_begins_a_new_sequence(monkeypatch):
    presentation = deck()
    body = presentation.slides.add_slide(presentation.slide_layouts[1]).placeholders[1]
    body.text = "\n".join("xxxxx")
    sequences = [("arabic", "1")] * 2 + [("arabic", "7")] * 2 + [("alphaLc", "7")]
    for paragraph, (scheme, start) in zip(body.element.xpath(".//a:p"), sequences, strict=True):
        settings = paragraph.get_or_add_pPr()
        SubElement(settings, qn("a:buAutoNum"), type=f"{scheme}Period", startAt=start)
    assert slide_text(presentation, monkeypatch).split()[::2] == ["1.", "2.", "7.", "8.", "g."]


def test_a_covered_cell_hides_its_text(monkeypatch):
    presentation = deck("")
    table = presentation.slides[0].shapes.add_table(2, 2, *BOX).table
    table.cell(0, 0).merge(table.cell(1, 1))
    table.cell(0, 0).text, table.cell(0, 1).text = "All", "Covered"
    assert slide_text(presentation, monkeypatch).split("\n")[1:] == [
        "| All | [merged left] |",
        "| [merged up] | [merged left] |",
    ]


@pytest.mark.parametrize(("code", "shown"), [("0%", "25%"), ("h:mm", "6:00:00"), ('0"d%"', "0.25")])
def test_a_charts_numbers_are_read_in_their_format(code, shown, monkeypatch):
    data = CategoryChartData(number_format=code)
    data.categories = ["North"]
    data.add_series("Share", [0.25])
    presentation = deck("")
    presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data)
    assert slide_text(presentation, monkeypatch).endswith(f"| North | {shown} |")


def test_smartart_keeps_its_order_and_ranks(monkeypatch):
    hide_libreoffice(monkeypatch)
    names = ("Clerk", "Chief", "Deputy")
    points = (f'<pt modelId="{n}"><t><p><r><t>{n}</t></r></p></t></pt>' for n in names)
    ranks = '<cxn srcId="Chief" destId="Clerk" srcOrd="1"/><cxn srcId="Chief" destId="Deputy"/>'
    frame = (
        '<p:graphicFrame><a:graphic><a:graphicData><relIds r:dm="d"/></a:graphicData></a:graphic>'
        "</p:graphicFrame></p:spTree>"
    )
    changes = {
        "ppt/d.xml": f"<m><ptLst>{''.join(points)}</ptLst><cxnLst>{ranks}</cxnLst></m>",
        "ppt/slides/slide1.xml": ("</p:spTree>", frame),
        "ppt/slides/_rels/slide1.xml.rels": (
            "</Rel",
            link("d", "diagramData", "../d.xml") + "</Rel",
        ),
    }
    [page] = convert("a.pptx", patched(saved(deck("")), changes)).pages
    assert page.text == "[diagram]\nChief\n  Deputy\n  Clerk"


def test_a_video_and_an_unreadable_picture_are_gaps(monkeypatch):
    hide_libreoffice(monkeypatch)
    presentation = full_deck()
    presentation.slides[0].shapes.add_movie(BytesIO(b"film"), *BOX, mime_type="video/mp4")
    data = patched(saved(presentation), {"ppt/media/image1.png": b"not a picture"})
    first, second = convert("a.pptx", data).pages
    assert "A video or sound is not played." in first.gaps
    assert "Picture 1 is not shown: it is in no known picture format." in second.gaps


@needs_libreoffice
def test_pictures_stay_with_their_slides_past_a_hidden_one():
    presentation = deck("Red", "Green", "Blue")
    for slide, background in zip(presentation.slides, (RED, GREEN, BLUE), strict=True):
        paint(slide, background)
    presentation.slides[1].element.set("show", "0")
    for slide, font in zip(presentation.slides, ("Arial", "Arial", "No Such Font"), strict=True):
        slide.shapes.title.text_frame.paragraphs[0].runs[0].font.name = font
    pages = convert("a.pptx", saved(presentation)).pages
    assert [colour(page.pictures[0]) for page in pages] == [RED, GREEN, BLUE]
    assert ["[hidden slide" in page.text for page in pages] == [False, True, False]
    assert pages[0].gaps == ()
    assert "font that is not installed" in pages[2].gaps[0]


def test_a_slide_number_is_in_neither_text_nor_digest(monkeypatch):
    hide_libreoffice(monkeypatch)

    def numbered(number):
        field = f'<a:fld id="{{{number}}}" type="slidenum"><a:t>{number}</a:t></a:fld></a:p>'
        return patched(saved(deck("Page ")), {"ppt/slides/slide1.xml": ("</a:p>", field)})

    assert convert("a.pptx", numbered(7)).pages[0].text == "[title] Page ‹slide number›"
    assert page_digests("a.pptx", numbered(7)) == page_digests("a.pptx", numbered(8))


def test_digests_survive_a_reorder_a_new_slide_and_saving_again():
    presentation = full_deck()
    plain, full = presentation.slides
    plain.shapes.title.click_action.target_slide = full
    before = digests(presentation)
    presentation = pptx.Presentation(BytesIO(saved(presentation)))
    presentation.slides.add_slide(presentation.slide_layouts[1])
    order = presentation.slides.element
    order[:] = order[::-1]
    assert digests(pptx.Presentation(BytesIO(saved(presentation))))[:0:-1] == before


def test_a_digest_is_the_same_on_every_machine():
    assert digests(deck("One")) == [
        "9d45f58d653ff4b02d12f9331b10ffd82621a041a508ce3a9b4d6ae9f6228ddf"
    ]


EDITS = {
    "text": lambda slide: setattr(slide.shapes.title, "text", "Other"),
    "position": lambda slide: setattr(slide.shapes[1], "left", 5),
    "background": lambda slide: paint(slide, RED),
    "notes": lambda slide: setattr(slide.notes_slide.notes_text_frame, "text", "Other"),
    "chart": lambda slide: slide.shapes[3].chart.replace_data(figures(4.4, 3)),
    "hiding": lambda slide: slide.element.set("show", "0"),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_only_its_slide(edit):
    presentation = full_deck()
    EDITS[edit](presentation.slides[1])
    before, after = digests(full_deck()), digests(presentation)
    assert (before[0] == after[0], before[1] == after[1]) == (True, False)


@pytest.mark.parametrize(
    ("part", "change", "kept"),
    [
        ("media/image1.png", png(BLUE), [True, False]),
        ("slideLayouts/slideLayout2.xml", ("<a:bodyPr/>", '<a:bodyPr rot="9"/>'), [True, True]),
        ("slideLayouts/slideLayout6.xml", ("<a:bodyPr/>", '<a:bodyPr rot="9"/>'), [False, False]),
        ("slideMasters/slideMaster1.xml", ('sz="4400"', 'sz="900"'), [False, False]),
        ("theme/theme1.xml", ("Calibri", "Impact"), [False, False]),
        ("presentation.xml", ('cx="9144000"', 'cx="8000000"'), [False, False]),
    ],
    ids=["picture", "unused layout", "layout", "master", "theme", "size"],
)
def test_a_shared_part_changes_the_slides_that_show_it(part, change, kept):
    data = saved(full_deck())
    after = page_digests("a.pptx", patched(data, {f"ppt/{part}": change}))
    assert [digest in after for digest in page_digests("a.pptx", data)] == kept


def test_ids_that_libreoffice_renumbers_do_not_count():
    presentation = deck()
    slide = presentation.slides.add_slide(presentation.slide_layouts[1])
    before = digests(presentation)
    for holder in (slide, slide.slide_layout):
        holder.element.xpath(".//p:ph[@idx='1']")[0].set("idx", "77")
        holder.element.xpath(".//p:cNvPr[@id='2']")[0].set("id", "1")
    assert digests(presentation) == before
    slide.element.xpath(".//p:ph[@idx='77']")[0].set("idx", "10")
    assert digests(presentation) != before


@pytest.mark.parametrize(
    ("left", "text"),
    [(-3_000_000, "[hidden shape: Old]"), (-1_000_000, "Old"), (10_000_000, "[hidden shape: Old]")],
)
def test_a_shape_beside_the_slide_is_hidden(monkeypatch, left, text):
    hide_libreoffice(monkeypatch)
    presentation = deck("")
    presentation.slides[0].shapes.add_textbox(left, *BOX[1:]).text = "Old"
    assert convert("a.pptx", saved(presentation)).pages[0].text == text


def test_a_title_of_a_chart_that_nobody_filled_in(monkeypatch):
    hide_libreoffice(monkeypatch)
    presentation, data = deck(""), figures(1, 2)
    data.add_series("Costs", (3, 4))
    presentation.slides[0].shapes.add_chart(XL_CHART_TYPE.LINE, *BOX, data).chart.has_title = True
    assert "[placeholder: Chart Title]" in convert("a.pptx", saved(presentation)).pages[0].text
