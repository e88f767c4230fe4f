"""Puts a question to a judge of any kind, with its votes, panel and escalation."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from pytest_dog.errors import DogError
from pytest_dog.graph.model import Agentic
from pytest_dog.objects import formats
from pytest_dog.objects.library import Library
from pytest_dog.objects.snapshot import shown_files
from pytest_dog.objects.view import View
from pytest_dog.text import counted
from pytest_dog.verdict import Turn, Usage, Verdict
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.judges import Judge
from pytest_dog.verifiers.judging import accept, converse
from pytest_dog.verifiers.prompt import CALL_A_TOOL, REPLY_IN_JSON, write_brief
from pytest_dog.verifiers.question import Meter, Question
from pytest_dog.verifiers.threads import in_thread
from pytest_dog.verifiers.tools import Reading
from pytest_dog.verifiers.voting import combined, majority

if TYPE_CHECKING:
    from pytest_dog.verifiers.endpoint import Endpoint

_VIEWS_KEPT = 256
_QUICK_TO_READ_BYTES = 256 * 1024


class Models:
    def __init__(
        self,
        library: Library,
        environ: Mapping[str, str],
        functions: Mapping[str, Callable[..., Any]],
    ) -> None:
        self._library = library
        self._environ = environ
        self._functions = functions
        self._endpoints: dict[str, Endpoint] = {}
        self._views: dict[tuple[str, bool], asyncio.Future[View]] = {}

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
        for endpoint in self._endpoints.values():
            await endpoint.close()

    async def _judgment(
        self, judge: Judge, *, question: Question, verifier: Agentic, meter: Meter
    ) -> Verdict:
        reading = Reading(await self._view(question, images=judge.settings.images))
        shown = counted(len(reading.view.exhibits), "file")
        meter.transcript.append(
            Turn("dog", f"To {judge.label}, with {shown}: {verifier.instruction}")
        )
        ask = self._ask_function if judge.kind == "python" else self._ask_model
        return await ask(judge, reading, verifier, meter)

    async def _ask_model(
        self, judge: Judge, reading: Reading, verifier: Agentic, meter: Meter
    ) -> Verdict:
        from pytest_dog.verifiers.chat import Chat
        from pytest_dog.verifiers.endpoint import Endpoint

        settings = judge.settings
        if judge.name not in self._endpoints:
            self._endpoints[judge.name] = Endpoint(judge, self._environ)
        brief = write_brief(
            reading,
            verifier.instruction,
            sample=verifier.sample,
            limit=settings.inline_limit,
            ending=CALL_A_TOOL if settings.tools else REPLY_IN_JSON,
        )
        if not settings.tools and reading.share < 1:
            raise DogError(
                f"The object is too large for {judge.label}, which has no tools to read it with. "
                "Judge its parts with 'each', or raise the judge's inline_limit."
            )
        conversation = Chat(self._endpoints[judge.name], brief, meter)
        return await converse(
            conversation, reading, meter.transcript, sample=verifier.sample, by=judge.label
        )

    async def _ask_function(
        self, judge: Judge, reading: Reading, verifier: Agentic, meter: Meter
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
        make = partial(View, self._library, question.object, question.context, images=images)
        files = [file for _, file in shown_files(question.object, question.context)]
        if sum(file.size for file in files) < _QUICK_TO_READ_BYTES and not any(
            formats.is_converted(file.path) for file in files
        ):
            return make()
        key = question.anchor.object, images
        if key not in self._views:
            if len(self._views) >= _VIEWS_KEPT:
                del self._views[next(iter(self._views))]
            self._views[key] = asyncio.ensure_future(in_thread(make))
        return await asyncio.shield(self._views[key])
