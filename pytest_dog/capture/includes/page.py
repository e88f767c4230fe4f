"""Follows a page's directives."""

from collections.abc import Callable
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.includes.expansion import Expansion, Line, Note
from pytest_dog.capture.includes.finder import ABSENT, Finder
from pytest_dog.capture.includes.sites import Site
from pytest_dog.capture.originals import Originals
from pytest_dog.capture.secrets import KEY_SIGN, masked
from pytest_dog.config.project import Project
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.limits import MIB
from pytest_dog.core.text import decode, one_line
from pytest_dog.formats.markup import mkdocs, search
from pytest_dog.formats.markup.model import Directive, Figure, Gap, Include, Variable
from pytest_dog.formats.markup.selection import MOST_LINES, select

#: The limits for one page. A file counts each time that it is included.
MOST_DEPTH = 32
MOST_INCLUDES = 10_000
MOST_BYTES = 32 * MIB

_VARIES = "a condition may make it another file"
_IGNORED = "git ignores it and it is not there"


class _Source(Struct, frozen=True):
    """The lines that are wanted of one file, and how they come to be in the page."""

    path: Path
    kind: str | None
    lines: list[Line]
    #: The file and line of each directive that led here.
    chain: tuple[tuple[str, int], ...] = ()
    indent: str = ""
    code: bool = False
    optional: bool = False
    #: The folders that names start from before any other, as after LaTeX's `\import`.
    bases: tuple[Path, ...] = ()


