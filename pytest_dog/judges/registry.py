"""Who the judges are. Nothing here contacts one."""

import ipaddress
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from pytest_dog.config.judges import (
    ANTHROPIC,
    CONTEXT_WINDOW,
    HUB,
    LOCAL,
    OPENAI,
    Judge,
    JudgeSettings,
    completed,
    kind_of,
)
from pytest_dog.config.settings import Settings, convert
from pytest_dog.core import limits
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.judges.registered import RegisteredFunction, is_function
from pytest_dog.verifiers.question import READS_UNKNOWN
from pytest_dog.verifiers.sources import function_digest

DEFAULT = "default"

# People have consented to judges by their identities, so the form of one never changes.
_IDENTITY_FORM = 1
_SAMPLES = 2048


class Judges:
    """The judges of the settings and of plugins. Raises DogError if one is wrongly described."""

    def __init__(
        self,
        settings: Settings,
        registered: Mapping[str, Any],
        environ: Mapping[str, str],
        root: Path = Path(),
    ) -> None:
        self._environ = environ
        self.functions = {
            name: RegisteredFunction(name, judge, root)
            for name, judge in registered.items()
            if is_function(judge) and name not in settings.judges
        }
        self._tables = {
            name: convert(table, JudgeSettings, f"pytest_dog_judges, judge {name!r}")
            for name, table in registered.items()
            if not is_function(table)
        } | settings.judges
        if settings.model and DEFAULT not in self.functions:
            table = self._tables.get(DEFAULT, JudgeSettings())
            self._tables[DEFAULT] = _with_model(table, settings.model)
        if LOCAL not in self.functions:
            self._tables.setdefault(LOCAL, JudgeSettings())
        currencies = {table.prices.currency for table in self._tables.values() if table.prices}
        if len(currencies) > 1:
            listed = " and ".join(sorted(currencies))
            raise DogError(f"The judges' prices are in {listed}. Give them in one currency.")
        self.currency = next(iter(currencies), "USD")
        self.names = [*self._tables, *self.functions]
        # Until a model is named, its table is no judge, and recorded verdicts can still be used.
        default = self._tables.get(DEFAULT)
        ready = [name for name in self.names if name != DEFAULT or not default or kind_of(default)]
        self._chosen = settings.judge or (DEFAULT if DEFAULT in ready else None)
        self._resolved: dict[str, Judge] = {}
        for name in filter(None, (*(n for n in settings.judges if n in ready), self._chosen)):
            self.get(name)

    def get(self, name: str | None) -> Judge | None:
        """The judge for a goal that names this one, or none."""
        name = name or self._chosen
        return self._resolve(name, ()) if name else None

    def of_model(self, model: str) -> Judge:
        """The judge that `--dog-model` would give."""
        table = _with_model(self._tables.get(DEFAULT, JudgeSettings()), model)
        return self._described(f"--model {model}", table, ())

    def without_keys(self, environ: Mapping[str, str]) -> dict[str, str]:
        """`environ` without the variables that hold any judge's key."""
        secret = {
            variable
            for table in self._tables.values()
            for variable in (table.api_key_env, *table.headers_env.values())
            if variable
        } | OPENAI.secrets
        if any(table.api == "anthropic" for table in self._tables.values()):
            secret |= ANTHROPIC.secrets
        return {name: value for name, value in environ.items() if name not in secret}

    def unknown(self, name: str) -> str:
        hint = did_you_mean(name, self.names) or f" Add [judges.{name}] to dog.toml."
        return f"Unknown judge {name!r}.{hint}"

    def _resolve(self, name: str, callers: tuple[str, ...]) -> Judge:
        if name in callers:
            raise DogError(f"These judges call on each other: {' -> '.join((*callers, name))}.")
        if name not in self._resolved:
            if name not in self.names:
                raise DogError(self.unknown(name))
            self._resolved[name] = self._build(name, (*callers, name))
        return self._resolved[name]

    def _build(self, name: str, callers: tuple[str, ...]) -> Judge:
        if name in self.functions:
            function, table = self.functions[name], JudgeSettings(context_window=CONTEXT_WINDOW)
            digest = digest_of(function_digest(function.call), _IDENTITY_FORM)
            identity = f"python {name} #{digest[-16:]}"
            return Judge(name, "python", name, identity, table, code=function.inputs)
        return self._described(name, self._tables[name], callers)

    def _described(self, name: str, given: JudgeSettings, callers: tuple[str, ...]) -> Judge:
        kind, table = completed(name, given, self._environ)
        _, usual = completed(name, replace(given, context_window=0), self._environ)
        panel = tuple(self._resolve(member, callers) for member in table.panel)
        escalate = self._resolve(table.escalate, callers) if table.escalate else None
        label = table.model or f"panel({', '.join(member.label for member in panel)})"
        where = f" at {_endpoint(table.base_url)}" if table.base_url else ""
        # On Anthropic's host the default was once "chat", and identities outlast such changes.
        api = "chat" if table.api == "anthropic" and given.api is None else table.api
        digest = digest_of(
            _IDENTITY_FORM,
            [api, table.body, table.tools, table.images, table.inline_limit],
            [table.check_truncation, table.gguf and _weights(table.gguf), table.server_args],
            [PurePath(*table.command[:1]).name, table.command[1:], sorted(table.allow)],
            [member.identity for member in panel],
            escalate and escalate.identity,
            *([] if table.context_window == usual.context_window else [table.context_window]),
            *([] if table.entrance_test else ["untested"]),
        )
        identity = f"{kind} {label}{where} #{digest[-16:]}"
        others = [*panel, *filter(None, [escalate])]
        # A header can choose the model at a gateway.
        files = [table.gguf or "", *(arg for arg in table.server_args if arg.endswith(".gguf"))]
        setup = [table.headers, *map(_sample, files), *(other.setup for other in others)]
        codes = [other.code for other in others]
        code = READS_UNKNOWN if READS_UNKNOWN in codes else _any(codes)
        return Judge(name, kind, label, identity, table, panel, escalate, code, _any(setup))


def _with_model(table: JudgeSettings, model: str) -> JudgeSettings:
    """A model's name must not end up as the label of an agent, or of another model's file."""
    return replace(table if kind_of(table) in ("model", None) else JudgeSettings(), model=model)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _endpoint(url: str) -> str:
    """The endpoint as anchors know it. A local server gets another port each time it starts."""
    parts = urlsplit(url)
    host = "localhost" if is_loopback(url) else parts.netloc.lower()
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"


def _weights(gguf: str) -> str:
    """A model as anchors know it. A file is too large to read for each run, but for its ends."""
    if gguf.startswith(HUB):
        return gguf
    try:
        with Path(gguf).open("rb") as file:
            start, size = file.read(limits.MIB), file.seek(0, os.SEEK_END)
            file.seek(max(0, size - limits.MIB))
            return f"{size} {hex_digest(start + file.read())}"
    except OSError:
        return "missing"


def _sample(path: str) -> str:
    """A digest of bytes from all through a model. Its fine-tunes may have the same two ends."""
    try:
        with Path(path).open("rb", buffering=0) as file:
            size, pieces = file.seek(0, os.SEEK_END), []
            for start in range(0, size, max(size // _SAMPLES, 512)):
                file.seek(start)
                pieces.append(file.read(512))
    except OSError:
        return ""
    return hex_digest(b"".join(pieces))


def _any(parts: Sequence[object]) -> str:
    return digest_of(parts) if any(parts) else ""
