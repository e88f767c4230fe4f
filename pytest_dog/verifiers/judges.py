"""Who the judges are. Nothing here contacts one."""

import ipaddress
from collections.abc import Callable, Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.digests import digest_of
from pytest_dog.errors import DogError, did_you_mean
from pytest_dog.settings import JudgeSettings, Settings, convert
from pytest_dog.verifiers.programs import module_digest

#: Raise this with any change to what judges are told, so that old verdicts are not inherited.
PROMPT_VERSION = 1
DEFAULT = "default"

_OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_KEY = "OPENAI_API_KEY"
_OPENAI_SECRETS = (_OPENAI_KEY, "OPENAI_ADMIN_KEY", "OPENAI_CUSTOM_HEADERS")

Kind = Literal["model", "panel", "python"]


class Judge(Struct, frozen=True, omit_defaults=True):
    name: str
    kind: Kind
    #: Whom its verdicts are credited to.
    label: str
    #: The judge's part of an anchor.
    identity: str
    settings: JudgeSettings = JudgeSettings()
    panel: tuple["Judge", ...] = ()
    escalate: "Judge | None" = None

    @property
    def models(self) -> set[str]:
        """The names under which a recorded verdict counts as this judge's."""
        return {self.label} | (self.escalate.models if self.escalate else set())


class Judges:
    """The judges of the settings and of plugins. Raises DogError if one is wrongly described."""

    def __init__(
        self, settings: Settings, registered: Mapping[str, Any], environ: Mapping[str, str]
    ) -> None:
        self._base_url = environ.get("OPENAI_BASE_URL", "").strip() or _OPENAI_URL
        self.functions: dict[str, Callable[..., Any]] = {
            name: judge
            for name, judge in registered.items()
            if callable(judge) and name not in settings.judges
        }
        self._tables = {
            name: convert(table, JudgeSettings, f"pytest_dog_judges, judge {name!r}")
            for name, table in registered.items()
            if not callable(table)
        } | settings.judges
        if settings.model and DEFAULT not in self.functions:
            self._tables[DEFAULT] = replace(
                self._tables.get(DEFAULT, JudgeSettings()), model=settings.model
            )
        self.names = [*self._tables, *self.functions]
        self._chosen = settings.judge or (DEFAULT if DEFAULT in self.names else None)
        self._resolved: dict[str, Judge] = {}
        for name in filter(None, (*settings.judges, self._chosen)):
            self.get(name)

    def get(self, name: str | None) -> Judge | None:
        """The judge for a goal that names this one, or none."""
        name = name or self._chosen
        return self._resolve(name, ()) if name else None

    def secret_variables(self) -> set[str]:
        """The variables that hold any judge's key."""
        return {
            variable
            for table in self._tables.values()
            for variable in (table.api_key_env, *table.headers_env.values())
            if variable
        } | set(_OPENAI_SECRETS)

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
            digest = digest_of(module_digest(self.functions[name]), PROMPT_VERSION)
            return Judge(name, "python", name, f"python {name} #{digest[-16:]}")
        table = self._tables[name]
        if bool(table.model) == bool(table.panel):
            raise DogError(f"The judge {name!r} needs either 'model' or 'panel'. Give it one.")
        panel = tuple(self._resolve(member, callers) for member in table.panel)
        escalate = self._resolve(table.escalate, callers) if table.escalate else None
        kind: Kind = "panel" if panel else "model"
        if panel:
            label = what = f"panel({', '.join(member.label for member in panel)})"
        else:
            if table.base_url is None:
                key = table.api_key_env or _OPENAI_KEY
                table = replace(table, base_url=self._base_url, api_key_env=key)
            label = str(table.model)
            what = f"{label} at {_endpoint(name, str(table.base_url))}"
        digest = digest_of(
            PROMPT_VERSION,
            [table.api, table.body, table.tools, table.images, table.inline_limit],
            [member.identity for member in panel],
            escalate and escalate.identity,
        )
        return Judge(name, kind, label, f"{kind} {what} #{digest[-16:]}", table, panel, escalate)


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _endpoint(judge: str, url: str) -> str:
    """The endpoint as anchors know it. A local server gets another port each time it starts."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or "@" in parts.netloc or parts.query:
        # The address is left out, since it may hold a key.
        raise DogError(
            f"The address of the judge {judge!r} (its base_url, else OPENAI_BASE_URL) must be like "
            "https://HOST/v1, with no password or query. Keys go in environment variables."
        )
    host = "localhost" if is_loopback(url) else parts.netloc.lower()
    return f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
