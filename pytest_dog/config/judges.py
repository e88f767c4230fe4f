"""A judge's table of settings: its form, its checks and its defaults."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from msgspec import Meta, Struct
from msgspec.structs import replace

from pytest_dog.core import limits
from pytest_dog.core.errors import DogError

Positive = Annotated[int, Meta(ge=1)]
Seconds = Annotated[float, Meta(gt=0, le=limits.VERIFIER_SECONDS)]
Price = Annotated[float, Meta(ge=0)]
ToolKind = Literal["read", "search", "edit", "delete", "move", "execute", "fetch", "think", "other"]

#: What a judge's `gguf` starts with if it is on the Hugging Face hub.
HUB = "hf://"


class Prices(Struct, frozen=True, forbid_unknown_fields=True):
    """For a million tokens."""

    input: Price
    output: Price
    cached: Price | None = None
    currency: str = "USD"


class JudgeSettings(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A `[judges.NAME]` table. It names where a key is, and never holds one."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: str | None = None
    api: Literal["chat", "responses", "anthropic"] | None = None
    #: More fields for every request's body.
    body: dict[str, Any] = {}
    headers: dict[str, str] = {}
    #: Headers whose values are secret, and the variables that hold them.
    headers_env: dict[str, str] = {}
    #: Whether to mark how much of a prompt to cache, in Anthropic's way.
    cache_marks: bool | None = None
    tools: bool = True
    images: bool = True
    #: The most text to put in a first message, in bytes.
    inline_limit: Positive = 64 * 1024
    #: The most tokens in one request. `completed` replaces 0 with the default for the kind.
    context_window: Positive = 0
    #: False for a server whose count of a prompt's tokens is not to be believed.
    check_truncation: bool = True
    request_timeout: Seconds = 300
    #: The most judgments that one process asks of this judge at once.
    concurrency: Positive | None = None
    prices: Prices | None = None
    panel: tuple[str, ...] = ()
    escalate: str | None = None
    #: A model for llama-server: a file, or `hf://OWNER/REPOSITORY/FILE`.
    gguf: str | None = None
    server_args: tuple[str, ...] = ()
    #: False to believe a local model without testing it first.
    entrance_test: bool = True
    #: A coding agent that speaks the Agent Client Protocol.
    command: tuple[str, ...] = ()
    #: The kinds of tool call that the agent is given permission for.
    allow: tuple[ToolKind, ...] = ()

    def is_at(self, *domains: str) -> bool:
        """Whether its address is in one of these domains."""
        host = f".{urlsplit(self.base_url or '').hostname}"
        return any(host.endswith(f".{domain}") for domain in domains)

    def found_from(self, base: Path) -> "JudgeSettings":
        """With the paths of its model and its program made absolute."""
        gguf, command = self.gguf, self.command
        if gguf and not gguf.startswith(HUB):
            gguf = str(base / Path(gguf).expanduser())
        if command and Path(command[0]).name != command[0]:
            command = (str(base / Path(command[0]).expanduser()), *command[1:])
        return replace(self, gguf=gguf, command=command)


class Vendor(Struct, frozen=True):
    """The environment variables that an SDK reads. They belong to its default address alone."""

    url: str
    url_variable: str
    key: str
    headers: str
    #: More headers, and the variables that hold them.
    account: dict[str, str]
    other_secrets: tuple[str, ...]

    def address(self, environ: Mapping[str, str]) -> str:
        return environ.get(self.url_variable, "").strip() or self.url

    @property
    def secrets(self) -> set[str]:
        return {self.key, self.headers, *self.other_secrets}


OPENAI = Vendor(
    "https://api.openai.com/v1",
    "OPENAI_BASE_URL",
    "OPENAI_API_KEY",
    "OPENAI_CUSTOM_HEADERS",
    {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"},
    ("OPENAI_ADMIN_KEY", "OPENAI_WEBHOOK_SECRET"),
)
ANTHROPIC = Vendor(
    "https://api.anthropic.com",
    "ANTHROPIC_BASE_URL",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_CUSTOM_HEADERS",
    {},
    ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_WEBHOOK_SIGNING_KEY"),
)

Kind = Literal["model", "local", "agent", "panel", "python"]


class Judge(Struct, frozen=True, omit_defaults=True):
    """A judge with its defaults filled in and the judges that it calls on resolved."""

    name: str
    kind: Kind
    #: Whom its verdicts are credited to.
    label: str
    #: The judge as its user described it. It is the same in every version of pytest-dog.
    identity: str
    settings: JudgeSettings = JudgeSettings()
    panel: tuple["Judge", ...] = ()
    escalate: "Judge | None" = None
    #: A digest of the user's modules and files that a Python judge uses.
    code: str = ""
    #: A digest of its headers and model files. Like `identity`, it does not bind a lock file.
    setup: str = ""

    @property
    def models(self) -> set[str]:
        """The names under which a recorded verdict counts as this judge's."""
        return {self.label} | (self.escalate.models if self.escalate else set())

    def judgments(self, votes: int) -> Counter[str]:
        """The most judgments that one question can take, by who gives them."""
        own = Counter({} if self.panel else {self.label: votes})
        others = (*self.panel, *filter(None, [self.escalate]))
        return sum((other.judgments(votes) for other in others), own)


