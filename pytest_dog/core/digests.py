"""Digests of bytes and of plain data."""

from hashlib import sha256

import msgspec

_canonical = msgspec.json.Encoder(order="sorted")


def hex_digest(data: bytes) -> str:
    return sha256(data).hexdigest()


def digest_of(*values: object) -> str:
    """A digest of JSON-like values that does not depend on the order of their keys."""
    return "sha256:" + hex_digest(_canonical.encode(values))
