"""The numbers of a list's items, in letters or Roman numerals."""

_ROMAN = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)


def numeral(number: int, first: str, *, doubling: bool = True) -> str:
    """`number` in the series that starts with `first`: a, A, i or I. Any other gives digits.

    After z, Office goes on by `doubling` (aa, bb), and browsers with aa, ab.
    """
    if first not in ("a", "A", "i", "I") or not 0 < number < 4000:
        return str(number)
    if first in "aA":
        rounds, letter = divmod(number - 1, 26)
        text = chr(ord("a") + letter)
        if rounds:
            text = (text * rounds if doubling else numeral(rounds, "a", doubling=False)) + text
    else:
        text = ""
        for value, letters in _ROMAN:
            times, number = divmod(number, value)
            text += letters * times
    return text.upper() if first.isupper() else text
