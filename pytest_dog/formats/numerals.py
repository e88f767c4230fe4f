"""The numbers of a list's items, by the names that Word, PowerPoint and HTML give their series."""

import re
from string import ascii_lowercase

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_HAN = ["", *"一二三四五六七八九"]
#: The names of each series, in lower case and without the word for a case, and its numerals.
_SERIES = {
    "a letter alpha latin": ascii_lowercase,
    "russian": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "greek": "αβγδεζηθικλμνξοπρστυφχψω",
    "ideographtraditional cjk-heavenly-stem": "甲乙丙丁戊己庚辛壬癸",
    "decimalenclosedcircle decimalenclosedcirclechinese circlenum": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "chinesecounting chinesecountingthousand japanesecounting taiwanesecountingthousand": [
        f"{tens}{ones}" for tens in ("", "十", *(f"{n}十" for n in _HAN[2:])) for ones in _HAN
    ][1:],
}
_NUMERALS = {name: series for names, series in _SERIES.items() for name in names.split()}
_CASE = re.compile(r"[Uu]pper-?|[Ll]ower-?|[UL]c$")


def numeral(number: int, style: str, *, doubling: bool = True) -> str:
    """`number` in a style such as `upperRoman`, `alphaLc` or `A`. An unknown one gives digits.

    After z, Office goes on by `doubling` (aa, bb), and browsers with aa, ab.
    """
    name = _CASE.sub("", style).lower()
    series = _NUMERALS.get(name, "")
    if name in ("i", "roman") and 0 < number < 4000:
        text = _roman(number)
    elif 0 < number <= len(series):
        text = series[number - 1]
    elif series and series[0].islower() and 0 < number < 4000:
        rounds, at = divmod(number - 1, len(series))
        start = series[at] * rounds if doubling else numeral(rounds, name, doubling=False)
        text = start + series[at]
    else:
        text = str(number).zfill(2 if name in ("decimalzero", "decimal-leading-zero") else 0)
    return text.upper() if re.search("[Uu]pper|Uc$|^[AI]$", style) else text


def _roman(number: int) -> str:
    text = ""
    for value, letters in _ROMAN:
        times, number = divmod(number, value)
        text += letters * times
    return text
