"""Requests to one judge's server: its key, retries, throttling and errors."""

import asyncio
import random
import time
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_dog.config.judges import Judge
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Turn, Usage
from pytest_dog.judges.api.faults import Cause, Fault, Quirk, fault_in, fault_within
from pytest_dog.judges.api.keys import credentials_of, redacted
from pytest_dog.judges.api.streams import assembled
from pytest_dog.judges.api.transport import NoResponse, Transport
from pytest_dog.verifiers.question import Meter

# A server that has answered before has earned more patience than one that never has.
_ATTEMPTS_AT_FIRST = 4
_ATTEMPTS_LATER = 12
# A connection that is dropped after this long was probably taken to be idle.
_IDLE_SECONDS = 10.0
_MENDS: dict[Cause, str] = {
    "quota": "Its quota or credit is spent. Add to it, wait until it is renewed, or choose another "
    "judge.",
    "key": "Check its key, whose variable the judge's api_key_env must name.",
    "model": "Check the model's name, and the address {url}.",
    "filter": "Its content filter stopped it. Try another judge.",
    "size": "The request is too large for it. Judge smaller parts with 'each' and 'per'.",
    "pictures": "It takes no pictures. Set its images = false, or choose another judge.",
    "request": "Check the judge's settings, among them its body, tools and images.",
}

# Not the shared generator, which a test may have seeded.
_jitter = random.SystemRandom()
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class ToolsRefused(DogError):
    """The server may take the same request without its tools."""


class NeedsResponses(DogError):
    """The server takes tools for this model only through the Responses API."""


class MalformedCall(DogError):
    """The model wrote a tool call that its server could not read."""


class _Model(msgspec.Struct):
    id: str
    loaded_context_length: int | None = None


class _Models(msgspec.Struct):
    data: list[_Model]


