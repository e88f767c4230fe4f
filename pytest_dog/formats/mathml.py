"""The equations of web pages."""

from collections.abc import Callable

from turbohtml import Element

from pytest_dog.formats import equations, marks
from pytest_dog.formats.html_source import text_of

# Invisible times, function application and their like.
_INVISIBLE = str.maketrans({"\u2061": " ", "\u2062": "", "\u2063": ",", "\u2064": "+"})
_NO_THICKNESS = ("0", "0px", "0pt", "0em", "0.0pt", "0ex")
_UNSEEN = ("mphantom", "annotation", "annotation-xml", "none", "mprescripts")
#: How an element is written, given that of its first three children.
_LAYOUTS: dict[str, Callable[[str, str, str], str]] = {
    "mspace": lambda *_: " ",
    "mroot": lambda base, degree, _: equations.root(base, degree),
    "msup": lambda base, above, _: equations.scripted(base.strip(), above=above),
    "mover": lambda base, sign, _: equations.over(base.strip(), sign),
    "munder": lambda base, sign, _: equations.under(base.strip(), sign),
    **dict.fromkeys(
        ("msub", "msubsup", "munderover"),
        lambda base, below, above: equations.scripted(base.strip(), below, above),
    ),
    **dict.fromkeys(("semantics", "maction"), lambda shown, *_: shown),
}


def equation(element: Element) -> str:
    return marks.figure("equation", _linear(element) or element.attr("alttext"))


def _linear(element: Element) -> str:
    if element.tag in _UNSEEN:
        return ""
    if element.tag in ("mi", "mn", "mo", "ms", "mtext"):
        return _token(element)
    if element.tag == "mtable":
        return equations.matrix(map(_linear, _children(row)) for row in _children(element))
    parts = list(map(_linear, _children(element)))
    if layout := _LAYOUTS.get(element.tag):
        return layout(*[*parts, "", "", ""][:3])
    return _composed(element, parts) if parts else text_of(element)


def _token(element: Element) -> str:
    text = equations.in_alphabet(text_of(element), element.attr("mathvariant") or "")
    text = text.translate(_INVISIBLE)
    is_word = element.tag not in ("mi", "mn") and len(text) > 1 and text[0].isalpha()
    return f" {text} " if is_word else text


def _composed(element: Element, parts: list[str]) -> str:
    match element.tag:
        case "mfrac":
            has_bar = element.attr("linethickness") not in _NO_THICKNESS
            return equations.fraction(parts[0], "".join(parts[1:]), has_bar)
        case "msqrt":
            return equations.root("".join(parts))
        case "mmultiscripts":
            at = [*(child.tag for child in _children(element)), "mprescripts"].index("mprescripts")
            after, before = parts[1:at], parts[at + 1 :]
            base = equations.scripts(" ", "".join(before[::2]), "".join(before[1::2])) + parts[0]
            return equations.scripts(base, "".join(after[::2]), "".join(after[1::2]))
        case "mfenced":
            inside = (element.attr("separators", ",") or "").strip()[:1].join(parts)
            return f"{element.attr('open', '(')}{inside}{element.attr('close', ')')}"
        case "menclose":
            is_struck = "strike" in (element.attr("notation") or "")
            return equations.enclosed("".join(parts), struck=is_struck)
    return "".join(parts)


def _children(element: Element) -> list[Element]:
    return [child for child in element if isinstance(child, Element)]
