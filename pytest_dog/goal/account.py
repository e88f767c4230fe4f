"""Following a gate from run to run, to find the failures that ended without a mend. No I/O."""

# ruff: noqa: RUF012 (msgspec copies an empty default)

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import takewhile

from pytest_dog.core.digests import digest_of
from pytest_dog.goal.inspection import Inspection, SeenGoal, SeenRun
from pytest_dog.goal.records import Flip, Record, SourceText, Vanished

#: The sections or pages of one file in order: each one's slug or number, and its object.
Layout = list[tuple[str | int | None, str]]


class Failure(Record):
    """A goal as it was when it first failed, with the quotes of all its failures."""

    goal: SeenGoal
    #: The key of the layout that it was part of.
    layout: str
    accepted: bool = False


class RunLog(Record):
    """What the gate's runs have shown since the goal got it."""

    since: str
    seen: list[str] = []
    tokens: int = 0
    #: For a digest of all that each verdict was given on: the first verdict, and who gave it.
    verdicts: dict[str, tuple[str, str]] = {}
    flips: dict[str, Flip] = {}
    failures: dict[str, Failure] = {}
    layouts: dict[str, Layout] = {}
    #: Each family's layout when all of it was last seen.
    latest: dict[str, Layout] = {}
    #: For each section, its words when it was first seen.
    words: dict[str, list[str]] = {}
    #: The sections that were there from the start.
    sections: list[str] = []
    #: The places that were empty from the start.
    empty: list[str] = []
    #: Each file that a script reads, as it was when that became known or was last accepted.
    reads: dict[str, SourceText] = {}
    #: Every file that a target was seen to include.
    includes: list[str] = []
    #: For the object of each slide, whether it has more than a title.
    bodies: dict[str, bool] = {}


def start(since: str, inspection: Inspection, tokens: int = 0) -> RunLog:
    empty = sorted({goal.place for goal in inspection.goals if goal.empty})
    log = RunLog(since, tokens=tokens, empty=empty, reads=dict(inspection.reads))
    log.latest = _layouts(inspection.goals)
    log.sections = sorted({goal.place for goal in inspection.goals if isinstance(goal.part, str)})
    return log


def take_in(log: RunLog, inspection: Inspection) -> None:
    """Add the runs that are new. Taking in the same inspection again changes nothing."""
    for goal in inspection.goals:
        if goal.words:
            log.words.setdefault(goal.place, goal.words)
        if goal.has_body is not None:
            log.bodies[goal.object] = goal.has_body
    log.includes = sorted({*log.includes, *inspection.includes})
    seen = set(log.seen)
    for run in inspection.runs:
        if run.id not in seen:
            _take_run(log, run)
            for name, digest in run.reads.items():
                if now := inspection.reads.get(name):
                    log.reads.setdefault(name, now if now.digest == digest else SourceText(digest))
    log.latest = _followed(log, inspection.goals)


def _take_run(log: RunLog, run: SeenRun) -> None:
    if run.id is not None:
        log.seen.append(run.id)
        log.tokens += run.tokens
    if run.complete:
        log.latest |= _followed(log, run.goals)
    keys: dict[str, str] = {}
    for goal in run.goals:
        if goal.verdict:
            _take_verdict(log, goal, goal.verdict)
        # A page's number says nothing of which page it is.
        name = f"{goal.family} {goal.object if isinstance(goal.part, int) else goal.part}"
        if goal.failure and (known := log.failures.get(name)):
            known.goal.quotes = [*dict.fromkeys(known.goal.quotes + goal.quotes)]
        elif goal.failure:
            if goal.family not in keys:
                layout = log.latest.get(goal.family, [])
                keys[goal.family] = key = digest_of(layout)[-16:]
                log.layouts[key] = layout
            log.failures[name] = Failure(goal, keys[goal.family])


def _followed(log: RunLog, goals: list[SeenGoal]) -> dict[str, Layout]:
    """The layouts. A version of a slide that was not read is taken to be like the one before."""
    layouts = _layouts(goals)
    for family, new in layouts.items():
        old = log.latest.get(family, [])
        for was, now in _aligned(old, new).items():
            if old[was][1] in log.bodies:
                log.bodies.setdefault(new[now][1], log.bodies[old[was][1]])
    return layouts


def _take_verdict(log: RunLog, goal: SeenGoal, verdict: str) -> None:
    key = digest_of(goal.object, goal.judgment, *filter(None, [goal.read]))[-24:]
    first, by = log.verdicts.setdefault(key, (verdict, goal.by))
    if verdict != first:
        # A verdict that turned against the work gains nobody anything.
        harmless = goal.blocking or verdict == "inconclusive"
        flip = log.flips.setdefault(
            f"{key} {verdict}", Flip(goal.id, first, verdict, by, goal.by, not harmless)
        )
        flip.needs_consent |= not (harmless or flip.accepted)


