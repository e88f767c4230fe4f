"""Pictures, made fit to send: upright, opaque, PNG or JPEG, and of a modest size."""

from io import BytesIO

from PIL import Image, ImageChops, ImageOps, ImageStat, UnidentifiedImageError

from pytest_dog.formats.document import Document, Page, Picture, TooLarge

MAX_PIXELS = 64_000_000
LONGEST_EDGE = 1568
_LARGEST_PNG = 512 * 1024
_LEGIBLE_EDGE = 400
_TOO_MANY_PIXELS = f"it has more than {MAX_PIXELS // 1_000_000} megapixels"
# Some of Pillow's other readers start outside programs.
_READERS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP", "TIFF", "ICO")


def convert(name: str, data: bytes) -> Document:
    return Document((read("the image", data),), unit=None)


def read(label: str, data: bytes) -> Page:
    """A page that holds the picture in `data`, and says what was lost of it."""
    try:
        source = Image.open(BytesIO(data), formats=_READERS)
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise TooLarge(_TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise ValueError("it is in no known picture format") from None
    with source:
        width, height = source.size
        if width * height > MAX_PIXELS:
            raise TooLarge(_TOO_MANY_PIXELS)
        gaps = []
        # A camera's MPO file is one photograph and its previews.
        if getattr(source, "is_animated", False) and source.format != "MPO":
            gaps.append(f"Only the first frame of {label} is shown.")
        source.draft(None, (LONGEST_EDGE, LONGEST_EDGE))
        ImageOps.exif_transpose(source, in_place=True)
        image = _in_colour(source)
        image.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
        if min(image.size) < min(_LEGIBLE_EDGE, width / 2, height / 2):
            gaps.append(f"Detail is lost in {label}, which was shrunk from {width}×{height}.")
        picture = encode(label, _opaque(image), lossless=source.format not in ("JPEG", "MPO"))
    return Page("", (picture,), tuple(gaps))


def encode(label: str, image: Image.Image, *, lossless: bool) -> Picture:
    image = image.copy()  # Some of Pillow's readers need their metadata, or bring it back.
    image.info.clear()
    if lossless:
        image.save(png := BytesIO(), "PNG")
        if png.tell() <= _LARGEST_PNG:
            return Picture(label, "image/png", png.getvalue())
    image.save(jpeg := BytesIO(), "JPEG", quality=80, optimize=True)
    return Picture(label, "image/jpeg", jpeg.getvalue())


def is_white(picture: Picture) -> bool:
    darkest, _ = ImageStat.Stat(Image.open(BytesIO(picture.data)).convert("L")).extrema[0]
    return darkest > 247


def _in_colour(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow clips deep greys to white instead of scaling them.
        image = image.convert("F")
        scale = 255 / (max(image.getextrema()) or 1)  # type: ignore[operator]
        image = image.point(lambda value: value * scale)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _opaque(image: Image.Image) -> Image.Image:
    """`image` on white, or on dark grey if it is drawn in a light ink that white would hide."""
    if image.mode != "RGBA":
        return image
    alpha = image.getchannel("A")
    ink = ImageChops.multiply(ImageOps.invert(image.convert("L")), alpha)
    is_light = ImageStat.Stat(ink).sum[0] < 0.2 * ImageStat.Stat(alpha).sum[0]
    ground = Image.new("RGB", image.size, "#333" if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground
