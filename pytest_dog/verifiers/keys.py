"""One judge's keys: reading them, and keeping them out of what is shown or stored."""

import re
from collections.abc import Iterable, Mapping

from pytest_dog.errors import DogError

# What people set where no key is needed, such as "anything". It is found in honest quotes too.
_PLACEHOLDER = re.compile(r".{0,7}|[A-Z]?[a-z]{1,15}")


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
