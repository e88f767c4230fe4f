"""Judges behind TLS and proxies. Every name leads to a server of the test's own, on loopback."""

import gzip
import json
import os
import socket
import ssl
import threading
from base64 import b64encode
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
from judge_server import Response, verdict
from staging import error_of, goal, goals

HOST = "judge.invalid"


@pytest.fixture(autouse=True)
def _settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("DOG_MODEL", "scripted")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-made-up-key")


@pytest.fixture
def authority():
    return trustme.CA()


@pytest.fixture
def trusted(authority, tmp_path, monkeypatch):
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))


@pytest.fixture
def secure(authority, make_server, monkeypatch):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", HOST).configure_cert(context)
    server = make_server(context)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    return server


@pytest.fixture
def proxy(secure, monkeypatch):
    """It tunnels whatever is asked for to the secure server, given the right password."""

    def carry(source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)

    class Tunnel(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            server.asked.append((self.path, str(self.headers)))
            if server.babbles:
                return self.wfile.write(b"This is no proxy.\r\n\r\n")
            if self.headers["Proxy-Authorization"] != f"Basic {b64encode(b'me:right').decode()}":
                return self.send_error(407)
            with socket.create_connection(secure.server_address) as far:
                self.send_response(200)
                self.end_headers()
                threading.Thread(target=carry, args=(far, self.connection), daemon=True).start()
                return carry(self.connection, far)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Tunnel) as server:
        server.asked, server.address = [], f"127.0.0.1:{server.server_port}"
        server.babbles = False
        monkeypatch.setenv("OPENAI_BASE_URL", f"https://{HOST}/v1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_a_trusted_certificate(project, secure, trusted):
    goals(project, 3)
    assert project.run("-W", "error", subprocess=True).code == 0
    assert len(secure.requests) == 3


def test_an_unknown_certificate_gets_no_request(project, secure):
    goal(project)
    assert "set SSL_CERT_FILE" in error_of(project.run(subprocess=True))
    assert not secure.requests


@pytest.mark.parametrize("file", ["missing.pem", "a.md"])
def test_authorities_that_cannot_be_read(project, secure, monkeypatch, file):
    monkeypatch.setenv("SSL_CERT_FILE", file)
    goal(project)
    assert "Set SSL_CERT_FILE to a PEM file" in error_of(project.run())


@pytest.mark.parametrize(("variable", "scheme"), [("HTTPS_PROXY", "http://"), ("all_proxy", "")])
def test_a_proxy_is_not_shown_the_key(
    project, secure, trusted, proxy, monkeypatch, variable, scheme
):
    monkeypatch.setenv(variable, f"{scheme}me:right@{proxy.address}")
    goal(project)
    assert project.run("-W", "error", subprocess=True).code == 0
    ((target, headers),) = proxy.asked
    assert target == f"{HOST}:443" and "made-up" not in headers
    assert secure.requests[0].headers["authorization"] == "Bearer sk-made-up-key"
    assert "proxy-authorization" not in secure.requests[0].headers


@pytest.mark.parametrize(
    ("address", "babbles", "said"),
    [
        ("http://me:mistaken@{}", False, "407"),
        ("http://me:mistaken@{}", True, "Connection error"),
        ("ftp://me:mistaken@{}", False, "like http://HOST:PORT"),
        ("http://me:mistaken%E2%82%AC@{}", False, "407"),
        ("http://me:mistaken@127.0.0.1:port", False, "like http://HOST:PORT"),
    ],
)
def test_a_proxys_password_is_not_shown(project, proxy, monkeypatch, address, babbles, said):
    monkeypatch.setenv("HTTPS_PROXY", address.format(proxy.address))
    proxy.babbles = babbles
    goal(project)
    result = project.run()
    assert said in error_of(result)
    assert "mistaken" not in result.output + str(result.report)


@pytest.mark.parametrize(("entry", "proxied"), [("judge.localhost", 0), ("other.invalid", 1)])
def test_no_proxy_is_obeyed(project, make_server, monkeypatch, entry, proxied):
    server, proxy = make_server(), make_server()
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *a, **k: resolve("127.0.0.1", *a, **k))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("127.0.0.1", "judge.localhost"))
    monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("NO_PROXY", entry)
    goal(project)
    assert project.run().code == 0
    assert (len(server.requests), len(proxy.requests)) == (1 - proxied, proxied)


def test_loopback_goes_past_the_proxy(project, judge, make_server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", (proxy := make_server()).url)
    goal(project)
    assert project.run().code == 0
    assert (len(judge.requests), len(proxy.requests)) == (1, 0)


def test_netrc_is_not_read(project, make_server, monkeypatch):
    server = make_server()
    monkeypatch.setenv("HTTP_PROXY", server.url.removesuffix("/v1"))
    monkeypatch.setenv("NETRC", str(project.write("netrc", "default login me password mine")))
    project.write("dog.toml", f"[judges.default]\nbase_url = 'http://{HOST}/v1/'")
    goals(project, 2)
    assert project.run("--dog-concurrency=1").code == 0
    assert [request.path for request in server.requests] == [
        f"http://{HOST}/v1/chat/completions"
    ] * 2
    assert "authorization" not in server.requests[1].headers


def test_a_compressed_reply(project, judge):
    body = gzip.compress(json.dumps(verdict("fail").body).encode())
    judge.script(Response(body, headers={"Content-Encoding": "gzip"}))
    goal(project)
    assert project.run().states == {"root": "failure"}
