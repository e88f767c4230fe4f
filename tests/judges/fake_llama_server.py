"""Stands in for llama-server. It notes how it was started, and its model file is its script."""

import argparse
import json
import os
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

parser = argparse.ArgumentParser()
for option in ("--model", "--host", "--port"):
    parser.add_argument(option)
given, _ = parser.parse_known_args()
script = json.loads(Path(given.model).read_text())
ready_at = time.monotonic() + script.get("loading", 0)


def note(**event):
    with Path(os.environ["SERVER_NOTES"]).open("a") as file:
        print(json.dumps(event), file=file)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send(
            200 if time.monotonic() > ready_at else 503, {"default_generation_settings": script}
        )

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_tested = "page.md" in str(body)
        note(**{"tested" if is_tested else "asked": body})
        if self.headers["Authorization"] != f"Bearer {os.environ['LLAMA_API_KEY']}":
            return self.send(401, {})
        if script.get("crash"):
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(1)
        time.sleep(0 if is_tested else script.get("thinking", 0))
        verdict = "fail" if any(fault in str(body) for fault in script.get("finds", ())) else "pass"
        answer = script.get("says") or json.dumps({"verdict": verdict, "summary": "Because."})
        if "anyOf" in str(body) and len(body["messages"]) == 2:
            answer = json.dumps({"tool": "search", "arguments": {"text": "Line 00007"}})
        return self.send(200, {"choices": [{"message": {"content": answer}}]})

    def send(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


note(started=sys.argv[1:], pid=os.getpid(), environ=sorted(os.environ))
if "error" in script:
    sys.exit(script["error"])
ThreadingHTTPServer((given.host, int(given.port)), Handler).serve_forever()
