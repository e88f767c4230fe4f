"""Requests to one judge's server: its key, retries, throttling and errors."""

import asyncio
import random
from collections import Counter
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec.structs import replace

from pytest_dog.config.judges import Judge
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Turn, Usage
from pytest_dog.judges.api.client import Client, NoResponse
from pytest_dog.judges.api.faults import Cause, Fault, fault_in, fault_within
from pytest_dog.judges.api.keys import credentials_of, redacted
from pytest_dog.verifiers.question import Meter

# A server that has answered before has earned more patience than one that never has.
_ATTEMPTS_AT_FIRST = 4
_ATTEMPTS_LATER = 12

# Not the shared generator, which a test may have seeded.
_jitter = random.SystemRandom()
_decode = msgspec.json.Decoder(dict[str, Any]).decode


class ToolsRefused(DogError):
    """The server may take the same request without its tools."""


class _Failed(Exception):
    """One try failed."""

    def __init__(self, fault: Fault) -> None:
        self.fault = fault


class Endpoint:
    """One judge's server. After a fault that cannot pass, it refuses every further request."""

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
        self._client = Client(url, credentials.headers, settings.request_timeout)

    async def post(self, path: str, body: Mapping[str, Any], meter: Meter) -> dict[str, Any]:
        """The JSON of a successful reply. Throttling is waited out; other faults are bounded."""
        content = msgspec.json.encode({**self.settings.body, **body})
        has_tools, answers_before = "tools" in body, self._answers
        tries, pause = Counter[Cause](), None
        while True:
            self._check_not_stopped()
            await meter.permit(throttled_for=pause)
            self._check_not_stopped()
            meter.usage += Usage(requests=1)
            try:
                reply = await self._send(path, content)
            except _Failed as failed:
                fault = replace(failed.fault, message=self._shown(failed.fault.message))
            else:
                self._answers += 1
                self.takes_tools = self.takes_tools or has_tools
                return reply
            if has_tools and fault.blames_tools and not self.takes_tools:
                raise ToolsRefused(f"{self.who} answered {fault}")
            tries[fault.cause] += 1
            seconds = self._wait_to_retry(fault, tries, is_silent=self._answers == answers_before)
            meter.transcript.append(Turn("dog", f"The request failed: {fault}"))
            # Throttling pauses the whole session; any other fault, only this request.
            pause = seconds if fault.cause == "throttle" else None
            if pause is None:
                await asyncio.sleep(seconds)

    def unusable(self, why: str) -> DogError:
        return DogError(
            f"{self.who} sent a reply that cannot be used ({one_line(why, 200)}). Check that "
            f"{self._url} is the address of an OpenAI-compatible API; most end in /v1."
        )

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, path: str, content: bytes) -> dict[str, Any]:
        try:
            response = await self._client.post(path, content)
        except NoResponse as error:
            raise _Failed(Fault(None, "passing", str(error))) from None
        if not response.is_success:
            raise _Failed(fault_in(response.status_code, response.content, response.headers))
        try:
            reply = _decode(redacted(response.content.decode(), self._secrets))
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.unusable(str(error)) from None
        if fault := fault_within(reply):
            raise _Failed(fault)
        return reply

    def _wait_to_retry(self, fault: Fault, tries: Counter[Cause], *, is_silent: bool) -> float:
        """The seconds until the next try, or raises DogError if there is to be none.

        `is_silent` says that no other request was answered since this one's first try.
        """
        answered, count = f"{self.who} answered {fault}", tries[fault.cause]
        match fault.cause:
            case "throttle" if (seconds := fault.retry_after or 0) >= limits.VERIFIER_SECONDS:
                raise self._stop(f"{answered} It asks for {seconds / 60:,.0f} minutes' rest.")
            case "throttle":
                return _backoff(count - 1) if fault.retry_after is None else fault.retry_after
            case "passing" if count < (_ATTEMPTS_LATER if self._answers else _ATTEMPTS_AT_FIRST):
                return _backoff(count)
            case "passing":
                why = (
                    f"{self.who} at {self._url} failed {count} times: {fault} Check the address, "
                    "and that the server is up."
                )
                raise self._stop(why) if fault.status is None and is_silent else DogError(why)
            case "quota":
                mend = "Its quota or credit is spent. Add to it, or choose another judge."
            case "key" if self.settings.api_key_env:
                mend = f"Check the key in {self.settings.api_key_env}."
            case "key":
                mend = "Check its key, whose variable the judge's api_key_env must name."
            case "model":
                mend = f"Check the model's name, and the address {self._url}."
            case "filter":
                raise DogError(f"{answered} Its content filter stopped it. Try another judge.")
            case "request":
                raise DogError(
                    f"{self.who} refused the request: {fault} If the object is too large for it, "
                    "use 'each' and 'per'. If it takes no pictures, set its images = false."
                )
        raise self._stop(f"{answered} {mend}")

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
