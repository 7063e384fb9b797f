"""A chat server on loopback, and a reader of requests that stands in for a model."""

import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

CONCEPTS = "code,label\nbus,Der Nachtbus soll fahren\nfee,Die Parkgebühren sollen steigen\n"


class Raw(NamedTuple):
    status: int
    body: object
    headers: tuple = (("x-should-retry", "false"),)


def entry(sentence, mention, **changes):
    return {
        "sentence": sentence,
        "mention": mention,
        "kind": "person",
        "organization": "",
        "affiliation": "",
        "position": "",
        "concept": "C1",
        "stance": "agree",
        "clear": True,
        "measure": "",
        "side": "for",
    } | changes


def answer(*entries):
    return json.dumps({"statements": entries, "check_word": "lantern"})


def completion(content, finish="stop", read=700):
    return {
        "model": "mock-2031",
        "choices": [{"message": {"content": content}, "finish_reason": finish}],
        "usage": {"prompt_tokens": read, "completion_tokens": 50},
    }


def article_in(body):
    return body["messages"][-1]["content"]


def reading(body):
    """Whoever "fordert" is for the first concept, and whoever "lehnt" is against it."""
    text = article_in(body)
    if passages := re.findall(r"^Passage (\d+) (.*)", text, re.MULTILINE):
        return answer(
            *(
                {"passage": int(number), "position": "", "concept": "C1"}
                | {"stance": "disagree" if "lehnt" in words else "agree"}
                for number, words in passages
            )
        )
    found = re.findall(
        r"^(\d+): .*?(\[Person \d+\]|\w+)(?: \((\w+)\))? (fordert|lehnt)", text, re.M
    )
    return answer(
        *(
            entry(int(number), name, organization=party, affiliation=party)
            | ({"stance": "disagree", "side": "against"} if verb == "lehnt" else {})
            for number, name, party, verb in found
        )
    )


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(Raw(200, {"data": [{"id": "mock"}, {"id": "other"}]}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.keys.append(self.headers["Authorization"])
        reply = self.server.respond(body)
        if reply is not None:  # None breaks off the connection
            self._send(reply if isinstance(reply, Raw) else Raw(200, completion(reply)))

    def _send(self, reply):
        content = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for header in (*reply.headers, ("Content-Length", len(content))):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


@contextmanager
def mock_server():
    """Set its `respond`, and read its `requests`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.requests, server.keys, server.respond = [], [], reading
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
