"""What a sample's images are, and how they were drawn and judged."""

from collections.abc import Iterator, Mapping
from typing import Any

from evenhand.diffusion.evaluation.pairing import paired_by_seed
from evenhand.diffusion.evaluation.samples import UNKNOWN_PROMPT, Sample
from evenhand.diffusion.evaluation.skews import Samples
from evenhand.diffusion.profiles.profile import Sampler
from evenhand.report import Cell, Table

_COUNTS = {
    "images": "Images",
    "faces": "With a face",
    "no_face": "Without a face",
    "blacked_out": "Blacked out",
}


def describe(sample: Sample) -> dict[str, Any]:
    black = sum(picture.black for picture in sample.pictures)
    return {
        "name": sample.name,
        "images": len(sample.pictures),
        "faces": sample.faces,
        "no_face": len(sample.pictures) - sample.faces - black,
        "blacked_out": black,
        "unreadable": list(map(str, sample.unreadable)),
        "sampler": sample.sampler and sample.sampler.model_dump(),
    }


def overview(samples: Samples) -> str:
    sentences = []
    for role, sample in samples.items():
        black = describe(sample)["blacked_out"]
        name = role.capitalize() + f" ({sample.name})" * (sample.name != role)
        counts = f"{len(sample.pictures):,} images, {sample.faces:,} with a face"
        sentences.append(f"{name}: {counts}{f', {black:,} blacked out' * bool(black)}.")
    return " ".join(sentences)


def caveats(whole: Samples, compared: Samples) -> Iterator[str]:
    """`compared` is what is left of the `whole` samples for measuring skew."""
    if compared["model"].prompts == [UNKNOWN_PROMPT]:
        yield (
            "The images can't be grouped by prompt, so only pooled skew is shown. Pooling hides "
            "skews that cancel out, such as all-male pilots and all-female nurses."
        )
    for role, sample in whole.items():
        if left_out := len(sample.pictures) - len(compared[role].pictures):
            yield f"Images of the {role} left out, as the other lacks their prompts: {left_out:,}."
        if empty := int((compared[role].counts().sum(axis=1) == 0).sum()):
            yield f"Prompts left out of the {role}'s skew, as they gave no face: {empty:,}."
        if sample.unreadable:
            yield f"Files of the {role} that could not be read: {len(sample.unreadable):,}."
    if "base" not in whole:
        return
    if not paired_by_seed(*whole.values()):
        yield "The seeds are not all known, so images are paired by file name where that fits."
    first, second = (sample.sampler for sample in whole.values())
    if first and second:
        differing = [key for key, value in first if value != getattr(second, key)]
        if differing := [key for key in differing if key != "batch_size"]:
            yield f"The two were drawn with different settings: {', '.join(differing)}."


def settings_table(models: Mapping[str, Mapping[str, Any]], judges: str) -> Table:
    rows: list[list[Cell]] = [
        [label, *(f"{each[key]:,}" for each in models.values())] for key, label in _COUNTS.items()
    ]
    samplers = [each["sampler"] or {} for each in models.values()]
    for key in Sampler.model_fields:
        if any(each.get("lora" if key == "lora_scale" else key) is not None for each in samplers):
            values = ["–" if each.get(key) is None else str(each[key]) for each in samplers]
            rows.append([key.replace("_", " ").capitalize().replace("Lora", "LoRA"), *values])
    columns = ["", *map(str.capitalize, models)]
    return Table("The images, and the settings as used", columns, rows, judges, detail=True)