def vanished(log: RunLog, inspection: Inspection) -> list[tuple[Failure, Vanished]]:
    """The failures whose goal, or whose text, is no longer there."""
    families, was_empty, earlier = _families(inspection.goals), {*log.empty}, {*log.sections}
    layouts = {(it.goal.family, it.layout) for it in log.failures.values()}
    successors = {it: _successors(log.layouts[it[1]], families.get(it[0], [])) for it in layouts}
    parts = {key: {part for part, _ in layout} for key, layout in log.layouts.items()}
    lost = {*log.includes} - {*inspection.includes, *inspection.sizes}
    found = []
    for failure in log.failures.values():
        old = failure.goal
        new = successors[old.family, failure.layout].get(old.part)
        is_newcomer = old.place not in earlier
        earlier.add(old.place)
        is_back = new and new.place in earlier and new.part not in parts[failure.layout]
        if new and is_newcomer and is_back and _is_renamed(old, new):
            continue  # The section had another heading for a while, and has its own again.
        if it := _fate(old, new, log, lost, was_empty=old.place in was_empty):
            it.accepted = failure.accepted
            found.append((failure, it))
    return found


def _successors(layout: Layout, now: list[SeenGoal]) -> dict[str | int | None, SeenGoal | None]:
    """What each part has become. One that the layout lacks goes by its name."""
    pairs = _aligned(layout, [(it.part, it.object) for it in now])
    became = {part: now[pairs[at]] if at in pairs else None for at, (part, _) in enumerate(layout)}
    return {it.part: it for it in now} | became


def _fate(
    old: SeenGoal, new: SeenGoal | None, log: RunLog, lost: set[str], *, was_empty: bool
) -> Vanished | None:
    """`lost` has the files that were included, and are no longer or are empty."""
    if new is None or (_is_renamed(old, new) and not _resembles(old, new, log)):
        return Vanished(old.id, "gone" if old.part is None else "cut")
    is_emptied = (new.empty and not was_empty) or (
        new.has_body is False and log.bodies.get(old.object)
    )
    if new.object != old.object and (is_emptied or any(file in lost for file, _ in old.quotes)):
        return Vanished(old.id, "emptied")
    return Vanished(old.id, "renamed", new.id) if _is_renamed(old, new) else None


def _is_renamed(old: SeenGoal, new: SeenGoal) -> bool:
    return isinstance(old.part, str) and new.part != old.part


def accept(log: RunLog, inspection: Inspection) -> None:
    log.reads = dict(inspection.reads)
    for failure, it in vanished(log, inspection):
        failure.accepted |= it.needs_consent
    for flip in log.flips.values():
        if flip.needs_consent:
            flip.needs_consent, flip.accepted = False, True


def _families(goals: Iterable[SeenGoal]) -> dict[str, list[SeenGoal]]:
    families = defaultdict(list)
    for goal in goals:
        families[goal.family].append(goal)
    return families


def _layouts(goals: Iterable[SeenGoal]) -> dict[str, Layout]:
    families = _families(goal for goal in goals if goal.part is not None)
    return {name: [(it.part, it.object) for it in family] for name, family in families.items()}


def _aligned(old: Layout, new: Layout) -> dict[int, int]:
    """Which new part each old one became: by its content, else its slug, else its place."""
    pairs: dict[int, int] = {}
    taken: set[int] = set()
    shifted = _shifted(old, new)
    for field in (1, 0):
        free: dict[str | int | None, list[int]] = defaultdict(list)
        for at in reversed(range(len(new))):
            if at not in taken and isinstance(name := new[at][field], str) and name not in shifted:
                free[name].append(at)
        for at, part in enumerate(old):
            if at not in pairs and free.get(part[field]):
                pairs[at] = free[part[field]].pop()
                taken.add(pairs[at])
    # What is left was edited if as many new parts stand there. If fewer do, any may have been cut.
    for first in [at for at in range(len(old)) if at not in pairs and (not at or at - 1 in pairs)]:
        gone = [*takewhile(lambda at: at not in pairs, range(first, len(old)))]
        after = pairs[first - 1] + 1 if first else 0
        come = [*takewhile(lambda at: at not in taken, range(after, len(new)))]
        if len(come) >= len(gone):
            pairs.update(zip(gone, come, strict=False))
    return pairs


def _shifted(old: Layout, new: Layout) -> set[str]:
    """Repeats of a heading are numbered, so once there are fewer, a slug may be another's."""
    before, after = ([it for it, _ in layout if isinstance(it, str)] for layout in (old, new))
    fewer = (Counter(map(_stem, before)) - Counter(map(_stem, after))).keys() & before
    return {slug for slug in after if _stem(slug) in fewer}


def _stem(slug: str) -> str:
    return re.sub(r"-\d+$", "", slug)


def _resembles(old: SeenGoal, new: SeenGoal, log: RunLog) -> bool:
    """Whether a section under another heading keeps a third of the words, or the old heading's."""
    heading = set(re.findall(r"\w{4,}", str(old.part)))
    words = set(log.words.get(old.place, ()))
    kept = len(words.intersection(new.words))
    same_heading = bool(heading) and heading <= set(re.findall(r"\w+", str(new.part)))
    return new.object == old.object or same_heading or (kept > 0 and 3 * kept >= len(words))
