"""One judge's keys: reading them, and keeping them out of what is shown or stored."""

import re
from collections.abc import Iterable, Mapping

from msgspec import Struct

from pytest_dog.config.judges import ANTHROPIC, OPENAI, Judge
from pytest_dog.core.errors import DogError
from pytest_dog.judges.registry import is_loopback

# What people set where no key is needed, such as "anything". It is found in honest quotes too.
_PLACEHOLDER = re.compile(r".{0,7}|[A-Z]?[a-z]{1,15}")


class Credentials(Struct, frozen=True):
    """The headers for one judge's requests, and the values that must never be shown."""

    headers: dict[str, str]
    secrets: list[str]


def credentials_of(judge: Judge, environ: Mapping[str, str]) -> Credentials:
    """What a vendor's SDK takes from the environment goes only to its default address and key."""
    settings, url = judge.settings, str(judge.settings.base_url)
    key = read_key(settings.api_key_env, environ)
    own = {header: read_key(name, environ) for header, name in settings.headers_env.items()}
    unset = [name for header, name in settings.headers_env.items() if not own[header]]
    if settings.api_key_env and not key and not is_loopback(url):
        unset.append(settings.api_key_env)
    if unset:
        raise DogError(f"The judge {judge.label} at {url} needs a key. Set {' and '.join(unset)}.")
    bearer = {"Authorization": f"Bearer {key}"} if key else {}
    account, custom = {}, {}
    vendor = ANTHROPIC if settings.api == "anthropic" else OPENAI
    if (url, settings.api_key_env) == (vendor.address(environ), vendor.key):
        account = {header: read_key(name, environ) for header, name in vendor.account.items()}
        for line in environ.get(vendor.headers, "").splitlines():
            header, _, value = line.partition(":")
            custom[header.strip()] = value.strip()
    given = {name: value for name, value in (account | custom).items() if value}
    headers = bearer | given | settings.headers | own
    for name, value in headers.items():
        if not (name + value).isascii():
            raise DogError(f"The judge {judge.label} cannot send its header {name}. Use ASCII.")
    return Credentials(headers, [key, *custom.values(), *own.values()])


def read_key(variable: str | None, environ: Mapping[str, str]) -> str:
    key = environ.get(variable or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise DogError(f"{variable} holds a character that no key has. Set it again.")
    return key


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        # Of a header's value such as "Bearer TOKEN", a server may repeat the token alone.
        for word in secret.split():
            if not _PLACEHOLDER.fullmatch(word):
                text = text.replace(word, "[key]")
    return text
