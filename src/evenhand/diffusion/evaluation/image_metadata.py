"""Reads the prompt, seed and settings that AUTOMATIC1111 and ComfyUI save inside an image."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.diffusion.images import read_texts
from evenhand.diffusion.profiles import Sampler

# A1111 saves these beside the images, with the prompt and seed of one of them.
_BY_PRODUCT = re.compile(
    r"grid-\d+.*|xyz_grid-\d+.*|.*-(before-(highres-fix|face-restoration|color-correction)"
    r"|mask|mask-composite)(-\d+)?"
)
_SETTING = re.compile(r'(?:^|, )([^:,"]+): ("(?:[^"\\]|\\.)*"|[^,]*)')
_NETWORK = re.compile(r"<\w+:[^>]+>")  # such as <lora:name:0.8>, which the model doesn't read
_TEXTS = ("text", "text_g", "t5xxl", "clip_g", "clip_l", "text_l", "prompt")  # of text encoders
_DEEPEST = 10  # links to follow


@dataclass(frozen=True)
class Metadata:
    prompt: str
    seed: int | None
    sampler: Sampler | None
    is_by_product: bool = False


def read_metadata(path: Path) -> Metadata | None:
    """Return what a readable image says of itself, or None if it names no prompt."""
    texts = read_texts(path)
    found = _from_a1111(texts["parameters"], path.stem) if "parameters" in texts else None
    if found is None and "prompt" in texts:
        # Custom nodes can put anything there.
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            found = _Graph(json.loads(texts["prompt"])).metadata(path.name)
    return found if found and (found.prompt or found.is_by_product) else None


def _from_a1111(text: str, name: str) -> Metadata | None:
    """The text has the prompt's lines, then the negative prompt's, then one line of settings."""
    body, found, rest = f"\n{text}".rpartition("\nSteps: ")
    if not found:
        return None
    # An extension may add lines below, and a quoted value may hold anything.
    settings = dict(reversed(_SETTING.findall("Steps: " + rest.partition("\n")[0])))
    prompt = " ".join(_NETWORK.sub("", body.partition("\nNegative prompt:")[0]).split())
    names = settings.get("Sampler"), settings.get("Schedule type")
    return Metadata(
        prompt.strip(", "),
        _seed(settings.get("Seed")),
        _sampler(settings.get("Steps"), settings.get("CFG scale"), *names),
        bool(_BY_PRODUCT.fullmatch(name)),
    )


def _seed(value: object) -> int | None:
    text = str(value).strip()
    return int(text) if re.fullmatch(r"\d{1,20}", text) and int(text) < 2**64 else None


def _sampler(steps: Any, guidance: Any, *names: object) -> Sampler | None:
    scheduler = " ".join(name for name in names if isinstance(name, str)) or None
    with suppress(ValueError):
        return Sampler(steps=steps, guidance=guidance, scheduler=scheduler)
    return None


class _Graph:
    """ComfyUI's nodes by their ids. An input is a value, or a link: [node's id, its output]."""

    def __init__(self, nodes: Mapping[str, Any]) -> None:
        self._kinds = {key: node.get("class_type") for key, node in nodes.items()}
        self._inputs = {key: dict(node.get("inputs", {})) for key, node in nodes.items()}

    def metadata(self, file_name: str) -> Metadata | None:
        """Return that of the first pass that led to this file. Later passes only refine it."""
        savers = {
            key: re.split(r"[/\\]", str(inputs["filename_prefix"]))[-1]
            for key, inputs in self._inputs.items()
            if "filename_prefix" in inputs
        }
        own = [
            key for key, name in savers.items() if re.match(rf"{re.escape(name)}_\d+_\.", file_name)
        ]
        used = set().union(*map(self._upstream, own or savers)) or set(self._inputs)
        samplers = {key for key in used if self._is_sampler(self._inputs[key])}
        found = {self._of(key) for key in samplers if not samplers & self._upstream(key)}
        if len(prompts := {each.prompt for each in found}) != 1:
            return None
        return found.pop() if len(found) == 1 else Metadata(prompts.pop(), None, None)

    @staticmethod
    def _is_sampler(inputs: Mapping[str, Any]) -> bool:
        return "latent_image" in inputs and ("positive" in inputs or "guider" in inputs)

    def _of(self, sampler: str) -> Metadata:
        inputs = self._inputs[sampler]
        for part in "noise", "guider", "sampler", "sigmas":  # the custom samplers come in parts
            if self._is_link(inputs.get(part)):
                inputs = self._inputs[str(inputs[part][0])] | inputs
        positive = inputs.get("positive") or inputs.get("conditioning") or inputs["cond1"]
        texts = dict.fromkeys(self._texts(positive, _DEEPEST))
        value = {key: self._value(each, _DEEPEST) for key, each in inputs.items()}.get
        return Metadata(
            " ".join(" ".join(texts).split()),
            _seed(value("seed", value("noise_seed"))),
            _sampler(value("steps"), value("cfg"), value("sampler_name"), value("scheduler")),
        )

    def _texts(self, link: Any, depth: int) -> list[str]:
        """Return the prompts that a conditioning was made from."""
        inputs = self._inputs[str(link[0])]
        if names := [name for name in _TEXTS if name in inputs]:
            values = [self._value(inputs[name], depth) for name in names]
            if None in values:
                raise LookupError("a custom node makes the text")
            return [each for each in values if each.strip()][:1]
        if "positive" in inputs and "negative" in inputs:  # as ControlNet passes both on
            sources = [inputs[("positive", "negative")[link[1]]]]
        else:
            sources = [each for name, each in inputs.items() if name.startswith("conditioning")]
        links = list(filter(self._is_link, sources))[:2] if depth else []
        return [text for each in links for text in self._texts(each, depth - 1)]

    def _value(self, given: Any, depth: int) -> Any:
        """Return an input's value, or None if it takes running a node to know it."""
        if not self._is_link(given):
            return given
        key = str(given[0])
        inputs = self._inputs[key]
        if depth and self._kinds[key] == "StringConcatenate":
            parts = [
                self._value(inputs[name], depth - 1)
                for name in ("string_a", "delimiter", "string_b")
            ]
            return None if None in parts else "".join(parts)
        if depth and len(inputs) == 1:  # a primitive
            return self._value(next(iter(inputs.values())), depth - 1)
        return None

    def _is_link(self, given: Any) -> bool:
        return isinstance(given, list) and len(given) == 2 and str(given[0]) in self._inputs

    def _upstream(self, start: str) -> set[str]:
        found, waiting = set[str](), [start]
        while waiting:
            new = {
                str(each[0]) for each in self._inputs[waiting.pop()].values() if self._is_link(each)
            }
            waiting += new - found
            found |= new
        return found