class ExpandingPage:
    """One page while it is being expanded."""

    def __init__(
        self,
        project: Project,
        files: Originals,
        directives: Callable[[str, str, str], list[Directive]],
        path: Path,
        site: Site,
        for_model: bool,
    ) -> None:
        self._project = project
        self._files = files
        self._directives = directives
        self._path = path
        self._name = project.name_of(path)
        self._site = site
        self._for_model = for_model
        self._finder = Finder(project, files, path, site)
        self._shown: list[Line] = []
        self._notes: list[Note] = []
        self._embeds: set[str] = set()
        self._includes = self._size = self._line_count = 0

    def expand(self, kind: str, text: str) -> Expansion:
        lines = self._lines(text, self._name, "")
        page = _Source(self._path, kind, lines)
        self._add(page)
        for name in self._site.appended:
            include = replace(mkdocs.snippet(name, 0, (0, 0)), before=("",), optional=True)
            if (path := self._locate(include, page, lines[-1])) and path != self._path:
                self._include(include, path, page, [lines[-1]._replace(source=name)])
        return Expansion(
            self._shown,
            self._site.titles.get(self._path) if self._for_model else None,
            self._notes,
            self._finder.sources(),
            self._finder.absent(),
            frozenset(self._embeds),
        )

    def _lines(self, text: str, name: str, via: str) -> list[Line]:
        # Keys are masked before any part is picked, which could leave one without its header.
        sources = text.split("\n")
        shown = masked(text).split("\n") if self._for_model and KEY_SIGN in text else sources
        pairs = enumerate(zip(shown, sources, strict=True), 1)
        return [Line(line, name, number, source, via) for number, (line, source) in pairs]

    def _add(self, source: _Source) -> None:
        """Show the lines of `source`, with each include in place of its directive."""
        lines, done = source.lines, None
        text = "\n".join(line.text for line in lines)
        for found in self._directives(source.kind, text, lines[0].path) if source.kind else ():
            at = lines[found.line]
            if isinstance(found, Include):
                start = found.line, found.column
                if start >= (done or start) and (path := self._locate(found, source, at)):
                    self._copy(source, done, start)
                    self._include(found, path, source, lines[found.line : found.end[0] + 1])
                    done = found.end
            elif not source.code:
                self._note(found, source, at)
        self._copy(source, done, None)

    def _note(self, found: Figure | Gap | Variable, source: _Source, at: Line) -> None:
        file, place = source.path, (at.path, at.number)
        if isinstance(found, Variable):
            self._finder.around(file).set(found)
        elif isinstance(found, Gap):
            self._notes.append(Note(*place, found.what, found.reason))
        elif self._for_model:
            self._notes.append(self._finder.picture(found, file, place, source.bases))

    def _copy(
        self, source: _Source, start: tuple[int, int] | None, end: tuple[int, int] | None
    ) -> None:
        """Show the text between two directives. What they leave of a line must not be blank."""
        first, column = start or (0, 0)
        lines = source.lines[first : end[0] + 1 if end else None]
        if end:
            lines[-1] = lines[-1]._replace(text=lines[-1].text[: end[1]])
        if start:
            lines[0] = lines[0]._replace(text=lines[0].text[column:])
        if end and not lines[-1].text.strip():
            del lines[-1]
        if start and lines and not lines[0].text.strip():
            del lines[0]
        self._show(lines, source.indent)

    def _show(self, lines: list[Line], indent: str) -> None:
        if indent:
            self._spend(len(indent) * len(lines), 0)
            lines = [line._replace(text=(indent + line.text).rstrip()) for line in lines]
        self._shown += lines

    def _locate(self, include: Include, source: _Source, at: Line) -> Path | None:
        """The file to include. Without one, the directive stays as it is."""
        if include.search == "snippet" and include.code and not self._site.has_snippets:
            return None
        if source.code and include.search not in ("snippet", "asciidoc"):
            return None
        around = self._finder.around(source.path, source.bases)
        candidates, varies = search.for_include(include, around), around.varies(include.target)
        paths = self._finder.allowed(candidates.paths)
        if path := self._finder.first(paths):
            if varies:
                self._notes.append(Note(at.path, at.number, include.target, _VARIES))
            return path
        optional = include.optional or source.optional or varies
        reason = candidates.excuse or (ABSENT if optional else None)
        # LaTeX also tries a name without its suffix, which a rule may ignore for other reasons.
        likely = [path for path in paths if path.suffix] or paths
        if reason or any(map(self._files.is_ignored, likely)):
            self._notes.append(Note(at.path, at.number, include.target, reason or _IGNORED))
            return None
        if not paths:
            raise _fault(at, include, "is not among the project's files", "Copy the file in")
        nearest = self._project.name_of(paths[0])
        where = "" if nearest == include.target else f", as {nearest}"
        raise _fault(at, include, f"is missing or untracked{where}", "Add it, or mend the path")

    def _include(self, include: Include, path: Path, outer: _Source, written: list[Line]) -> None:
        """`written` holds the lines of the directive."""
        at, name = written[0], self._project.name_of(path)
        chain = (*outer.chain, (at.path, at.number))
        self._check_chain(chain, include, at)
        self._finder.add_source(path)
        directives = "\n".join([at.via, *(line.source or "" for line in written)])
        via = hex_digest(directives.encode())[:32]
        whole = self._lines(self._text(include, path, at).removesuffix("\n"), name, via)
        lines = _selected(whole, self._finder.around(path).with_tags(include), at)
        self._spend(0, max(len(lines) - len(whole), 0))
        code = outer.code or include.code
        if lines == whole and not code:
            self._embeds.add(name)
        indent = outer.indent + include.indent
        before, after = _frame(include, lines)
        self._show([Line(text, at.path, at.number, None, via) for text in before], indent)
        if lines:
            optional = code and include.optional
            bases = (path.parent, *outer.bases) if include.rebases else outer.bases
            self._add(_Source(path, include.kind, lines, chain, indent, code, optional, bases))
        self._show([Line(text, at.path, at.number, None, via) for text in after], indent)

    def _check_chain(self, chain: tuple[tuple[str, int], ...], include: Include, at: Line) -> None:
        if chain[-1] in chain[:-1]:
            circle = " > ".join(each for each, _ in chain[chain.index(chain[-1]) :])
            raise _fault(at, include, f"leads round in a circle ({circle})", "Take one include out")
        self._includes += 1
        if len(chain) > MOST_DEPTH or self._includes > MOST_INCLUDES:
            limit = f"{MOST_DEPTH} levels or {MOST_INCLUDES:,} includes"
            raise _fault(at, include, f"takes {self._name} past {limit}", "Judge it in parts")

    def _text(self, include: Include, path: Path, at: Line) -> str:
        try:
            data = self._files.source(path, for_model=self._for_model)
            self._spend(len(data), data.count(b"\n"))
            if include.encoding:
                data = data.decode(include.encoding).encode()
            return decode(data, self._project.name_of(path))
        except (LookupError, UnicodeError):
            problem = f"is not in the encoding {one_line(include.encoding or '', 40)}"
            raise _fault(at, include, problem, "Save it as UTF-8") from None
        except DogError as error:
            raise DogError(f"{_where(at, include)}. {error}") from None

    def _spend(self, size: int, lines: int) -> None:
        self._size += size
        self._line_count += lines
        if self._size > MOST_BYTES or self._line_count > MOST_LINES:
            raise DogError(
                f"{self._name} passes the limit of {MOST_BYTES // MIB} MiB or {MOST_LINES:,} "
                "lines for all that a page includes. Judge it in parts."
            )


def _selected(whole: list[Line], include: Include, at: Line) -> list[Line]:
    try:
        picked = select(list(enumerate(line.text for line in whole)), include.steps)
    except ValueError as error:
        problem = one_line(str(error), 200)
        raise _fault(at, include, problem, "Mend the directive or the file") from None
    return [
        whole[index] if text is whole[index].text else whole[index]._replace(text=text)
        for index, text in picked
    ]


def _frame(include: Include, lines: list[Line]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The lines that go before and after the included ones."""
    if include.fence is None:
        return include.before, include.after
    fence, info = include.fence
    mark = fence[0]
    runs = (len(text := line.text.lstrip()) - len(text.lstrip(mark)) for line in lines)
    fence = mark * max(len(fence), max(runs, default=0) + 1)
    return (fence + info, *include.before), (*include.after, fence)


def _where(at: Line, include: Include) -> str:
    return f"{at.path}:{at.number} includes {one_line(include.target, 200) or 'no name'}"


def _fault(at: Line, include: Include, problem: str, mend: str) -> DogError:
    return DogError(f"{_where(at, include)}, which {problem}. {mend}.")
