"""`<path>`, `<name>` and `<stem>` in a context, which stand for the file of a copy."""

import posixpath
import re
import unicodedata
from pathlib import PurePosixPath

from msgspec.structs import replace

from pytest_dog.graph.model import Paths

PLACEHOLDERS = ("<path>", "<name>", "<stem>")

_PLACEHOLDER = re.compile("|".join(PLACEHOLDERS))
_LIKE_A_PLACEHOLDER = re.compile(r"<\w+>")
_GLOB = re.compile(r"[*?\[{]")
_GLOB_IN_BRACES = re.compile(r"[*?\[{,}]")


def placeholders_in(paths: Paths | None) -> list[str]:
    """Every word in angle brackets, known or not."""
    return _LIKE_A_PLACEHOLDER.findall("/".join(paths.patterns)) if paths else []


def for_copy(context: Paths | None, each: Paths, match: Paths) -> Paths | None:
    """`context` as it is for the copy that `each` makes for `match`."""
    if context is None or not placeholders_in(context):
        return context
    file = _joined(match.base, match.patterns[0])
    globs = (_joined(each.base, pattern) for pattern in each.patterns if pattern[0] != "!")
    start = max(_fixed_start(glob.parts, file.parts) for glob in globs)
    values = {"<path>": "/".join(file.parts[start:]), "<name>": file.name, "<stem>": file.stem}
    return replace(context, patterns=tuple(_fill(pattern, values) for pattern in context.patterns))


def for_any_copy(context: Paths) -> Paths:
    """A glob that holds the context of every copy that there could be."""
    patterns = (
        _PLACEHOLDER.sub("*", pattern.replace("<path>", "**/*"))
        for pattern in context.patterns
        if not (pattern.startswith("!") and _PLACEHOLDER.search(pattern))
    )
    return replace(context, patterns=tuple(patterns))


def _joined(base: str, path: str) -> PurePosixPath:
    return PurePosixPath(posixpath.normpath(f"{base}/{path}"))


def _fixed_start(steps: tuple[str, ...], file: tuple[str, ...]) -> int:
    """How many of the file's folders a pattern spells out, or 0 if it starts somewhere else."""
    for depth, (step, name) in enumerate(zip(steps, file, strict=False)):
        if _folded(step) != _folded(name):
            return depth if _GLOB.search(step) else 0
    return min(len(steps), len(file) - 1)


def _folded(name: str) -> str:
    """File systems differ in the case and accents with which they spell one name."""
    return unicodedata.normalize("NFC", name).casefold()


def _fill(pattern: str, values: dict[str, str]) -> str:
    """A file's name is no glob and no exclusion, whatever characters it has."""

    def literal(found: re.Match[str]) -> str:
        before = pattern[: found.start()]
        special = _GLOB_IN_BRACES if before.count("{") > before.count("}") else _GLOB
        value = special.sub(r"\\\g<0>", values[found[0]])
        return f"./{value}" if not before and value.startswith("!") else value

    return _PLACEHOLDER.sub(literal, pattern)
