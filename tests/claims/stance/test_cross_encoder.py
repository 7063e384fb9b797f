"""The packed forward pass, against transformers' own."""

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification

from evenhand import EvenhandError
from evenhand.claims.stance.backends import CrossEncoderNetwork
from evenhand.claims.stance.cross_encoder import CrossEncoder
from evenhand.claims.stance.packing import PASSAGE_TOKENS, Role, pack
from evenhand.claims.stance.passages import Passage
from tests.toy import FIXTURES, TINY_ENCODER

DEBERTA = str(FIXTURES / "tiny-deberta")
PASSAGE = Passage("Nun fordert Er endlich mehr Schulen. " * 3, "Er sah nun die Parks.", (12, 14))
CONCEPTS = ["Schulen", "neue Wohnungen", "endlich viele Busse"]


@pytest.fixture(scope="module")
def model():
    return CrossEncoder(DEBERTA)


def test_each_concept_gets_the_logits_that_transformers_gives_the_pair(model):
    stock = AutoModelForSequenceClassification.from_pretrained(DEBERTA, dtype=torch.float32).eval()
    tokenizer = model.vocabulary.tokenizer
    first, last = tokenizer.encode("").ids
    text = tokenizer.encode(f"{PASSAGE.context} {PASSAGE.text}").ids
    expected = []
    for concept in CONCEPTS:
        # The pair as usual, and then the passage's own [CLS], which lies at position 0 too.
        ids = [*text, *tokenizer.encode(concept, add_special_tokens=False).ids, last, first]
        places = torch.tensor([*range(len(ids) - 1), 0])
        of_passage = torch.tensor([0 < n < len(text) or n == len(ids) - 1 for n in range(len(ids))])
        visible = torch.where(
            of_passage[:, None], of_passage, torch.arange(len(ids)) < len(ids) - 1
        )
        distances = stock.deberta.encoder.get_rel_pos(torch.zeros(1, len(ids), 1))
        states = stock.deberta.encoder(
            stock.deberta.embeddings(torch.tensor([ids])),
            visible[None].long(),
            relative_pos=distances[:, places][:, :, places],
        ).last_hidden_state
        expected.append(stock.classifier(stock.pooler(states))[0])
    found = model([pack(tokenizer, PASSAGE, CONCEPTS)])
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=0)


def test_a_verdict_depends_on_no_other_concept_or_passage(model):
    tokenizer = model.vocabulary.tokenizer
    other = pack(tokenizer, Passage("Er sah Busse."), ["Parks"])
    together = model([other, pack(tokenizer, PASSAGE, CONCEPTS[::-1])])[1:].flip(0)
    alone = torch.cat([model([pack(tokenizer, PASSAGE, [each])]) for each in CONCEPTS])
    torch.testing.assert_close(together, alone, atol=1e-5, rtol=0)
    assert not torch.allclose(alone[0], alone[1], atol=1e-3)


def test_the_actor_and_the_context_are_marked_and_a_long_passage_is_cut(model):
    tokenizer = model.vocabulary.tokenizer
    packed = pack(tokenizer, PASSAGE, ["Parks"])
    assert packed.ids[packed.roles == Role.ACTOR].tolist() == tokenizer.encode("Er").ids[1:-1]
    assert (packed.roles == Role.CONTEXT).sum() == len(tokenizer.encode(PASSAGE.context).ids) - 2
    long = pack(tokenizer, Passage("Parks " * 1000), ["Parks " * 1000])
    assert (long.groups == 0).sum() == PASSAGE_TOKENS + 2
    assert model([long]).isfinite().all()


def test_int8_agrees_with_float32(model):
    torch.manual_seed(0)
    adapter = {"roles.weight": torch.randn(len(Role), 32)}
    network = CrossEncoderNetwork(DEBERTA, model.fingerprint, adapter, "with random roles")
    fast, exact = network.load("cpu", exact=False), network.load("cpu", exact=True)
    packed = [pack(fast.vocabulary.tokenizer, PASSAGE, CONCEPTS)]
    assert (fast.arithmetic, exact.arithmetic) == ("int8", "float32")
    error = np.abs(fast.run(packed)[0] - exact.run(packed)[0]).max()
    assert error < np.abs(model(packed).numpy() - exact.run(packed)[0]).max() / 5


def test_another_encoder_is_refused(model):
    with pytest.raises(EvenhandError, match="not the encoder that this model"):
        CrossEncoderNetwork(DEBERTA, "another", {}, "").load("cpu", exact=True)
    with pytest.raises(EvenhandError, match="lacks weights"):
        CrossEncoder(str(TINY_ENCODER))
