"""The error that is shown to people without a traceback."""

from collections.abc import Iterable

_SYNTAX_MENDS = {
    "\xa0": "The line has a no-break space. Type a plain one.",
    "```": "Remove the Markdown fence.",
}


class DogError(Exception):
    """Something kept pytest-dog from its work. The message names the cause and the mend.

    An error is never a verdict: it is not stored, and no gate passes after one.
    """


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the known name nearest to a mistyped one."""
    from difflib import get_close_matches

    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def no_such_goal(graph: str, id: str, known: Iterable[str]) -> DogError:
    hint = did_you_mean(id, known) or " `dog run --collect-only -q` lists them."
    return DogError(f"{graph} has no goal {id!r}.{hint}")


def syntax_mend(text: str, line: int, otherwise: str) -> str:
    """What to do about a syntax error, which a parser often notices only on the line after it."""
    near = "".join(text.split("\n")[max(0, line - 2) : line])
    return next((mend for sign, mend in _SYNTAX_MENDS.items() if sign in near), otherwise)