LOCAL = "local"
LOCAL_MODEL = f"{HUB}unsloth/Qwen3-4B-Instruct-2507-GGUF/Qwen3-4B-Instruct-2507-Q4_K_M.gguf"
CONTEXT_WINDOW = 128_000

# A slot's memory grows with its context. This holds an object at the default inline_limit.
_LOCAL_CONTEXT_WINDOW = 24_576
_AGENTS_AT_ONCE = 4
_RESPONSES_HOSTS = (
    "api.openai.com",
    "openai.azure.com",
    "cognitiveservices.azure.com",
    "services.ai.azure.com",
)
_OF_ONE_JUDGE = {"model", "images", "inline_limit", "context_window", "concurrency", "escalate"}
_OF_AN_API = _OF_ONE_JUDGE | {"api", "body", "tools", "check_truncation", "request_timeout"}
_SETTINGS: dict[Kind, set[str]] = {
    "model": _OF_AN_API
    | {"base_url", "api_key_env", "headers", "headers_env", "cache_marks", "prices"},
    "local": _OF_AN_API | {"gguf", "server_args", "entrance_test", "prices"},
    "agent": _OF_ONE_JUDGE | {"command", "allow", "api_key_env"},
    "panel": {"panel", "escalate"},
}
_MARKS: dict[Kind, str] = {"panel": "panel", "agent": "command", "local": "gguf", "model": "model"}
# Keys mix cases, or have hyphens; the names of variables do not.
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|[a-z_]+")
_SECRET_HEADER = re.compile(r"authorization|api-?key", re.IGNORECASE)
_OUR_SERVER_ARGS = re.compile(r"--(host|port|api[-_]key([-_]file)?|api[-_]prefix)(=.*)?")
_CONTEXT_SIZE = re.compile(r"(?<!\S)(?:-c|--ctx[-_]size)[ =](\d{1,9})\b")
_DEFAULTS = JudgeSettings()


def kind_of(table: JudgeSettings) -> Kind | None:
    return next((kind for kind, key in _MARKS.items() if getattr(table, key)), None)


def completed(
    name: str, table: JudgeSettings, environ: Mapping[str, str]
) -> tuple[Kind, JudgeSettings]:
    if name == LOCAL and kind_of(table) is None and table.base_url is None:
        table = replace(table, gguf=LOCAL_MODEL)
    if (kind := kind_of(table)) is None:
        raise DogError(f"The judge {name!r} needs 'model', 'gguf', 'command' or 'panel'. Add one.")
    if problem := _problem(kind, table):
        raise DogError(f"The judge {name!r} {problem}")
    if kind == "model":
        table = _with_api(_with_address(name, table, environ))
    elif kind == "local":
        table = _as_local(table)
    elif kind == "agent":
        model = table.model or PurePath(table.command[0]).stem
        table = replace(table, model=model, concurrency=table.concurrency or _AGENTS_AT_ONCE)
    return kind, replace(table, context_window=table.context_window or CONTEXT_WINDOW)


