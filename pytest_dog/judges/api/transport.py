"""Sends requests through the vendor's SDK. Retries are left to the caller."""

import asyncio
import logging
from collections.abc import AsyncIterator, Mapping
from functools import partial
from importlib import import_module
from typing import Any, cast
from urllib.request import getproxies

import aiohttp
import httpx2

from pytest_dog import __version__
from pytest_dog.config.judges import JudgeSettings
from pytest_dog.core.errors import DogError
from pytest_dog.judges.registry import is_loopback

# Given with each request, since an SDK copies its defaults for those that are not.
_LIMITS = {"max_retries": 0, "timeout": httpx2.Timeout(None, connect=10)}
_CHUNK_BYTES = 256 * 1024
_PROTOCOL_HEADERS = {"accept", "content-type", "anthropic-version"}


class NoResponse(Exception):
    """The connection failed or fell silent, which may not happen at the next try."""

    def __init__(self, message: str, *, was_dropped: bool = False) -> None:
        super().__init__(message)
        #: Whether the other end closed a connection that it had accepted.
        self.was_dropped = was_dropped


class Transport:
    """Posts to one address, with the given headers only. It follows no redirect.

    The `openai` and `anthropic` SDKs have the same interface for this, and only one is loaded.
    """

    def __init__(self, settings: JudgeSettings, headers: Mapping[str, str]) -> None:
        url, is_anthropic = str(settings.base_url), settings.api == "anthropic"
        #: The server's address without the API's version.
        self.root = url.rstrip("/").removesuffix("/v1")
        self._timeout = settings.request_timeout
        self._sdk = sdk = import_module("anthropic" if is_anthropic else "openai")
        options = {"api_key": "unused", "http_client": _http_client(sdk, url)}
        if is_anthropic:
            logging.getLogger("anthropic._base_client").addFilter(_lacks_our_headers)
            self._client = sdk.AsyncAnthropic(base_url=self.root, open_telemetry=False, **options)
        else:
            self._client = sdk.AsyncOpenAI(base_url=url, **options)
        # An SDK fills its default headers from its own variables, whatever the address.
        unwanted = {"authorization", *map(str.lower, self._client.default_headers)}
        self._headers = {
            **dict.fromkeys(unwanted - _PROTOCOL_HEADERS, sdk.omit),
            "user-agent": f"pytest-dog/{__version__}",
            **{name.lower(): value for name, value in headers.items()},
        }

    async def send(self, path: str, content: bytes = b"") -> httpx2.Response:
        """The whole response, whatever its status. It is a POST if there is content."""
        headers = {**self._headers, "content-length": str(len(content))}
        body = content if len(content) <= _CHUNK_BYTES else _in_chunks(content)
        ask = partial(self._client.post, content=body) if content else self._client.get
        try:
            async with asyncio.timeout(self._timeout):
                response: httpx2.Response = await ask(
                    path, cast_to=httpx2.Response, options={"headers": headers, **_LIMITS}
                )
        except self._sdk.APIStatusError as error:
            return cast(httpx2.Response, error.response)
        except (self._sdk.APIConnectionError, aiohttp.ClientError) as error:
            said = str(error.__cause__ or "") or str(error)
            if "certificate" in said.lower():
                said += ". For an authority of your own, set SSL_CERT_FILE"
            was_dropped = not said.lower().startswith(("connection timeout", "request timed out"))
            raise NoResponse(f"Connection error: {said}", was_dropped=was_dropped) from None
        except TimeoutError:
            raise NoResponse(
                f"It timed out. For a slow server, raise the judge's request_timeout "
                f"({self._timeout:g} s), or set its concurrency = 1."
            ) from None
        return response

    async def close(self) -> None:
        await self._client.close()


def _lacks_our_headers(record: logging.LogRecord) -> bool:
    """Anthropic's SDK logs a request's headers, and masks only the secret ones that it knows."""
    return "pytest-dog/" not in str(record.args)


def _http_client(sdk: Any, url: str) -> Any:
    """aiohttp costs less for each request, but the SDKs log in to a proxy with it in a way that
    is deprecated, and many projects make warnings errors."""
    try:
        trust = httpx2.create_ssl_context()
    except OSError as error:
        raise DogError(
            f"Cannot read the certificates ({error}). Set SSL_CERT_FILE to a PEM file, or unset it."
        ) from None
    if is_loopback(url) or getproxies().keys().isdisjoint({"http", "https", "all"}):
        return sdk.DefaultAioHttpClient(follow_redirects=False, trust_env=False, verify=trust)
    try:
        return sdk.DefaultAsyncHttpxClient(follow_redirects=False)
    except (ValueError, ImportError, httpx2.InvalidURL):
        # The error is left out, since it may hold the proxy's password.
        raise DogError(
            f"The proxy for {url} cannot be used. Set HTTPS_PROXY, HTTP_PROXY and ALL_PROXY to "
            "addresses like http://HOST:PORT, or unset them. A SOCKS proxy needs `socksio`."
        ) from None


async def _in_chunks(content: bytes) -> AsyncIterator[bytes]:
    """aiohttp warns of a large body in one piece."""
    for start in range(0, len(content), _CHUNK_BYTES):
        yield content[start : start + _CHUNK_BYTES]
