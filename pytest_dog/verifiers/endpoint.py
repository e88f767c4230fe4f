"""Requests to one judge's server: its key, retries, throttling and errors."""

import asyncio
import gc
import random
from collections.abc import AsyncIterator, Mapping
from typing import Any

import msgspec

from pytest_dog import limits
from pytest_dog.errors import DogError
from pytest_dog.text import one_line
from pytest_dog.verdict import Turn, Usage
from pytest_dog.verifiers.faults import Fault, fault_of, fault_within
from pytest_dog.verifiers.judges import Judge, default_url, is_loopback
from pytest_dog.verifiers.keys import read_key, redacted
from pytest_dog.verifiers.question import Meter
from pytest_dog.verifiers.tables import OPENAI_KEY

# The SDK makes so many lasting objects that collecting among them takes much of its import.
_was_collecting = gc.isenabled()
gc.disable()
try:
    import aiohttp  # noqa: F401 (the SDK would load it later, with collection on)
    import openai
finally:
    gc.freeze()
    if _was_collecting:
        gc.enable()

# A server that has answered before has earned more patience than one that never has.
_ATTEMPTS_AT_FIRST = 4
_ATTEMPTS_LATER = 12
_CHUNK_BYTES = 256 * 1024

# Not the shared generator, which a test may have seeded.
_jitter = random.SystemRandom()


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
        key = read_key(settings.api_key_env, environ)
        secret_headers = {
            header: read_key(variable, environ) for header, variable in settings.headers_env.items()
        }
        unset = [
            name for header, name in settings.headers_env.items() if not secret_headers[header]
        ]
        if settings.api_key_env and not key and not is_loopback(url):
            unset.append(settings.api_key_env)
        if unset:
            raise DogError(f"{self.who} at {url} needs a key. Set {' and '.join(unset)}.")
        self._client = openai.AsyncOpenAI(
            api_key=key or "none",
            admin_api_key="",
            base_url=url,
            max_retries=0,
            timeout=openai.Timeout(settings.request_timeout, connect=10),
            http_client=openai.DefaultAioHttpClient(
                follow_redirects=False, trust_env=not is_loopback(url)
            ),
        )
        if (url, settings.api_key_env) != (default_url(environ), OPENAI_KEY):
            # What the SDK takes from OPENAI_* variables belongs to their endpoint and key alone.
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        self._secrets = [key, *secret_headers.values(), *self._client._custom_headers.values()]
        self._headers: dict[str, Any] = {
            "Content-Type": "application/json",
            **({} if key else {"Authorization": openai.omit}),
            **settings.headers,
            **secret_headers,
        }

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
        await self._client.close()

    async def _send(self, path: str, content: bytes, *, has_tools: bool) -> dict[str, Any]:
        try:
            raw = await self._client.post(
                path,
                cast_to=bytes,
                content=content if len(content) <= _CHUNK_BYTES else _in_chunks(content),
                options={"headers": {**self._headers, "Content-Length": str(len(content))}},
            )
        except openai.APIStatusError as error:
            refusal = fault_of(error.status_code, error.body, error.response.headers)
            raise self._error(refusal, has_tools=has_tools) from None
        except openai.APITimeoutError:
            seconds = self.settings.request_timeout
            raise _Setback(f"It timed out (its request_timeout is {seconds:g} s).") from None
        except openai.APIConnectionError as error:
            raise _Setback(self._shown(f"{error} {error.__cause__ or ''}")) from None
        try:
            reply = msgspec.json.decode(redacted(raw.decode(), self._secrets), type=dict[str, Any])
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


async def _in_chunks(content: bytes) -> AsyncIterator[bytes]:
    """aiohttp warns of a large body in one piece, and many projects make warnings errors."""
    for start in range(0, len(content), _CHUNK_BYTES):
        yield content[start : start + _CHUNK_BYTES]
