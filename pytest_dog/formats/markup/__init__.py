"""The markup languages whose sections and includes are known. Each has a module here."""

from pathlib import PurePath

_SUFFIXES = {
    "markdown": ".md .markdown .mdown .mdwn .mkd .mkdn .myst .qmd .rmd",
    "mdx": ".mdx",
    "rst": ".rst .rest",
    "asciidoc": ".adoc .asc .asciidoc",
    "latex": ".tex .ltx .latex",
}
_KINDS = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def kind_of(name: str) -> str | None:
    """The language of a file of this name: markdown, mdx, rst, asciidoc or latex."""
    return _KINDS.get(PurePath(name).suffix.lower())
