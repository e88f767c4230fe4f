import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO

import docx
import pytest
from document_files import RED, deck, link, needs_libreoffice, opened, patched, png, saved, word
from docx.oxml.shape import CT_Inline
from filelock import FileLock

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert, converter, libreoffice, page_digests

posix_only = pytest.mark.skipif(os.name != "posix", reason="the stand-in is a shell script")


@pytest.fixture
def site():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(png())

        def log_message(self, *_):
            server.requests.append(self.requestline)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def has_red(page):
    pixels = opened(page.pictures[0]).getcolors(1 << 24)
    return any(red > 200 and green < 60 for _, (red, green, _) in pixels)


@needs_libreoffice
def test_a_deck_loads_no_linked_picture(site, tmp_path):
    (local := tmp_path / "private.png").write_bytes(png(RED))
    presentation = deck("Served", "Local")
    for slide, address in zip(presentation.slides, (site.url, local.as_uri()), strict=True):
        [blip] = slide.shapes.add_picture(BytesIO(png()), 0, 0).element.xpath(".//a:blip")
        [embed] = blip.attrib
        kind = slide.part.rels[blip.attrib.pop(embed)].reltype
        blip.set(embed.replace("embed", "link"), slide.part.relate_to(address, kind, True))
    for page in convert("a.pptx", saved(presentation)).pages:
        assert "A picture is not shown, as the file does not hold it." in page.gaps
        assert not has_red(page)
    assert site.requests == []


@needs_libreoffice
def test_a_word_file_loads_no_linked_picture_text_or_template(site):
    inline = CT_Inline.new_pic_inline(1, "picture", "a.png", 999_999, 999_999)
    picture = inline.xml.replace("r:embed", "r:link")
    fields = "".join(
        f"<w:fldSimple w:instr='{code} \"{site.url}/{code}\" \\d'/>"
        for code in ("INCLUDEPICTURE", "INCLUDETEXT")
    )
    data = word(
        f'<w:p><w:r><w:drawing>{picture}</w:drawing></w:r>{fields}</w:p><w:altChunk r:id="chunk"/>',
        links=link("picture", "image", f"{site.url}/a.png", "External")
        + link("template", "attachedTemplate", f"{site.url}/a.dotx", "External")
        + link("chunk", "aFChunk", "chunk.html"),
    )
    data = patched(data, {"word/chunk.html": f'<html><img src="{site.url}/b.png"></html>'})
    [page] = convert("a.docx", data).pages
    assert (site.requests, has_red(page)) == ([], False)
    assert "A part that was inserted in another format is not shown." in page.gaps


@needs_libreoffice
def test_exporting_again_after_an_edit_keeps_the_other_pages_digests():
    def exported(*titles):
        data = libreoffice.to_pdf(libreoffice.find(), "a.pptx", ".pptx", saved(deck(*titles)))
        return page_digests("a.pdf", data)

    before, after = exported("One", "Two", "Three"), exported("Quiz jumps", "Three", "Two")
    assert after[:0:-1] == before[1:]
    assert after[0] not in before


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install(script, version="1.0"):
        (folder := tmp_path / version).mkdir()
        (folder / "bootstraprc").write_text(f"ProductKey=LibreOffice {version}\n")
        (folder / "soffice").write_text(f"#!/bin/sh\n{script}\n")
        (folder / "soffice").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))

    return install


@posix_only
def test_the_converter_names_libreoffice_without_starting_it(install, tmp_path):
    pdf = converter("a.pdf")
    for version in ("1.0", "2.0"):
        install(f": > '{tmp_path}/started'", version)
        assert converter("a.pptx").endswith(f"LibreOffice {version}")
    assert converter("a.pdf") == pdf
    assert not (tmp_path / "started").exists()


@posix_only
def test_a_failure_is_an_error_that_quotes_libreoffice(install):
    install("echo 'Error: source file could not be loaded'")
    with pytest.raises(DogError, match=r"render a\.docx \(Error: source file.*export it as PDF"):
        convert("a.docx", saved(docx.Document()))


@posix_only
def test_a_time_out_ends_the_launcher_and_its_child(install, tmp_path, monkeypatch):
    lock = tmp_path / "held"
    hold = f"import fcntl, time; f = open('{lock}', 'w'); fcntl.flock(f, 2); time.sleep(60)"
    install(f'"{sys.executable}" -S -c "{hold}" & wait')
    monkeypatch.setattr(libreoffice, "TIME_LIMIT", 1)
    with pytest.raises(DogError, match="it took over 1 seconds"):
        convert("a.docx", saved(docx.Document()))
    assert lock.exists()
    with FileLock(lock, timeout=10) as released:
        assert released.is_locked
