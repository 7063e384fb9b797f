"""Servers on this machine that stand in for the places that models are downloaded from."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest


class _Files(SimpleHTTPRequestHandler):
    """Like a hub that refuses whatever it doesn't have."""

    def send_error(self, code, message=None, explain=None):
        super().send_error(403)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    """A folder, and the address that serves it."""
    (folder := tmp_path / "served").mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(_Files, directory=folder)) as running:
        threading.Thread(target=running.serve_forever, args=[0.01], daemon=True).start()
        yield folder, f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


@pytest.fixture
def refusing_hub(server, monkeypatch):
    monkeypatch.setattr("evenhand.hub.try_to_load_from_cache", lambda name, file: None)
    monkeypatch.setattr("evenhand.hub.hf_hub_url", lambda name, file: f"{server[1]}/{name}/{file}")
