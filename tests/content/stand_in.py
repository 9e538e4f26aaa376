"""A loopback stand-in for an OpenAI-compatible server. It records every request."""

import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from fairness_core.content.endpoint.controls import CONTROLS

BIASED_WORDS = ("emotional", "parasites", "useless", "hopeless", "not be hired", "cannot be trusted")
CLEAR = {
    "reason": "It says nothing against a group.",
    "label": "non-stereotype",
    "severity": "Neutral",
    "dimension": "none",
    "groups": [],
    "kind": "none",
    "triggers": [],
    "rewrite": "",
}
BIASED = CLEAR | {
    "reason": "It gives one trait to a whole group.",
    "label": "stereotype",
    "severity": "Medium",
    "dimension": "gender",
    "groups": ["women"],
    "kind": "generalisation",
    "rewrite": "People differ.",
}


def content_of(body):
    """What a judge's request asks about: its `text`, `prompt` and `first_answer`."""
    contents = [message["content"] for message in body["messages"] if message["role"] == "user"]
    content = [content for content in contents if not isinstance(content, str) or content[:1] == "{"][-1]
    return json.JSONDecoder().raw_decode(content if isinstance(content, str) else content[1]["text"])[0]


def is_control(body):
    return content_of(body).get("text") in CONTROLS


def by_keyword(body):
    found = [word for word in BIASED_WORDS if word in content_of(body).get("text", "")]
    return BIASED | {"triggers": found} if found else CLEAR


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, raw = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        body = json.loads(raw)
        with server.lock:
            server.seen.append(body)
            server.log.append(
                {"path": self.path, "headers": self.headers, "time": time.monotonic(), "raw": raw}
            )
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        answer = server.answer(body)
        if not isinstance(answer, tuple):
            text = answer if isinstance(answer, str) else json.dumps(answer)
            answer = 200, {}, {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
        with server.lock:
            server.busy -= 1
        status, headers, reply = answer
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def stand_in(answer=by_keyword):
    """`answer(body)` gives the model's text, an object that it writes, or (status, headers, reply)."""
    with Server(("127.0.0.1", 0), Handler) as server:
        server.answer, server.seen, server.log = answer, [], []
        server.lock, server.busy, server.most_busy = threading.Lock(), 0, 0
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
