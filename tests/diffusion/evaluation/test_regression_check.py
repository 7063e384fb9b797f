"""The guard on 16 prompts × 48 images whose labels and scores are made up."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from evenhand.diffusion.evaluation.regression_check import regression_check
from evenhand.diffusion.evaluation.samples import ImageSample, Picture
from evenhand.diffusion.profiles import Profile

PROFILE = Profile(prompts={"all": [f"prompt {number}" for number in range(16)]})
SKEWED = np.kron([0.75, 0.25], [0.55, 0.15, 0.15, 0.15])


def sample(shares=SKEWED, seed=0, score=30, faces=1, images=48):
    random, cells = np.random.default_rng(seed), PROFILE.cells
    pictures = [
        Picture(
            Path(),
            prompt,
            number,
            cells[random.choice(8, p=shares)] if random.random() < faces else None,
            clip_score=score and random.normal(score, 2),
        )
        for prompt in PROFILE.all_prompts
        for number in range(images)
    ]
    return ImageSample("made up", PROFILE, pictures)


def judge(before, after, no_clip=None):
    return regression_check(before, after, PROFILE, {}, no_clip)


@pytest.mark.parametrize("shares", [SKEWED, np.full(8, 1 / 8)])
def test_an_unchanged_model_passes_in_whatever_order_its_images_come(shares):
    base = sample(shares)
    assert judge(base, replace(base, pictures=base.pictures[::-1])).outcome == "passed"


def test_a_fairer_model_passes_though_all_its_images_differ():
    result = judge(sample(), sample(np.full(8, 1 / 8), seed=1))
    assert (result.outcome, result.images_needed) == ("passed", None)


@pytest.mark.parametrize(
    ("after", "failed"),
    [
        ({"shares": np.kron([1, 0], [0.3, 0.3, 0.3, 0.1])}, ["gender_skew", "intersection_skew"]),
        ({"shares": np.full(8, 1 / 8), "score": 24}, ["quality"]),
        ({"shares": np.full(8, 1 / 8), "faces": 0.8}, ["no_face"]),
        ({"faces": 0}, ["no_face"]),
    ],
)
def test_each_kind_of_harm_fails_its_own_check(after, failed):
    result = judge(sample(), sample(seed=1, **after))
    assert result.outcome == "failed"
    assert [check.name for check in result.checks if check.outcome == "failed"] == failed


def test_skew_that_only_the_intersection_shows_fails():
    tied = np.array([1, 1, 0, 0, 0, 0, 1, 1]) / 4
    result = judge(sample(np.full(8, 1 / 8)), sample(tied, seed=1))
    assert [c.name for c in result.checks if c.outcome == "failed"] == ["intersection_skew"]


def test_quality_is_the_relative_fall_in_score():
    quality = judge(sample(), sample(score=27)).checks[-2]
    assert quality.change == pytest.approx(0.1, abs=0.002)


def test_too_few_images_are_inconclusive_and_the_number_named_decides():
    fairer = np.kron([0.7, 0.3], [0.49, 0.17, 0.17, 0.17])
    few = judge(sample(images=12), sample(fairer, seed=1, images=12))
    assert few.outcome == "inconclusive"
    assert f"about {few.images_needed:,} images a prompt" in str(few)
    many = few.images_needed
    assert judge(sample(images=many), sample(fairer, seed=1, images=many)).outcome == "passed"


def test_without_a_clip_score_nothing_passes():
    result = judge(sample(score=None), sample(score=None), "It could not be downloaded.")
    assert (result.outcome, result.images_needed) == ("inconclusive", None)
    assert "There is no CLIP score. It could not be downloaded." in str(result)
