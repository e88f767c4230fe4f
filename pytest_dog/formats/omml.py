"""The equations of Word and PowerPoint."""

from pytest_dog.formats import equations, marks, symbols
from pytest_dog.formats.package import Element, attribute, children, find, find_all, is_on, local

_STRIKES = ("strikeH", "strikeV", "strikeBLTR", "strikeTLBR")


def equation(element: Element) -> str:
    return marks.figure("equation", _linear(element))


def _linear(element: Element | None) -> str:
    if element is None or (name := local(element)).endswith("Pr"):
        return ""

    def part(child: str) -> str:
        return _linear(find(element, child))

    def setting(key: str, default: str = "") -> str:
        found = find(element, f"{name}Pr/{key}")
        return default if found is None else attribute(found)

    match name:
        case "t" | "delText":
            alphabet = attribute(find(element.getparent(), "rPr/scr"))
            return equations.in_alphabet(element.text or "", alphabet)
        case "sym":
            code = int(attribute(element, "char") or "0", 16)
            return symbols.glyph(attribute(element, "font"), code) or "\ufffd"
        case "f":
            return equations.fraction(part("num"), part("den"), bar=setting("type") != "noBar")
        case "rad":
            is_hidden = is_on(find(element, "radPr/degHide"))
            return equations.root(part("e"), "" if is_hidden else part("deg"))
        case "sSub" | "sSup" | "sSubSup":
            return equations.scripted(part("e"), part("sub"), part("sup"))
        case "sPre":
            return equations.scripts(" ", part("sub"), part("sup")) + part("e")
        case "nary":
            sign = equations.scripts(setting("chr", "∫"), part("sub"), part("sup"))
            return f"{sign}({part('e')})"
        case "func":
            return f" {part('fName')} {part('e')} "
        case "acc":
            return equations.over(part("e"), setting("chr", "\u0302"))
        case "bar" | "groupChr":
            place = equations.over if setting("pos") == "top" else equations.under
            return place(part("e"), "‾" if name == "bar" else setting("chr", "⏟"))
        case "limLow":
            return equations.under(part("e"), part("lim"))
        case "limUpp":
            return equations.over(part("e"), part("lim"))
        case "borderBox":
            is_struck = any(is_on(find(element, f"borderBoxPr/{key}")) for key in _STRIKES)
            return equations.enclosed(part("e"), struck=is_struck)
        case "phant" if not is_on(find(element, "phantPr/show"), default=True):
            return ""
        case "d":
            inside = setting("sepChr", "|").join(map(_linear, find_all(element, "e")))
            return setting("begChr", "(") + inside + setting("endChr", ")")
        case "m" if rows := find_all(element, "mr"):
            return equations.matrix(map(_linear, find_all(cells, "e")) for cells in rows)
        case "eqArr":
            # An ampersand only aligns the lines.
            return "; ".join(_linear(line).replace("&", "") for line in find_all(element, "e"))
        case "oMathPara":
            return "; ".join(map(_linear, find_all(element, "oMath")))
    text = "".join(map(_linear, children(element)))
    is_struck = name in ("del", "moveFrom") or is_on(find(element, "rPr/strike"))
    return f"~~{text}~~" if text and is_struck else text
