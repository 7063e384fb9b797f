"""llama.cpp with a model of 135 million parameters. It shows the protocol, and not accuracy."""

import json
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import gguf
import pytest
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

from evenhand.claims.codebook import read_codebook
from evenhand.claims.coder import SplitArticle
from evenhand.claims.llm.chat import Request
from evenhand.claims.llm.llm_coder import LlmCoder
from evenhand.claims.llm.server import Address, Server
from tests.toy import write_jsonl

MODEL, KEY, CONTEXT = "HuggingFaceTB/SmolLM2-135M-Instruct", "a-key-for-this-test", 2048
ONE = {"minItems": 1, "maxItems": 1}


def write_gguf(path):
    """Write the model in llama.cpp's format, which the hub has only from other publishers."""
    config, tokenizer, settings = (
        json.loads(Path(hf_hub_download(MODEL, f"{name}.json")).read_text("utf-8"))
        for name in ("config", "tokenizer", "tokenizer_config")
    )
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    vocabulary = sorted(tokenizer["model"]["vocab"], key=tokenizer["model"]["vocab"].get)
    special = {each["content"] for each in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(vocabulary)
    kinds = gguf.TokenType
    writer.add_token_types([kinds.CONTROL if t in special else kinds.NORMAL for t in vocabulary])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(settings["chat_template"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    half = config["hidden_size"] // config["num_attention_heads"] // 2
    for name, tensor in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        values = tensor.float().numpy()  # conda-forge's build is slow in half precision
        if "q_proj" in name or "k_proj" in name:  # its rotary embedding pairs neighbouring rows
            values = values.reshape(-1, 2, half, values.shape[1]).swapaxes(1, 2)
        key = names.get_name(name, try_suffixes=[".weight"])
        writer.add_tensor(key, values.reshape(tensor.shape))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


@pytest.fixture(scope="module")
def llama(tmp_path_factory):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama.cpp's llama-server is not on the PATH; .ci/run installs it")
    folder = tmp_path_factory.mktemp("llama")
    write_gguf(folder / "smol.gguf")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"--model smol.gguf --host 127.0.0.1 --port {port} --ctx-size {CONTEXT} --parallel 1"
    command += f" --threads 1 --api-key {KEY} --offline --no-ui"
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen([program, *command.split()], cwd=folder, stdout=log, stderr=log) as server,
    ):
        try:
            while not is_ready(port):
                assert server.poll() is None, (folder / "log").read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
            (folder / "smol.gguf").unlink()


def is_ready(port):
    try:
        with urlopen(f"http://127.0.0.1:{port}/health"):
            return True
    except (URLError, ConnectionError):
        return False


def test_the_server_holds_the_model_to_the_schema(llama, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    coder = LlmCoder("smol", address := Address(llama, "smol"), read_codebook("concepts.csv"))
    (question,) = coder.questions(SplitArticle.of_sentence("Anna Brandl fordert einen Nachtbus."))
    body = question.request.body
    # Left to itself, a model this small may never end its list.
    body["response_format"]["json_schema"]["schema"]["properties"]["statements"] |= ONE
    reply = Server(address).reply(request := Request(body))
    (entry,) = json.loads(reply.text(request))["statements"]
    assert coder.instructions.entry.model_validate(entry).concept in ("C1", "C2")
    assert reply.usage.prompt_tokens == pytest.approx(request.tokens, rel=0.25)


def test_a_wrong_key_and_a_short_context_are_named(llama, detect, monkeypatch):
    write_jsonl(Path("articles.jsonl"), [{"id": "a", "text": "Der Rat tagt heute. " * 300}])
    monkeypatch.setenv("OPENAI_API_KEY", "another-key")
    status, errors = detect(url=llama)
    assert status == 2 and "refuses the key" in errors
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    status, errors = detect(url=llama)
    assert status == 1 and "exceeds the available context" in errors and "--llm-context" in errors
