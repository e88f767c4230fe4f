"""A server's count of tokens in each API's terms, and what they cost."""

from msgspec import Struct
from msgspec.structs import astuple, replace

from pytest_dog.config.judges import Prices
from pytest_dog.core.verdict import Usage

# What Anthropic charges to write to its cache, as a multiple of the price of input.
_CACHE_WRITE = 1.25


class Tokens(Struct, frozen=True):
    """The counts for one request. `cached` and `written` are parts of `sent`."""

    sent: int
    received: int
    cached: int
    written: int

    def usage(self, prices: Prices | None) -> Usage:
        usage = Usage(0, self.sent, self.cached, self.received)
        if prices is None:
            return usage
        cost = (
            (self.sent - self.cached + self.written * (_CACHE_WRITE - 1)) * prices.input
            + self.cached * (prices.input if prices.cached is None else prices.cached)
            + self.received * prices.output
        )
        return replace(usage, cost=cost / 1e6, currency=prices.currency)


class _Details(Struct):
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None


class OpenAICounts(Struct):
    """Chat Completions and Responses have other names for the same counts. Any may be missing."""

    prompt_tokens: int | None = None
    input_tokens: int | None = None
    completion_tokens: int | None = None
    output_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: _Details | None = None
    input_tokens_details: _Details | None = None
    #: DeepSeek's name for cached tokens.
    prompt_cache_hit_tokens: int | None = None

    def tokens(self) -> Tokens:
        details = self.prompt_tokens_details or self.input_tokens_details
        cached, written = map(_count, astuple(details or _Details(self.prompt_cache_hit_tokens)))
        sent = _count(self.prompt_tokens or self.input_tokens)
        received = _count(self.completion_tokens or self.output_tokens)
        if cached > sent:  # This server counts the two apart.
            sent += cached
        if sent:  # Gemini has its thinking only in the total, and bills it as output.
            received = max(received, _count(self.total_tokens) - sent)
        return Tokens(sent, received, cached, written)


class AnthropicCounts(Struct):
    """Its count of input leaves out what was read from the cache or written to it."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None

    def tokens(self) -> Tokens:
        fresh, received, cached, written = map(_count, astuple(self))
        return Tokens(fresh + cached + written, received, cached, written)


def _count(given: int | None) -> int:
    return max(0, given or 0)
