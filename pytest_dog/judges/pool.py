"""Puts a question to a judge of any kind, with its votes, panel and escalation."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import shown_files
from pytest_dog.capture.view import ContextCache, View
from pytest_dog.config.judges import Judge, Kind
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted
from pytest_dog.core.verdict import Turn, Verdict
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.backend import Backend, Resources
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.prompt import expected_brief
from pytest_dog.judges.registry import Judges
from pytest_dog.judges.voting import combined, majority
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.threads import in_thread

# By name, since their SDKs are slow to import or may not be installed.
_BACKENDS: dict[Kind, str] = {
    "model": "pytest_dog.judges.api.judge:ApiJudge",
    "local": "pytest_dog.judges.local.judge:LocalJudge",
    "agent": "pytest_dog.judges.agent:AgentJudge",
    "python": "pytest_dog.judges.function:FunctionJudge",
}
_EXTRA_OF_MODULE = {"acp": "agents", "anthropic": "anthropic"}
_VIEWS_KEPT = 256
_QUICK_TO_READ_BYTES = 256 * 1024


class JudgePool:
    """Starts each judge's Backend at its first judgment, and keeps it until `close`."""

    def __init__(
        self, documents: DocumentCache, environ: Mapping[str, str], judges: Judges, folder: Path
    ) -> None:
        self._resources = Resources(documents, environ, judges, folder)
        self._backends: dict[str, Backend] = {}
        self._slots: dict[str, asyncio.Semaphore] = {}
        self._contexts = ContextCache(self._resources.documents)
        self._views: dict[object, View | asyncio.Future[View]] = {}

    async def verify(self, question: Question, verifier: Agentic, meter: Meter) -> Verdict:
        assert question.judge is not None
        ask = partial(self._judgment, question, verifier, meter)

        async def decide(judge: Judge, votes: int) -> Verdict:
            members = [partial(decide, member, 1) for member in judge.panel]
            voter = partial(majority, members, judge.label) if members else partial(ask, judge)
            verdict = await majority([voter] * votes, judge.label)
            if verdict.verdict != "inconclusive" or judge.escalate is None:
                return verdict
            second = await decide(judge.escalate, votes)
            return combined(second, [], by=second.by, votes=[verdict, second])

        for member in question.judge.panel:
            await self._check_window(member, question)
        return await decide(question.judge, verifier.votes)

    async def close(self) -> None:
        await asyncio.gather(*(backend.close() for backend in self._backends.values()))

    async def _check_window(self, judge: Judge, question: Question) -> None:
        """No member of a panel is paid for an object that another could not be shown."""
        for member in judge.panel:
            await self._check_window(member, question)
        if judge.kind in ("model", "local"):
            view = await self._view(question, images=judge.settings.images)
            expected_brief(view, question, judge.settings)

    async def _judgment(
        self, question: Question, verifier: Agentic, meter: Meter, judge: Judge
    ) -> Verdict:
        view = await self._view(question, images=judge.settings.images)
        shown = counted(len(view.object) + len(view.context), "file")
        meter.transcript.append(
            Turn("dog", f"To {judge.label}, with {shown}: {verifier.instruction}")
        )
        async with self._slot(judge, meter):
            return await self._backend(judge).judge(Judgment(judge.label, question, view, meter))

    @asynccontextmanager
    async def _slot(self, judge: Judge, meter: Meter) -> AsyncIterator[None]:
        """Keeps a judge to its own `concurrency`."""
        if judge.settings.concurrency is None:
            yield
            return
        slots = self._slots.setdefault(judge.name, asyncio.Semaphore(judge.settings.concurrency))
        with meter.idle() if slots.locked() else nullcontext():
            await slots.acquire()
        try:
            yield
        finally:
            slots.release()

    def _backend(self, judge: Judge) -> Backend:
        if judge.name not in self._backends:
            try:
                backend: type[Backend] = resolve_name(_BACKENDS[judge.kind])
                self._backends[judge.name] = backend(judge, self._resources)
            except ModuleNotFoundError as error:
                if (extra := _EXTRA_OF_MODULE.get(error.name or "")) is None:
                    raise
                raise DogError(
                    f"The judge {judge.name!r} needs the `{extra}` extra ({error}). Install "
                    f"pytest-dog again as 'pytest-dog[{extra}]'."
                ) from None
        return self._backends[judge.name]

    async def _view(self, question: Question, *, images: bool) -> View:
        """Judges of one object share its view, and wait together while it is made."""
        # No digest covers the pictures that a page shows, or the file that its context leaves out.
        key = question.anchor.object, question.object, images
        if key not in self._views:
            if len(self._views) >= _VIEWS_KEPT:
                del self._views[next(iter(self._views))]
            files = self._resources.documents, question.object, question.context
            make = partial(View, *files, images=images, cache=self._contexts)
            self._views[key] = (
                make() if _is_quick_to_read(question) else asyncio.ensure_future(in_thread(make))
            )
        view = self._views[key]
        return view if isinstance(view, View) else await asyncio.shield(view)


def _is_quick_to_read(question: Question) -> bool:
    size = 0
    for _, file in shown_files(question.object, question.context):
        size += file.size
        if size >= _QUICK_TO_READ_BYTES or formats.is_converted(file.path):
            return False
    return True
