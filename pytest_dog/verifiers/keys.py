"""One judge's keys: reading them, and keeping them out of what is shown or stored."""

from collections.abc import Iterable, Mapping

from pytest_dog.errors import DogError

# Anything shorter is a placeholder, such as "none", and would be found in honest text.
_SHORTEST_SECRET = 8


def read_key(variable: str | None, environ: Mapping[str, str]) -> str:
    key = environ.get(variable or "", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise DogError(f"{variable} holds a character that no key has. Set it again.")
    return key


def redacted(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        # Of a header's value such as "Bearer TOKEN", a server may repeat the token alone.
        for word in secret.split():
            if len(word) >= _SHORTEST_SECRET:
                text = text.replace(word, "[key]")
    return text
