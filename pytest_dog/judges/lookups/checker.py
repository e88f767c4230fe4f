"""Makes a trace's lookups again, with no model."""

from contextlib import suppress

import msgspec
from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import CONTEXT_PREFIX
from pytest_dog.capture.view import ContextCache, View
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding, Lookup, Trace, Verdict
from pytest_dog.judges.lookups import traces
from pytest_dog.judges.lookups.search import FileQuery, Search, list_files, search
from pytest_dog.verifiers.question import Question

_OTHER_OBJECT = Lookup("object", {}, "")
_UNREADABLE = Lookup("open_files", {}, "")


class TraceChecker:
    """Says whether a judge would be told today all that it was told when it gave a verdict.

    It reads each file once, and makes each distinct lookup once for each context.
    """

    def __init__(self, documents: DocumentCache) -> None:
        self._documents = documents
        self._cache = ContextCache(documents)
        self._results: dict[tuple[str, ...], bool] = {}
        self._last: tuple[Question, View] | None = None

    def first_changed(self, trace: Trace, question: Question) -> Lookup | None:
        """None if the verdict stands. A lookup that cannot be made now counts as changed."""
        if trace.object != question.object.digest or not trace.lookups:
            return _OTHER_OBJECT
        try:
            view = self._view(question)
        except DogError:
            return _UNREADABLE
        return next((each for each in trace.lookups if not self._stands(each, view)), None)

    def relocated(self, verdict: Verdict, question: Question) -> Verdict:
        """An inherited verdict, with its quotes of the context at their present lines."""

        def moved(finding: Finding) -> Finding:
            if not (finding.quote and (finding.file or "").startswith(CONTEXT_PREFIX)):
                return finding
            file = self._view(question).named(finding.file)
            places = file.places_of(finding.quote) if file else ()
            was = finding.line or 0
            place = min(places, key=lambda each: abs((each.line or 0) - was), default=None)
            return replace(finding, line=place and place.line, page=place and place.page)

        evidence = replace(verdict.evidence, findings=tuple(map(moved, verdict.evidence.findings)))
        votes = tuple(self.relocated(vote, question) for vote in verdict.votes)
        return replace(verdict, evidence=evidence, votes=votes)

    def _view(self, question: Question) -> View:
        if self._last is None or self._last[0] is not question:
            object, context = question.object, question.context
            view = View(self._documents, object, context, images=True, cache=self._cache)
            self._last = question, view
        return self._last[1]

    def _stands(self, lookup: Lookup, view: View) -> bool:
        if lookup.tool != "search" or lookup.arguments.get("in_object"):
            return _stands(lookup, view)
        # Only a search is slow, and its result does not depend on the object.
        key = view.context.digest, view.context.left_out, repr(lookup)
        if key not in self._results:
            self._results[key] = _stands(lookup, view)
        return self._results[key]


def _stands(lookup: Lookup, view: View) -> bool:
    # A trace comes from a file, and may be damaged or from a later version.
    with suppress(DogError, TypeError, ValueError):
        match lookup.tool, lookup.arguments:
            case "read_file", {"file": str(name), "start": int(start), "end": int(end)}:
                file, last = view.named(name), "last" in lookup.arguments
                if file and start <= end:
                    count = traces.count_runs(file, end - start + 1, lookup.digest, last=last)
                    return count >= int(lookup.arguments.get("copies", 1))
            case _:
                again = _again(lookup, view)
                return again is not None and again.digest == lookup.digest
    return False


def _again(lookup: Lookup, view: View) -> Lookup | None:
    match lookup.tool, lookup.arguments:
        case "whole_context", _:
            return traces.whole_context(view)
        case "context_size", {"over": int(over)}:
            return traces.context_size(view, over)
        case "gaps", {"images": bool(images)}:
            return traces.gaps(view, images)
        case "list_files", arguments:
            files = msgspec.convert(arguments, FileQuery)
            return traces.listed_files(files, *list_files(view, files))
        case "search", arguments:
            query = msgspec.convert(arguments, Search)
            return traces.searched(query, search(view, query))
        case "read_file", {"file": str(name), "start": int(start)}:
            return traces.past_the_end(view, name, start)
        case "read_file", {"file": str(name)}:
            return traces.whole_file(view, name)
        case "view_picture", {"file": str(name)}:
            return traces.picture(view, name, int(lookup.arguments.get("number", 1)))
    return None
