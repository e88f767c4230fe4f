"""Writes an outside judge's answers to the lock file."""

from collections.abc import Callable
from typing import Any

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Outcome
from pytest_dog.core.text import decode
from pytest_dog.engine.briefing import Briefing, OutsideQuestion, short_anchor
from pytest_dog.engine.findings.carrying import was_merged_from
from pytest_dog.engine.recording import record_amended
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.judges.answers import parse_reply
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, entry_for
from pytest_dog.verifiers.answers import InvalidAnswer


class Settlement:
    """The answers of the model `by`. One that was recorded before changes nothing."""

    def __init__(self, briefing: Briefing, lock: LockFile, by: str) -> None:
        self.lock, self.by = lock, by
        self.entries: list[Entry] = []
        #: What was wrong with the other answers.
        self.problems: list[str] = []
        #: The judges that the gate would ask in spite of these answers.
        self.other_judges: set[str] = set()
        #: The goals that now have a dispute, and those that need a blame judgment.
        self.disputed: list[str] = []
        self.unfinished: list[str] = []
        self._briefing = briefing
        self._earlier: list[Entry] = []
        self._given = {
            (short_anchor(e), e.answer.verdict) for e in lock.read() if e.answer.by == by
        }

    def take(self, source: str, data: bytes, goal: str | None) -> None:
        try:
            answer = parse_reply(decode(data, source))
            meant = self._meant(source, answer, goal)
            entries = [self._briefing.entry(asked, answer, self.by) for asked in meant]
        except InvalidAnswer as problem:
            self.problems.append(f"The answer in {source} was not accepted. {problem}")
        except DogError as error:
            self.problems.append(str(error))
        else:
            for asked, entry in zip(meant, entries, strict=True):
                self._add(asked, entry)

    def record(self, database: Database, planned: Callable[[], Run]) -> None:
        """`planned` gives the run that a gate would start."""
        if not self.entries:
            return
        self.lock.add_answers(database, [*self.entries, *self._earlier])
        # Those who have only the lock file need what the answers come to beside earlier ones.
        dry_run(run := planned(), Outcome(error="It has no verdict."))
        record_amended(run, self.lock, database)
        for id in dict.fromkeys(entry.goal for entry in self.entries):
            outcome = run.outcomes.get(id, Outcome())
            if outcome.verdict and outcome.verdict.by == "dispute":
                self.disputed.append(id)
            elif any(blame.verdict is None for blame in outcome.blames):
                self.unfinished.append(id)

    def _meant(
        self, source: str, answer: dict[str, Any], goal: str | None
    ) -> list[OutsideQuestion]:
        meant = self._briefing.at(anchor := str(answer.get("anchor")))
        if goal:
            return [each for each in meant if each.goal == goal] or [self._briefing.question(goal)]
        # A folder that is used for several rounds still holds the answers of the earlier ones.
        if not meant and (anchor, str(answer.get("verdict"))) not in self._given:
            raise DogError(
                f"{source} has the anchor of no goal as it is now. If its target or instruction "
                "has changed, run `dog brief` again."
            )
        return meant

    def _add(self, asked: OutsideQuestion, entry: Entry) -> None:
        found = self._briefing.earlier(asked)
        earlier = found.verdict if found.reusable else None
        if earlier and found.source == "lock" and was_merged_from(earlier, entry.answer):
            return
        self.entries.append(entry)
        self._earlier += self._briefing.moved_fails(asked)
        # Both are recorded, so that neither a dispute nor a finding of the earlier one is lost.
        is_at_stake = earlier and (earlier.verdict, entry.answer.verdict) != ("pass", "pass")
        if earlier and found.source == "store" and is_at_stake:
            self._earlier.append(entry_for(asked.goal, "model", asked.question.anchor, earlier))
        if judge := self._briefing.judge_instead_of(self.by, asked):
            self.other_judges.add(judge)
