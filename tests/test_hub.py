import shutil

import pytest
from transformers import AutoTokenizer

from evenhand import EvenhandError, hub
from evenhand.claims.tokenizer import Vocabulary
from tests.toy import FIXTURES


@pytest.fixture(params=["tiny-deberta", "tiny-encoder"])
def without_tokenizer(request, tmp_path):
    """What the cache holds after the model was fetched, and before its tokenizer is."""
    shutil.copy(FIXTURES / request.param / "config.json", tmp_path)
    return tmp_path


def test_a_tokenizer_that_is_not_cached_yet_is_downloaded(without_tokenizer, monkeypatch):
    class Hub:
        @staticmethod
        def from_pretrained(name):
            return "downloaded" if name == "some/model" else AutoTokenizer.from_pretrained(name)

    config = str(without_tokenizer / "config.json")
    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_: config)
    assert hub.load_pretrained(Hub, "some/model") == "downloaded"


def test_a_folder_without_its_tokenizer_is_refused(without_tokenizer):
    with pytest.raises(EvenhandError, match="has no vocabulary"):
        Vocabulary.of(str(without_tokenizer))
