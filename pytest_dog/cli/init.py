"""`dog init`: write a starter graph for a file or folder, from a packaged rubric."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from string import Template

import click

from pytest_dog import GRAPH_SUFFIXES
from pytest_dog.cli.common import echo_json
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.core.files import work_tree
from pytest_dog.core.text import printable

RUBRICS = ("article", "readme", "docs-site", "deck", "incident-report", "design-doc")

# Words in the name of a file, or else of its folder, that suggest a rubric. The first match wins.
_NAME_HINTS = {
    "readme": r"readme",
    "incident-report": r"incidents?|post ?mortems?|outages?|rca",
    "deck": r"decks?|slides|presentations?",
    "design-doc": r"designs?|rfcs?|adrs?|proposals?|specs?|decisions",
}
# A folder's pages are its sources if it has any, since the rest may have been built from them.
_SOURCES = {".md", ".markdown", ".mdx", ".rst", ".adoc", ".ipynb"}
_OTHER_PAGES = {".html", ".htm", ".txt", ".tex", ".docx", ".pdf"}


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.option("--rubric", type=click.Choice(RUBRICS), help="Default: by TARGET's name and kind.")
@click.option("--json", "as_json", is_flag=True, help="Print what was written as JSON.")
def init(target: Path | None, rubric: str | None, as_json: bool) -> None:
    """Write a starter graph beside TARGET, a file or a folder of pages.

    Without TARGET, it takes the README here, or else the docs folder. It never overwrites a file.
    """
    try:
        target = target or _default_target(rubric)
        _check(target)
        rubric = rubric or _rubric_for(target)
        graph = _write_graph(target, rubric)
    except OSError as error:
        raise DogError(
            f"Cannot use {error.filename or target}: {error.strerror}. "
            "Check that the target can be read and its folder written to."
        ) from error

    command = _pytest_command(graph)
    if as_json:
        written = {"graph": graph.as_posix(), "target": target.as_posix(), "rubric": rubric}
        echo_json({**written, "next": command})
        return
    click.echo(
        printable(
            f"Wrote {graph} for {target}, from the {rubric} rubric.\n"
            "Edit its goals to say what you mean by good.\n"
            "Then name a judge in DOG_MODEL (or see `dog brief --help`), and run:\n\n"
            f"  {command}"
        )
    )


def _default_target(rubric: str | None) -> Path:
    here = sorted(Path().iterdir(), key=lambda path: (path.suffix.lower() != ".md", path.name))
    readmes = [path for path in here if path.stem.lower() == "readme" and path.is_file()]
    docs = [path for path in here if path.name.lower() in ("docs", "doc") and path.is_dir()]
    candidates = {None: readmes + docs, "readme": readmes, "docs-site": docs}.get(rubric)
    if not candidates:
        missing = f"Nothing here is sure to suit the {rubric} rubric."
        raise DogError(
            f"{missing if rubric else 'There is no README or docs folder here.'} "
            "Name the file or folder to judge, as in `dog init article.md`."
        )
    return candidates[0]


def _check(target: Path) -> None:
    if not target.exists():
        neighbours = map(str, target.parent.iterdir()) if target.parent.is_dir() else ()
        hint = did_you_mean(str(target), neighbours) or " Name a file or folder that does."
        raise DogError(f"{target} does not exist.{hint}")
    if target.name.endswith(GRAPH_SUFFIXES):
        raise DogError(f"{target} is a graph already. Run it with `{_pytest_command(target)}`.")
    if printable(target.name) != target.name or "\\" in target.name:
        raise DogError(f"{target} has a backslash or an unprintable character. Rename it.")


def _rubric_for(target: Path) -> str:
    if target.is_dir():
        return "docs-site"
    suffix = target.suffix.lower()
    if suffix == ".pptx":
        return "deck"
    if suffix and suffix not in _SOURCES | _OTHER_PAGES:
        raise DogError(
            f"No rubric is meant for {suffix} files. If {target} is text, choose one with "
            f"--rubric: {', '.join(RUBRICS)}. If not, export it as PDF."
        )
    for name in (target.stem, target.parent.name):
        words = " ".join(re.findall(r"[a-z]+", name.lower()))
        for rubric, hint in _NAME_HINTS.items():
            if re.search(rf"\b({hint})\b", words):
                return rubric
    return "article"


def _write_graph(target: Path, rubric: str) -> Path:
    if target.is_dir():
        if rubric == "deck":
            raise DogError(f"{target} is a folder. Name the deck's own file.")
        inside = _is_top(target)
        folder, name = (target, target.resolve().name) if inside else (target.parent, target.name)
        prefix = "" if inside else f"{_literal(name)}/"
        patterns = [f"{prefix}**/*{suffix}" for suffix in _page_suffixes(target)]
    else:
        folder, name, patterns = target.parent, target.stem, [_literal(target.name)]

    # A graph's id ends at the first dot, and pytest reads `[` and `::` in a path as a selection.
    stem = re.sub(r"\W+", "-", name).strip("-") or rubric
    # Graphs of one stem would share a lock file, so every graph suffix counts as taken.
    for suffix in GRAPH_SUFFIXES:
        if os.path.lexists(taken := folder / f"{stem}{suffix}"):
            raise DogError(f"{taken} already exists. Edit it, or rename it and try again.")

    text = _fill(rubric, patterns, paged=target.suffix.lower() in (".pptx", ".pdf"))
    graph = folder / f"{stem}{GRAPH_SUFFIXES[0]}"
    with graph.open("xb") as file:
        file.write(text.encode())
    return graph


def _is_top(folder: Path) -> bool:
    """Whether a graph beside `folder` could fall outside the project, and so belongs inside it."""
    real = folder.resolve()
    return Path.cwd().is_relative_to(real) or work_tree(real) == real or folder.name == ".."


def _page_suffixes(folder: Path) -> list[str]:
    found: set[str] = set()
    for _, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        found.update(Path(name).suffix for name in files)
    for kinds in (_SOURCES, _OTHER_PAGES):
        if suffixes := sorted(suffix for suffix in found if suffix.lower() in kinds):
            return suffixes
    raise DogError(
        f"{folder} holds no pages ({', '.join(sorted(_SOURCES | _OTHER_PAGES))}). "
        "Name a folder that does, or a single file."
    )


def _literal(name: str) -> str:
    """`name`, spelled so that a graph cannot read it as an exclusion, a home or a drive."""
    return f"./{name}" if re.match(r"[!~]|.:", name) else name


def _fill(rubric: str, patterns: list[str], *, paged: bool) -> str:
    from importlib.resources import files

    import yaml

    target = yaml.safe_dump(
        patterns if len(patterns) > 1 else patterns[0],
        default_style='"',
        default_flow_style=True,
        allow_unicode=True,
        width=sys.maxsize,
    )
    template = files("pytest_dog").joinpath("rubrics", f"{rubric}.yaml").read_text("utf-8")
    return Template(template).substitute(target=target.strip(), part="page" if paged else "section")


def _pytest_command(graph: Path) -> str:
    def word(path: Path) -> str:
        text = f"./{path}" if str(path).startswith(("-", "@")) else str(path)
        return subprocess.list2cmdline([text]) if os.name == "nt" else shlex.quote(text)

    if "[" in str(graph.parent):  # pytest refuses such a path, however it is quoted.
        return f"cd {word(graph.parent)} && pytest {word(Path(graph.name))}"
    return f"pytest {word(graph)}"
