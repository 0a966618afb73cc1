"""A loopback server that speaks the Messages API, and answers from a script."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Set it to hold the response back until the event is.
    gate: threading.Event | None = None


def message(content, stop_reason="end_turn", **options):
    text = content if isinstance(content, str) else json.dumps(content)
    usage = {"input_tokens": 900, "output_tokens": 300, "cache_read_input_tokens": 1200}
    body = {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-5-6",
        "usage": usage,
    }
    return Response(
        body | {"content": [{"type": "text", "text": text}], "stop_reason": stop_reason}, **options
    )


def error(status, text="no", **headers):
    body = {"type": "error", "error": {"type": "api_error", "message": text}}
    return Response(body, status, {name.replace("_", "-"): value for name, value in headers.items()})


class AnthropicServer(ThreadingHTTPServer):
    """The last response of the script repeats."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests, self.paths = [], [], []

    def replies(self, *script):
        self.script = [each if isinstance(each, Response) else message(each) for each in script]

    def prompt(self, index):
        return "\n".join(block["text"] for block in self.requests[index]["messages"][0]["content"])

    def handle_error(self, *_):
        """A client that is killed mid-call is part of some tests."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        response = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        server.paths.append(self.path)
        server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        if response.gate:
            response.gate.wait(120)
        body = (
            response.body.encode() if isinstance(response.body, str) else json.dumps(response.body).encode()
        )
        self.send_response(response.status)
        for name, value in ({"content-type": "application/json"} | response.headers).items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
