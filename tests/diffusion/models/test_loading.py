import json
import shutil
import socket
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import diffusers
import pytest
import torch
from huggingface_hub import close_session, constants
from safetensors.torch import load_file, save_file
from torch.testing import assert_close

from evenhand import EvenhandError
from evenhand.diffusion import models
from tests.diffusion.models.examples import draw, gated_drawing, some_blocks
from tests.diffusion.tiny import tiny_pipeline

WEIGHTS = "unet/diffusion_pytorch_model.safetensors"


@pytest.fixture
def folder(exported, tmp_path):
    return shutil.copytree(exported("sd15") / "base", tmp_path / "base")


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    "saving", [{"variant": "fp16"}, {"safe_serialization": False}, {"max_shard_size": "100KB"}]
)
def test_any_form_of_weights_loads_quietly_in_one_dtype(saving, tmp_path, capfd):
    half = models.load(tiny_pipeline(), dtype="float16")
    half.save_pretrained(tmp_path, **saving)
    half.vae.float().save_pretrained(tmp_path / "vae")
    capfd.readouterr()
    pipe = models.load(tmp_path, device="cpu")
    assert_close(draw(pipe), draw(models.load(half, dtype="float32")))
    assert capfd.readouterr() == ("", "")
    models.export(pipe, tmp_path / "out")
    assert load_file(tmp_path / "out" / "model" / WEIGHTS)["conv_in.bias"].dtype == torch.float16


def test_a_given_pipeline_is_left_as_it_was():
    pipe = tiny_pipeline()
    pipe.text_encoder.half()
    config = dict(pipe.config)
    loaded = models.load(pipe)
    assert loaded.text_encoder.dtype == torch.float32
    assert loaded.unet.conv_in.weight.data_ptr() == pipe.unet.conv_in.weight.data_ptr()
    models.remove_blocks(loaded.unet, some_blocks(loaded.unet))
    models.set_plan(loaded, models.Plan(base="tiny", method="fairprune", removed=[]))
    loaded.to(torch.bfloat16)
    assert (pipe.text_encoder.dtype, pipe.unet.dtype) == (torch.float16, torch.float32)
    assert pipe.unet.conv_in.weight.requires_grad
    assert len(models.find_blocks(pipe.unet)) == 8
    assert (models.plan_of(pipe), dict(pipe.config)) == (None, config)


def test_the_code_in_an_export_is_not_run(exported, tmp_path):
    folder = shutil.copytree(exported("sd15") / "model", tmp_path / "model")
    (folder / "unet" / "pruned.py").write_text("raise SystemExit")
    assert_close(draw(models.load(folder, device="cpu")), gated_drawing("sd15"))


def drop_a_tensor(folder):
    weights = {k: v.clone() for k, v in load_file(folder / WEIGHTS).items() if k != "conv_in.bias"}
    save_file(weights, folder / WEIGHTS)


FAULTS = {
    "holds a KandinskyPipeline, which is not supported": lambda folder: edit(
        folder / "model_index.json", _class_name="KandinskyPipeline"
    ),
    "runs no code from a model's folder": lambda folder: edit(
        folder / "model_index.json", unet=["mine", "MyUNet"]
    ),
    "model_index.json is not valid JSON": lambda folder: (folder / "model_index.json").write_text(
        ""
    ),
    "has no model_index.json": lambda folder: (folder / "model_index.json").unlink(),
    "unet has no weights": lambda folder: (folder / WEIGHTS).unlink(),
    "unet can't be loaded": lambda folder: (folder / WEIGHTS).write_text("version https://git-lfs"),
    "missing, such as conv_in.bias": drop_a_tensor,
    "vocabulary is missing": lambda folder: (folder / "tokenizer" / "tokenizer.json").unlink(),
    "scheduler can't be loaded": lambda folder: shutil.rmtree(folder / "scheduler"),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_faulty_folder(folder, message):
    FAULTS[message](folder)
    with pytest.raises(EvenhandError, match=message):
        models.load(folder)


def test_what_is_no_supported_model(run, folder):
    (folder / "old.ckpt").touch()
    edit(folder / "unet" / "config.json", block_out_channels=[16])
    for model, message in {
        "minature": "There is no model at minature",
        folder / "old.ckpt": "A pickle can run code",
        folder: "config.json describes no usable model",
    }.items():
        status, _, error = run("diffusion", "blocks", model)
        assert status == 2
        assert message in error
    with pytest.raises(EvenhandError, match="Img2ImgPipeline is not supported"):
        models.load(diffusers.StableDiffusionImg2ImgPipeline.from_pipe(tiny_pipeline()))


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
