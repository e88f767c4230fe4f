"""Finds where YAML took part of a sentence for its own syntax, and so cut or changed it.

Any scalar may be marked here. Only an instruction is refused for it, since only that is prose.
"""

import re
from typing import Any

_LINE_BREAK = re.compile("[\n\x85\u2028\u2029]")
_COMMENT = re.compile(r"(?P<gap>[ \t]+)(?P<comment>#.*)")
_COMMENT_BELOW = re.compile(r"\s*^(?P<indent> *)(?P<comment>#.*)", re.MULTILINE)
_COMMENT_ABOVE = re.compile(r":[ \t]+(?P<comment>#\S.*)")
# In braces a comma ends the text, and what follows becomes a key with no value.
_AFTER_COMMA = re.compile(r"""(?:,\s*[^\s,:{}\[\]#"'][^,:{}\[\]#]*(?=[,}]))+""")
_SENTENCE_END = re.compile(r"""[.?!。]["'”’)]*\s*$""")
# `\n` and `\t` are mostly meant as escapes, but not in a Windows path, in code or in LaTeX.
_UNMEANT_ESCAPE = re.compile(
    r"""(?P<meant> \\[\\"] | (?:\\r)?\\n(?:\\t)+ | \\r\\n )
      | (?: \b[A-Z]: | ` ) \\[nt][a-z]* | \\n[a-z]+(?=\{) | \\t[a-z]+ | \\[0abefrvLNP][A-Za-z]*""",
    re.VERBOSE,
)


class Scalar(str):
    """Text from a graph file."""

    #: If it is not the sentence that was typed, what happened and the mend.
    damage = ""


class YamlProse:
    """Is given a file's events in order. `finish` marks what only the whole file can show."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in _LINE_BREAK.finditer(text))]
        self._key: Any = None
        self._unused_anchors: dict[str, Scalar] = {}

    def key(self, event: Any) -> None:
        self._key = event

    def value(self, scalar: Scalar, event: Any) -> None:
        """Mark `scalar`, which `event` gave as the value of the last key."""
        if not (scalar and self._key):
            return
        start, end = self._offset(event.start_mark), self._offset(event.end_mark)
        if event.anchor:
            self._unused_anchors[event.anchor] = scalar
        if event.style == '"':
            scalar.damage = unmeant_escape(self._text[start:end])
        elif event.style != "'":
            scalar.damage = self._cut(scalar, end, plain=not event.style)

    def alias(self, anchor: str) -> None:
        self._unused_anchors.pop(anchor, None)

    def finish(self) -> None:
        for anchor, scalar in self._unused_anchors.items():
            mend = _quoted(f"&{anchor} {scalar}")
            scalar.damage = f"YAML drops &{anchor}, as an anchor that nothing uses. {mend}"

    def _cut(self, read: str, end: int, *, plain: bool) -> str:
        text, key = self._text, self._key
        if plain and (above := _COMMENT_ABOVE.match(text, self._offset(key.end_mark))):
            return _comment(above["comment"], f"{above['comment']} {read}")
        if plain and (rest := _AFTER_COMMA.match(text, end)):
            return f"In braces, YAML ends this instruction at its comma. {_quoted(read + rest[0])}"
        if plain and (after := _COMMENT.match(text, end)):
            cut = _continues(read, after["comment"], apart=after["gap"] != " ")
            return _comment(after["comment"], read + after[0]) if cut else ""
        below = _COMMENT_BELOW.match(text, end)
        if below and len(below["indent"]) > key.start_mark.column:
            cut = _continues(read, below["comment"], apart=False)
            return _comment(below["comment"], f"{read} {below['comment']}") if cut else ""
        return ""

    def _offset(self, mark: Any) -> int:
        """libyaml's own index counts bytes in some versions."""
        starts = self._line_starts
        return starts[mark.line] + int(mark.column) if mark.line < len(starts) else len(self._text)


def unmeant_escape(source: str) -> str:
    """The damage to text in double quotes, in YAML or JSON, if a backslash was meant as itself."""
    for found in _UNMEANT_ESCAPE.finditer(source):
        if not found["meant"]:
            doubled = found[0].replace("\\", "\\\\")
            return f"In double quotes, the backslash of {found[0]} is an escape. Write {doubled}."
    return ""


def _continues(read: str, comment: str, *, apart: bool) -> bool:
    """Whether what YAML takes for a comment is more likely the rest of the sentence."""
    if comment[1:2].strip():
        return True
    if apart or _SENTENCE_END.search(read):
        return False
    closes_a_quote = any(read.count(mark) % 2 and mark in comment for mark in '`"')
    return closes_a_quote or bool(_SENTENCE_END.search(comment) and not comment[2:3].isupper())


def _comment(comment: str, whole: str) -> str:
    return (
        f"YAML drops {comment.strip()!r} from this instruction, as a comment. If it is one, move "
        f"it to the line above the goal. Otherwise, {_quoted(whole, 'write')}"
    )


def _quoted(sentence: str, verb: str = "Write") -> str:
    escaped = " ".join(sentence.split()).replace("'", "''")
    return f"{verb} it in quotes: '{escaped}'"
