"""Settings: from flags, then `DOG_*` variables, then `dog.toml` or `[tool.dog]`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct

from pytest_dog.config.judges import JudgeSettings, Positive, Seconds
from pytest_dog.config.options import OPTIONS
from pytest_dog.config.pytest_config import read_toml
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError, did_you_mean

S = TypeVar("S", bound=Struct)


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """The value of each option in `config.options` that is also a setting."""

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

    def bearing(self) -> "Settings":
        """With the settings that cannot change a verdict at their defaults."""
        values = msgspec.structs.asdict(self).items()
        return Settings(**{name: each for name, each in values if OPTIONS[name].bears_on_verdicts})


def load_settings(
    flags: Mapping[str, Any], environ: Mapping[str, str], cwd: Path, folders: list[Path]
) -> Settings:
    """The first of `folders` that has settings is read. Paths come out absolute."""
    values: dict[str, Any] = {}
    for table, where, base in _tables(flags, environ, cwd, folders):
        checked = convert(table, Settings, where)
        if "model" in table:  # It replaces the judge chosen in a weaker place.
            values.pop("judge", None)
        values |= {key: _found_from(base, key, getattr(checked, key)) for key in table}
    return Settings(**values)


def _tables(
    flags: Mapping[str, Any], environ: Mapping[str, str], cwd: Path, folders: list[Path]
) -> Iterator[tuple[Mapping[str, Any], str, Path]]:
    """From the weakest: settings, where they are given, and the folder that paths start from."""
    if found := next(filter(None, map(settings_in, folders)), None):
        file, table = found
        if isinstance(judges := table.get("judges"), dict):
            for name, judge in judges.items():
                convert(judge, JudgeSettings, f"{file.name}, judge {name!r}")
        yield table, file.name, file.parent
    for key in Settings.__struct_fields__:
        variable = f"DOG_{key.upper()}"
        if text := environ.get(variable, "").strip():
            listed = [name.strip() for name in text.split(",")]
            yield {key: listed if key == "accept" else text}, variable, cwd
    for key in Settings.__struct_fields__:
        if flags.get(key) is not None:
            yield {key: flags[key]}, OPTIONS[key].flag, cwd


def _found_from(base: Path, key: str, value: Any) -> Any:
    """A setting's value with its paths made absolute."""
    if key == "judges":
        return {name: judge.found_from(base) for name, judge in value.items()}
    return str((base / value).resolve()) if value and OPTIONS[key].metavar == "DIR" else value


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


def settings_in(folder: Path) -> tuple[Path, dict[str, Any]] | None:
    for name in ("dog.toml", "pyproject.toml"):
        path = folder / name
        if not path.is_file():
            continue
        table = read_toml(path)
        if isinstance(tools := table.get("tool"), dict) and "dog" in tools:
            if not isinstance(tools["dog"], dict):
                raise DogError(f"{name}: 'tool.dog' must be a table. Write it as [tool.dog].")
            return path, tools["dog"]
        if name == "dog.toml":
            return path, table
    return None
