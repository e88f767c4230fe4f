"""Finds the files that one page names, and remembers where it looked."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.includes.expansion import Note
from pytest_dog.capture.includes.sites import Site
from pytest_dog.capture.originals import Originals
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line, printable
from pytest_dog.formats.markup import search
from pytest_dog.formats.markup.model import Figure

ABSENT = "it is not there"


class Finder:
    """A file at any place where it looked could make the page another."""

    def __init__(self, project: Project, files: Originals, page: Path, site: Site) -> None:
        self._project = project
        self._files = files
        self._page = page
        self._site = site
        self._variables = {"docname": page.stem, "docname?": page.stem}
        self._sources = dict.fromkeys(site.sources)
        self._absent = dict.fromkeys(site.absent)

    def sources(self) -> tuple[str, ...]:
        """The other files that the page was made from."""
        own = self._project.name_of(self._page)
        return tuple(name for name in self._sources if name != own)

    def absent(self) -> tuple[str, ...]:
        return tuple(self._absent)

    def add_source(self, path: Path) -> None:
        self._sources[self._project.name_of(path)] = None

    def around(self, file: Path, bases: Sequence[Path] = ()) -> search.Surroundings:
        """What is around a directive in `file`, which is the page or is included in it."""
        site, folders = self._site, (*bases, *self._site.folders)
        return search.Surroundings(
            folders, file.parent, site.snippet_folders, self._variables, self._has_marker
        )

    def allowed(self, paths: Iterable[Path]) -> list[Path]:
        """Those that the page may name."""
        return [
            path
            for path in paths
            if self._project.may_lead(self._page, path) and printable(str(path)) == str(path)
        ]

    def first(self, paths: Iterable[Path]) -> Path | None:
        """The first that is there."""
        for path in paths:
            if found := self._files.find(path):
                return found
            self._absent[self._project.name_of(path)] = None
        return None

    def picture(
        self, figure: Figure, file: Path, line: tuple[str, int], bases: Sequence[Path] = ()
    ) -> Note:
        """The picture that a line of `file` shows, or why it is a gap."""
        note = Note(*line, one_line(figure.target, 200))
        candidates = search.for_figure(figure, self.around(file, bases))
        try:
            path = self.first(self.allowed(candidates.paths))
            if path is None:
                reason = candidates.excuse or ABSENT
                return replace(note, reason=reason, lacking=bool(candidates.paths))
            if not formats.is_converted(path.name) and path.suffix.lower() != ".svg":
                return replace(note, reason="no judge can be shown its format")
            return replace(note, picture=self._files.picture(path))
        except DogError as error:
            return replace(note, reason=f"it cannot be read ({error})", lacking=True)

    def _has_marker(self, path: Path) -> bool:
        """Whether a file that marks the top of a site is there."""
        if found := self.first([path]):
            self.add_source(found)
        return found is not None
