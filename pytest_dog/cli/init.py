"""`dog init`: write a starter graph for a file or folder, from a packaged rubric."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib.resources import files
from pathlib import Path
from string import Template

import click
import yaml

from pytest_dog import GRAPH_SUFFIXES
from pytest_dog.cli.common import echo_json, no_such_file
from pytest_dog.cli.init_pages import PageChoice, files_in, is_page, pages_in
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located, work_tree
from pytest_dog.core.text import counted, listed, printable
from pytest_dog.formats.markup import kind_of
from pytest_dog.reports.next_steps import dog_command

RUBRICS = ("article", "readme", "docs-site", "deck", "incident-report", "design-doc")
_TRUE_TO_CODE = "true-to-code"

# Words in the name of a file, or else of its folder, that suggest a rubric. The first match wins.
_NAME_HINTS = {
    "readme": r"readme",
    "incident-report": r"incidents?|post ?mortems?|outages?|rca",
    "deck": r"decks?|slides|presentations?",
    "design-doc": r"designs?|rfcs?|adrs?|proposals?|specs?|decisions",
}
_KINDS_SHOWN = 6
_DECKS = (".pptx", ".pptm", ".ppsx")


@click.command()
@click.argument("target", required=False, type=click.Path(path_type=Path))
@click.option("--rubric", type=click.Choice(RUBRICS), help="Default: by TARGET's name and kind.")
@click.option(
    "--code",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Check the pages against this source code. With --rubric, check both. Can be repeated.",
)
@click.option("--json", "as_json", is_flag=True, help="Print what was written as JSON.")
def init(target: Path | None, rubric: str | None, code: tuple[Path, ...], as_json: bool) -> None:
    """Write a starter graph beside TARGET, a file or a folder of pages.

    Without TARGET, it takes the README here, or else the docs folder. It never overwrites a file.
    """
    target = target or _default_target(rubric)
    _check(target)
    if target.is_dir() and rubric == "deck":
        raise DogError(f"{target} is a folder. Name the deck's own file.")
    rubric = rubric or (_TRUE_TO_CODE if code else _rubric_for(target))
    pages = pages_in(target, only_current=rubric == _TRUE_TO_CODE) if target.is_dir() else None
    graph = _write_graph(target, pages, rubric, code)
    command = dog_command("run", [str(graph)])
    if as_json:
        written = {"graph": graph.as_posix(), "target": target.as_posix(), "rubric": rubric}
        counts = {"pages": pages.chosen, "leftOut": pages.left} if pages else {}
        echo_json({**written, **counts, "next": command})
        return
    lines = [
        f"Wrote {graph} for {target}, from the {rubric} rubric.",
        *(_account_of(pages) if pages else ()),
        *(_account_of_code(code, pages) if code else ()),
        "Edit its goals to say what you mean by good. `dog plan` shows what a run would cost, and",
        "`dog baseline` accepts the faults that the first run finds.",
        "Then, with a judge named in DOG_MODEL (or see `dog brief --help`), run:",
        f"\n  {command}",
    ]
    click.echo(printable("\n".join(lines)))


def _account_of(pages: PageChoice) -> Iterator[str]:
    def files(counts: dict[str, int], noun: str) -> str:
        kinds = [f"{count:,} {suffix or 'with no suffix'}" for suffix, count in counts.items()]
        more = " and others" * (len(kinds) > _KINDS_SHOWN)
        return f"{counted(sum(counts.values()), noun)} ({', '.join(kinds[:_KINDS_SHOWN])}{more})"

    yield f"It judges {files(pages.chosen, 'page')}."
    if pages.left:
        folders = f", including all of {listed(pages.excluded, 3)}" if pages.excluded else ""
        yield f"It leaves out {files(pages.left, 'file')}{folders}."
        yield "To judge more, add globs to its `target` and `each`."


def _account_of_code(code: Sequence[Path], pages: PageChoice | None) -> Iterator[str]:
    yield f"Each page is checked against {', '.join(map(str, code))}."
    if pages and pages.history:
        yield f"That leaves out what tells of past versions: {listed(pages.history, 3)}."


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
        raise DogError(no_such_file(target))
    if target.name.endswith(GRAPH_SUFFIXES):
        command = dog_command("run", [str(target)])
        raise DogError(f"{target} is a graph already. Run it with `{command}`.")
    if printable(target.name) != target.name or "\\" in target.name:
        raise DogError(f"{target} has a backslash or an unprintable character. Rename it.")


def _rubric_for(target: Path) -> str:
    if target.is_dir():
        return "docs-site"
    suffix = target.suffix.lower()
    if suffix in _DECKS:
        return "deck"
    if suffix and not is_page(target.name):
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


def _write_graph(target: Path, pages: PageChoice | None, rubric: str, code: Sequence[Path]) -> Path:
    folder, name = target.parent, target.name if pages else target.stem
    if pages and _is_top(target):
        folder, name = target, target.resolve().name
    prefix = "" if folder == target else f"{_literal(name)}/"
    patterns = _globs(pages, prefix) if pages else [_literal(target.name)]
    past = [f"!{prefix}{_in_any_format(each)}" for each in pages.history] if pages else []
    part = _part_of(target)
    values = {
        "target": _yaml(patterns),
        "current": _yaml([*patterns, *past]),
        "per": f"    per: {part}\n" if part else "",
        "code": _yaml([_from_graph(path, folder) for path in code]) if code else "",
    }
    text = _rubric(rubric).substitute(values)
    if code and rubric != _TRUE_TO_CODE:
        text += "\n" + _rubric(_TRUE_TO_CODE).substitute(values).partition("\nall:\n")[2]
    # A graph's id ends at the first dot, and pytest reads `[` and `::` in a path as a selection.
    graph = _free_path(folder, re.sub(r"\W+", "-", name).strip("-") or rubric)
    with graph.open("xb") as file:
        file.write(text.encode())
    return graph


def _globs(pages: PageChoice, prefix: str) -> list[str]:
    kinds = ",".join(suffix[1:] for suffix in sorted(pages.chosen))
    # In braces, unlike in a list, it is no error when the last page of one kind goes.
    chosen = f"{prefix}**/*.{{{kinds}}}" if "," in kinds else f"{prefix}**/*.{kinds}"
    return [chosen, *(f"!{prefix}{excluded}" for excluded in pages.excluded)]


def _in_any_format(name: str) -> str:
    return f"{name.rpartition('.')[0]}.*" if is_page(name) else name


def _part_of(target: Path) -> str | None:
    """What a deck's slides are to `per`."""
    if target.suffix.lower() in (*_DECKS, ".pdf"):
        return "page"
    return "section" if kind_of(target.name) else None


