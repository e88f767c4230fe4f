"""A scripted, streaming Chat Completions server on loopback, for a real agent to talk to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        if self.path != "/v1/chat/completions":
            return self.refuse()
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        step = "A title"
        if request.get("tools"):
            self.server.conversation = request["messages"]
            step = next(self.server.steps, "I have nothing more to do.")
        if isinstance(step, str):
            delta, finish = {"content": step}, "stop"
        else:
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            name = f"call_{len(request['messages'])}"
            call = {"index": 0, "id": name, "type": "function", "function": function}
            delta, finish = {"tool_calls": [call]}, "tool_calls"
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for choice in ({"delta": delta}, {"delta": {}, "finish_reason": finish}):
            chunk = {"id": "c", "model": "scripted", "choices": [{"index": 0, **choice}]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        return self.wfile.write(b"data: [DONE]\n\n")

    def refuse(self):
        self.server.strays.append(self.requestline)
        self.send_error(403)

    do_CONNECT = do_GET = refuse

    def log_message(self, *arguments):
        pass


@contextmanager
def streaming_model(steps):
    """Each step is a reply, or a tool's name and arguments. Other requests land in `strays`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.steps, server.conversation, server.strays = iter(steps), [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
