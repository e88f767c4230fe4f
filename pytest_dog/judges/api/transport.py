"""HTTP to one address: its proxy, its certificates and its time limits."""

import os
import ssl
import sys
from collections.abc import AsyncIterator, Mapping

import aiohttp
from msgspec import Struct

from pytest_dog import __version__
from pytest_dog.judges.api.proxies import proxy_for, without_logins

_CONNECT_SECONDS = 10
_CHUNK_BYTES = 256 * 1024


class Response(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes


class NoResponse(Exception):
    """The connection failed or fell silent, which may not happen at the next try."""


class Transport:
    """It follows no redirect, keeps no cookie and reads no `.netrc`."""

    def __init__(self, url: str, headers: Mapping[str, str], patience: float) -> None:
        self._url = url.rstrip("/")
        self._patience = patience
        self._headers = {
            "accept": "application/json",
            "content-type": "application/json",
            "user-agent": f"pytest-dog/{__version__}",
        } | {name.lower(): value for name, value in headers.items()}
        self._proxy = proxy_for(url)
        # Headers are given with each request: aiohttp would show a session's to the proxy too.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=_trust()),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=patience, sock_connect=_CONNECT_SECONDS),
        )

    async def post(self, path: str, content: bytes) -> Response:
        try:
            async with self._session.post(
                self._url + path,
                data=content if len(content) <= _CHUNK_BYTES else _in_chunks(content),
                headers=self._headers | {"content-length": str(len(content))},
                proxy=self._proxy,
                allow_redirects=False,
            ) as response:
                return Response(response.status, response.headers, await response.read())
        except aiohttp.ClientConnectorCertificateError as error:
            raise NoResponse(
                f"Its certificate is not trusted ({error.certificate_error}). For an authority of "
                "your own, set SSL_CERT_FILE."
            ) from None
        except aiohttp.ClientHttpProxyError as error:
            raise NoResponse(f"The proxy answered {error.status}. Check HTTPS_PROXY.") from None
        except aiohttp.ConnectionTimeoutError:
            raise NoResponse(f"It took no connection in {_CONNECT_SECONDS} s.") from None
        except TimeoutError:
            raise NoResponse(
                f"It timed out (its request_timeout is {self._patience:g} s)."
            ) from None
        except aiohttp.ClientError as error:
            raise NoResponse(f"Connection error: {without_logins(str(error))}") from None

    async def close(self) -> None:
        await self._session.close()


def _trust() -> ssl.SSLContext | bool:
    """OpenSSL's authorities where they are the system's or the user's; else the system's own."""
    paths = ssl.get_default_verify_paths()
    chosen = os.environ.keys() & {paths.openssl_cafile_env, paths.openssl_capath_env}
    if chosen or (sys.platform == "linux" and paths.cafile):
        return True
    import truststore

    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


async def _in_chunks(content: bytes) -> AsyncIterator[bytes]:
    """aiohttp warns of a large body in one piece, and many projects make warnings errors."""
    for start in range(0, len(content), _CHUNK_BYTES):
        yield content[start : start + _CHUNK_BYTES]