def _with_address(name: str, table: JudgeSettings, environ: Mapping[str, str]) -> JudgeSettings:
    if table.base_url is None:
        vendor = ANTHROPIC if table.api == "anthropic" else OPENAI
        key = table.api_key_env or vendor.key
        table = replace(table, base_url=vendor.address(environ), api_key_env=key)
    _check_address(name, str(table.base_url))
    return table


def _with_api(table: JudgeSettings) -> JudgeSettings:
    """With what its address is known to need."""
    if table.api is None and table.is_at("api.anthropic.com"):
        table = replace(table, api="anthropic")
    elif table.api is None:
        table = replace(table, api="responses" if table.is_at(*_RESPONSES_HOSTS) else "chat")
    if table.cache_marks is None:
        needs_marks = table.api == "anthropic" or table.is_at("openrouter.ai")
        table = replace(table, cache_marks=needs_marks)
    return table


def _as_local(table: JudgeSettings) -> JudgeSettings:
    unset = table.request_timeout == _DEFAULTS.request_timeout
    return replace(
        table,
        model=table.model or PurePath(str(table.gguf)).name.removesuffix(".gguf"),
        api=table.api or "chat",
        images=table.images and not {"--mmproj", "-mm"}.isdisjoint(table.server_args),
        concurrency=table.concurrency or 1,
        context_window=table.context_window or _slot_size(table),
        # Without a GPU one request can take minutes, and sending it again is no quicker.
        request_timeout=limits.VERIFIER_SECONDS if unset else table.request_timeout,
    )


def _slot_size(table: JudgeSettings) -> int:
    """The context of each of a local server's slots, as far as it is known before it starts."""
    sizes = _CONTEXT_SIZE.findall(" ".join(table.server_args))
    return int(sizes[-1]) // (table.concurrency or 1) if sizes else _LOCAL_CONTEXT_WINDOW


def _problem(kind: Kind, table: JudgeSettings) -> str | None:
    """No value is repeated, since one may be a key."""
    for key in table.__struct_fields__:
        if key not in _SETTINGS[kind] and getattr(table, key) != getattr(_DEFAULTS, key):
            return f"has {_MARKS[kind]!r}, so {key!r} does not apply. Take one of them out."
    variables = filter(None, (table.api_key_env, *table.headers_env.values()))
    if not all(map(_VARIABLE.fullmatch, variables)):
        return "must name variables, such as MY_KEY, in api_key_env and headers_env; never a key."
    if any(map(_SECRET_HEADER.search, table.headers)):
        return "has a key in its headers. Put it in a variable, and name that in headers_env."
    if not all(map(str.isprintable, (*table.headers, *table.headers.values(), *table.headers_env))):
        return "has a line break or other control character in its headers. Take it out."
    if kind == "local" and table.api == "anthropic":
        return "has 'gguf', so its api is chat or responses."
    if any(map(_OUR_SERVER_ARGS.fullmatch, table.server_args)):
        return "sets an address or key in server_args. Take it out: the server is loopback only."
    if table.gguf and table.gguf.startswith(HUB) and table.gguf.removeprefix(HUB).count("/") < 2:
        return f"needs a gguf like {HUB}OWNER/REPOSITORY/FILE. Add the file's name."
    return None


def _check_address(judge: str, url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        usable = False
    if not (usable and parts.hostname) or "@" in parts.netloc or parts.query:
        # The address is left out, since it may hold a key.
        raise DogError(
            f"The address of the judge {judge!r} (its base_url, else OPENAI_BASE_URL or "
            "ANTHROPIC_BASE_URL) must be like https://HOST/v1, with no password or query. Keys "
            "go in environment variables."
        )
