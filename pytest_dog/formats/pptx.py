"""PowerPoint: a page for each slide, with its notes and a picture of it."""

from functools import cache, partial

from pytest_dog.core.errors import DogError
from pytest_dog.formats import drawing, libreoffice, marks, pdf, rendering
from pytest_dog.formats.document import Document
from pytest_dog.formats.draft import Draft
from pytest_dog.formats.package import (
    Element,
    Package,
    Part,
    attribute,
    children,
    find,
    find_all,
    first_within,
    local,
    slides,
)

_ROLES = {
    "title": "title",
    "ctrTitle": "title",
    "subTitle": "subtitle",
    "hdr": "header",
    "ftr": "footer",
    "dt": "footer",
    "sldNum": "footer",
}
_BODIES = ("body", "obj")
_ANIMATIONS = ("anim", "animEffect", "animMotion", "animClr", "animRot", "animScale", "set")
_MEDIA = ("videoFile", "quickTimeFile", "audioFile", "wavAudioFile", "audioCd", "media")
_NO = ("0", "false")


def convert(name: str, data: bytes) -> Document:
    package = Package(name, data)
    parts = slides(package)
    pdf.check_length(len(parts))
    program = libreoffice.find()
    size = find(package.main("presentation").xml, "sldSz")
    drafts = [_Slide(slide, size, rendered=program is not None).read() for slide in parts]
    if program and parts:
        for slide in parts:
            slide.xml.attrib.pop("show", "")
        pages, _ = rendering.render(program, package, ".pptx")
        if len(pages) != len(drafts):
            raise DogError(
                f"LibreOffice made {len(pages)} pages of the {len(drafts)} slides of {name}. "
                "Export it as PDF and judge that."
            )
        for draft, page in zip(drafts, pages, strict=True):
            draft.include(page)
    return Document(tuple(draft.page() for draft in drafts), "slide")