def _free_path(folder: Path, stem: str) -> Path:
    """Graphs of one stem would share a lock file, so every graph suffix counts as taken."""
    for suffix in GRAPH_SUFFIXES:
        if os.path.lexists(taken := folder / f"{stem}{suffix}"):
            raise DogError(f"{taken} already exists. Edit it, or rename it and try again.")
    return folder / f"{stem}{GRAPH_SUFFIXES[0]}"


def _is_top(folder: Path) -> bool:
    """Whether a graph beside `folder` could fall outside the project, and so belongs inside it."""
    real = folder.resolve()
    return Path.cwd().is_relative_to(real) or work_tree(real) == real or folder.name == ".."


def _from_graph(code: Path, folder: Path) -> str:
    """How a graph in `folder` names the code."""
    _check(code)
    real, here = located(code.absolute()), folder.resolve()
    if not real.resolve().is_relative_to(work_tree(here) or os.path.commonpath([here, Path.cwd()])):
        raise DogError(f"{code} is outside the project. Name code that is in it.")
    if code.is_dir() and not files_in(code):
        raise DogError(f"{code} holds no file. Name the folder of the source code.")
    return _literal(Path(os.path.relpath(real, here)).as_posix())


def _literal(name: str) -> str:
    """`name`, spelled so that a graph cannot read it as an exclusion, a home or a drive."""
    return f"./{name}" if re.match(r"[!~]|.:", name) else name


def _rubric(name: str) -> Template:
    return Template(files("pytest_dog").joinpath("rubrics", f"{name}.yaml").read_text("utf-8"))


def _yaml(patterns: list[str]) -> str:
    value = patterns if len(patterns) > 1 else patterns[0]
    return yaml.safe_dump(
        value, default_style='"', default_flow_style=True, allow_unicode=True, width=sys.maxsize
    ).strip()
