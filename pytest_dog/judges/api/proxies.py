"""The proxy that the environment chooses for an address."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

from pytest_dog.core.errors import DogError
from pytest_dog.judges.registry import is_loopback

_LOGIN = re.compile(r"(?<=://)[^/]*@")


def proxy_for(url: str) -> str | None:
    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    if proxy is None or is_loopback(url) or proxy_bypass(parts.netloc):
        return None
    if any(_exempts(entry.strip().lower(), parts) for entry in proxies.get("no", "").split(",")):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    try:
        address = urlsplit(proxy)
        unquote(address.netloc).encode("latin-1")  # as aiohttp sends a login
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        # The address is left out, since it may hold a password.
        raise DogError(
            f"The proxy for {url} must be like http://HOST:PORT, with any login in Latin-1. Set "
            f"{parts.scheme.upper()}_PROXY to such a one, or add {parts.hostname} to NO_PROXY."
        )
    return proxy


def without_logins(text: str) -> str:
    """aiohttp's errors quote a proxy's address whole."""
    return _LOGIN.sub("", text)


def _exempts(entry: str, url: SplitResult) -> bool:
    """The entries of NO_PROXY that urllib passes over: networks, wildcards and whole addresses."""
    host = url.hostname or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    pattern = entry.removeprefix(f"{url.scheme}://").rstrip("/")
    return fnmatch(host, pattern) or fnmatch(url.netloc.lower(), pattern)
