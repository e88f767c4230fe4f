"""A scripted OpenAI-compatible server on loopback."""

import json
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# pytester forgets the modules that a run in this process imported, and these are slow to import
# or cannot be imported twice.
import aiohttp  # noqa: F401
import httpcore2  # noqa: F401
import openai  # noqa: F401


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def prompt(self):
        """The text of the first message from the user."""
        content = next(each["content"] for each in self.messages if each["role"] == "user")
        if isinstance(content, str):
            return content
        return "\n\n".join(part["text"] for part in content if part["type"] == "text")

    @property
    def instruction(self):
        return self.prompt.rpartition("INSTRUCTION:\n")[2].partition("\n\n")[0]

    @property
    def material(self):
        return self.prompt.rpartition("INSTRUCTION:\n")[0]


@dataclass
class Response:
    """Its body is bytes, data for JSON, or an iterator of server-sent events."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


#: Closes the connection without a reply.
DROP = Response(None, status=0)
BABBLE = Response(None, status=-1)


def reply(content=None, calls=(), finish=None, usage=None, **more):
    """A completion. Each call is a tool's name and its arguments, as data or as text."""
    message = {"role": "assistant", "content": content, **more}
    if calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for number, (name, given) in enumerate(calls)
        ]
    finish = finish or ("tool_calls" if calls else "stop")
    return Response(
        {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": message, "finish_reason": finish}],
            "usage": usage or {"prompt_tokens": 100, "completion_tokens": 10},
        }
    )


def verdict(ruling, summary="Because.", findings=()):
    answer = {"summary": summary, "findings": list(findings), "verdict": ruling}
    return reply(calls=[("submit_verdict", answer)])


def failure(status, message="No.", headers=None, **details):
    return Response({"error": {"message": message, **details}}, status, headers or {})


def by_instruction(request):
    """The default judge. An instruction's first word says what it does.

    "fail" and "inconclusive" give that verdict, "error" a 400, and "hang" no reply. "avoid WORD"
    fails if the word is in the object, and quotes it. Anything else passes.
    """
    word, _, rest = request.instruction.partition(" ")
    if word in ("fail", "inconclusive"):
        return verdict(word, f"The judge says {word}.")
    if word == "error":
        return failure(400, f"Bad request {rest}")
    if word == "avoid" and (banned := rest.split()[0]) in request.material:
        return verdict("fail", f"It says {banned}.", [{"note": "Banned.", "quote": banned}])
    return None if word == "hang" else verdict("pass")


class JudgeServer(ThreadingHTTPServer):
    """Set `respond` to a function from a Request to a Response, or to None to never reply."""

    daemon_threads = True
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.respond = by_instruction
        self.delay = 0.0
        self.requests = []
        self.in_flight = 0
        self.most_in_flight = 0
        self.counting = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def script(self, *responses):
        """Give these in turn, and the last one from then on."""
        queue = list(responses)
        self.respond = lambda _: queue.pop(0) if len(queue) > 1 else queue[0]

    @property
    def instructions(self):
        return sorted(request.instruction for request in self.requests)

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server = self.server
        data = self.rfile.read(int(self.headers["Content-Length"]))
        request = Request(
            self.path, {k.lower(): v for k, v in self.headers.items()}, json.loads(data)
        )
        with server.counting:
            server.requests.append(request)
            server.in_flight += 1
            server.most_in_flight = max(server.most_in_flight, server.in_flight)
        try:
            time.sleep(server.delay)
            response = server.respond(request)
            if response is None:
                self.rfile.read(1)  # until the client hangs up
        finally:
            with server.counting:
                server.in_flight -= 1
        if response is BABBLE:
            self.wfile.write(b"This is not HTTP.\r\n\r\n")
        if response in (None, DROP, BABBLE):
            self.close_connection = True
            return
        body = response.body
        if isinstance(body, Iterator):
            self.stream(body)
            return
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(response.status)
        headers = {"Content-Type": "application/json", "Content-Length": len(data)}
        for name, value in (headers | response.headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Connection", "close")
        self.end_headers()
        for event in events:
            data = event if isinstance(event, str) else json.dumps(event)
            self.wfile.write(f": alive\n\ndata: {data}\n\n".encode())

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *_):
        pass
