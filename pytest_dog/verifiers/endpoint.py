"""Requests to one judge's server: its key, retries, throttling and errors."""

import asyncio
import gc
import random
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any

import msgspec

from pytest_dog.errors import DogError
from pytest_dog.text import one_line
from pytest_dog.verdict import Turn, Usage
from pytest_dog.verifiers.judges import Judge, is_loopback
from pytest_dog.verifiers.question import Meter

# The SDK makes so many lasting objects that collecting among them takes much of its import.
_was_collecting = gc.isenabled()
gc.disable()
try:
    import openai
finally:
    gc.freeze()
    if _was_collecting:
        gc.enable()

# A server that has answered before has earned more patience than one that never has.
_ATTEMPTS_AT_FIRST = 4
_ATTEMPTS_LATER = 12
_SHORTEST_SECRET = 8


class _Passing(Exception):
    """A fault that may be gone at the next try."""


class _Throttled(Exception):
    def __init__(self, seconds: float | None) -> None:
        self.seconds = seconds


class Endpoint:
    def __init__(self, judge: Judge, environ: Mapping[str, str]) -> None:
        self.settings = settings = judge.settings
        self._who = f"The judge {judge.label}"
        self._url = url = str(settings.base_url)
        self._answered = False
        #: Why nothing more is sent to it.
        self._stopped: str | None = None
        key = environ.get(settings.api_key_env or "", "").strip()
        secret_headers = {
            header: environ.get(variable, "").strip()
            for header, variable in settings.headers_env.items()
        }
        unset = [
            name for header, name in settings.headers_env.items() if not secret_headers[header]
        ]
        if settings.api_key_env and not key and not is_loopback(url):
            unset.append(settings.api_key_env)
        if unset:
            raise DogError(f"{self._who} at {url} needs a key. Set {' and '.join(unset)}.")
        secrets = [key, *secret_headers.values()]
        if not all(secret.isascii() and secret.isprintable() for secret in secrets):
            raise DogError(f"{self._who} has a key with a character that no key has. Set it again.")
        self._secrets = [secret for secret in secrets if len(secret) >= _SHORTEST_SECRET]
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
        if settings.api_key_env != "OPENAI_API_KEY":
            # What the SDK takes from OPENAI_* variables belongs with OpenAI's key alone.
            self._client.organization = self._client.project = None
            self._client._custom_headers = {}
        self._headers: dict[str, Any] = {
            "Content-Type": "application/json",
            **({} if key else {"Authorization": openai.omit}),
            **settings.headers,
            **secret_headers,
        }

    async def post(self, path: str, body: Mapping[str, Any], meter: Meter) -> dict[str, Any]:
        """The JSON of a successful reply. Throttling is waited out; other faults are bounded."""
        content = msgspec.json.encode({**self.settings.body, **body})
        faults, throttled_for = 0, None
        for attempt in count():
            self._check_not_stopped()
            await meter.permit(throttled_for=throttled_for)
            self._check_not_stopped()
            meter.usage += Usage(requests=1)
            throttled_for = None
            try:
                return await self._send(path, content)
            except _Throttled as throttled:
                throttled_for = (
                    _backoff(attempt) if throttled.seconds is None else throttled.seconds
                )
                meter.transcript.append(Turn("dog", "The server throttled the request (429)."))
            except _Passing as fault:
                faults += 1
                meter.transcript.append(Turn("dog", f"The request failed: {fault}"))
                if faults >= (_ATTEMPTS_LATER if self._answered else _ATTEMPTS_AT_FIRST):
                    message = f"{self._who} at {self._url} failed {faults} times: {fault} "
                    message += "Check the address, and that the server is up."
                    if (
                        isinstance(fault.__cause__, openai.APIConnectionError)
                        and not self._answered
                    ):
                        self._stopped = message
                    raise DogError(message) from None
                await asyncio.sleep(_backoff(faults))
        raise AssertionError

    def count(
        self, meter: Meter, sent: int | None, cached: int | None, received: int | None
    ) -> None:
        sent, cached, received = sent or 0, cached or 0, received or 0
        cost = 0.0
        if prices := self.settings.prices:
            cached_price = prices.input if prices.cached is None else prices.cached
            cost = (sent - cached) * prices.input + cached * cached_price + received * prices.output
        meter.usage += Usage(0, sent, cached, received, cost / 1e6)

    def unusable(self, why: str) -> DogError:
        return DogError(
            f"{self._who} sent a reply that cannot be used ({one_line(why, 200)}). Check that "
            f"{self._url} is the address of an OpenAI-compatible API; most end in /v1."
        )

    async def close(self) -> None:
        await self._client.close()

    async def _send(self, path: str, content: bytes) -> dict[str, Any]:
        try:
            raw = await self._client.post(
                path, cast_to=bytes, content=content, options={"headers": self._headers}
            )
        except openai.APIStatusError as error:
            raise self._fault(error.status_code, error.body, error.response.headers) from None
        except openai.APIConnectionError as error:
            raise _Passing(self._shown(f"{error} {error.__cause__ or ''}")) from error
        try:
            reply = msgspec.json.decode(self._redacted(raw.decode()), type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise self.unusable(str(error)) from None
        if error_body := reply.get("error"):
            code = error_body.get("code") if isinstance(error_body, dict) else None
            raise self._fault(code if isinstance(code, int) else 500, error_body, {})
        self._answered = True
        return reply

    def _fault(self, status: int, body: object, headers: Mapping[str, str]) -> Exception:
        details = body if isinstance(body, dict) else {"message": body}
        said = f"{status}, {self._shown(str(details.get('message') or body))}"
        if status == 402 or "insufficient_quota" in (details.get("code"), details.get("type")):
            mend = "Its quota or credit is spent. Add to it, or choose another judge."
        elif status == 429:
            return _Throttled(_retry_after(headers))
        elif status in (408, 409) or status >= 500:
            seconds = _retry_after(headers)
            return _Passing(said) if seconds is None else _Throttled(seconds)
        elif status in (401, 403):
            mend = f"Check the key in {self.settings.api_key_env or 'its api_key_env'}."
        elif status == 404 or status < 400 or details.get("code") == "model_not_found":
            mend = f"Check the model's name, and the address {self._url}."
        else:
            return DogError(
                f"{self._who} refused the request: {said} If the object is too large for it, use "
                "'each' and 'per', or lower the judge's inline_limit."
            )
        self._stopped = self._stopped or f"{self._who} answered {said} {mend}"
        return DogError(self._stopped)

    def _check_not_stopped(self) -> None:
        if self._stopped:
            raise DogError(self._stopped)

    def _redacted(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def _shown(self, text: str) -> str:
        return one_line(self._redacted(text), 400).rstrip(".") + "."


def _backoff(attempt: int) -> float:
    return float(min(8.0, 0.1 * 2 ** min(attempt, 10)) * _jitter.uniform(0.75, 1.25))


_jitter = random.SystemRandom()


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[header]) * unit) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
