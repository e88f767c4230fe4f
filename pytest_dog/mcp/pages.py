"""Keeping a result small enough for a model to read, and saying what was left out."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from typing import Any, TypeVar

import msgspec

from pytest_dog.mcp import lean
from pytest_dog.mcp.lean import Json

#: Bytes of JSON. Clients refuse a result at about 25,000 tokens, and digests take many.
PAGE_SIZE = 30_000
MOST_ENTRIES = 20
MOST_DATA = 4_000
#: The lists that grow with a gate. None is written back, so cutting one loses no record.
_GROWING = {
    *("blockers", "openTasks", "added", "updated", "closed", "missing", "damaged"),
    *("children", "findings", "targets", "warnings", "problems", "goalIds", "account"),
    *("turned", "edits", "briefFiles", "settled"),
}

T = TypeVar("T")


def fits(content: object, size: int = PAGE_SIZE) -> bool:
    return len(msgspec.json.encode(content)) <= size


def shortened(content: Any) -> Any:
    """JSON that is large with its long lists cut, each beside a count under `leftOut`."""
    return content if fits(content, PAGE_SIZE // 2) else _cut(content)


def _cut(content: Any) -> Any:
    if isinstance(content, list):
        return [*map(_cut, content)]
    if not isinstance(content, dict):
        return content
    kept, left_out = {}, {}
    for key, value in content.items():
        if key == "data" and not fits(value, MOST_DATA):
            # A script's own JSON can have any shape, so it is cut as text.
            text = msgspec.json.encode(value).decode()
            kept[key], left_out[key] = text[:MOST_DATA], len(text[MOST_DATA:])
        elif key in _GROWING and isinstance(value, list) and len(value) > MOST_ENTRIES:
            first = sorted(value, key=_is_labelled)[:MOST_ENTRIES]
            kept[key], left_out[key] = _cut(first), len(value) - MOST_ENTRIES
        else:
            kept[key] = _cut(value)
    return kept | {"leftOut": left_out} if left_out else kept


def _is_labelled(entry: object) -> bool:
    """Such a finding is waived or was there before, so it is the first to be left out."""
    return isinstance(entry, dict) and bool(entry.get("label"))


def page(items: Iterable[T], name: Callable[[T], str]) -> tuple[list[T], dict[str, str]]:
    """The first items that fit, or the very first; and the `after` that gets the next, if any."""
    taken: list[T] = []
    size = 0
    for item in items:
        size += len(msgspec.json.encode(shortened(item)))
        if taken and size > PAGE_SIZE:
            return taken, {"after": name(taken[-1])}
        taken.append(item)
    return taken, {}


class Pager:
    """Holds the answer that it last cut up, so that later pages agree with it and cost little."""

    def __init__(self) -> None:
        self._held: dict[Hashable, Json] = {}

    def held(self, key: Hashable, after: str | None) -> Json | None:
        """A first page is always fetched afresh."""
        return self._held.get(key) if after else None

    def of_run(self, report: Json, after: str | None = None, *, full: bool = False) -> Json:
        """A page of a run's report, which is then held under the run's id."""
        shown = report if full else lean.run_report(report)
        if not report["graphs"] or (not after and fits(shown)):
            return shown
        self._held = {report["runId"]: report}
        (run,), whole = shown["graphs"], report["graphs"][0]["goals"]
        ids = sorted(run["goals"], key=lambda id: _urgency(whole[id]))
        goals, more = _page_after([{"id": id} | run["goals"][id] for id in ids], "id", after)
        counts = Counter(goal["state"] for goal in whole.values())
        run = run | {"goalCounts": dict(counts), "goals": {goal["id"]: goal for goal in goals}}
        return shown | {"graphs": [run]} | more

    def of_briefs(self, key: Hashable, answer: Json, after: str | None) -> Json:
        self._held = {key: answer}
        briefs, more = _page_after(answer["briefs"], "goal", after)
        return answer | {"briefs": lean.lean(briefs)} | more


def _urgency(goal: Json) -> tuple[bool, ...]:
    return not (goal["origin"] or goal["error"]), not goal["blocking"], goal["state"] == "success"


def _page_after(items: list[Json], key: str, name: str | None) -> tuple[list[Json], Json]:
    names = [item[key] for item in items]
    # A goal that has been settled since has no brief, and then all that are left come next.
    return page(items[names.index(name) + 1 :] if name in names else items, itemgetter(key))
