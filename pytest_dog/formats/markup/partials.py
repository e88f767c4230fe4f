"""The files that an MDX page imports. Docusaurus lets a `.md` page import them too."""

import re
from collections.abc import Iterator

from pytest_dog.formats.markup.model import Figure, Include, by_line

_COMMENT = r"(?://[^\n]{0,500}+|/\*(?>[\s\S]{0,500}?\*/))"
_IMPORT = re.compile(
    rf"(?:^|(?<=;) ?)(?:import|export)\b(?P<clause>(?:[\w\s,*{{}}]|{_COMMENT}){{1,500}}?)"
    rf"""\bfrom(?:\s|{_COMMENT})*+["']"""
    r"""(?:(?P<partial>[^"'\n!]+\.mdx?)|(?P<picture>[^"'\n!]+\.(?:png|jpe?g|gif|webp|avif|svg))"""
    r"""|!*raw-loader(?:\?[\w=&]*)?!(?P<raw>[^"'\n]+)|(?P<raw2>[^"'\n]+)\?raw)["']""",
    re.M,
)
# The name that stands for the file's content. A name such as `toc` takes only data from it.
_NAME = re.compile(r"(?:default|Content|\*)\s+as\s+(\w+)|^\s*(\w+)|\{\s*(default|[A-Z]\w*)\s*[,}]")
_USE = re.compile(r"<(\w+)(?=[\s/>.])(?:[^<>]{0,2000}>)?|\{(\w+)\}")


def imported(lines: list[str], prose: str) -> Iterator[Include | Figure]:
    """Each partial comes after the tag that shows it, or else after its import.

    The tag stays, since it may pass text to the partial. `prose` has blanks for code.
    """
    imports = {}
    for line, match in by_line(_IMPORT, prose):
        if match["picture"]:
            yield Figure(line, match["picture"], "web")
        elif name := _NAME.search(re.sub(_COMMENT, " ", match["clause"])):
            imports[name[name.lastindex or 0]] = line, match
    if not imports:
        return
    uses = [(line, use, use[1] or use[2]) for line, use in by_line(_USE, prose)]
    used = {name for _, _, name in uses}
    uses += [(line, match, name) for name, (line, match) in imports.items() if name not in used]
    for line, use, bound in uses:
        if bound in imports:
            last = line + use[0].count("\n")
            yield _include(imports[bound][1], last, lines[last])


def _include(statement: re.Match[str], line: int, text: str) -> Include:
    """The file that `statement` imports, to go after a line with this text."""
    end, indent = (line, len(text)), text[: len(text) - len(text.lstrip())]
    # Formatters escape the underscore that a partial's name starts with.
    if partial := (statement["partial"] or "").replace("\\_", "_"):
        steps = (("without-front-matter", ""),)
        return Include(*end, end, partial, "import", "mdx", steps, ("",), ("",), indent)
    target = statement["raw"] or statement["raw2"]
    return Include(*end, end, target, "import", None, indent=indent, fence=("```", ""), code=True)
