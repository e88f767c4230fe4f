"""What a server's error means, in the dialects of the common ones."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from msgspec import Struct

Cause = Literal[
    "quota", "key", "model", "throttle", "passing", "filter", "size", "pictures", "call", "request"
]
#: A way in which a server differs from most.
Quirk = Literal[
    "responses", "plain reasoning", "alternating roles", "stream", "no stream", "calls in reasoning"
]

_REFUSALS = (400, 404, 422, 500, 501)
_GATEWAY_TIMEOUTS = (504, 524)
# How DeepSeek and vLLM end a reply that they gave up on.
_BROKEN_OFF = ("insufficient_system_resource", "aborted", "abort")

# The same cause comes with many statuses, so the words are read first. They are in lower case.
_WORDS: list[tuple[Cause, tuple[int, ...], str]] = [
    ("quota", (400, 402, 403, 429), r"insufficient_quota|credit balance is too low"),
    ("quota", (400, 429), r"specified (workspace )?api usage limits|enforced_spend_limit_reached"),
    ("quota", (400, 429), r"billing_not_active|(budget|spend_limit)_exceeded"),
    ("quota", (429,), r'"quotaid": "[^"]*perday|too many tokens per day|free-models-per-day'),
    ("size", (400, 413, 429), r"request.too.large|prompt is too long|input is too long"),
    ("size", (400,), r"context[ _](size|length|window)"),
    ("call", (400, 500), r"tool_use_failed|output_parse_failed|pars(e|ing) tool call"),
    ("pictures", _REFUSALS, r"support image|image input is not supported|not a multimodal model"),
    ("pictures", (400,), r"unknown variant `image_url`|image_url is only supported"),
    ("pictures", (500,), r"missing data required for image input"),
    ("filter", (400, 403), r"content_filter|flagged"),
    ("key", (400,), r"api key not valid|valid api key|invalid_api_key|incorrect api key"),
    ("model", (400, 403, 422), r"model_not_found|not a valid model|model not exist|invalid model"),
    ("model", (400,), r"model identifier is invalid|no models loaded|unexpected endpoint"),
]
_QUIRKS: dict[Quirk, str] = {
    "responses": r"function tools.* /v1/responses",
    "plain reasoning": r'encrypted.content.{0,20} not supported|"param": "include"',
    "alternating roles": r"unexpected role 'user' after role 'tool'|roles must alternate",
    "no stream": r'"param": "stream(_options)?"',
}
_ABOUT_TOOLS = re.compile(r"\btool(s|_choice)?\b|function.call")
_RETRY_DELAY = re.compile(r'"retrydelay": "(\d{1,9}(?:\.\d+)?)s"')
_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "rate_limit_error": 429,
    "server_error": 500,
    "api_error": 500,
    "overloaded_error": 529,
    None: 500,
}


class Fault(Struct, frozen=True):
    """Why one request failed."""

    #: None if no whole reply came.
    status: int | None
    cause: Cause
    message: str
    #: How long the server asks to be left alone, in seconds.
    retry_after: float | None = None
    #: Whether the request may be taken without its tools.
    blames_tools: bool = False
    #: What may get the request through.
    quirk: Quirk | None = None

    def __str__(self) -> str:
        return f"{self.status}, {self.message}" if self.status else self.message


def fault_in(status: int, body: bytes, headers: Mapping[str, str]) -> Fault:
    """The error in a reply whose status says that it is one."""
    text = body.decode(errors="replace").strip()
    try:
        return _fault(status, json.loads(text), headers)
    except (ValueError, RecursionError):
        return _fault(status, text or "with no message", headers)


def fault_within(reply: Mapping[str, Any]) -> Fault | None:
    """The error in a reply that came with status 200."""
    match reply:
        case {"error": error} | {"choices": [{"error": error}]} if error:
            pass
        case {"choices": [{"finish_reason": ending}]} if ending in _BROKEN_OFF:
            return Fault(503, "passing", f"it broke its reply off ({ending})")
        case _:
            return None
    if not isinstance(error, dict):
        return _fault(400, error, {})
    code = error.get("code") or error.get("type")
    if re.fullmatch(r"[45]\d\d", status := str(code)):  # LiteLLM gives it as text.
        return _fault(int(status), error, {})
    return _fault(_STATUS_OF_CODE.get(code if isinstance(code, str) else None, 400), error, {})


def _fault(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    if isinstance(body, dict):  # What a model wrote says nothing about its server.
        body = {key: value for key, value in body.items() if key != "failed_generation"}
    message, text = _message(body), json.dumps(body).lower()
    seconds = _retry_after(headers, text)
    cause = _cause(status, text, asks_to_wait=seconds is not None)
    quirk: Quirk | None = "stream" if status in _GATEWAY_TIMEOUTS else None
    is_refusal = status in _REFUSALS and cause in ("request", "model", "passing")
    if is_refusal:
        quirk = next((name for name, words in _QUIRKS.items() if re.search(words, text)), None)
    tools = is_refusal and not quirk and _ABOUT_TOOLS.search(message.lower())
    return Fault(status, cause, message, seconds, bool(tools), quirk)


def _message(error: object) -> str:
    match error:
        case {"message": message, "metadata": {"raw": str(raw)}}:  # OpenRouter, for its provider
            return f"{message}: {raw}"
        case {"message": message} | {"detail": message} if message:
            return str(message)
    return str(error)


def _cause(status: int, text: str, *, asks_to_wait: bool) -> Cause:
    for cause, statuses, words in _WORDS:
        if status in statuses and re.search(words, text):
            return cause
    if status == 429 or (status == 402 and asks_to_wait):
        return "throttle"
    if status in (408, 409) or status >= 500:
        return "passing"
    if status < 400 or status in (404, 405):
        return "model"
    by_status: dict[int, Cause] = {401: "key", 402: "quota", 403: "key", 413: "size"}
    return by_status.get(status, "request")


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[header]) * unit) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return float(delay[1]) if (delay := _RETRY_DELAY.search(text)) else None
