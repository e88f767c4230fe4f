import subprocess
import sys
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from document_files import deck, patched, pdf, png, saved, text, word

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert, converter, is_converted, page_digests

FILES = {
    "é a.pdf": lambda: pdf(text("One")),
    "é a.pptx": lambda: saved(deck("One")),
    "é a.docx": lambda: word("<w:p/>"),
    "é a.ipynb": lambda: b'{"nbformat": 4, "cells": []}',
    "é a.png": png,
}


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_which_files_are_converted():
    assert all(map(is_converted, [*FILES, "docs/A.HTML", "a.b.JPG"]))
    assert not any(map(is_converted, ["a.md", "a.svg", "pdf", "a.pdf/notes", "a.pdf.txt"]))


def test_formats_have_converters_of_their_own():
    assert len({converter(name) for name in FILES}) == len(FILES)


def test_naming_a_converter_imports_none():
    result = python(
        "import sys; from pytest_dog.formats import converter\n"
        "print(converter('a.pptx'), converter('a.pdf'))\n"
        "assert not {'PIL', 'lxml', 'pypdfium2', 'pdfminer'} & sys.modules.keys()"
    )
    assert result.returncode == 0, result.stderr
    assert "pypdfium2 " in result.stdout


def test_without_the_extra_html_is_read_and_pdf_names_the_mend():
    result = python(
        "import sys; sys.modules.update(dict.fromkeys(['PIL', 'lxml', 'pypdfium2']))\n"
        "from pytest_dog.formats import convert\n"
        "print(convert('a.html', b'<p>Read').pages[0].text); convert('a.pdf', b'')"
    )
    assert result.stdout == "Read\n"
    assert "DogError: Reading a.pdf needs the `documents` extra" in result.stderr


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("share", [0, 0.5])
def test_an_empty_or_cut_off_file_is_damaged(name, share):
    data = FILES[name]()
    with pytest.raises(DogError, match=f"{name} is damaged, or is not .*Save or export it again"):
        convert(name, data[: int(len(data) * share)])


def test_a_deck_under_a_word_name():
    with pytest.raises(DogError, match="is not a Word file"):
        convert("a.docx", saved(deck("One")))


@pytest.mark.parametrize("name", ["a.docx", "a.pptx"])
def test_an_encrypted_office_file(name):
    with pytest.raises(DogError, match=f"{name} is encrypted.*without a password"):
        convert(name, bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504))


def test_an_archive_that_unpacks_past_the_limit():
    file = BytesIO(saved(deck("One")))
    with ZipFile(file, "a", ZIP_DEFLATED) as archive:
        archive.writestr("film.mp4", b"")
        archive.getinfo("film.mp4").file_size = 256 << 20
    for read in (convert, page_digests):
        with pytest.raises(DogError, match=r"a\.pptx is too large: it unpacks .* 256 MiB"):
            read("a.pptx", file.getvalue())


def test_xml_entities_are_refused():
    entity = '<!DOCTYPE d [<!ENTITY e "text">]><w:document '
    data = patched(word("<w:p>&e;</w:p>"), {"word/document.xml": ("<w:document ", entity)})
    with pytest.raises(DogError, match="declares a document type"):
        convert("a.docx", data)


@pytest.mark.parametrize("name", ["a.docx", "a.md"])
def test_only_pdf_and_decks_split_by_page(name):
    with pytest.raises(DogError, match=f"{name} is neither. Export it as PDF"):
        page_digests(name, b"")
