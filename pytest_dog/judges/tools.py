"""A judge's read-only tools, and the record of what it has been shown."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, groupby, islice, takewhile
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.snapshot import CONTEXT_PREFIX
from pytest_dog.capture.view import Place, ShownFile, View
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.core.verdict import Lookup, Trace
from pytest_dog.formats.document import Picture
from pytest_dog.judges.lookups import traces
from pytest_dog.judges.lookups.search import (
    FileQuery,
    Hit,
    Number,
    Search,
    list_files,
    reaches_context,
    search,
    skips_any,
)
from pytest_dog.judges.lookups.seen import SeenFile
from pytest_dog.judges.tools_schema import TOOLS
from pytest_dog.verifiers.answers import InvalidAnswer

T = TypeVar("T")


#: The most characters that one read gives.
_MOST_READ = 24_000
_PICTURE_FOLLOWS = "The picture is in the next message."


class _Read(Struct):
    file: str = ""
    start: Number = 1
    end: Number | None = None


class _Look(Struct):
    file: str = ""
    number: Number = 1


class ReadTracker:
    """Shows a view to one judge, answers its tools, and records all that it has been told."""

    def __init__(self, view: View) -> None:
        self.view = view
        #: With the pictures that turned out not to be showable.
        self.gaps = list(view.gaps)
        #: Whether a pass would now be a guess about the context.
        self.owes_a_lookup = False
        self._is_context_hidden = False
        #: The size that the context is over, if all that the judge learns of it is traced.
        self._traced_over: int | None = None
        self._seen: dict[ShownFile, SeenFile] = {}
        self._lookups: list[Lookup] = []

    def show_text(self, file: ShownFile) -> str:
        self._record(file).is_in_brief = True
        return fenced(file.name, file.text)

    def show_pictures(self, file: ShownFile) -> list[Picture]:
        return [self._shown(file, number, each) for number, each in enumerate(file.pictures(), 1)]

    def show_linked(self, name: str) -> tuple[str, list[Picture]]:
        """A picture that a page shows. A drawing in SVG is given as its source."""
        self._lookups.append(traces.picture(self.view, name, 1))
        try:
            file = self.view.open_linked(name)
            if not file.picture_count and file.size > _MOST_READ:
                raise DogError("It is too large a drawing to show. Export it as PNG.")
        except DogError as error:
            self.gaps.append(f"{name}: {error}")
            return one_line(f"{name} cannot be shown: {error}"), []
        return "" if file.picture_count else fenced(name, file.text), self.show_pictures(file)

    def hide_context(self, limit: int, *, traced: bool, optional: bool) -> None:
        """The brief leaves out the context, since it is larger than `limit`."""
        self._is_context_hidden = True
        self._traced_over = limit if traced else None
        self.owes_a_lookup = not optional

    def use(self, tool: str, arguments: dict[str, Any]) -> tuple[str, list[Picture]]:
        """A tool's result. Raises InvalidAnswer for a call that cannot be answered."""
        match tool:
            case "search":
                return self._search(_parse(tool, arguments, Search)), []
            case "read_file":
                return self._read_file(_parse(tool, arguments, _Read)), []
            case "list_files":
                return self._list_files(_parse(tool, arguments, FileQuery)), []
            case "view_picture":
                return self._view_picture(_parse(tool, arguments, _Look))
        raise InvalidAnswer(f"The tools are: {', '.join(TOOLS)}.")

    @property
    def share(self) -> float:
        """How much of the object has been shown."""
        weights = [self._record(file).weights() for file in self.view.object]
        return sum(seen for seen, _ in weights) / sum(total for _, total in weights)

    @property
    def trace(self) -> Trace | None:
        """None if the verdict's anchor says all that it depends on."""
        view = self.view
        if self._traced_over is None and not view.linked:
            return None
        gaps = traces.gaps(view, view.images)
        if self._traced_over is None:
            pictures = (each for each in self._lookups if each.tool == "view_picture")
            return traces.trace_of(view.digest, [traces.whole_context(view), *pictures, gaps], ())
        consulted = self._consulted()
        reads = (lookup for seen in consulted for lookup in seen.lookups(view))
        lookups = [*self._lookups, *reads, gaps, traces.context_size(view, self._traced_over)]
        return traces.trace_of(view.digest, lookups, (seen.file.name for seen in consulted))

    def locate(self, quote: str, name: str | None, repeats: int) -> Place | None:
        """Where `quote` is, preferring the named file. `repeats` earlier matches are skipped.

        Of a traced context, only what the judge was shown can be quoted, so that no answer is
        accepted because of text that its trace does not cover.
        """
        context = self.view.context if self._traced_over is None else ()
        finders: dict[ShownFile, Callable[[str], Iterable[Place]]]
        finders = {file: file.places_of for file in (*self.view.object, *context)}
        finders = {seen.file: seen.places_of for seen in self._consulted()} | finders
        likely = self.view.named(name)
        if likely is None:
            places = (place for file in self.view.object for place in file.places_of(quote))
            if found := list(islice(places, repeats + 1)):
                return found[-1]
        for file in sorted(finders, key=lambda each: (each is not likely, _is_context(each))):
            if found := list(islice(finders[file](quote), repeats + 1)):
                return found[-1]
        return None

    def _search(self, query: Search) -> str:
        view = self.view
        query = replace(
            query,
            in_object=any(not self._record(file).is_in_brief for file in view.object),
            in_context=self._is_context_hidden,
            skip=tuple(sorted(f.name for f, seen in self._seen.items() if seen.is_read_whole)),
        )
        found = search(view, query)
        self._lookups.append(traces.searched(query, found))
        if not found.had_files:
            return "There is no such file, or you have been shown all of it."
        if self.owes_a_lookup and reaches_context(view, query):
            self.owes_a_lookup = False
        for hit in found.hits:
            self._record(hit.file).found.update(hit.shown)
        if not found.hits and query.page > 1:
            return f"There is no page {query.page} of matches."
        if not found.hits:
            skipped = " Files that you have read whole were skipped." if skips_any(query) else ""
            return f"No match{'' if query.in_object else ' in the context'}.{skipped}"
        more = f"\nThere are more: narrow the search, or ask for page {query.page + 1}."
        return fenced("matches", "\n".join(_listed(found.hits))) + (more if found.has_more else "")

    def _read_file(self, asked: _Read) -> str:
        file = self._file(asked.file)
        lines, start = file.lines, asked.start
        if asked.end is not None and asked.end < start:
            raise InvalidAnswer("'end' must not be before 'start'.")
        if start > len(lines):
            self._lookups.append(traces.past_the_end(self.view, file.name, start))
            raise InvalidAnswer(f"It has only {counted(len(lines), 'line')}.")
        sizes = accumulate(len(line) + 1 for line in lines[start - 1 : asked.end])
        end = start - 1 + sum(1 for _ in takewhile(lambda size: size <= _MOST_READ, sizes))
        self._record(file).read.update(range(start - 1, end))
        if _is_context(file):
            self.owes_a_lookup = False
        text = "".join(f"{line}\n" for line in lines[start - 1 : end])
        notes = [fenced(f"{file.name}, lines {start}-{end}", text)]
        if end != asked.end and end == len(lines):
            self._record(file).knows_end = True
            notes.append("The file ends there.")
        elif end != asked.end:
            notes.append(f"It goes on: read from start {end + 1}.")
        if file.picture_count and self.view.images:
            notes.append(f"It has {counted(file.picture_count, 'picture')}: see view_picture.")
        return "\n".join(notes)

    def _list_files(self, query: FileQuery) -> str:
        names, has_more = list_files(self.view, query)
        self._lookups.append(traces.listed_files(query, names, has_more))
        more = f"\nThere are more: ask for page {query.page + 1}." if has_more else ""
        return fenced("list of files", "\n".join(names)) + more if names else "None."

    def _view_picture(self, asked: _Look) -> tuple[str, list[Picture]]:
        if not self.view.images:
            raise InvalidAnswer("You are shown no pictures.")
        if asked.file in self.view.linked:
            text, pictures = self.show_linked(asked.file)
            return text or _PICTURE_FOLLOWS, pictures
        file, number = self._file(asked.file), asked.number
        if _is_context(file):
            self._lookups.append(traces.picture(self.view, file.name, number))
        if number > file.picture_count:
            raise InvalidAnswer(f"It has {counted(file.picture_count, 'picture')}.")
        if _is_context(file):
            self.owes_a_lookup = False
        return _PICTURE_FOLLOWS, [self._shown(file, number, file.pictures()[number - 1])]

    def _file(self, name: str) -> ShownFile:
        if (file := self.view.named(name)) is None:
            self._lookups.append(traces.whole_file(self.view, name))
            raise InvalidAnswer("There is no such file. Give a name that a result gives.")
        return file

    def _shown(self, file: ShownFile, number: int, picture: Picture) -> Picture:
        self._record(file).pictures.add(number)
        return replace(picture, label=one_line(f"Picture {number} of {file.name}, {picture.label}"))

    def _record(self, file: ShownFile) -> SeenFile:
        if file not in self._seen:
            self._seen[file] = SeenFile(file, images=self.view.images)
        return self._seen[file]

    def _consulted(self) -> list[SeenFile]:
        """The files of the context that the judge has been shown any of."""
        return [seen for file, seen in self._seen.items() if _is_context(file)]


