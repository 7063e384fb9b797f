import json
import re

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.detector_v1.heads import BiLSTM, Neighbour, Passage, Role, WordReader
from evenhand.claims.masking import masker
from evenhand.claims.tokenizer import Vocabulary
from tests.toy import TINY_ENCODER

RECIPE = TrainingConfig.with_defaults("de", method="mask-name-pron", encoder=TINY_ENCODER)
VOCABULARY = json.loads((TINY_ENCODER / "tokenizer.json").read_text("utf-8"))["model"]["vocab"]


def ids_as_states(windows):
    return ((each, torch.tensor(each, dtype=torch.float)[:, None]) for each in reversed(windows))


@pytest.fixture(scope="module")
def read():
    def tag(texts):
        return [[name.span() for name in re.finditer("Anna Brandl", text)] for text in texts]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(masker, "load_tagger", lambda name: tag)
        reader = WordReader(RECIPE, Vocabulary.of(RECIPE.encoder), hidden_size=1)
        yield lambda *texts: reader.read(texts, ids_as_states)


def test_words_point_back_through_masks_quotation_marks_and_hyphenation(read):
    text = "„Er for-\ndert Busse“, sagte Anna Brandl 😀."
    words = read(text)[text]
    assert [(text[a:b], role) for (a, b), role in zip(words.spans, words.roles, strict=True)] == [
        ("Er", Role.PRONOUN),
        *((word, Role.WORD) for word in ("for-\ndert", "Busse", ",", "sagte")),
        ("Anna Brandl", Role.NAME),
        *((word, Role.WORD) for word in ("😀", ".")),
    ]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(["Er", "sah", "Busse", "Parks", "»", "."]), max_size=300))
def test_each_word_gets_its_own_tokens_state_however_long_the_sentence(read, parts):
    text = " ".join(parts)
    words = read(text)[text]
    kept = [part for part in parts if part != "»"]
    assert [text[start:end] for start, end in words.spans] == kept
    assert words.states[:, 0].tolist() == [
        VOCABULARY[word.replace("Er", "[MASK]")] for word in kept
    ]


def test_a_passage_reads_the_same_whatever_shares_its_batch(read):
    texts = "Er sah Busse.", "Nun fordert er endlich mehr neue Parks."
    short, long = (Passage([Neighbour(0, 0, text)], read(text)) for text in texts)
    reader = BiLSTM(1, marks=1).eval()
    alone, _ = reader([short], [[0] * len(short)])
    beside, _ = reader([short, long], [[0] * len(short), [0] * len(long)])
    torch.testing.assert_close(beside[0, : len(short) + 1], alone[0])
