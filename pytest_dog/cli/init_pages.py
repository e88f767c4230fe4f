"""Which files of a folder `dog init` takes for its pages."""

from collections import Counter
from pathlib import Path, PurePath

from msgspec import Struct

from pytest_dog.capture.listing import Lister
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.formats.markup import kind_of
from pytest_dog.graph.model import Paths

_OTHER_PAGES = (".html", ".htm", ".txt", ".docx", ".pdf")
_GENERATED = {"node_modules", "site-packages", "_build"}
# These are written in Markdown whatever the pages around them are.
_ABOUT_THE_FOLDER = {"readme", "license", "contributing", "changelog"}


class Pages(Struct, frozen=True):
    """Files are counted by their suffix, the most common first. What git ignores is not counted."""

    chosen: dict[str, int]
    left: dict[str, int]
    #: The hidden and generated folders that hold files with a chosen suffix.
    excluded: list[str]


def is_source(name: str) -> bool:
    return kind_of(name) is not None or name.lower().endswith(".ipynb")


def is_page(name: str) -> bool:
    return is_source(name) or name.lower().endswith(_OTHER_PAGES)


def pages_in(folder: Path) -> Pages:
    """Sources, from which the rest may have been built; or else the most common kind of page."""
    files = files_in(folder)
    written = [file for file in files if not _excluded_folder(file)]
    pages = [file for file in written if is_page(file.name)]
    if not pages:
        raise DogError(
            f"{folder} holds no pages: no Markdown, MDX, reStructuredText, AsciiDoc, LaTeX, "
            f"notebook or {', '.join(_OTHER_PAGES)} file. Name a folder that does, or one file."
        )
    content = [file for file in pages if file.stem.lower() not in _ABOUT_THE_FOLDER]
    suffixes = {file.suffix for file in pages if is_source(file.name)}
    if content and not any(is_source(file.name) for file in content):
        suffixes.add(next(iter(_by_suffix(content))))
    chosen = {file for file in pages if file.suffix in suffixes}
    excluded = {_excluded_folder(file) for file in files if file.suffix in suffixes} - {""}
    left = [file for file in files if file not in chosen]
    return Pages(_by_suffix(sorted(chosen)), _by_suffix(left), sorted(excluded))


def files_in(folder: Path) -> list[PurePath]:
    """What a graph that names `folder` would find there, relative to it."""
    real = folder.resolve()
    project = Project(work_tree(real) or real)
    listing = Lister(project, [], tracked_only=False).find(Paths(project.name_of(real), (".",)))
    return [file.relative_to(real) for file in listing.files]


def _excluded_folder(file: PurePath) -> str:
    for folder in reversed(file.parents):
        if folder.name.startswith(".") or folder.name in _GENERATED:
            return folder.as_posix()
    return ""


def _by_suffix(files: list[PurePath]) -> dict[str, int]:
    return dict(Counter(file.suffix for file in files).most_common())
