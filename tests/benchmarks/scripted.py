"""A judge on loopback that passes everything, in a process of its own, and counts what it saw."""

import asyncio
import http.client
import os
import subprocess
import sys
import time
from bisect import bisect
from contextlib import closing, contextmanager

import msgspec

HOST = "127.0.0.1"
#: What it reads before it passes a folder that is too large for one message.
FILE_TO_READ = "0/0.md"
REASON = "It meets the rubric."
#: What promptfoo and DeepEval each read from a reply's text.
IN_TEXT = {"reason": REASON, "pass": True, "score": 10}
BY_TOOL = {
    "submit_verdict": {"summary": REASON, "findings": [], "verdict": "pass"},
    "final_result": {"reason": REASON, "pass": True, "score": 1.0},
}


class Traffic(msgspec.Struct):
    requests: int = 0
    most_at_once: int = 0
    #: From the first request to the last reply.
    seconds: float = 0.0
    #: The share of prompt text that repeats the start of a request that had already finished.
    repeated: float | None = None
    #: The server's own processor time, to show that it is not what was measured.
    cpu: float = 0.0


class Judge:
    def __init__(self, port):
        self.port = port
        self.url = f"http://{HOST}:{port}/v1"

    def reset(self, delay, *, prefixes=False):
        self._tell("reset", [delay, prefixes])

    def traffic(self):
        return msgspec.json.decode(self._tell("traffic", []), type=Traffic)

    def _tell(self, what, arguments):
        with closing(http.client.HTTPConnection(HOST, self.port)) as connection:
            connection.request("POST", f"/{what}", msgspec.json.encode(arguments))
            return connection.getresponse().read()


@contextmanager
def scripted_judge():
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE) as process:
        try:
            yield Judge(int(process.stdout.readline()))
        finally:
            process.terminate()


def repeated_share(requests):
    """Each request is its prompt, and when it started and ended."""
    ending = sorted(requests, key=lambda request: -request[2])
    finished, repeated = [], 0
    for prompt, start, _ in sorted(requests, key=lambda request: request[1]):
        while ending and ending[-1][2] <= start:
            finished.insert(bisect(finished, ending[-1][0]), ending.pop()[0])
        at = bisect(finished, prompt)
        nearest = finished[max(at - 1, 0) : at + 1]
        shared = (os.path.commonprefix([prompt, each]) for each in nearest)  # noqa: RUF071
        repeated += max(map(len, shared), default=0)
    return repeated / sum(len(prompt) for prompt, _, _ in requests)


def _prompt(body):
    contents = (message["content"] for message in msgspec.json.decode(body)["messages"])
    return "\n".join(
        content if isinstance(content, str) else "\n".join(part["text"] for part in content)
        for content in contents
    )


def _response(body):
    data = msgspec.json.encode(body)
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return f"{head}\r\n\r\n".encode() + data


def _completion(answer, tool=None):
    text = msgspec.json.encode(answer).decode()
    message = {"role": "assistant", "content": None if tool else text}
    if tool:
        call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": text}}
        message["tool_calls"] = [call]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}
    # More than any prompt here has, or pytest-dog would rightly suspect that one was cut.
    usage = {"prompt_tokens": 20_000, "completion_tokens": 20, "total_tokens": 20_020}
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return _response({**about, "choices": [choice], "usage": usage})


_TEXT_REPLY = _completion(IN_TEXT)
_TOOL_REPLIES = {f'"{tool}"'.encode(): _completion(BY_TOOL[tool], tool) for tool in BY_TOOL}
_READING_REPLY = _completion({"file": FILE_TO_READ}, "read_file")


def _reply_to(body):
    if b"too large to show here" in body and b'"tool_call_id"' not in body:
        return _READING_REPLY
    return next((reply for tool, reply in _TOOL_REPLIES.items() if tool in body), _TEXT_REPLY)


class _Server:
    def __init__(self):
        self.reset(0, False)

    def reset(self, delay, prefixes):
        self.delay, self.prefixes = delay, prefixes
        self.seen, self.log, self.at_once = Traffic(), [], 0
        self.cpu = time.process_time()

    def traffic(self):
        self.seen.cpu = time.process_time() - self.cpu
        if self.log:
            self.seen.seconds = self.log[-1][2] - min(start for _, start, _ in self.log)
            if self.prefixes:
                self.seen.repeated = repeated_share([(_prompt(b), *t) for b, *t in self.log])
        return self.seen

    def serve(self, path, body, write):
        if path in ("/reset", "/traffic"):
            write(_response(getattr(self, path[1:])(*msgspec.json.decode(body))))
            return
        start = time.monotonic()
        self.seen.requests += 1
        self.at_once += 1
        self.seen.most_at_once = max(self.seen.most_at_once, self.at_once)

        def reply():
            self.at_once -= 1
            self.log.append((body if self.prefixes else b"", start, time.monotonic()))
            write(_reply_to(body))

        asyncio.get_running_loop().call_later(self.delay, reply)


class _Connection(asyncio.Protocol):
    def __init__(self, server):
        self.server = server
        self.buffer = b""

    def connection_made(self, transport):
        self.transport = transport

    def data_received(self, data):
        self.buffer += data
        head, complete, body = self.buffer.partition(b"\r\n\r\n")
        if complete and len(body) >= int(head.lower().split(b"content-length:")[1].split()[0]):
            self.buffer = b""
            self.server.serve(head.split()[1].decode(), body, self.transport.write)


async def _main():
    server, loop = _Server(), asyncio.get_running_loop()
    listener = await loop.create_server(lambda: _Connection(server), HOST, 0, backlog=512)
    print(listener.sockets[0].getsockname()[1], flush=True)
    await listener.serve_forever()


if __name__ == "__main__":
    asyncio.run(_main())
