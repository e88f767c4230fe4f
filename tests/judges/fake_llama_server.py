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
        self.send(200 if time.monotonic() > ready_at else 503, {})

    def do_POST(self):
        note(asked=json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if self.headers["Authorization"] != f"Bearer {os.environ['LLAMA_API_KEY']}":
            return self.send(401, {})
        if script.get("crash"):
            print("out of memory", file=sys.stderr, flush=True)
            os._exit(1)
        time.sleep(script.get("thinking", 0))
        answer = json.dumps({"verdict": "pass", "summary": "Fine."})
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
