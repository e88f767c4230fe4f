"""A judge on loopback that passes everything, in a process of its own, and counts what it saw."""

import asyncio
import http.client
import os
import subprocess
import sys
import time
from bisect import bisect, insort
from contextlib import closing, contextmanager

import msgspec

HOST = "127.0.0.1"
#: What it reads before it passes a folder that is too large for one message.
FILE_TO_READ = "0/0.md"
BYTES_A_TOKEN = 4
SHORTEST_CACHED_TOKENS = 1024
CACHED_PRICE, WRITING_PRICE = 0.1, 1.25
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
    #: Input tokens as sent, and as billed: see `billed_tokens`.
    tokens: float | None = None
    billed: float | None = None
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


class Prompt(msgspec.Struct):
    """All the text of a request that a model reads, in the order in which servers cache it."""

    text: str
    #: Where its last cache mark is.
    mark: int | None
    start: float
    end: float


def repeats(prompts):
    """Each prompt, and how much of its start repeats a request that had already finished."""
    ending, finished = sorted(prompts, key=lambda prompt: -prompt.end), []
    for prompt in sorted(prompts, key=lambda prompt: prompt.start):
        while ending and ending[-1].end <= prompt.start:
            insort(finished, ending.pop().text)
        at = bisect(finished, prompt.text)
        nearest = finished[max(at - 1, 0) : at + 1]
        shared = (os.path.commonprefix([prompt.text, each]) for each in nearest)  # noqa: RUF071
        yield prompt, max(map(len, shared), default=0)


def billed_tokens(prompt, repeated):
    """Without a mark, caching is automatic and free, as at OpenAI. With one, as at Anthropic,
    only the text before the mark is cached, and writing it to the cache costs more."""
    size, cacheable = len(prompt.text), repeated if prompt.mark is None else prompt.mark
    if cacheable < SHORTEST_CACHED_TOKENS * BYTES_A_TOKEN:
        return size / BYTES_A_TOKEN
    price = CACHED_PRICE if repeated >= cacheable else WRITING_PRICE
    return (cacheable * price + size - cacheable) / BYTES_A_TOKEN


def _prompt(data, start, end):
    body, mark = msgspec.json.decode(data), None
    schemas = (body[key] for key in ("tools", "response_format") if key in body)
    text = "".join(msgspec.json.encode(schema).decode() for schema in schemas)
    for content in (message["content"] for message in body["messages"]):
        for part in [{"text": content}] if isinstance(content, str) else content:
            text += f"\n{part['text']}"
            mark = len(text) if "cache_control" in part else mark
    return Prompt(text, mark, start, end)


def _response(body):
    data = msgspec.json.encode(body)
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return f"{head}\r\n\r\n".encode() + data


def _completion(body, answer, tool=None):
    text = msgspec.json.encode(answer).decode()
    message = {"role": "assistant", "content": None if tool else text}
    if tool:
        call = {"id": "call_1", "type": "function", "function": {"name": tool, "arguments": text}}
        message["tool_calls"] = [call]
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if tool else "stop"}
    # A count that is too low, or that is round, would have pytest-dog check for a cut prompt.
    sent = len(body) // 48 * 16 + 8
    usage = {"prompt_tokens": sent, "completion_tokens": 20, "total_tokens": sent + 20}
    if b'"tool_call_id"' in body:
        usage["prompt_tokens_details"] = {"cached_tokens": sent}
    about = {"id": "1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return _response({**about, "choices": [choice], "usage": usage})


def _reply_to(body):
    if b"too large to show here" in body and b'"tool_call_id"' not in body:
        return _completion(body, {"file": FILE_TO_READ}, "read_file")
    tool = next((tool for tool in BY_TOOL if f'"{tool}"'.encode() in body), None)
    return _completion(body, BY_TOOL.get(tool, IN_TEXT), tool)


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
                found = list(repeats([_prompt(*request) for request in self.log]))
                size = sum(len(prompt.text) for prompt, _ in found)
                self.seen.repeated = sum(repeated for _, repeated in found) / size
                self.seen.tokens = size / BYTES_A_TOKEN
                self.seen.billed = sum(billed_tokens(*each) for each in found)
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
