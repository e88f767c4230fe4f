"""Parses what verifiers answer, strictly: anything but a clear verdict is refused."""

import json
from collections.abc import Mapping
from typing import Any, NoReturn, get_args

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Evidence, Finding, Ruling


class InvalidAnswer(DogError):
    """An answer or tool call that cannot be used. The message tells the verifier why."""


def parse_object(text: str) -> dict[str, Any]:
    """`text` as one JSON object, with no repeated keys."""
    try:
        value = _STRICT.decode(text)
        msgspec.json.encode(value)
    except (ValueError, RecursionError) as error:
        raise InvalidAnswer(f"It is not one JSON object ({error}).") from None
    if not isinstance(value, dict):
        raise InvalidAnswer("It is not one JSON object.")
    return value


def scripts_answer(answer: object, only_file: str | None) -> tuple[Ruling, Evidence]:
    """A script's answer. Its evidence is kept as it is, and shown like a judge's if it can be."""
    if not isinstance(answer, Mapping) or answer.get("verdict") not in get_args(Ruling):
        raise InvalidAnswer("It has no 'verdict' of pass, fail or inconclusive.")
    try:
        data = msgspec.json.decode(msgspec.json.encode(answer.get("evidence")))
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidAnswer(f"Its evidence is not JSON ({error}).") from None
    shown = data if isinstance(data, dict) else {"summary": data}
    summary, listed = shown.get("summary"), shown.get("findings")
    given = listed if isinstance(listed, list) else []
    findings = tuple(_scripts_finding(each, only_file) for each in given)
    return answer["verdict"], Evidence(summary if isinstance(summary, str) else "", findings, data)


def _scripts_finding(given: Any, only_file: str | None) -> Finding:
    if not isinstance(given, dict):
        return Finding(given if isinstance(given, str) else json.dumps(given), file=only_file)
    text = {key: value for key, value in given.items() if isinstance(value, str) and value}
    line = given.get("line")
    return Finding(
        note=text.get("note") or ("" if "quote" in text else json.dumps(given, ensure_ascii=False)),
        quote=text.get("quote"),
        file=text.get("file", only_file),
        line=line if type(line) is int and 0 < line < 2**31 else None,
        page=text.get("page"),
        fix=usable_fix(text.get("quote"), given.get("fix")),
    )


def usable_fix(quote: str | None, fix: object) -> str | None:
    """A fix needs a quote to replace, and must change it."""
    return fix if quote and isinstance(fix, str) and fix != quote else None


def _unrepeated(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return mapping


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no number")


_STRICT = json.JSONDecoder(object_pairs_hook=_unrepeated, parse_constant=_no_constant)
