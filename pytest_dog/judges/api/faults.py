"""What a server's error means, in the dialects of the common ones."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from msgspec import Struct

Cause = Literal["quota", "key", "model", "throttle", "passing", "filter", "request"]

# Several servers say these with a plain 400.
_SPENT = re.compile(r"insufficient_quota|credit balance is too low")
_WRONG_KEY = re.compile(r"api key not valid|valid api key|invalid_api_key|incorrect api key")
_UNKNOWN_MODEL = re.compile(r"model_not_found|not a valid model|model not exist|invalid model")
_FILTERED = re.compile(r"content_filter|flagged")
_ABOUT_TOOLS = re.compile(r"\btool(s|_choice)?\b|function.call")
_STATUS_OF_CODE = {"rate_limit_exceeded": 429, "server_error": 500, None: 500}


class Fault(Struct, frozen=True):
    """Why one request failed."""

    #: None if no reply came.
    status: int | None
    cause: Cause
    message: str
    #: How long the server asks to be left alone, in seconds.
    retry_after: float | None = None
    #: Whether the request may be taken without its tools.
    blames_tools: bool = False

    def __str__(self) -> str:
        return f"{self.status}, {self.message}" if self.status else self.message


def fault_in(status: int, body: bytes, headers: Mapping[str, str]) -> Fault:
    """The error in a reply whose status says that it is one."""
    text = body.decode(errors="replace").strip()
    try:
        return _fault(status, json.loads(text), headers)
    except (ValueError, RecursionError):
        return _fault(status, text or "with no message", headers)


def _fault(status: int, body: object, headers: Mapping[str, str]) -> Fault:
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    message = str(body.get("message") or body if isinstance(body, dict) else body)
    seconds = _retry_after(headers)
    cause = _cause(status, json.dumps(body).lower(), asks_to_wait=seconds is not None)
    tools = status in (400, 404, 422, 500, 501) and _ABOUT_TOOLS.search(message.lower())
    return Fault(status, cause, message, seconds, bool(tools))


def fault_within(reply: Mapping[str, Any]) -> Fault | None:
    """The error in a reply that came with status 200."""
    match reply:
        case {"error": error} if error:
            pass
        case {"choices": [{"error": error}]} if error:
            pass
        case _:
            return None
    code = error.get("code") if isinstance(error, dict) else None
    if isinstance(code, int) and 400 <= code < 600:
        return _fault(code, error, {})
    return _fault(_STATUS_OF_CODE.get(code if isinstance(code, str) else None, 400), error, {})


def _cause(status: int, text: str, *, asks_to_wait: bool) -> Cause:
    if _SPENT.search(text) or (status == 402 and not asks_to_wait):
        return "quota"
    if status in (402, 429) or (status >= 500 and asks_to_wait):
        return "throttle"
    if status in (408, 409) or status >= 500:
        return "passing"
    if status in (400, 403) and _FILTERED.search(text):
        return "filter"
    if status < 400 or status in (404, 405) or _UNKNOWN_MODEL.search(text):
        return "model"
    return "key" if status in (401, 403) or _WRONG_KEY.search(text) else "request"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (seconds := float(headers[header]) * unit) < float("inf"):
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
