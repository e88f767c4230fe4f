"""Requests to one judge's server: its key, retries, throttling and errors."""

import asyncio
import random
from collections.abc import Mapping
from typing import Any

import msgspec

from pytest_dog.config.judges import Judge
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Turn, Usage
from pytest_dog.judges.api.faults import Fault, fault_in, fault_within
from pytest_dog.judges.api.keys import credentials_of, redacted
from pytest_dog.judges.api.transport import NoResponse, Transport
from pytest_dog.verifiers.question import Meter

# A server that has answered before has earned more patience than one that never has.
_ATTEMPTS_AT_FIRST = 4
_ATTEMPTS_LATER = 12

# Not the shared generator, which a test may have seeded.
_jitter = random.SystemRandom()
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class ToolsRefused(DogError):
    """The server may take the same request without its tools."""


class _Setback(Exception):
    """What may be gone at the next try. Without a fault, no reply came."""

    def __init__(self, said: str, fault: Fault | None = None) -> None:
        super().__init__(said)
        self.fault = fault


class Endpoint:
    def __init__(self, judge: Judge, environ: Mapping[str, str]) -> None:
        self.settings = settings = judge.settings
        self.who = f"The judge {judge.label}"
        #: Whether it takes requests with tools, once that is known.
        self.takes_tools: bool | None = None if settings.tools else False
        self._url = url = str(settings.base_url)
        self._answers = 0
        #: Why nothing more is sent to it.
        self._stopped: str | None = None
        credentials = credentials_of(judge, environ)
        self._secrets = credentials.secrets
        self._transport = Transport(url, credentials.headers, settings.request_timeout)

    async def post(self, path: str, body: Mapping[str, Any], meter: Meter) -> dict[str, Any]:
        """The JSON of a successful reply. Throttling is waited out; other faults are bounded."""
        content = msgspec.json.encode({**self.settings.body, **body})
        answers_before, faults, throttles, pause = self._answers, 0, 0, None
        while True:
            self._check_not_stopped()
            await meter.permit(throttled_for=pause)
            self._check_not_stopped()
            meter.usage += Usage(requests=1)
            try:
                return await self._send(path, content, has_tools="tools" in body)
            except _Setback as setback:
                said, fault = str(setback), setback.fault
            meter.transcript.append(Turn("dog", f"The request failed: {said}"))
            if fault and fault.cause == "throttle":
                pause = _backoff(throttles) if fault.retry_after is None else fault.retry_after
                throttles += 1
                continue
            faults, pause = faults + 1, None
            if faults >= (_ATTEMPTS_LATER if self._answers else _ATTEMPTS_AT_FIRST):
                message = (
                    f"{self.who} at {self._url} failed {faults} times: {said} Check the address, "
                    "and that the server is up."
                )
                is_down = fault is None and self._answers == answers_before
                raise self._stop(message) if is_down else DogError(message)
            await asyncio.sleep(_backoff(faults))

    def unusable(self, why: str) -> DogError:
        return DogError(
            f"{self.who} sent a reply that cannot be used ({one_line(why, 200)}). Check that "
            f"{self._url} is the address of an OpenAI-compatible API; most end in /v1."
        )

    async def close(self) -> None:
        await self._transport.close()

    async def _send(self, path: str, content: bytes, *, has_tools: bool) -> dict[str, Any]:
        try:
            response = await self._transport.post(path, content)
        except NoResponse as error:
            raise _Setback(self._shown(str(error))) from None
        if not 200 <= response.status < 300:
            refusal = fault_in(response.status, response.body, response.headers)
            raise self._error(refusal, has_tools=has_tools)
        try:
            reply = _decode(redacted(response.body.decode(), self._secrets))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.unusable(str(error)) from None
        if fault := fault_within(reply):
            raise self._error(fault, has_tools=has_tools)
        self._answers += 1
        self.takes_tools = self.takes_tools or has_tools
        return reply

    def _error(self, fault: Fault, *, has_tools: bool) -> Exception:
        said = f"{fault.status}, {self._shown(fault.message)}"
        answered = f"{self.who} answered {said}"
        if has_tools and fault.blames_tools and not self.takes_tools:
            return ToolsRefused(answered)
        match fault.cause:
            case "throttle" if (seconds := fault.retry_after or 0) >= limits.VERIFIER_SECONDS:
                return self._stop(f"{answered} It asks for {seconds / 60:,.0f} minutes' rest.")
            case "throttle" | "passing":
                return _Setback(said, fault)
            case "quota":
                mend = "Its quota or credit is spent. Add to it, or choose another judge."
            case "key" if self.settings.api_key_env:
                mend = f"Check the key in {self.settings.api_key_env}."
            case "key":
                mend = "Check its key, whose variable the judge's api_key_env must name."
            case "model":
                mend = f"Check the model's name, and the address {self._url}."
            case "filter":
                return DogError(f"{answered} Its content filter stopped it. Try another judge.")
            case "request":
                return DogError(
                    f"{self.who} refused the request: {said} If the object is too large for it, "
                    "use 'each' and 'per'. If it takes no pictures, set its images = false."
                )
        return self._stop(f"{answered} {mend}")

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
