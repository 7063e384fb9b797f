import json
import re
import shutil
import socket
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import diffusers
import pytest
import torch
import transformers
from huggingface_hub import close_session, constants, hf_api
from peft import LoraConfig, get_peft_model_state_dict
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from evenhand.diffusion.generation import using_lora
from evenhand.diffusion.models.folders import choose_weights
from evenhand.hub import load_whole
from tests.diffusion.models.examples import draw
from tests.diffusion.tiny import tiny_pipeline

REFUSALS = {  # the status, and the header that says why
    "gated": (401, "X-Error-Code", "GatedRepo"),
    "private": (401, "X-Error-Code", "RepoNotFound"),
    "typo": (404, "X-Error-Code", "RepoNotFound"),
    "expired": (401, "X-Error-Message", "Invalid credentials in Authorization header"),
    "narrow": (403, "X-Error-Message", "Please enable access to public gated repositories"),
}


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """A hub on this machine, with `folder` as fiction/tiny."""
    commit = "1" * 40

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            files = [path for path in folder.rglob("*") if path.is_file()]
            names = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
            status, header, body = 200, ["X-Error-Code", ""], b""
            name, is_file = re.search(r"fiction/(\w+)", self.path)[1], "/resolve/" in self.path
            self.server.asked.append(self.path)
            if name == "renamed":
                status, header = 307, ["Location", self.path.replace(name, "tiny")]
            elif name in REFUSALS and (is_file or name not in ("gated", "narrow")):
                status, *header = REFUSALS[name]  # anyone may list a gated model's files
            elif is_file and (file := self.path.split("/", 5)[5]) in names:
                body = names[file]
            elif is_file:
                status, header = 404, ["X-Error-Code", "EntryNotFound"]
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
            self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        close_session()  # the next one reads that setting
        address, resolve = f"http://127.0.0.1:{server.server_port}", socket.getaddrinfo

        def only_this_server(host, port, *others, **options):
            if (host, port) != server.server_address:
                pytest.fail(f"the test tried to reach {host}:{port}")
            return resolve(host, port, *others, **options)

        monkeypatch.setattr(socket, "getaddrinfo", only_this_server)
        for client in hf_api.api, transformers.utils.hub.hf_api():
            monkeypatch.setattr(client, "endpoint", address)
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
    [
        ("fiction/gated", "Accept its terms"),
        ("fiction/typo", "neither a folder nor a model"),
        ("fiction/private", "for a private model, log in"),
        ("fiction/expired", "token may have expired"),
        ("fiction/narrow", "allowed to read gated models"),
    ],
)
def test_the_hubs_refusals(hub, name, message):
    with pytest.raises(EvenhandError, match=message):
        models.load(name)


def test_a_renamed_model_fills_a_partial_cache_and_then_needs_no_hub(hub, folder, monkeypatch):
    (folder / "README.md").write_text("A card.")
    cache = models.locate("fiction/renamed", weights=False)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(EvenhandError, match="offline mode"):
        models.locate("fiction/renamed")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert models.locate("fiction/renamed") == cache
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    hub.asked.clear()
    (cache / "README.md").unlink()  # as where diffusers has filled the cache
    assert_close(draw(models.load("fiction/renamed", device="cpu")), draw(tiny_pipeline()))
    assert hub.asked == []


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (  # SD 1.5's UNet
            "X.safetensors",
            "X.bin X.fp16.bin X.fp16.safetensors X.non_ema.bin X.non_ema.safetensors",
        ),
        (  # SDXL's
            "X.safetensors",
            "X.fp16.safetensors diffusion_flax_model.msgpack model.onnx openvino_model.bin",
        ),
        (  # SD3's T5
            "model-00001-of-00002.safetensors model-00002-of-00002.safetensors",
            "model.fp16-00001-of-00002.safetensors model.fp16-00002-of-00002.safetensors",
        ),
        (  # with the variant where diffusers once put it, beside a download that was cut short
            "X-00001-of-00002.fp16.safetensors X-00002-of-00002.fp16.safetensors",
            "X-00001-of-00003.safetensors X.safetensors.index.fp16.json",
        ),
    ],
)
def test_one_set_of_weights_is_chosen(wanted, others):
    wanted, others = (x.replace("X", "diffusion_pytorch_model").split() for x in (wanted, others))
    assert choose_weights(others + wanted)[0] == wanted


def test_a_model_with_only_a_pickle_is_fetched_once_and_not_converted(hub, folder, monkeypatch):
    encoder, conversions = tiny_pipeline().text_encoder, []
    shutil.copy(folder / "text_encoder" / "config.json", folder)
    torch.save(encoder.state_dict(), folder / "pytorch_model.bin")
    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda name, **_: conversions.append(name)
    )
    for _ in range(2):
        hub.asked.clear()
        loaded = load_whole(transformers.CLIPTextModel, "fiction/tiny")
        assert_close(loaded.state_dict(), encoder.state_dict())
    assert (conversions, hub.asked) == ([], [])


def test_a_lora_from_the_hub_then_works_offline(hub, folder, monkeypatch):
    donor, pipe = tiny_pipeline(), tiny_pipeline()
    donor.unet.add_adapter(LoraConfig(r=2, target_modules=["to_v"], init_lora_weights=False))
    weights = get_peft_model_state_dict(donor.unet)
    shutil.rmtree(folder)
    donor.save_lora_weights(folder, weights, weight_name="style.safetensors")
    for offline in False, True:
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
        with using_lora(pipe, "fiction/tiny", 1):
            assert not torch.allclose(draw(pipe), draw(tiny_pipeline()), atol=1e-3)
