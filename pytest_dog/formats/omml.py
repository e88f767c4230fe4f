"""The equations of Word and PowerPoint."""

from collections.abc import Callable

from pytest_dog.formats import equations, marks, symbols
from pytest_dog.formats.package import Element, attribute, children, find, find_all, is_on, local

_STRIKES = ("strikeH", "strikeV", "strikeBLTR", "strikeTLBR")


def equation(element: Element) -> str:
    return marks.figure("equation", _linear(element))


def _linear(element: Element | None) -> str:
    if element is None or local(element).endswith("Pr"):
        return ""
    return _FORMS.get(local(element), _sequence)(element)


def _part(element: Element, name: str = "e") -> str:
    return _linear(find(element, name))


def _scripts(element: Element, base: str) -> str:
    return equations.scripts(base, _part(element, "sub"), _part(element, "sup"))


def _each(element: Element, name: str) -> list[str]:
    return [_linear(child) for child in find_all(element, name)]


def _setting(element: Element, key: str, default: str = "") -> str:
    found = find(element, f"{local(element)}Pr/{key}")
    return default if found is None else attribute(found)


def _sequence(element: Element) -> str:
    if not is_on(find(element, "phantPr/show"), default=True):
        return ""
    text = "".join(map(_linear, children(element)))
    is_struck = local(element) in ("del", "moveFrom") or is_on(find(element, "rPr/strike"))
    return f"~~{text}~~" if text and is_struck else text


def _text(element: Element) -> str:
    alphabet = attribute(find(element.getparent(), "rPr/scr"))
    return equations.in_alphabet(element.text or "", alphabet)


def _symbol(element: Element) -> str:
    code = int(attribute(element, "char") or "0", 16)
    return symbols.glyph(attribute(element, "font"), code) or "\ufffd"


def _marked(element: Element, sign: str) -> str:
    place = equations.over if _setting(element, "pos") == "top" else equations.under
    return place(_part(element), sign)


def _boxed(element: Element) -> str:
    is_struck = any(is_on(find(element, f"borderBoxPr/{key}")) for key in _STRIKES)
    return equations.enclosed(_part(element), struck=is_struck)


def _delimited(element: Element) -> str:
    inside = _setting(element, "sepChr", "|").join(_each(element, "e"))
    return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")


_FORMS: dict[str, Callable[[Element], str]] = {
    **dict.fromkeys(("t", "delText"), _text),
    **dict.fromkeys(
        ("sSub", "sSup", "sSubSup"), lambda e: _scripts(e, equations.grouped(_part(e)))
    ),
    "sym": _symbol,
    "f": lambda e: equations.fraction(
        _part(e, "num"), _part(e, "den"), _setting(e, "type") != "noBar"
    ),
    "rad": lambda e: equations.root(
        _part(e), "" if is_on(find(e, "radPr/degHide")) else _part(e, "deg")
    ),
    "sPre": lambda e: _scripts(e, " ") + _part(e),
    "nary": lambda e: f"{_scripts(e, _setting(e, 'chr', '∫'))}({_part(e)})",
    "func": lambda e: f" {_part(e, 'fName')} {_part(e)} ",
    "acc": lambda e: equations.over(_part(e), _setting(e, "chr", "\u0302")),
    "bar": lambda e: _marked(e, "‾"),
    "groupChr": lambda e: _marked(e, _setting(e, "chr", "⏟")),
    "limLow": lambda e: equations.under(_part(e), _part(e, "lim")),
    "limUpp": lambda e: equations.over(_part(e), _part(e, "lim")),
    "borderBox": _boxed,
    "d": _delimited,
    # PowerPoint's wrapper around an equation has the same name as a matrix.
    "m": lambda e: equations.matrix(_each(row, "e") for row in find_all(e, "mr")) or _sequence(e),
    # An ampersand only aligns the lines.
    "eqArr": lambda e: "; ".join(_each(e, "e")).replace("&", ""),
    "oMathPara": lambda e: "; ".join(_each(e, "oMath")),
}
