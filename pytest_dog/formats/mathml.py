"""The equations of web pages."""

from turbohtml import Element

from pytest_dog.formats import equations, marks
from pytest_dog.formats.html_source import text_of

# Invisible times, function application and their like.
_INVISIBLE = str.maketrans({"\u2061": " ", "\u2062": "", "\u2063": ",", "\u2064": "+"})
_NO_THICKNESS = ("0", "0px", "0pt", "0em", "0.0pt", "0ex")


def equation(element: Element) -> str:
    return marks.figure("equation", _linear(element) or element.attr("alttext"))


def _linear(element: Element) -> str:
    if element.tag in ("mphantom", "annotation", "annotation-xml", "none", "mprescripts"):
        return ""
    children = [child for child in element if isinstance(child, Element)]
    if element.tag == "mtable":
        rows = ([cell for cell in row if isinstance(cell, Element)] for row in children)
        return equations.matrix(map(_linear, cells) for cells in rows)
    parts = list(map(_linear, children))
    first, second, third = [*parts, "", "", ""][:3]
    match element.tag:
        case "mi" | "mn" | "mo" | "ms" | "mtext":
            text = equations.in_alphabet(text_of(element), element.attr("mathvariant") or "")
            text = text.translate(_INVISIBLE)
            is_word = element.tag != "mn" and len(text) > 1 and text[0].isalpha()
            return f" {text} " if is_word and element.tag != "mi" else text
        case "mspace":
            return " "
        case "mfrac":
            has_bar = element.attr("linethickness") not in _NO_THICKNESS
            return equations.fraction(first, second, bar=has_bar)
        case "msqrt":
            return equations.root("".join(parts))
        case "mroot":
            return equations.root(first, second)
        case "msup":
            return equations.scripted(first.strip(), above=second)
        case "msub" | "msubsup" | "munderover":
            return equations.scripted(first.strip(), second, third)
        case "mover":
            return equations.over(first.strip(), second)
        case "munder":
            return equations.under(first.strip(), second)
        case "mmultiscripts":
            at = [*(child.tag for child in children), "mprescripts"].index("mprescripts")
            after, before = parts[1:at], parts[at + 1 :]
            base = equations.scripts(" ", "".join(before[::2]), "".join(before[1::2])) + first
            return equations.scripts(base, "".join(after[::2]), "".join(after[1::2]))
        case "mfenced":
            inside = (element.attr("separators", ",") or "").strip()[:1].join(parts)
            return f"{element.attr('open', '(')}{inside}{element.attr('close', ')')}"
        case "menclose":
            is_struck = "strike" in (element.attr("notation") or "")
            return equations.enclosed("".join(parts), struck=is_struck)
        case "semantics" | "maction":
            return first
    return "".join(parts) if children else text_of(element)
