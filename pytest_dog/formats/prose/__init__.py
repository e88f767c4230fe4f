"""The prose of a page: its text without markup, addresses, deletions or our own markers.

Prose is as long as the text that it is taken from, character for character. So whatever is found
in it can be quoted from the text, with its line.
"""

import re
from importlib import import_module

from pytest_dog.formats.document import Page
from pytest_dog.formats.markup import kind_of, within_limits
from pytest_dog.formats.prose.mask import BREAK, SKIP, Mask

__all__ = ["BREAK", "SKIP", "prose"]

# An address ends at a letter of another script, as those may follow it with no space.
_ADDRESS = re.compile(
    r"(?<![A-Za-z\d.+-])(?:[a-z]{2,9}://|www\.|mailto:|[A-Za-z\d._+-]{1,64}@(?=[A-Za-z\d-]+\.\w))"
    r"[!#-;=?-~\0]+"
)


def prose(name: str, page: Page, *, code: bool, asides: bool) -> str:
    """The page's text, with `SKIP` for what is read past and `BREAK` for what ends a phrase.

    `code` and `asides` say whether those are kept.
    """
    mask = Mask(page.text)
    with within_limits(name):
        if kind := kind_of(name):
            _read_markup(kind, mask)
        for span in page.spans:
            match span.role:
                case "markup":
                    mask.skip(span.start, span.end)
                case "code":
                    mask.code(span.start, span.end)
                case "markdown":
                    _read_markup("markdown", part := Mask(page.text[span.start : span.end]))
                    mask.put(span.start, span.end, part.text)
                case role if role != "aside" or not asides:
                    mask.cut(span.start, span.end)
    for address in _ADDRESS.finditer(mask.text):
        mask.cut(*address.span())
    return mask.result(code=code)


def _read_markup(kind: str, mask: Mask) -> None:
    import_module(f"{__name__}.{kind}").read(mask)
