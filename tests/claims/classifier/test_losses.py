"""Each method is tested for what makes it that method."""

import math

import pytest
import torch
from torch.nn.functional import cross_entropy

from evenhand import claims
from evenhand.claims.classifier.losses import Example, Objective
from evenhand.claims.classifier.trainer import sentence_labels
from evenhand.claims.gold import Band, coded_articles
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article

BATCH = [
    Example((), True, Band.LOW),
    Example((), True, Band.MID),
    Example((), True, Band.HIGH),
    Example((), True, None),
    Example((), False),
]


def logit_gradients(method):
    logits = torch.zeros(5, 2, requires_grad=True)
    loss = Objective(method, 4)(logits, torch.zeros(5, 4), BATCH)
    loss.backward()
    return loss.item(), logits.grad[:, 1]


def test_standard_is_plain_cross_entropy():
    loss, gradients = logit_gradients(Method.STANDARD)
    assert loss == pytest.approx(math.log(2))
    assert gradients.tolist() == pytest.approx([-0.1] * 4 + [0.1])


def test_sample_weighting_scales_by_the_papers_gammas():
    weights = logit_gradients(Method.SAMPLE_WEIGHTING)[1] / logit_gradients(Method.STANDARD)[1]
    assert weights.tolist() == pytest.approx([0.5, 0.3, 0.2, 0.3, 0.1])


def test_the_adversary_descends_its_loss_while_the_encoder_ascends_it():
    torch.manual_seed(0)
    objective, head = Objective(Method.ADVERSARIAL, 4), torch.nn.Linear(4, 2)
    features = torch.randn(5, 4, requires_grad=True)
    objective(head(features), features, BATCH).backward()

    claim_loss = cross_entropy(head(features), torch.tensor([1, 1, 1, 1, 0]))
    # Only the first three rows have an actor for the adversary to guess.
    band_loss = cross_entropy(objective.adversary(features[:3]), torch.tensor([0, 1, 2]))
    claim_features, claim_head = torch.autograd.grad(claim_loss, [features, head.weight])
    band_features, band_head = torch.autograd.grad(
        band_loss, [features, objective.adversary.weight]
    )
    torch.testing.assert_close(head.weight.grad, claim_head)  # Eq. 1
    torch.testing.assert_close(objective.adversary.weight.grad, band_head)  # Eq. 1
    torch.testing.assert_close(features.grad, claim_features - band_features)  # Eq. 2


@pytest.mark.parametrize("complete", [True, False])
def test_a_sentence_takes_its_rarest_actors_band(complete):
    both = [{"start": 0, "end": 5, "actor": actor} for actor in ("often", "once")]
    article = Article(
        id="a",
        text="Eins. Zwei. Drei.",
        claims=[*both, {"start": 6, "end": 11}],
        codings=[{"coder": "x", "complete": complete}],
    )
    labels = sentence_labels(coded_articles([article])[0], {"often": 9, "once": 1})
    assert labels == [(True, Band.LOW), (True, None), (False, None) if complete else None]


@pytest.mark.parametrize(
    ("method", "hides_names", "hides_pronouns"),
    [
        ("standard", False, False),
        ("mask-name", True, False),
        ("mask-name-pron", True, True),
        ("adversarial", False, False),
        ("sample-weighting", False, False),
    ],
)
def test_every_method_learns_and_a_saved_model_masks_as_it_was_trained(
    method, hides_names, hides_pronouns, toy_file, unseen_file, quick, tmp_path
):
    claims.train(claims.read(toy_file), method=method, **quick).save(tmp_path)
    detector = claims.load(tmp_path, device="cpu")
    subjects = ["Anna Brandl", "Murat Aksoy", "Er", "Sie"]
    anna, murat, he, she = detector.score([f"{each} fordert mehr Busse." for each in subjects])
    assert (anna == murat) == hides_names
    assert (he == she == anna) == hides_pronouns
    figures = claims.audit(detector, claims.read(unseen_file)).to_dict()
    assert figures["overall"]["f1"]["value"] > 0.9
