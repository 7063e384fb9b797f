"""Servers on this machine that stand in for the places that models are downloaded from."""

import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from huggingface_hub import close_session, constants, hf_api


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
def refusing_hub(server, tmp_path, monkeypatch):
    import transformers.utils.hub

    address = server[1]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    close_session()  # the next one reads that setting
    for client in hf_api.api, transformers.utils.hub.hf_api():
        monkeypatch.setattr(client, "endpoint", address)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    yield
    close_session()
