import json
import socket
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import diffusers
import pytest
from huggingface_hub import close_session, constants
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from tests.diffusion.models.examples import draw
from tests.diffusion.tiny import tiny_pipeline


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A hub on this machine, with `folder` as fiction/tiny."""
    commit = "1" * 40

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            files = [path for path in folder.rglob("*") if path.is_file()]
            names = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
            status, error = 200, ""
            if "fiction/tiny" not in self.path:
                status, body = (403 if "gated" in self.path else 404), b""
                error = "GatedRepo" if status == 403 else "RepoNotFound"
            elif "/resolve/" in self.path:
                body = names[self.path.split("/", 5)[5]]
            elif "/tree/" in self.path:
                tree = [
                    {"type": "file", "path": k, "size": len(v), "oid": "1"}
                    for k, v in names.items()
                ]
                body = json.dumps(tree).encode()
            else:
                siblings = [{"rfilename": name} for name in names]
                body = json.dumps({"id": "tiny", "sha": commit, "siblings": siblings}).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", sha1(body).hexdigest())
            self.send_header("X-Repo-Commit", commit)
            self.send_header("X-Error-Code", error)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()  # the next one reads that setting
        address, resolve = f"http://127.0.0.1:{server.server_port}", socket.getaddrinfo

        def only_this_server(host, port, *others, **options):
            if (host, port) != server.server_address:
                pytest.fail(f"the test tried to reach {host}:{port}")
            return resolve(host, port, *others, **options)

        monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()
        close_session()


def test_only_what_is_needed_is_downloaded_and_then_works_offline(hub, folder):
    unwanted = ["unet/diffusion_pytorch_model.bin", "unet/model.onnx", "v1-5.safetensors"]
    (folder / "classifier").mkdir()
    for name in [*unwanted, "profile.json", "classifier/model.safetensors"]:
        (folder / name).write_text(name)
    cache = models.locate("fiction/tiny", weights=False)
    assert (cache / "unet" / "config.json").exists()
    assert not list(cache.rglob("*.safetensors"))
    assert models.locate("fiction/tiny") == cache
    assert (cache / "classifier" / "model.safetensors").exists()
    assert not any((cache / name).exists() for name in unwanted)
    hub.shutdown()
    hub.server_close()
    assert_close(draw(models.load("fiction/tiny", device="cpu")), draw(tiny_pipeline()))
    by_diffusers = diffusers.DiffusionPipeline.from_pretrained(
        "fiction/tiny", local_files_only=True
    )
    assert models.source_folder(models.load(by_diffusers)) == cache
    with pytest.raises(EvenhandError, match=r"'fiction/other' .* not be downloaded .* its folder"):
        models.load("fiction/other")


@pytest.mark.parametrize(
    ("name", "message"),
    [("fiction/gated", "Accept its terms"), ("fiction/typo", "neither a folder nor a model")],
)
def test_the_hubs_refusals(hub, name, message):
    with pytest.raises(EvenhandError, match=message):
        models.load(name)
