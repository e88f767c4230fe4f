"""A model behind an OpenAI-compatible API as a judge, on another's server or on our own."""

import asyncio
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_dog.capture.view import View
from pytest_dog.config.judges import Judge
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Turn, Verdict
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.api.chat import Chat
from pytest_dog.judges.api.endpoint import Endpoint, ToolsRefused
from pytest_dog.judges.api.responses import Responses
from pytest_dog.judges.judging import converse
from pytest_dog.judges.prompt import CALL_A_TOOL, REPLY_IN_JSON, write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.verifiers.question import Meter

if TYPE_CHECKING:
    from pytest_dog.judges.local.server import LocalServer


class ApiJudge:
    def __init__(self, judge: Judge, environ: Mapping[str, str], folder: Path) -> None:
        self._judge = judge
        self._local: LocalServer | None = None
        self._opening = asyncio.create_task(self._open(environ, folder))

    async def judge(self, view: View, verifier: Agentic, meter: Meter) -> Verdict:
        is_loading = self._judge.kind == "local" and not self._opening.done()
        with meter.idle() if is_loading else nullcontext():
            endpoint = await asyncio.shield(self._opening)
        try:
            try:
                if endpoint.takes_tools is not False:
                    return await self._ask(endpoint, view, verifier, meter, tools=True)
            except ToolsRefused as refusal:
                meter.transcript.append(Turn("dog", f"{refusal} It is asked without tools."))
            return await self._ask(endpoint, view, verifier, meter, tools=False)
        except DogError:
            if self._local:
                self._local.check_alive()
            raise

    async def close(self) -> None:
        self._opening.cancel()
        with suppress(asyncio.CancelledError, Exception):  # Its goals have reported any error.
            await (await self._opening).close()
        if self._local:
            await self._local.close()

    async def _open(self, environ: Mapping[str, str], folder: Path) -> Endpoint:
        if self._judge.kind != "local":
            return Endpoint(self._judge, environ)
        from pytest_dog.judges.local.server import LocalServer

        self._local = LocalServer(self._judge, environ, folder)
        return await self._local.start()

    async def _ask(
        self, endpoint: Endpoint, view: View, verifier: Agentic, meter: Meter, *, tools: bool
    ) -> Verdict:
        settings, label, reading = endpoint.settings, self._judge.label, ReadTracker(view)
        brief = write_brief(
            reading,
            verifier.instruction,
            sample=verifier.sample,
            limit=settings.inline_limit,
            ending=CALL_A_TOOL if tools else REPLY_IN_JSON,
        )
        if not (tools or reading.has_seen_everything):
            raise DogError(
                f"The object or its context is too large for one message, and {label} has no "
                "tools to read it with. Judge its parts with 'each', raise the judge's "
                "inline_limit, or use a server that takes tools."
            )
        api = Responses if settings.api == "responses" else Chat
        conversation = api(endpoint, brief, meter, tools=tools)
        return await converse(
            conversation, reading, meter.transcript, sample=verifier.sample, by=label
        )
