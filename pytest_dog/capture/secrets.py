"""Recognising the files that must never reach a model."""

import re

_NAME = re.compile(
    r"\.env(?![._-](example|sample|template|dist)$)([._~-].*|rc)?|.*\.env(~|\.(bak|old|orig|local))?"
    r"|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.*\.(p12|pfx|ppk|jks|keystore)",
    re.IGNORECASE,
)
# A header with a real key after it, also in a string, a comment or a quote. A manual's placeholder
# is no key.
_KEY = re.compile(
    rb"PRIVATE KEY(?: BLOCK)?-----"
    rb"""(?:[\s>#"'`+,/*;]|\\[nr]?|[\w-]{1,20}: [^\n\\]{0,99}+){0,199}+[A-Za-z0-9+/]{56}"""
)


def is_secret_name(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def holds_private_key(data: bytes) -> bool:
    # In UTF-16, a key's ASCII has a zero beside every letter.
    return _KEY.search(data.replace(b"\0", b"") if b"\0" in data[:4] else data) is not None