class Endpoint:
    """One judge's server. After a fault that cannot pass, it refuses every further request."""

    def __init__(self, judge: Judge, environ: Mapping[str, str]) -> None:
        self.settings = judge.settings
        self.who = f"The judge {judge.label}"
        #: Whether it takes requests with tools, once that is known.
        self.takes_tools: bool | None = None if self.settings.tools else False
        #: What its replies have taught so far. Every later request heeds them.
        self.quirks: set[Quirk] = set()
        self._label = judge.label
        self._url = str(self.settings.base_url)
        self._answers = 0
        #: Why nothing more is sent to it.
        self._stopped: str | None = None
        credentials = credentials_of(judge, environ)
        self._secrets = credentials.secrets
        self._transport = Transport(self.settings, credentials.headers)

    async def post(
        self, path: str, write_body: Callable[[], Mapping[str, Any]], meter: Meter
    ) -> dict[str, Any]:
        """The JSON of a successful reply. The body is written again for each try."""
        answers_before, tries, pause = self._answers, Counter[Cause](), None
        while True:
            self._check_not_stopped()
            await meter.permit(throttled_for=pause)
            self._check_not_stopped()
            meter.usage += Usage(requests=1)
            body, heeded = write_body(), set(self.quirks)
            reply = await self._send(path, body)
            if not isinstance(reply, Fault):
                self._answers += 1
                self.takes_tools = self.takes_tools or "tools" in body
                if tries:
                    meter.report(None)
                return reply
            fault = replace(reply, message=self._shown(reply.message))
            meter.transcript.append(Turn("dog", f"The request failed: {fault}"))
            pause = None
            self._learn(fault, path, body)
            if fault.quirk and fault.quirk not in heeded:
                continue
            tries[fault.cause] += 1
            if (seconds := self._seconds_to_retry(fault, count := tries[fault.cause])) is None:
                raise self._error(fault, count, is_silent=self._answers == answers_before)
            if fault.cause == "throttle":  # It pauses the whole session, through the next permit.
                meter.report(f"{self._label} is throttling: {fault}")
                pause = seconds
            else:
                meter.report(f"{self._label} is failing: {fault}")
                await asyncio.sleep(seconds)

    async def loaded_context(self, model: str) -> int | None:
        """The tokens that LM Studio has loaded this model with, if it says."""
        try:
            response = await self._transport.send(f"{self._transport.root}/api/v0/models")
            models = msgspec.json.decode(response.content, type=_Models).data
        except (NoResponse, msgspec.DecodeError):
            return None
        return next((each.loaded_context_length for each in models if each.id == model), None)

    def unusable(self, why: str) -> DogError:
        api = "Anthropic's API" if self.settings.api == "anthropic" else "an OpenAI-compatible API"
        return DogError(
            f"{self.who} sent a reply that cannot be used ({one_line(why, 200)}). Check that "
            f"{self._url} is the address of {api}; most end in /v1."
        )

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, path: str, body: Mapping[str, Any]) -> dict[str, Any] | Fault:
        started = time.monotonic()
        try:
            response = await self._transport.send(path, msgspec.json.encode(body))
        except NoResponse as error:
            was_idle = error.was_dropped and time.monotonic() - started >= _IDLE_SECONDS
            return Fault(None, "passing", str(error), quirk="stream" if was_idle else None)
        if not response.is_success:
            return fault_in(response.status_code, response.content, response.headers)
        try:
            content = response.content
            if response.headers.get("content-type", "").startswith("text/event-stream"):
                content = assembled(content)
            if not content.strip():  # DeepSeek sends blank lines while it waits, and may give up.
                return Fault(None, "passing", "The connection ended before the reply did")
            reply = _decode(redacted(content.decode(), self._secrets))
        except (msgspec.DecodeError, ValueError, RecursionError) as error:
            raise self.unusable(self._shown(str(error))) from None
        return fault_within(reply) or reply

    def _learn(self, fault: Fault, path: str, body: Mapping[str, Any]) -> None:
        """Note what the server wants. Raises if the whole conversation must start again."""
        if fault.blames_tools and "tools" in body and not self.takes_tools:
            raise ToolsRefused(f"{self.who} answered {fault}")
        if fault.quirk:
            self.quirks.add(fault.quirk)
        if fault.quirk == "responses" and path == "/chat/completions":
            raise NeedsResponses(f"{self.who} answered {fault}")

    def _seconds_to_retry(self, fault: Fault, count: int) -> float | None:
        """None if there is to be no other try. The session's time limit ends a throttling."""
        asked = fault.retry_after
        if asked and asked >= limits.VERIFIER_SECONDS:
            return None
        if fault.cause == "throttle":  # Short waits that never help are not believed for long.
            return max(asked or 0, _backoff(count - (1 if asked is None else _ATTEMPTS_LATER)))
        most = _ATTEMPTS_LATER if self._answers else _ATTEMPTS_AT_FIRST
        is_worth_it = fault.cause == "passing" and count < most
        return max(asked or 0, _backoff(count)) if is_worth_it else None

    def _error(self, fault: Fault, count: int, *, is_silent: bool) -> DogError:
        """`is_silent` says that no other request was answered since this one's first try."""
        answered, asked = f"{self.who} answered {fault}", fault.retry_after or 0
        match fault.cause:
            case "throttle" | "passing" if asked >= limits.VERIFIER_SECONDS:
                return self._stop(f"{answered} It asks for {asked / 60:,.0f} minutes' rest.")
            case "passing":
                mend = "Run again later." if fault.status else "Check that the server is up."
                why = f"{self.who} at {self._url} failed {count} times: {fault} {mend}"
                return self._stop(why) if fault.status is None and is_silent else DogError(why)
            case "quota" | "key" | "model":
                return self._stop(f"{answered} {self._mend(fault.cause)}")
            case "call":
                return MalformedCall(answered)
        return DogError(f"{answered} {self._mend(fault.cause)}")

    def _mend(self, cause: Cause) -> str:
        if cause == "key" and (variable := self.settings.api_key_env):
            return f"Check the key in {variable}."
        return _MENDS[cause].format(url=self._url)

    def _stop(self, why: str) -> DogError:
        """The first reason stands, so that every goal has the same error and it is shown once."""
        self._stopped = self._stopped or why
        return DogError(self._stopped)

    def _check_not_stopped(self) -> None:
        if self._stopped:
            raise DogError(self._stopped)

    def _shown(self, text: str) -> str:
        return one_line(redacted(text, self._secrets), 400).rstrip(".") + "."


def _backoff(attempt: int) -> float:
    return float(min(8.0, 0.1 * 2 ** min(attempt, 10)) * _jitter.uniform(0.75, 1.25))