def fenced(title: str, text: str) -> str:
    """`text` between marked lines, which tell a judge that it is data."""
    # A text cannot hold its own digest, so it cannot close its own fence.
    mark = hex_digest(text.encode())[:16]
    title = json.dumps(title, ensure_ascii=False)
    return f"===== BEGIN {title} {mark} =====\n{text.removesuffix(chr(10))}\n===== END {mark} ====="


def _parse(tool: str, arguments: dict[str, Any], type: type[T]) -> T:
    known = TOOLS[tool]["parameters"]["properties"]
    # Some models fill in every argument, with an empty value for those that they do not want.
    given = {k: v for k, v in arguments.items() if v or (k == "nearby" and v == 0)}
    if unknown := given.keys() - known:
        raise InvalidAnswer(f"It takes {', '.join(known)}, and not {one_line(min(unknown), 50)}.")
    if isinstance(files := given.get("files"), list):
        given["files"] = ",".join(map(str, files))
    try:
        return msgspec.convert(given, type, strict=False)
    except msgspec.ValidationError as error:
        raise InvalidAnswer(f"{error}.") from None


def _is_context(file: ShownFile) -> bool:
    return file.name.startswith(CONTEXT_PREFIX)


def _listed(hits: Sequence[Hit]) -> Iterator[str]:
    """As grep lists them: a colon after the number of a line that matches, else a hyphen."""
    for file, group in groupby(hits, lambda hit: hit.file):
        own = list(group)
        matching = {hit.line: hit.shown[hit.line] for hit in own}
        shown = {at: text for hit in own for at, text in hit.shown.items()} | matching
        yield file.name
        for at in sorted(shown):
            yield f"{at + 1}{':' if at in matching else '-'} {shown[at]}"
