"""The site that a page belongs to, as far as `mkdocs.yml` says."""

import functools
import os
from itertools import takewhile
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict, replace

from pytest_dog import __version__
from pytest_dog.capture.includes.expansion import TITLE_LABEL, Line
from pytest_dog.capture.originals import Originals
from pytest_dog.config.project import Project
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode, one_line
from pytest_dog.formats import markup
from pytest_dog.formats.markup import mkdocs


class Site(Struct, frozen=True):
    """What the pages of one folder have in common."""

    #: That folder, and each one above it in the project.
    folders: tuple[Path, ...]
    snippet_folders: tuple[Path, ...]
    #: The files of its configuration, and those that were looked for in vain.
    sources: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    #: Whether MkDocs builds these pages with snippets, which then work in code blocks too.
    has_snippets: bool = False
    #: The snippets that each page ends with.
    appended: tuple[str, ...] = ()
    #: The title of each page that has one in the navigation.
    titles: dict[Path, Line] = {}


class Sites:
    """Finds each folder's site once, and parses a configuration only if it is new."""

    def __init__(self, project: Project, cache: Cache, files: Originals) -> None:
        self._project = project
        self._cache = cache
        self._files = files
        self._sites: dict[tuple[Path, bool], Site] = {}
        self._config = functools.cache(self._read)
        self._titles = functools.cache(self._read_titles)

    def of(self, page: Path, kind: str) -> Site:
        key = page.parent, kind == "markdown"
        if key not in self._sites:
            folders = tuple(takewhile(lambda up: self._project.may_lead(page, up), page.parents))
            # Snippets are named from where the build is started, which is most often the top.
            site = Site(folders or (page.parent,), (*folders[-1:], *folders))
            self._sites[key] = self._with_mkdocs(site) if kind == "markdown" else site
        return self._sites[key]

    def _with_mkdocs(self, site: Site) -> Site:
        absent: list[str] = []
        for path in (up / name for up in site.folders for name in ("mkdocs.yml", "mkdocs.yaml")):
            if self._files.find(path):
                return self._configured_by(path, replace(site, absent=tuple(absent)))
            absent.append(self._project.name_of(path))
        return replace(site, absent=tuple(absent))

    def _configured_by(self, path: Path, site: Site) -> Site:
        config, folder = self._config(path), site.folders[0]
        docs = _joined(path.parent, config.docs_dir or "docs")
        special = {mkdocs.PAGE_FOLDER: str(folder), mkdocs.DOCS_FOLDER: str(docs)}
        bases = []
        for name in config.snippet_folders or (["."] if config.has_snippets else []):
            start, slash, rest = name.partition("/")
            bases.append(_joined(path.parent, special.get(start, start) + slash + rest))
        if bases:
            site = replace(site, snippet_folders=(*bases, site.folders[-1]))
        site = replace(site, sources=config.sources)
        if not folder.is_relative_to(docs):
            return site
        titles = self._titles(path, docs)
        return replace(
            site, has_snippets=bool(bases), appended=config.appended or (), titles=titles
        )

    def _read_titles(self, path: Path, docs: Path) -> dict[Path, Line]:
        return {
            _joined(docs, page): Line(TITLE_LABEL + one_line(title), file, number, title, via="nav")
            for page, (title, file, number) in (self._config(path).titles or {}).items()
        }

    def _read(self, path: Path, *heirs: Path) -> mkdocs.Config:
        """One `mkdocs.yml`, with all that it inherits."""
        name, data = self._project.name_of(path), self._files.source(path, for_model=True)
        key = ("mkdocs", name, hex_digest(data), markup.VERSION, __version__)
        own = self._cache.fetch(
            key, mkdocs.Config, lambda: mkdocs.read_config(decode(data, name), name)
        )
        if own.inherit is None:
            return own
        wanted = _joined(path.parent, own.inherit)
        parent = self._files.find(wanted) if self._project.may_lead(path, wanted) else None
        if parent is None and self._files.is_ignored(wanted):
            return own
        if parent is None or parent in (path, *heirs) or len(heirs) >= 32:
            raise DogError(
                f"{name} inherits from {one_line(own.inherit, 200)}, which is not in the project, "
                "or inherits from it in turn. Mend INHERIT."
            )
        base = self._read(parent, path, *heirs)
        if own.merges is not None and not (own.merges and base.merges):
            base = replace(base, has_snippets=None, snippet_folders=None, appended=None)
        changes = {key: value for key, value in asdict(own).items() if value is not None}
        return replace(base, **changes | {"sources": own.sources + base.sources})


def _joined(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / name))
