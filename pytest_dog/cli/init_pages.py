"""Which files of a folder `dog init` takes for its pages."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path, PurePath

from msgspec import Struct

from pytest_dog.capture.git import listed_paths
from pytest_dog.capture.listing import is_own_name
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.formats.markup import kind_of

_OTHER_PAGES = (".html", ".htm", ".txt", ".docx", ".pdf")
_GENERATED = {"node_modules", "site-packages", "_build"}
# These are written in Markdown whatever the pages around them are.
_ABOUT_THE_FOLDER = {"readme", "license", "contributing", "changelog"}
_HISTORY = re.compile(
    r"change[-_]?logs?|changes|history|news|releases|release[-_]?notes|whats[-_]?new", re.IGNORECASE
)


class PageChoice(Struct, frozen=True):
    """Files are counted by their suffix, the most common first. What git ignores is not counted."""

    chosen: dict[str, int]
    left: dict[str, int]
    #: The hidden and generated folders that hold files with a chosen suffix.
    excluded: list[str]
    #: The pages, and folders of them, that tell of past versions, if other pages do not.
    history: list[str]


def is_source(name: str) -> bool:
    return kind_of(name) is not None or name.lower().endswith(".ipynb")


def is_page(name: str) -> bool:
    return is_source(name) or name.lower().endswith(_OTHER_PAGES)


def pages_in(folder: Path, *, only_current: bool) -> PageChoice:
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
    history = set(map(_history, chosen))
    past = sorted(history - {""}) if "" in history else []
    if only_current and past:
        chosen = set(filterfalse(_history, chosen))
    left = [file for file in files if file not in chosen]
    return PageChoice(_by_suffix(chosen), _by_suffix(left), sorted(excluded), past)


def files_in(folder: Path) -> list[PurePath]:
    """The files that git does not ignore, relative to `folder`.

    A graph's own listing would refuse the whole folder for a broken link that is no page.
    """
    real = folder.resolve()
    tree = work_tree(real)
    ignored = listed_paths(tree, "--ignored", "--directory") if tree else frozenset()
    found = []
    for parent, folders, files in os.walk(real):
        for names in (folders, files):
            kept = (name for name in names if str(Path(parent, name)) not in ignored)
            names[:] = sorted(filterfalse(is_own_name, kept))
        found += [PurePath(parent, name).relative_to(real) for name in files]
    return found


def _excluded_folder(file: PurePath) -> str:
    for folder in reversed(file.parents):
        if folder.name.startswith(".") or folder.name in _GENERATED:
            return folder.as_posix()
    return ""


def _history(file: PurePath) -> str:
    places = (*reversed(file.parents), file)
    return next((place.as_posix() for place in places if _HISTORY.fullmatch(place.stem)), "")


def _by_suffix(files: Iterable[PurePath]) -> dict[str, int]:
    return dict(Counter(sorted(file.suffix for file in files)).most_common())
