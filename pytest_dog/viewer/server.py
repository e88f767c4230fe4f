"""Serves the page and its API on loopback. No request names a file."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qsl
from zlib import crc32

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.viewer.api import NotFound, ViewerApi
from pytest_dog.viewer.page import page

# Any other name could be a site that has pointed its own DNS at this machine. Any port will do,
# since a tunnel changes it.
_LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "Cache-Control": "no-store",
    # The page carries the rest of its policy, which has to hold in a saved file too.
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def usual_ports(store: Path) -> range:
    """The same ports for a store at every start, so that bookmarks last.

    They lie below those that systems hand out for outgoing connections.
    """
    first = 20_000 + crc32(os.fsencode(store.resolve())) % 10_000
    return range(first, first + 20)


class ViewerServer(ThreadingTCPServer):
    """Listens on 127.0.0.1 from the moment it is made. Raises DogError if it cannot."""

    daemon_threads = True
    # On Windows, this would let it share a port that is in use.
    allow_reuse_address = sys.platform != "win32"
    request_queue_size = 64

    def __init__(self, api: ViewerApi, ports: Iterable[int]) -> None:
        """Takes the first of `ports` that is free."""
        for port in ports:
            try:
                super().__init__(("127.0.0.1", port), _Handler)
                break
            except OSError as error:
                refusal = f"Cannot listen on port {port}: {error.strerror}"
        else:
            raise DogError(f"{refusal}. Choose another with --port.")
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.page = page()
        self.routes: dict[str, Callable[[dict[str, str]], object]] = {
            "/api/index": lambda query: api.index(_count(query.get("runs", "8"))),
            "/api/run": lambda query: api.run(query["id"]),
            "/api/run/goal": lambda query: api.run_goal(query["id"], query["goal"]),
            "/api/revision": lambda query: api.revision(query["id"]),
            "/api/revision/goal": lambda query: api.revision_goal(query["id"], query["goal"]),
            "/api/history": lambda query: api.history(query["path"], query["goal"]),
            "/api/agent": lambda _: api.agent(),
        }


class _Query(dict[str, str]):
    """A request's parameters. A missing one is a 404, not a crash."""

    def __missing__(self, name: str) -> str:
        raise NotFound(f"The address lacks {name!r}.")


def _count(text: str) -> int:
    if not re.fullmatch("[0-9]{1,9}", text):
        raise NotFound(f"{text!r} is no number of runs.")
    return int(text)


class _Handler(BaseHTTPRequestHandler):
    """Answers GET and HEAD. The base class refuses every other method."""

    server: ViewerServer
    timeout = 30

    def do_GET(self) -> None:
        hosts = self.headers.get_all("Host", [])
        path, _, query = self.path.partition("?")
        if len(hosts) != 1 or not _LOOPBACK.fullmatch(hosts[0]):
            self._refuse(HTTPStatus.FORBIDDEN, f"Open this page as {self.server.url}")
        elif path == "/":
            self._send(HTTPStatus.OK, "text/html", self.server.page)
        elif path in self.server.routes:
            self._answer(path, _Query(parse_qsl(query)))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, f"There is no such page. Open {self.server.url}")

    do_HEAD = do_GET

    def _answer(self, path: str, query: _Query) -> None:
        try:
            answer = self.server.routes[path](query)
        except NotFound as error:
            self._refuse(HTTPStatus.NOT_FOUND, str(error))
        except DogError as error:
            self._refuse(HTTPStatus.SERVICE_UNAVAILABLE, str(error))
        else:
            self._send(HTTPStatus.OK, "application/json", msgspec.json.encode(answer))

    def _refuse(self, status: HTTPStatus, why: str) -> None:
        self._send(status, "text/plain", why.encode(errors="replace"))

    def _send(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: the page polls every second."""
