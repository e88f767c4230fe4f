"""Runs and briefs, a page at a time."""

from collections import Counter
from collections.abc import Hashable
from operator import itemgetter
from typing import Any

from pytest_dog.mcp.sizes import fits, page

Json = dict[str, Any]


class Pages:
    """Holds the answer that it last cut up, so that later pages agree with it and cost little."""

    def __init__(self) -> None:
        self._held: dict[Hashable, Json] = {}

    def held(self, key: Hashable, after: str | None) -> Json | None:
        """A first page is always fetched afresh."""
        return self._held.get(key) if after else None

    def of_run(self, report: Json, after: str | None = None) -> Json:
        """Its key is the run's id."""
        if not report["graphs"] or (not after and fits(report)):
            return report
        self._held = {report["runId"]: report}
        (run,) = report["graphs"]
        goals = sorted(run["goals"].values(), key=_urgency)
        shown, more = _page_after(goals, "id", after)
        counts = Counter(goal["state"] for goal in goals)
        run = run | {"goalCounts": dict(counts), "goals": {goal["id"]: goal for goal in shown}}
        return report | {"graphs": [run]} | more

    def of_briefs(self, key: Hashable, answer: Json, after: str | None) -> Json:
        self._held = {key: answer}
        briefs, more = _page_after(answer["briefs"], "goal", after)
        return answer | {"briefs": briefs} | more


def _urgency(goal: Json) -> tuple[bool, ...]:
    return not (goal["origin"] or goal["error"]), not goal["blocking"], goal["state"] == "success"


def _page_after(items: list[Json], key: str, name: str | None) -> tuple[list[Json], Json]:
    names = [item[key] for item in items]
    # A goal that has been settled since has no brief, and then all that are left come next.
    return page(items[names.index(name) + 1 :] if name in names else items, itemgetter(key))
