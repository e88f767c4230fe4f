"""Expands a project's pages. The code that follows directives loads only if a page has some."""

from collections.abc import Sequence
from pathlib import Path

from pytest_dog import __version__
from pytest_dog.capture.includes.expansion import Expansion, annotated
from pytest_dog.capture.includes.sites import Site, Sites
from pytest_dog.capture.originals import Originals
from pytest_dog.capture.secrets import KEY_SIGN
from pytest_dog.capture.snapshot import File
from pytest_dog.config.project import Project
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.formats import markup
from pytest_dog.formats.markup.model import Directive, Figure


class Expander:
    """Parses a text only if the cache does not know it."""

    def __init__(self, project: Project, cache: Cache, files: Originals) -> None:
        self._project = project
        self._cache = cache
        self._files = files
        self._sites = Sites(project, cache, files)
        self._parsed: dict[tuple[str, ...], list[Directive]] = {}

    def site(self, path: Path, kind: str) -> Site:
        return self._sites.of(path, kind)

    def is_plain(self, path: Path, kind: str, text: str) -> bool:
        """Whether `expand` is sure to find nothing, as for most pages."""
        site = self.site(path, kind)
        is_added_to = site.appended or path in site.titles
        return not (is_added_to or markup.may_have_directives(kind, text) or KEY_SIGN in text)

    def expand(self, path: Path, kind: str, text: str, *, for_model: bool) -> Expansion:
        """Raises DogError for an include that is missing, circular or past a limit."""
        from pytest_dog.capture.includes.page import ExpandingPage

        site = self.site(path, kind)
        page = ExpandingPage(self._project, self._files, self.directives, path, site, for_model)
        return page.expand(kind, text)

    def with_pictures(self, path: Path, file: File, addresses: Sequence[str]) -> File:
        """A converted page with the pictures that it links to, or with gaps for them."""
        from pytest_dog.capture.includes.finder import Finder

        finder = Finder(self._project, self._files, path, self.site(path, "html"))
        notes = [finder.picture(Figure(0, each, "web"), path, (file.path, 1)) for each in addresses]
        return annotated(file, notes, finder.sources(), finder.absent())

    def directives(self, kind: str, text: str, name: str) -> list[Directive]:
        if not markup.may_have_directives(kind, text):
            return []
        key = ("directives", kind, hex_digest(text.encode()), f"{markup.VERSION} {__version__}")
        if key not in self._parsed:
            self._parsed[key] = self._cache.fetch(
                key, list[Directive], lambda: markup.directives(kind, text, name)
            )
        return self._parsed[key]
