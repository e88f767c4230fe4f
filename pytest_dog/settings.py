"""Settings: from flags, then `DOG_*` variables, then `dog.toml` or `[tool.dog]`."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from pytest_dog import limits
from pytest_dog.errors import DogError, did_you_mean
from pytest_dog.text import decode

S = TypeVar("S", bound=Struct)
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
    api: Literal["chat", "responses"] | None = None
    #: More fields for every request's body.
    body: dict[str, Any] = {}
    headers: dict[str, str] = {}
    #: Headers whose values are secret, and the variables that hold them.
    headers_env: dict[str, str] = {}
    tools: bool = True
    images: bool = True
    #: The most text to put in a first message, in bytes.
    inline_limit: Positive = 64 * 1024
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
    #: A coding agent that speaks the Agent Client Protocol.
    command: tuple[str, ...] = ()
    #: The kinds of tool call that the agent is given permission for.
    allow: tuple[ToolKind, ...] = ()

    def found_from(self, base: Path) -> "JudgeSettings":
        """With the paths of its model and its program made absolute."""
        gguf, command = self.gguf, self.command
        if gguf and not gguf.startswith(HUB):
            gguf = str(base / Path(gguf).expanduser())
        if command and Path(command[0]).name != command[0]:
            command = (str(base / Path(command[0]).expanduser()), *command[1:])
        return msgspec.structs.replace(self, gguf=gguf, command=command)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    model: str | None = None
    judge: str | None = None
    #: Other models whose recorded verdicts count.
    accept: tuple[str, ...] = ()
    judges: dict[str, JudgeSettings] = {}
    concurrency: Positive = 16
    timeout: Seconds = limits.VERIFIER_SECONDS
    max_requests: Annotated[int, Meta(ge=0)] = 5000
    max_tokens: Annotated[int, Meta(ge=0)] | None = None
    audit: Annotated[float, Meta(ge=0, le=1)] = 0.0
    strict: bool = False
    offline: bool = False
    rejudge: bool = False
    record: bool = False
    ignore_lock: bool = False
    tracked_only: bool = False
    store: str | None = None
    scripts: str | None = None
    workspace: str | None = None
    checkout: str | None = None


_PATHS = ("store", "scripts", "workspace", "checkout")


def load_settings(
    flags: Mapping[str, Any], environ: Mapping[str, str], cwd: Path, folders: list[Path]
) -> Settings:
    """The first of `folders` that has settings is read. Paths come out absolute."""
    values: dict[str, Any] = {}

    def take(table: Mapping[str, Any], where: str, base: Path) -> None:
        checked = convert(table, Settings, where)
        for key in table:
            value = getattr(checked, key)
            if key == "judges":
                value = {name: judge.found_from(base) for name, judge in value.items()}
            values[key] = str((base / value).resolve()) if key in _PATHS and value else value

    if found := next(filter(None, map(settings_in, folders)), None):
        file, table = found
        for name, judge in (
            tables if isinstance(tables := table.get("judges"), dict) else {}
        ).items():
            convert(judge, JudgeSettings, f"{file.name}, judge {name!r}")
        take(table, file.name, file.parent)
    for key in Settings.__struct_fields__:
        variable = f"DOG_{key.upper()}"
        if text := environ.get(variable, "").strip():
            listed = [name.strip() for name in text.split(",")]
            _choose(values, key)
            take({key: listed if key == "accept" else text}, variable, cwd)
    for key in Settings.__struct_fields__:
        if flags.get(key) is not None:
            _choose(values, key)
            take({key: flags[key]}, f"--dog-{key.replace('_', '-')}", cwd)
    return Settings(**values)


def convert(table: object, type: type[S], where: str) -> S:
    """`table` as a `type`, or an error that says what is wrong `where`."""
    for key in table if isinstance(table, Mapping) else ():
        if key not in type.__struct_fields__:
            hint = did_you_mean(key, type.__struct_fields__)
            known = f" The settings are: {', '.join(type.__struct_fields__)}."
            raise DogError(f"{where}: unknown setting {key!r}.{hint or known}")
    try:
        return msgspec.convert(table, type, strict=False)
    except msgspec.ValidationError as error:
        raise DogError(f"{where}: {str(error).replace('$.', '')}. Change the value.") from None


def _choose(values: dict[str, Any], key: str) -> None:
    """A model that is named in a stronger place replaces the judge chosen in a weaker one."""
    if key == "model":
        values.pop("judge", None)


def settings_in(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    for name in ("dog.toml", "pyproject.toml"):
        path = folder / name
        if not path.is_file():
            continue
        try:
            table = tomllib.loads(decode(path.read_bytes(), name))
        except (OSError, tomllib.TOMLDecodeError) as error:
            raise DogError(f"Cannot read {name}: {error}. Mend the file.") from None
        if isinstance(tools := table.get("tool"), dict) and "dog" in tools:
            if not isinstance(tools["dog"], dict):
                raise DogError(f"{name}: 'tool.dog' must be a table. Write it as [tool.dog].")
            return path, tools["dog"]
        if name == "dog.toml":
            return path, table
    return None
