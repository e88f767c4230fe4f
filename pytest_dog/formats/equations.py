"""Equations on one line, from Office's notation and from MathML. Bare, a/b would read as ab."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

_LINES = "¯‾_―─\u0305\u0332"
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("~˜∼\u0303", "tilde"),
    **dict.fromkeys("→\u20d7", "vec"),
    **dict.fromkeys("˙\u0307", "dot"),
    **dict.fromkeys("¨\u0308", "ddot"),
    **dict.fromkeys("ˇ\u030c", "check"),
    **dict.fromkeys("ˉ\u0304" + _LINES, "bar"),
    "⏞": "overbrace",
}
#: For each alphabet, how Unicode's names of its letters start. The commonest have the second.
_ALPHABETS = {
    "double-struck": ("MATHEMATICAL DOUBLE-STRUCK", "DOUBLE-STRUCK"),
    "script": ("MATHEMATICAL SCRIPT", "SCRIPT"),
    "fraktur": ("MATHEMATICAL FRAKTUR", "BLACK-LETTER"),
}


def in_alphabet(text: str, alphabet: str) -> str:
    """A double-struck R, say, as the character ℝ."""
    return "".join(_letter(letter, alphabet) for letter in text)


def _letter(letter: str, alphabet: str) -> str:
    case = "CAPITAL" if letter.isupper() else "SMALL"
    for prefix in _ALPHABETS.get(alphabet, ()):
        with suppress(KeyError):
            return unicodedata.lookup(f"{prefix} {case} {letter}")
    return letter


def fraction(above: str, below: str, bar: bool) -> str:
    """With no bar and in parentheses, it is a binomial coefficient."""
    return f"({above})/({below})" if bar else f"{grouped(above)} atop {grouped(below)}"


def root(radicand: str, degree: str = "") -> str:
    return f"√[{degree}]({radicand})" if degree else f"√({radicand})"


def scripts(base: str, below: str = "", above: str = "") -> str:
    return base + (below and f"_({below})") + (above and f"^({above})")


def scripted(base: str, below: str = "", above: str = "") -> str:
    """`scripts`, on a base that may need parentheses to show that they apply to all of it."""
    return scripts(grouped(base), below, above)


def over(base: str, sign: str) -> str:
    if len(sign) == 1 and sign not in _ACCENTS and unicodedata.combining(sign):
        return grouped(base) + sign
    return f"{_ACCENTS[sign]}({base})" if sign in _ACCENTS else scripted(base, above=sign)


def under(base: str, sign: str) -> str:
    if sign == "⏟" or (len(sign) == 1 and sign in _LINES):
        return f"under{'brace' if sign == '⏟' else 'bar'}({base})"
    return scripted(base, below=sign)


def enclosed(content: str, *, struck: bool) -> str:
    return f"{'cancel' if struck else 'box'}({content})"


def matrix(rows: Iterable[Iterable[str]]) -> str:
    return "".join(f"[{', '.join(cells)}]" for cells in rows)


def grouped(text: str) -> str:
    """In parentheses, unless it is one name or number, or ends with its only group."""
    depth, outside = 0, ""
    for character in text:
        depth += character in "([{⟨"
        outside += character if depth <= 0 else ""
        depth -= character in ")]}⟩"
    stem = outside[:-1] if outside[-1:] in ")]}⟩" else outside
    return text if len(stem) < 2 or stem.replace(".", "").isalnum() else f"({text})"
