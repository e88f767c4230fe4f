"""Sends requests through the vendor's SDK. Retries are left to the caller."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from urllib.request import getproxies

import aiohttp
import httpx2
import openai

from pytest_dog import __version__
from pytest_dog.core.errors import DogError
from pytest_dog.judges.registry import is_loopback

_CONNECT_SECONDS = 10
_CHUNK_BYTES = 256 * 1024


class NoResponse(Exception):
    """The connection failed or fell silent, which may not happen at the next try."""


class Client:
    """Posts to one address, with the given headers only. It follows no redirect."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self._timeout = timeout
        self._sdk = openai.AsyncOpenAI(
            base_url=url,
            api_key="unused",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=_http_client(url),
        )
        # The SDK fills its default headers from OPENAI_* variables, whatever the address.
        self._headers: dict[str, str | openai.Omit] = {
            **dict.fromkeys(map(str.lower, self._sdk.default_headers), openai.omit),
            "authorization": openai.omit,
            "accept": "application/json",
            "content-type": "application/json",
            "user-agent": f"pytest-dog/{__version__}",
            **{name.lower(): value for name, value in headers.items()},
        }

    async def post(self, path: str, content: bytes) -> httpx2.Response:
        """The whole response, whatever its status."""
        try:
            async with asyncio.timeout(self._timeout):
                return await self._sdk.post(
                    path,
                    cast_to=httpx2.Response,
                    content=content if len(content) <= _CHUNK_BYTES else _in_chunks(content),
                    options={"headers": {**self._headers, "content-length": str(len(content))}},
                )
        except openai.APIStatusError as error:
            return error.response
        except (openai.APIConnectionError, aiohttp.ClientError) as error:
            said = str(error.__cause__ or "") or str(error)
            if "certificate" in said.lower():
                said += ". For an authority of your own, set SSL_CERT_FILE"
            raise NoResponse(f"Connection error: {said}") from None
        except TimeoutError:
            raise NoResponse(
                f"It timed out (its request_timeout is {self._timeout:g} s)."
            ) from None

    async def close(self) -> None:
        await self._sdk.close()


def _http_client(url: str) -> httpx2.AsyncClient:
    """aiohttp costs less for each request, but the SDK logs in to a proxy with it in a way that
    is deprecated, and many projects make warnings errors."""
    if is_loopback(url) or getproxies().keys().isdisjoint({"http", "https", "all"}):
        trust = httpx2.create_ssl_context()
        return openai.DefaultAioHttpClient(follow_redirects=False, trust_env=False, verify=trust)
    try:
        return openai.DefaultAsyncHttpxClient(follow_redirects=False)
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
