"""What the characters of the Symbol and Wingdings fonts look like. Symbol draws "m" as "μ"."""

import re

from pytest_dog.formats import marks
from pytest_dog.formats.draft import Draft

_SYMBOL_LOW = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_"
    "‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
)
_SYMBOL_HIGH = (
    "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪"
    " ⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)
_FONTS = {
    "symbol": dict(enumerate(_SYMBOL_LOW, 0x20)) | dict(enumerate(_SYMBOL_HIGH, 0xA0)),
    "wingdings": {
        **dict(zip(b' "(*CDFJKL', " ✂☎✉👍👎☞☺😐☹", strict=True)),
        **dict(zip(b"lmnopqruvx\x9f\xa1\xa7\xa8\xab", "●❍■□□❑❒◆❖☒•○▪☐★", strict=True)),
        **dict(enumerate("⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿", 0x80)),
        **dict(zip(b"\xd8\xdf\xe0\xe1\xe2\xe7\xe8\xe9\xea", "➢←→↑↓←→↑↓", strict=True)),
        **dict(enumerate("⇦⇨⇧⇩⬄⇳", 0xEF)),
        **dict(enumerate("✗✓☒☑", 0xFB)),
    },
    "wingdings 2": dict(zip(b" OPQRST\x97\xa3", " ✗✓☒☑☒☒●☐", strict=True)),
    "wingdings 3": {0x20: " "},
    "webdings": dict(zip(b" ar", " ✓✗", strict=True)),
}
# Office keeps such a font's character either under its code, or 0xF000 above it.
_CODE = re.compile("[\x20-\xff\uf020-\uf0ff]")
_PRIVATE_CODE = re.compile("[\uf020-\uf0ff]")


def glyph(font: str, code: int) -> str | None:
    """The character that a symbol font draws for a code, if that is known."""
    return _FONTS.get(font.lower(), {}).get(code & 0xFF)


def as_drawn(text: str, font: str, draft: Draft, *, only_private: bool = False) -> str:
    """`text` as it looks in `font`, which may apply only to the codes above 0xF000."""

    def drawn(match: re.Match[str]) -> str:
        if known := glyph(font, ord(match[0])):
            return known
        draft.gaps.append("A character of a symbol font is given only by its code.")
        return marks.figure("symbol", f"{font} {ord(match[0]) & 0xFF}")

    return (_PRIVATE_CODE if only_private or font.lower() not in _FONTS else _CODE).sub(drawn, text)
