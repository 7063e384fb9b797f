"""Defines the arguments and flags that several diffusion commands share."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

Command = Callable[..., None]
Settings = dict[str, Any]

Model = Annotated[
    str,
    Argument(
        metavar="MODEL", help="A hub name, a diffusers folder, a .safetensors file, or miniature."
    ),
]

# By the panel of --help: each flag's type, the name of its value, and its help.
Flags = dict[str, dict[str, tuple[Any, str, str]]]
_FLAGS: Flags = {
    "Profile": {
        "profile": (Path, "FILE", "All these settings as JSON. Default: the model's profile.json."),
        "preset": (str, "paper", "The settings that the FairPrune paper states."),
        "prompts": (Path, "FILE", "One prompt a line, or a table with prompt and category."),
        "images_per_prompt": (
            int,
            "N",
            "Images with a face for each prompt. A guard may need fewer.",
        ),
        "shares": (list[str], "A=V:S,...", "If not even, as in gender=Male:40%,Female:60%."),
        "face_detector": (str, "NAME", "yunet, haar, a YuNet file, or none for whole images."),
        "classifier": (str, "NAME", "A hub name, a folder, or FairFace's checkpoint."),
        "clip": (str, "NAME", "The model for the CLIP score: a hub name or folder."),
    },
    "Sampler (default: the profile's, then the model's)": {
        "steps": (int, "N", "Denoising steps for each image."),
        "guidance": (float, "SCALE", "The guidance scale."),
        "size": (str, "WxH", "In pixels, as in 512 or 768x512."),
        "scheduler": (str, "NAME", "A diffusers class, or a name like 'DPM++ 2M Karras'."),
        "negative_prompt": (str, "TEXT", "What guidance steers away from."),
        "lora": (str, "FILE", "A LoRA to draw with: a file, a folder or a hub name."),
        "lora_scale": (float, "SCALE", "The LoRA's strength."),
        "dtype": (str, "TYPE", "float32, float16 or bfloat16."),
        "batch_size": (int, "N", "Images drawn at once."),
    },
    "Guard (default: the profile's, then 5%)": {
        "skew_tolerance": (str, "SHARE", "The rise in any skew that may pass."),
        "quality_tolerance": (str, "SHARE", "The relative fall in CLIP score that may pass."),
        "no_face_tolerance": (str, "SHARE", "The rise in images without a face that may pass."),
    },
}
GUARD_FLAGS = ("skew_tolerance", "quality_tolerance", "no_face_tolerance")


def profile_flags(
    *, without: tuple[str, ...] = (), also: Flags | None = None
) -> Callable[[Command], Command]:
    """Return a decorator that shows the flags above in place of a command's `settings`.

    The command receives those that were given, as a dict.
    """
    flags = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[
                kind | None,
                Option(f"--{name.replace('_', '-')}", metavar=value, help=text, rich_help_panel=by),
            ],
        )
        for by, panel in (_FLAGS | (also or {})).items()
        for name, (kind, value, text) in panel.items()
        if name not in without
    ]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_flags(**arguments: Any) -> None:
            given = {flag.name: arguments.pop(flag.name, None) for flag in flags}
            command(**arguments, settings={k: v for k, v in given.items() if v is not None})

        signature = inspect.signature(command)
        own = [each for each in signature.parameters.values() if each.name != "settings"]
        with_flags.__signature__ = signature.replace(parameters=own + flags)  # type: ignore[attr-defined]
        with_flags.__annotations__ = {each.name: each.annotation for each in own + flags}
        return with_flags

    return decorate
