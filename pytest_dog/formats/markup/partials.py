"""The files that an MDX page imports. Docusaurus lets a `.md` page import them too."""

import re
from collections.abc import Iterator

from pytest_dog.formats.markup.model import Include, by_line

_IMPORT = re.compile(
    r"""^import\s+(?:\{\s*(?:default|Content)\s+as\s+)?(\w+)(?:[\s,]*\{[^{}]{0,500})?\s*\}?\s*"""
    r"""from\s*["'](?:([^"'\n]+\.mdx?)|!*raw-loader!([^"'\n]+)|([^"'\n]+)\?raw)["']""",
    re.M,
)
_USE = re.compile(r"<(\w+)(?=[\s/>])(?:[^<>]{0,2000}>)?|\{(\w+)\}")


def imported(lines: list[str], prose: str) -> Iterator[Include]:
    """Each partial comes after the tag that shows it, or else after its import.

    The tag stays, since it may pass text to the partial. `prose` has blanks for code.
    """
    imports = {match[1]: (line, match) for line, match in by_line(_IMPORT, prose)}
    if not imports:
        return
    uses = [(line, use, use[1] or use[2]) for line, use in by_line(_USE, prose)]
    used = {name for _, _, name in uses}
    uses += [(line, match, name) for name, (line, match) in imports.items() if name not in used]
    for line, use, name in uses:
        if name in imports:
            _, partial, *raw = imports[name][1].groups()
            line += use[0].count("\n")
            end = line, len(lines[line])
            indent = lines[line][: len(lines[line]) - len(lines[line].lstrip())]
            if partial:
                steps = (("without-front-matter", ""),)
                yield Include(*end, end, partial, "import", "mdx", steps, ("",), ("",), indent)
            else:
                target, fence = raw[0] or raw[1], ("```", "")
                yield Include(
                    *end, end, target, "import", None, indent=indent, fence=fence, code=True
                )
