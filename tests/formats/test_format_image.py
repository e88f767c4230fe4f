import random

import pytest
from document_files import BLUE, RED, WHITE, colour, opened, png, saved
from PIL import Image

from pytest_dog.core.errors import DogError
from pytest_dog.formats import convert


def shown(image, kind="PNG", **options):
    [page] = convert(f"a.{kind.lower()}", saved(image, kind, **options)).pages
    return page


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO"])
def test_every_kind_becomes_png_or_jpeg(kind):
    [picture] = shown(Image.new("RGB", (32, 32), BLUE), kind).pictures
    assert picture.media_type in ("image/png", "image/jpeg")
    assert colour(picture) == BLUE


def test_a_photograph_is_turned_upright_and_loses_its_metadata():
    image = Image.new("RGB", (80, 40), BLUE)
    image.paste(RED, (0, 0, 40, 40))
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera"})
    [picture] = shown(image, "JPEG", exif=exif, comment="Camera").pictures
    assert (opened(picture).size, colour(picture, y=0.1)) == ((40, 80), RED)
    assert b"Camera" not in picture.data


@pytest.mark.parametrize(("ink", "ground"), [((0, 0, 0), WHITE), (WHITE, (0, 0, 0))])
def test_ink_on_a_transparent_ground_stays_visible(ink, ground):
    image = Image.new("RGBA", (40, 40), (*ink, 0))
    image.paste((*ink, 255), (10, 10, 30, 30))
    [picture] = shown(image).pictures
    assert (colour(picture), colour(picture, 0, 0)) == (ink, ground)


def test_sixteen_bit_greys_are_not_clipped_to_white():
    image = Image.new("I;16", (4, 4), 5000)
    image.putpixel((0, 0), 60000)
    [picture] = shown(image).pictures
    assert (colour(picture), colour(picture, 0, 0)) == ((0, 0, 0), WHITE)


def test_a_large_picture_is_made_modest():
    noise = Image.frombytes("L", (2000, 1000), random.Random(0).randbytes(2_000_000))
    page = shown(noise, "BMP")
    assert (opened(page.pictures[0]).size, page.gaps) == ((1568, 784), ())
    assert len(page.pictures[0].data) < 1_000_000


def test_lost_frames_and_lost_detail_are_gaps():
    first, second = (Image.new("RGB", (9, 9), ink) for ink in (RED, BLUE))
    assert "first frame" in shown(first, "GIF", save_all=True, append_images=[second]).gaps[0]
    assert "shrunk from 300×9000" in convert("a.png", png(size=(300, 9000))).pages[0].gaps[0]


@pytest.mark.parametrize("side", [8100, 14000])
def test_a_huge_picture_is_refused(side):
    with pytest.raises(DogError, match=r"a\.png is too large.*64 megapixels\. Scale it down"):
        shown(Image.new("1", (side, side)))
