import json
import re
from pathlib import Path

import pytest

from evenhand import EvenhandError
from evenhand.diffusion.profiles import find_profile

VERSION_1 = Path(__file__).parents[1] / "fixtures" / "profile-v1"


def test_a_version_1_profile_opens():
    profile = find_profile(VERSION_1)
    assert profile.prompts == {"work": ["a baker", "an engineer"], "home": ["a parent, tired"]}
    assert (profile.wanted("gender"), profile.wanted("age")) == ([0.5, 0.5], [0.3, 0.5, 0.2])
    assert profile.naming("an engineer", ("man", "old")) == "a old man engineer"
    stored = json.loads((VERSION_1 / "profile.json").read_text())
    read = profile.model_dump()
    assert all(read[key] == stored[key] for key in stored.keys() - {"prompts", "format_version"})
    assert profile.guard_budget == 1


def test_a_version_2_profile_opens_and_a_stated_size_is_the_guards_limit():
    folder = VERSION_1.with_name("profile-v2")
    assert find_profile(folder).model_dump() == json.loads((folder / "profile.json").read_text())
    assert find_profile(folder, steps=3).guard_budget == 3
    assert find_profile(folder, images_per_prompt=9).guard_budget == 1
    assert find_profile(None).guard_budget == 4


def test_the_default_has_three_times_25_prompts_that_name_no_attribute(tmp_path):
    profile = find_profile(tmp_path)
    assert [len(prompts) for prompts in profile.prompts.values()] == [25, 25, 25]
    telling = r"\b(\w*wo)?m[ae]n\b|\b(he|she|his|her|(fe)?male|white|black|asian|indian)\b"
    assert not re.search(telling, " ".join(profile.all_prompts))


def test_paths_are_relative_to_the_profile_and_names_stay_names(tmp_path):
    (tmp_path / "classifier").mkdir()
    settings = {"classifier": "classifier", "clip": "some/clip", "prompts": ["a cook"]}
    (tmp_path / "profile.json").write_text(json.dumps(settings), encoding="utf-16")
    profile = find_profile(tmp_path)
    assert (profile.classifier, profile.clip) == (str(tmp_path / "classifier"), "some/clip")


def test_flags_go_over_the_preset_which_goes_over_the_profile():
    profile = find_profile(None, None, steps=30, preset="paper", size="768x512", guidance=None)
    assert (profile.sampler.steps, profile.sampler.width, profile.sampler.height) == (30, 768, 512)
    assert (profile.images_per_prompt, profile.face_detector) == (5, "haar")
    assert profile.attributes["race"] == ["White", "Black", "Asian", "Indian"]
    drawings = find_profile(VERSION_1, preset="paper", skew_tolerance="2%")
    assert (drawings.sampler.steps, drawings.face_detector) == (50, None)
    assert (drawings.tolerances.skew, drawings.tolerances.quality) == (0.02, 0.02)


@pytest.mark.parametrize("text", ["gender=female:60%, Male:40%", "gender=0.4,0.6"])
def test_shares_are_read_by_name_or_in_order(text):
    assert find_profile(None, shares=[text]).wanted("gender") == [0.4, 0.6]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"shares": ["sex=0.5,0.5"]}, "'sex' is none of the attributes: gender, race"),
        ({"shares": ["gender=Male:1"]}, "name each of these once: Male, Female"),
        ({"shares": ["gender=0.5,0.6"]}, "add up to 1"),
        ({"shares": ["race=0.5,0.5"]}, "one for each of: White, Black"),
        ({"size": "large"}, "768x512"),
        ({"size": "100"}, "multiple of 8"),
        ({"steps": 0}, "'sampler.steps' is 0"),
        ({"skew_tolerance": "5"}, "'tolerances.skew' is 5"),
        ({"preset": "fast"}, "no preset 'fast'"),
        ({"step": 5}, "'step' is not a known setting"),
    ],
)
def test_a_wrong_flag_is_named(flags, message):
    with pytest.raises(EvenhandError, match=message):
        find_profile(None, **flags)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{\n"steps" 5}', "line 2: this is not JSON"),
        ("[]", "is no profile"),
        ('{"format_version": 3}', "Upgrade Evenhand"),
        ('{"sampler": {"step": 5}}', "'sampler.step' is not a known setting"),
        ('{"sampler": {"guidance": NaN}}', "finite"),
        ('{"prompts": []}', "without prompts"),
        ('{"prompts": ["a cook", "a cook"]}', "'a cook' more than once"),
        ('{"attributes": {"age": ["old"]}}', "two values"),
        ('{"named_prompt": "{age} {prompt}"}', "can fill in only"),
    ],
)
def test_a_wrong_profile_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "mine.json").write_text(content)
    with pytest.raises(EvenhandError, match=f"mine.json.*{message}"):
        find_profile(None, tmp_path / "mine.json")
