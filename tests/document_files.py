"""Small files of each format, built for the tests."""

from importlib import import_module
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pptx
import pytest
from PIL import Image
from pptx.dml.color import RGBColor

from pytest_dog.formats import libreoffice

# pytester forgets what a run in this process imported, and their libraries cannot be loaded twice.
for converter in ("docx", "notebook", "pptx"):
    import_module(f"pytest_dog.formats.{converter}")

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
HELVETICA = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"

needs_libreoffice = pytest.mark.skipif(not libreoffice.find(), reason="needs soffice (LibreOffice)")


def hide_libreoffice(monkeypatch):
    monkeypatch.setenv("PATH", "")
    if libreoffice.find():
        pytest.skip("LibreOffice is found here without PATH")


def saved(thing, *args, **options):
    thing.save(file := BytesIO(), *args, **options)
    return file.getvalue()


def png(colour=RED, size=(40, 30)):
    return saved(Image.new("RGB", size, colour), "PNG")


def opened(picture):
    image = Image.open(BytesIO(picture.data))
    assert Image.MIME[image.format] == picture.media_type
    return image


def colour(picture, x=0.5, y=0.5):
    """The colour at a place, rid of JPEG's noise."""
    image = opened(picture).convert("RGB")
    pixel = image.getpixel((int(image.width * x), int(image.height * y)))
    return tuple(255 * round(channel / 255) for channel in pixel)


def text(words):
    return f"BT /F1 12 Tf 20 100 Td ({words}) Tj ET"


def stream(content, facts=""):
    return f"<<{facts}/Length {len(content)}>>\nstream\n{content}\nendstream"


def pdf(*contents, page="", resources="", font=HELVETICA, extra=(), trailer="", catalog=""):
    """A page for each content stream. The `extra` objects are numbered from 4."""
    first = 4 + len(extra)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(contents)))
    objects = [f"<</Type/Catalog/Pages 2 0 R{catalog}>>"]
    objects += [f"<</Type/Pages/Count {len(contents)}/Kids[{kids}]>>", font, *extra]
    for content in contents:
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents {len(objects) + 2} 0 R"
            f"/Resources<</Font<</F1 3 0 R>>{resources}>>{page}>>"
        )
        objects.append(stream(content))
    body, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R{trailer}>>\nstartxref\n{len(body)}\n"
    return (body + table + end + "%%EOF\n").encode("latin-1")


def deck(*titles):
    presentation = pptx.Presentation()
    for title in titles:
        presentation.slides.add_slide(presentation.slide_layouts[5]).shapes.title.text = title
    return presentation


def paint(slide, colour):
    slide.background.fill.solid()
    slide.background.fill.fore_color.rgb = RGBColor(*colour)


def word(body, *, links="", parts=None):
    """A Word file whose body is this XML."""
    namespaces = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
        'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
        f'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:r="{RELATIONSHIPS}"'
    )
    trees = {"document": f"<w:body>{body}</w:body>", **(parts or {})}
    return patched(
        saved(docx.Document()),
        {
            "word/_rels/document.xml.rels": ("</Relationships>", links + "</Relationships>"),
            **{f"word/{n}.xml": f"<w:{n} {namespaces}>{xml}</w:{n}>" for n, xml in trees.items()},
        },
    )


def run(words, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{words}</w:t></w:r>'


def link(link_id, kind, target, mode="Internal"):
    return (
        f'<Relationship Id="{link_id}" Type="{RELATIONSHIPS}/{kind}" '
        f'Target="{target}" TargetMode="{mode}"/>'
    )


def patched(archive, changes):
    """The archive with each named entry written anew, or edited by an (old, new) pair."""
    with ZipFile(BytesIO(archive)) as source:
        entries = {name: source.read(name) for name in source.namelist()}
    for name, change in changes.items():
        if isinstance(change, tuple):
            old, new = (side.encode() for side in change)
            assert old in entries[name]
            entries[name] = entries[name].replace(old, new)
        else:
            entries[name] = change
    with ZipFile(file := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as target:
        for name, content in entries.items():
            target.writestr(name, content)
    return file.getvalue()
