from concurrent.futures import ThreadPoolExecutor

import pytest
from document_files import BLUE, HELVETICA, colour, opened, pdf, stream, text

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert, page_digests

FILLED = "0 0 1 rg 0 0 200 200 re f"


def digests(*contents, **options):
    return page_digests("a.pdf", pdf(*contents, **options))


def test_each_page_has_its_text_and_picture_and_one_without_text_says_so():
    document = convert("a.PDF", pdf(text("First"), FILLED, ""))
    first, drawn, blank = document.pages
    assert document.unit == "page"
    assert (first.text, first.gaps, blank.gaps) == ("First", (), ())
    assert colour(drawn.pictures[0]) == BLUE
    assert "no text layer" in drawn.gaps[0]


@pytest.mark.parametrize(
    ("settings", "is_hidden"), [("/OFF[4 0 R]", True), ("/BaseState/OFF", True), ("/OFF[]", False)]
)
def test_a_layer_that_the_picture_lacks_is_a_gap(settings, is_hidden):
    data = pdf(
        f"/OC /L BDC {FILLED} {text('Draft')} EMC",
        resources="/Properties<</L 4 0 R>>",
        extra=["<</Type/OCG/Name(Notes)>>"],
        catalog=f"/OCProperties<</OCGs[4 0 R]/D<<{settings}>>>>",
    )
    [page] = convert("a.pdf", data).pages
    assert page.text == "Draft"
    assert (colour(page.pictures[0]) != BLUE) == is_hidden
    assert ["hidden layer" in gap for gap in page.gaps] == [True] * is_hidden


def test_a_page_is_the_same_wherever_it_stands():
    one, two = text("One"), text("Two")
    assert convert("a.pdf", pdf(one, two)).pages == convert("b.pdf", pdf(two, one)).pages[::-1]


def test_links_comments_and_videos():
    notes = (
        "/Annots[<</Subtype/Link/Rect[0 0 9 9]/A<</S/URI/URI(https://example.com/a)>>>>"
        "<</Subtype/Text/Rect[0 0 9 9]/Contents(Check this)>><</Subtype/Movie/Rect[0 0 9 9]>>]"
    )
    [page] = convert("a.pdf", pdf(text("Body"), page=notes)).pages
    assert page.text == "Body\n\n[link: https://example.com/a]\n[comment: Check this]"
    assert page.gaps == ("A video or sound is not played.",)


@pytest.mark.parametrize(
    ("drawn", "expected"),
    [
        ("(a replace-) Tj (ment) '", "a replace-\nment"),
        ("(10) Tj /F1 8 Tf 5 Ts (-6) Tj /F1 12 Tf 0 Ts ( m) Tj", "10^(-6) m"),
        ("(H) Tj /F1 8 Tf -2 Ts (2) Tj /F1 12 Tf 0 Ts (O) Tj", "H_2O"),
        ("(Big) Tj /F1 8 Tf ( small) Tj (below) '", "Big small\nbelow"),
        ("(90 now 60) Tj ET 20 103 37 0.6 re f BT", "~~90 now~~ 60"),
        ("(underlined) Tj ET 20 98 57 0.6 re f BT", "underlined"),
        ("(on a grid) Tj ET 0 103 200 0.6 re f BT", "on a grid"),
    ],
)
def test_what_only_the_layout_tells(drawn, expected):
    [page] = convert("a.pdf", pdf(f"BT /F1 12 Tf 14 TL 20 100 Td {drawn} ET")).pages
    assert (page.text, page.gaps) == (expected, ())


def test_text_that_a_reviewer_struck_out():
    note = (
        "/Annots[<</Subtype/StrikeOut/Rect[20 97 33 110]/QuadPoints[20 110 33 110 20 97 33 97]>>]"
    )
    assert convert("a.pdf", pdf(text("90 60"), page=note)).pages[0].text == "~~90~~ 60"


@pytest.mark.parametrize(("noise", "is_unread"), [(r"\1", False), (r"\1\3\4\5 \6\7", True)])
def test_a_few_garbled_characters_are_a_gap(noise, is_unread):
    [page] = convert("a.pdf", pdf(text("Much of this page is readable. " + noise))).pages
    assert ("garbled" in page.gaps[0], bool(page.unread)) == (True, is_unread)


