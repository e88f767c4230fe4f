"""Puts a question to a judge of any kind, with its votes, panel and escalation."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import shown_files
from pytest_dog.capture.view import View
from pytest_dog.config.judges import Judge
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted
from pytest_dog.core.verdict import Turn, Usage, Verdict
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.judging import accept
from pytest_dog.judges.prompt import REPLY_IN_JSON, write_brief
from pytest_dog.judges.registry import Judges
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.judges.voting import combined, majority
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.subject import Subject
from pytest_dog.verifiers.threads import in_thread

if TYPE_CHECKING:
    from pytest_dog.judges.agent import Agent
    from pytest_dog.judges.api.judge import ApiJudge

_VIEWS_KEPT = 256
_QUICK_TO_READ_BYTES = 256 * 1024


class JudgePool:
    """Processes that give the same `folder` share their local servers."""

    def __init__(
        self, library: DocumentCache, environ: Mapping[str, str], judges: Judges, folder: Path
    ) -> None:
        self._library = library
        self._environ = environ
        self._keyless = judges.without_keys(environ)
        self._functions = judges.functions
        self._folder = folder
        self._served: dict[str, ApiJudge] = {}
        self._agents: dict[str, Agent] = {}
        self._seats: dict[str, asyncio.Semaphore] = {}
        self._views: dict[object, View | asyncio.Future[View]] = {}

    async def verify(self, question: Question, verifier: Agentic, meter: Meter) -> Verdict:
        assert question.judge is not None
        ask = partial(self._judgment, question=question, verifier=verifier, meter=meter)

        async def decide(judge: Judge, votes: int) -> Verdict:
            members = [partial(decide, member, 1) for member in judge.panel]
            voter = partial(majority, members, judge.label) if members else partial(ask, judge)
            verdict = await majority([voter] * votes, judge.label)
            if verdict.verdict != "inconclusive" or judge.escalate is None:
                return verdict
            second = await decide(judge.escalate, votes)
            return combined(second, [], by=second.by, votes=[verdict, second])

        return await decide(question.judge, verifier.votes)

    async def close(self) -> None:
        await asyncio.gather(*(served.close() for served in self._served.values()))

    async def _judgment(
        self, judge: Judge, *, question: Question, verifier: Agentic, meter: Meter
    ) -> Verdict:
        view = await self._view(question, images=judge.settings.images)
        shown = counted(len(view.exhibits), "file")
        meter.transcript.append(
            Turn("dog", f"To {judge.label}, with {shown}: {verifier.instruction}")
        )
        async with self._seat(judge, meter):
            if judge.kind == "python":
                return await self._ask_function(judge, ReadTracker(view), verifier, meter)
            if judge.kind == "agent":
                subject = Subject(question.object, question.context, None, self._library)
                return await self._agent(judge).judge(subject, ReadTracker(view), verifier, meter)
            return await self._model(judge).judge(view, verifier, meter)

    @asynccontextmanager
    async def _seat(self, judge: Judge, meter: Meter) -> AsyncIterator[None]:
        """Keeps a judge to its own `concurrency`."""
        if judge.settings.concurrency is None:
            yield
            return
        seats = self._seats.setdefault(judge.name, asyncio.Semaphore(judge.settings.concurrency))
        with meter.idle() if seats.locked() else nullcontext():
            await seats.acquire()
        try:
            yield
        finally:
            seats.release()

    def _model(self, judge: Judge) -> "ApiJudge":
        from pytest_dog.judges.api.judge import ApiJudge

        if judge.name not in self._served:
            environ = self._keyless if judge.kind == "local" else self._environ
            self._served[judge.name] = ApiJudge(judge, environ, self._folder)
        return self._served[judge.name]

    def _agent(self, judge: Judge) -> "Agent":
        try:
            from pytest_dog.judges.agent import Agent
        except ModuleNotFoundError as error:
            raise DogError(
                f"The judge {judge.name!r} needs the `agents` extra ({error}). Install pytest-dog "
                "again as 'pytest-dog[agents]'."
            ) from None
        if judge.name not in self._agents:
            self._agents[judge.name] = Agent(judge, self._environ, self._keyless)
        return self._agents[judge.name]

    async def _ask_function(
        self, judge: Judge, reading: ReadTracker, verifier: Agentic, meter: Meter
    ) -> Verdict:
        brief = write_brief(
            reading, verifier.instruction, sample=verifier.sample, limit=None, ending=REPLY_IN_JSON
        )
        await meter.permit()
        meter.usage += Usage(requests=1)
        answer = await in_thread(partial(self._functions[judge.name], brief))
        if inspect.isawaitable(answer):
            answer = await answer
        try:
            if not isinstance(answer, Mapping):
                raise InvalidAnswer("It is not a mapping.")
            return accept(answer, reading, sample=verifier.sample, by=judge.label)
        except InvalidAnswer as problem:
            raise DogError(f"The judge {judge.label} gave no usable answer. {problem}") from None

    async def _view(self, question: Question, *, images: bool) -> View:
        """Judges of one object share its view, and wait together while it is made."""
        key = question.anchor.object, question.object.converters, images
        if key not in self._views:
            if len(self._views) >= _VIEWS_KEPT:
                del self._views[next(iter(self._views))]
            make = partial(View, self._library, question.object, question.context, images=images)
            self._views[key] = (
                make() if _is_quick_to_read(question) else asyncio.ensure_future(in_thread(make))
            )
        view = self._views[key]
        return view if isinstance(view, View) else await asyncio.shield(view)


def _is_quick_to_read(question: Question) -> bool:
    files = [file for _, file in shown_files(question.object, question.context)]
    return sum(file.size for file in files) < _QUICK_TO_READ_BYTES and not any(
        formats.is_converted(file.path) for file in files
    )
