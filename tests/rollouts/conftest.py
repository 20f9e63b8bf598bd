import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class ScriptedServer(ThreadingHTTPServer):
    """A chat endpoint on loopback. It gives the replies in `script` in turn, and then the last one for ever.

    A reply is the content, a dict of choice and message fields, a tuple (status, body), or a function that returns one.
    """

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.requests, self.keys = ["no idea"], [], set()
        self.retry_headers = {"retry-after-ms": 1}
        self.released = threading.Event()

    def hang(self):
        self.released.wait(60)
        return "too late"

    def handle_error(self, request, client_address):
        """A client that has timed out or been killed is gone before its reply."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        server.keys.add(self.headers["Authorization"])
        reply = server.script[min(len(server.requests), len(server.script)) - 1]
        reply = reply() if callable(reply) else reply
        if not isinstance(reply, tuple):
            message = {"content": reply} if isinstance(reply, str) else dict(reply)
            choice = {
                "finish_reason": message.pop("finish_reason", "stop"),
                "message": {"role": "assistant", **message},
            }
            reply = (
                200,
                {
                    "id": "reply",
                    "object": "chat.completion",
                    "created": 0,
                    "model": "tiny",
                    "choices": [{"index": 0, **choice}],
                    "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
                },
            )
        body = json.dumps(reply[1]).encode()
        self.send_response(reply[0])
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(body),
            **server.retry_headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server():
    with ScriptedServer() as scripted:
        threading.Thread(target=scripted.serve_forever, args=(0.01,), daemon=True).start()
        yield scripted
        scripted.released.set()
        scripted.shutdown()
