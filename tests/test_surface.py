"""What is public is kept for good. surface.txt pins it: add to it, and never take anything out."""

from pathlib import Path

import evenhand
from docs import reference
from evenhand import bundled, claims, diffusion


def spelling(parameter):
    if parameter.param_type_name == "argument":
        return parameter.metavar
    return "/".join(parameter.opts + parameter.secondary_opts)


def surface():
    for package in evenhand, claims, diffusion:
        yield f"{package.__name__}: {' '.join(package.__all__)}"
    yield from (reference.call(*each) for each in reference.functions())
    for kind in reference.RESULTS:
        yield from (reference.call(*each) for each in reference.members(kind))
    for name, command in reference.commands():
        yield " ".join([name, *map(spelling, command.params)])


def test_names_arguments_commands_and_flags_are_as_pinned():
    assert list(surface()) == Path(__file__).with_name("surface.txt").read_text().splitlines()


def test_each_bundled_model_is_small_and_has_its_licence_in_the_package():
    weights = list(bundled.FOLDER.rglob("*.safetensors"))
    assert 0 < sum(path.stat().st_size for path in weights) <= 55_000_000
    notice = (Path(__file__).parents[1] / "NOTICE").read_text("utf-8")
    for model in {path.relative_to(bundled.FOLDER).parts[0] for path in weights}:
        assert f"bundled/{model} " in notice
        assert (bundled.FOLDER / model / "README.md").is_file()
