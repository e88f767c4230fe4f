"""Checks a request's body against the openai SDK's types."""

from collections.abc import Iterable

from pydantic import TypeAdapter


def assert_conforms(body, type):
    """Validation drops the keys that the SDK does not know, so nothing may be missing after it."""
    adapter = TypeAdapter(type)
    assert _unrolled(adapter.validate_python(body)) == body


def _unrolled(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: _unrolled(each) for key, each in value.items()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_unrolled(each) for each in value]
    return value
