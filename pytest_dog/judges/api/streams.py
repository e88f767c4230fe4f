"""Puts a streamed reply together as the reply that would have come in one piece."""

from collections.abc import Iterator
from typing import Any

import msgspec

Event = dict[str, Any]

# A later piece repeats these fields, where it adds to any other.
_NAMING = {"role", "id", "type", "name", "format"}
_LAST_OF_A_RESPONSE = ("response.completed", "response.incomplete", "response.failed")


def assembled(stream: bytes) -> bytes:
    """The JSON, or nothing if the stream stops early. Raises ValueError if it is of no API."""
    events = list(_events(stream))
    try:
        for event in events:
            if event.get("error") or event.get("type") == "error":
                return msgspec.json.encode({"error": event.get("error") or event})
            if event.get("type") in _LAST_OF_A_RESPONSE:
                return msgspec.json.encode(event["response"])
        reply = _message(events) or _completion(events)
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"its stream is malformed: {error!r}") from None
    return msgspec.json.encode(reply) if reply else b""


def _events(stream: bytes) -> Iterator[Event]:
    data: list[bytes] = []
    for line in stream.splitlines():
        if line.startswith(b"data:"):
            data.append(line.removeprefix(b"data:"))
        elif not line and data:
            if (text := b"\n".join(data).strip()) not in (b"", b"[DONE]"):
                yield msgspec.json.decode(text, type=Event)
            data.clear()


def _completion(chunks: list[Event]) -> Event | None:
    """Of Chat Completions. Fields that only the server knows are kept."""
    completion: Event = {}
    message: Event = {}
    choice: Event = {}
    for chunk in chunks:
        completion |= _given(chunk)
        for piece in chunk.get("choices") or ():
            _extend(message, piece.get("delta") or {})
            choice |= _given(piece)
    for call in message.get("tool_calls", ()):
        call.pop("index", None)
    whole = completion | {"choices": [choice | {"message": message}]}
    return whole if choice.get("finish_reason") else None


def _message(events: list[Event]) -> Event | None:
    """Of Anthropic's API."""
    message: Event = {}
    blocks: dict[int, Event] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                message = event["message"]
            case "content_block_start":
                blocks[event["index"]] = event["content_block"]
            case "content_block_delta":
                _extend(blocks[event["index"]], event["delta"] | {"type": None})
            case "message_delta":
                usage = message.get("usage", {}) | _given(event.get("usage") or {})
                message |= event["delta"] | {"usage": usage}
            case "message_stop":
                for block in blocks.values():
                    text = block.pop("partial_json", "")
                    if text and message["stop_reason"] == "tool_use":
                        block["input"] = msgspec.json.decode(text)
                return message | {"content": list(blocks.values())}
    return None


def _extend(whole: Event, piece: Event) -> None:
    for key, value in _given(piece).items():
        if isinstance(value, dict):
            _extend(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            for item in value:
                _extend_list(whole.setdefault(key, []), item)
        elif isinstance(value, str) and key not in _NAMING:
            whole[key] = whole.get(key, "") + value
        else:
            whole[key] = whole.get(key) or value


def _extend_list(items: list[Any], piece: Any) -> None:
    """Gemini gives every call the same index, or none, so a new id also starts a new item."""
    if isinstance(piece, dict) and "index" in piece:
        for item in reversed(items):
            if all(piece.get(key) in (None, "", item.get(key)) for key in ("index", "id", "type")):
                return _extend(item, piece)
    return items.append(piece)


def _given(fields: Event) -> Event:
    return {key: value for key, value in fields.items() if value is not None}