def test_a_stamped_scan_is_unread_and_a_white_page_is_blank():
    scan = "q 200 0 0 200 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q " + text("Scanned")
    stamped, white = convert("a.pdf", pdf(scan, "1 g 0 0 200 200 re f")).pages
    assert ("may be a scan" in stamped.unread[0], white.gaps) == (True, ())


def test_a_poster_gives_a_modest_picture():
    poster = pdf(FILLED).replace(b"[0 0 200 200]", b"[0 0 14400 14400]")
    assert opened(convert("a.pdf", poster).pages[0].pictures[0]).size == (1400, 1400)


def test_threads_get_their_own_results():
    words = [f"Word{number}" for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        documents = pool.map(lambda word: convert("a.pdf", pdf(text(word))), words)
    assert [document.pages[0].text for document in documents] == words


@pytest.mark.parametrize("read", [convert, page_digests])
def test_too_many_pages(read):
    with pytest.raises(DogError, match=r"a\.pdf is too large: it has 1,001 pages, .* 1,000\."):
        read("a.pdf", pdf(*[""] * 1001))


@pytest.mark.parametrize("read", [convert, page_digests])
def test_encrypted(read):
    key = "<" + "ab" * 32 + ">"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O{key}/U{key}>>/ID[{key}{key}]"
    with pytest.raises(DogError, match=r"a\.pdf is encrypted\. Save a copy without a password"):
        read("a.pdf", pdf(text("Secret"), trailer=lock))


def test_digests_follow_pages_through_edits_moves_and_renumbering():
    one, two = digests(text("One"), text("Two"))
    moved = digests(text("New"), text("Two"), text("One"), extra=["(unused)"])
    assert moved[1:] == [two, one]
    assert len({*moved}) == 3


def test_a_digest_is_the_same_on_every_machine():
    assert digests(text("One")) == [
        "c368a6da453ebde67ad3984eb5995883d4f02a6ee5b2a7a361fcde7f7ecb578c"
    ]


def test_every_visible_change_changes_the_digest():
    def image(pixel):
        facts = "/Subtype/Image/Width 1/Height 1/BitsPerComponent 8/ColorSpace/DeviceGray"
        return digests("/I Do", resources="/XObject<</I 4 0 R>>", extra=[stream(pixel, facts)])

    def form(content):
        facts = "/Subtype/Form/BBox[0 0 200 200]"
        return digests("/X Do", resources="/XObject<</X 4 0 R>>", extra=[stream(content, facts)])

    one = text("One")
    variants = [
        digests(one),
        digests(text("Ono")),
        digests(one.replace("100", "101")),
        digests("1 0 0 rg " + one),
        digests(one, font=HELVETICA.replace("Helvetica", "Courier")),
        digests(one, font=HELVETICA.replace(">>", "/Encoding<</Differences[79/Q]>>>>")),
        digests(one, page="/Rotate 90"),
        digests(one, page="/CropBox[0 0 50 50]"),
        *(digests(one, page=f"/Annots[<</Subtype/Text/Contents({c})>>]") for c in "ab"),
        *(digests("/G gs " + one, resources=f"/ExtGState<</G<</ca {a}>>>>") for a in (0, 1)),
        *(digests(f"BI /W 1 /H 1 /BPC 8 /CS /G ID {pixel} EI\n") for pixel in "ab"),
        *map(image, "ab"),
        *(form(text(word)) for word in "ab"),
    ]
    assert len({digest for [digest] in variants}) == len(variants)


def test_what_is_cropped_away_or_hidden_is_marked():
    drawn = text("Kept") + " BT /F1 12 Tf 20 10 Td (Cut off) Tj ET"
    facts = "/CropBox[0 80 200 200]/Annots[<</Subtype/FreeText/F 2/Rect[0 0 9 9]/Contents(Old)>>]"
    [page] = convert("a.pdf", pdf(drawn, page=facts)).pages
    assert page.text == "Kept\n[hidden: Cut off]\n\n[hidden: [text box: Old]]"