class _Slide:
    """Reads one slide, with its template, notes and comments."""

    def __init__(self, slide: Part, size: Element | None, *, rendered: bool) -> None:
        self._slide = slide
        self._size = size
        self._styles = cache(partial(_styles, slide))
        self._rendered = rendered
        self._is_animated = first_within(slide.xml, *_ANIMATIONS) is not None
        self._draft = Draft()

    def read(self) -> Draft:
        slide, draft = self._slide, self._draft
        if slide.xml.get("show") in _NO:
            draft.write(marks.label("hidden slide", "the slide show skips it"))
        for text in self._shapes(slide, _tree(slide)):
            draft.write(text)
        self._read_template()
        self._read_notes()
        if self._is_animated:
            draft.gaps.append("Animations are not played: what appears in turn is shown at once.")
        if find(slide.xml, "cSld/controls/*") is not None:
            draft.write(drawing.embedded_object("", draft))
        if not self._rendered:
            draft.gaps.append("The slide's layout is not shown, as LibreOffice is not installed.")
            for fill in find_all(slide.xml, "cSld/bg/bgPr/blipFill/blip"):
                draft.write(self._picture(slide, fill, "the background"))
        return draft

    def _read_template(self) -> None:
        """The fixed shapes of its layout and its master, as far as each lets the next show."""
        part = self._slide
        for kind in ("slideLayout", "slideMaster"):
            if part.xml.get("showMasterSp") in _NO or not (template := part.first(kind)):
                return
            fixed = [shape for shape in _tree(template) if _placeholder(shape) is None]
            text = marks.lines(self._shapes(part := template, fixed))
            self._draft.write(marks.mark("aside", text), "from the template")

    def _read_notes(self) -> None:
        for notes in self._slide.all("notesSlide"):
            shapes = [shape for shape in _tree(notes) if _placeholder(shape) not in _ROLES]
            self._draft.write(marks.lines(self._shapes(notes, shapes)), "speaker notes")
        for comments in self._slide.all("comments"):
            for comment in comments.xml.iter("{*}text", "{*}txBody"):
                text = drawing.paragraphs(self._draft, comments, comment) or comment.text or ""
                self._draft.write(marks.mark("label", text), "comment")

    def _shapes(self, part: Part, shapes: list[Element]) -> list[str]:
        texts = (self._shape(part, shape) for shape in shapes)
        return [text for text in texts if not marks.is_blank(text)]

    def _shape(self, part: Part, shape: Element) -> str:
        kind = local(shape)
        properties = first_within(shape, "cNvPr")
        alt = drawing.alt_text(properties)
        lines = []
        if kind == "grpSp":
            lines = [alt and marks.label("group", alt), *self._shapes(part, list(children(shape)))]
        elif kind == "graphicFrame":
            for content in find_all(shape, "graphic/graphicData"):
                lines.append(drawing.graphic(part, content, alt, self._draft))
        elif kind == "contentPart":
            self._draft.gaps.append("Handwriting is not read.")
        elif kind in ("sp", "pic", "cxnSp"):
            text = self._text(part, shape)
            lines = [self._figure(part, shape, alt, has_text=bool(text)), text]
        else:
            return ""
        if address := drawing.address(part, properties):
            lines.append(marks.label("link", address))
        text = marks.lines(lines)
        is_hidden = attribute(properties, "hidden") in drawing.YES or self._is_outside(part, shape)
        return marks.bracketed("hidden shape", marks.mark("aside", text)) if is_hidden else text

    def _is_outside(self, part: Part, shape: Element) -> bool:
        """Whether it is parked beside the slide. A group's members have the group's coordinates."""
        frame = next(iter(find_all(shape, "*/xfrm") + find_all(shape, "xfrm")), None)
        is_in_group = next(shape.iterancestors("{*}grpSp"), None) is not None
        if part is not self._slide or is_in_group or attribute(frame, "rot") not in ("", "0"):
            return False
        # An animation may bring it in.
        return not self._is_animated and any(_is_past(frame, self._size, axis) for axis in "xy")

    def _text(self, part: Part, shape: Element) -> str:
        is_body = part is self._slide and _placeholder(shape) in _BODIES
        styles = self._styles(attribute(find(shape, "*/nvPr/ph"), "idx")) if is_body else []
        text = drawing.paragraphs(self._draft, part, find(shape, "txBody"), styles)
        if text and (role := _ROLES.get(_placeholder(shape) or "")):
            is_margin = role in ("header", "footer")
            return f"{marks.label(role)} {marks.mark('aside', text) if is_margin else text}"
        return text

    def _figure(self, part: Part, shape: Element, alt: str, *, has_text: bool) -> str:
        """What stands for all that a shape shows besides its text."""
        if first_within(shape, *_MEDIA) is not None:
            self._draft.gaps.append("A video or sound is not played.")
            return marks.figure("video or sound", alt)
        source = first_within(shape, "blip")
        if local(shape) == "pic" or (source is not None and not has_text):
            return self._picture(part, source, alt)
        return alt and marks.figure("shape", alt)

    def _picture(self, part: Part, source: Element | None, alt: str) -> str:
        is_on_picture = self._rendered and local(part.xml) != "notes"
        return drawing.picture(part, source, alt, self._draft, rendered=is_on_picture)


def _tree(part: Part) -> list[Element]:
    return [shape for tree in find_all(part.xml, "cSld/spTree") for shape in children(tree)]


def _placeholder(shape: Element) -> str | None:
    placeholder = find(shape, "*/nvPr/ph")
    return None if placeholder is None else placeholder.get("type", "body")


def _is_past(frame: Element | None, size: Element | None, axis: str) -> bool:
    found = (find(frame, "off"), axis), (find(frame, "ext"), f"c{axis}"), (size, f"c{axis}")
    try:
        start, length, edge = (int(attribute(element, name)) for element, name in found)
    except ValueError:  # It has the place that the layout gives it.
        return False
    return start > edge or start + length < 0


def _styles(slide: Part, index: str) -> list[Element]:
    """The list styles, with their bullets, that a body's placeholder takes from its template."""
    if (layout := slide.first("slideLayout")) is None:
        return []
    models = [e for e in _tree(layout) if index and attribute(find(e, "*/nvPr/ph"), "idx") == index]
    general = []
    if master := layout.first("slideMaster"):
        models += (model for model in _tree(master) if _placeholder(model) == "body")
        general = find_all(master.xml, "txStyles/bodyStyle")
    return [style for model in models for style in find_all(model, "txBody/lstStyle")] + general
