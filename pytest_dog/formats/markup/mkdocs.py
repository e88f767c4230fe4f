"""MkDocs: its snippets, and what `mkdocs.yml` says of a page."""

import posixpath
import re
from collections.abc import Container, Iterator
from typing import Any

from msgspec import Struct

from pytest_dog.core.errors import DogError, syntax_mend
from pytest_dog.core.text import one_line
from pytest_dog.formats.markup.model import Include, Step

#: One of PyYAML's, which is imported only to parse.
Node = Any

_SNIPPET = re.compile(r"""([ \t]*)-+8<-+(?:[ \t]+(?:"(.+)"|'(.+)'))?[ \t]*""")
_PART = re.compile(r"(.{1,999}?)(?::([-\d:,]*)|:([A-Za-z][\w-]*))?")
#: Among the folders of snippets, that of the page and that of all pages.
PAGE_FOLDER, DOCS_FOLDER = "$page", "$docs_dir"


class Config(Struct, frozen=True):
    """What one `mkdocs.yml` sets. What it leaves to the file that it inherits from is None."""

    #: Its name, and those of the files that it has inherited from.
    sources: tuple[str, ...]
    inherit: str | None = None
    docs_dir: str | None = None
    #: For each page in the navigation that is given a title, that, its file and its line.
    titles: dict[str, tuple[str, str, int]] | None = None
    #: Whether its extensions are a mapping. Only two of those are merged; a list replaces.
    merges: bool | None = None
    has_snippets: bool | None = None
    snippet_folders: tuple[str, ...] | None = None
    #: The snippets that every page ends with.
    appended: tuple[str, ...] | None = None


def snippets(lines: list[str], code: Container[int]) -> Iterator[Include]:
    """One `--8<-- "file"` on a line, or a file on each line between two `--8<--`."""
    opened, listed = None, list[int]()
    for number, line in enumerate(lines):
        match = _SNIPPET.fullmatch(line) if "8<" in line else None
        if match and match.lastindex == 1 and opened is None:
            opened, listed = number, []
        elif match and match.lastindex == 1 and opened is not None:
            for index, at in enumerate(listed, 1):
                first, last = opened if index == 1 else at, number if index == len(listed) else at
                indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
                yield snippet(lines[at], first, (last, len(lines[last])), indent, code=at in code)
            opened = None
        elif match:
            if not (target := match[2] or match[3]).startswith(";"):
                yield snippet(target, number, (number, len(line)), match[1], code=number in code)
        elif opened is not None and line.strip() and not line.strip().startswith(";"):
            listed.append(number)


def snippet(
    target: str, line: int, end: tuple[int, int], indent: str = "", *, code: bool = False
) -> Include:
    """`target` is a file, which may be followed by `:3:9` or `:section`."""
    match = _PART.fullmatch(target := target.strip())
    name, ranges, section = match.groups() if match and "://" not in target else (target, "", "")
    steps: list[Step] = []
    if ranges:
        # A start without an end means all the rest.
        steps.append(("ranges", ",".join(r if ":" in r else f"{r}:" for r in ranges.split(","))))
    steps.append(("snippet-section", section or ""))
    after = () if code or ranges or section else ("",)
    return Include(
        *(line, 0, end, name, "snippet", "markdown", tuple(steps)),
        after=after,
        indent=indent,
        code=code,
        optional=code,
    )


def read_config(text: str, name: str) -> Config:
    """Only the file's structure is read, so that none of its tags is run."""
    import yaml

    try:
        top = _mapping(yaml.compose(text, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        if "{%" in text or "{{" in text:  # the template of a site, and no site
            return Config((name,))
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise DogError(
            f"{name}{f':{mark.line + 1}' if mark else ''} is not valid YAML "
            f"({one_line(str(problem), 200)}), so what it adds to a page is not known. "
            + syntax_mend(text, mark.line + 1 if mark else 0, "Mend it.")
        ) from None
    extensions = _mapping(listed := top.get("markdown_extensions"))
    for item in _items(listed):
        extensions |= _mapping(item) or dict.fromkeys(_strings(item), item)
    options = _mapping(extensions.get("pymdownx.snippets"))
    return Config(
        sources=(name,),
        inherit=next(iter(_strings(top.get("INHERIT"))), None),
        docs_dir=next(iter(_strings(top.get("docs_dir"))), None),
        titles=_titles(top["nav"], name) if "nav" in top else None,
        merges=listed.id == "mapping" if listed else None,
        has_snippets="pymdownx.snippets" in extensions or None,
        snippet_folders=tuple(map(_folder, _items(options.get("base_path")))) or None,
        appended=_strings(options["auto_append"]) if "auto_append" in options else None,
    )


def _titles(nav: Node, name: str) -> dict[str, tuple[str, str, int]]:
    titles: dict[str, tuple[str, str, int]] = {}
    seen, waiting = set(), [nav]
    while waiting:
        if id(node := waiting.pop()) in seen or node.id == "scalar":
            continue
        seen.add(id(node))
        for title, value in node.value if node.id == "mapping" else ():
            if title.id == value.id == "scalar":
                page = posixpath.normpath(value.value).lstrip("/")
                titles.setdefault(page, (title.value, name, title.start_mark.line + 1))
        waiting += reversed(node.value if node.id == "sequence" else [*_mapping(node).values()])
    return titles


def _folder(node: Node) -> str:
    value = node.value if isinstance(node.value, str) else "."
    if node.tag == "!relative":
        return value.replace("$config_dir", ".") or PAGE_FOLDER
    return value


def _mapping(node: Node) -> dict[str, Node]:
    pairs = node.value if node and node.id == "mapping" else ()
    return {key.value: value for key, value in pairs if key.id == "scalar"}


def _items(node: Node) -> list[Node]:
    return [] if node is None else node.value if node.id == "sequence" else [node]


def _strings(node: Node) -> tuple[str, ...]:
    """The default of an `!ENV [NAME, default]` is taken, whatever the environment says."""
    items = _items(node)
    if node and node.tag == "!ENV":
        items = items[1:][-1:]
    return tuple(item.value for item in items if item.id == "scalar" and item.value)
