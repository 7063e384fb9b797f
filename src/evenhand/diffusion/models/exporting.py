"""Writes a pruned pipeline: small and fast with our code, or in stock shapes without it."""

import json
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path

import torch

from evenhand.diffusion.models import caching, families, folders, pruned
from evenhand.diffusion.models.blocks import remove_blocks, removed_blocks
from evenhand.diffusion.models.families import Denoiser, Pipeline, family_of, weighted_parts
from evenhand.diffusion.models.folders import CODE, INDEX, as_stored, source_folder
from evenhand.diffusion.models.plans import PLAN, Plan, plan_of, write_plan
from evenhand.diffusion.models.single_file import check_single_file, write_single_file
from evenhand.diffusion.profiles import PROFILE_FILE
from evenhand.errors import EvenhandError
from evenhand.progress import progress

COPIES = {"model": "model", "compatible": "compatible", "single-file": "model.safetensors"}
FOLDERS = ("model", "compatible")
_FOREIGN = {
    "lora_": "a LoRA. Call fuse_lora() to keep its effect, and then unload_lora_weights()",
    "_ip.": "an IP-Adapter. Call unload_ip_adapter(), and load it again after pruning",
    ".to_qkv.": "fused projections. Call unfuse_qkv_projections()",
}


def chosen_copies(only: str | Sequence[str] | None, single_file: bool) -> list[str]:
    names = re.findall(r"[^,\s]+", only if isinstance(only, str) else ",".join(only or FOLDERS))
    if not names or set(names) - COPIES.keys():
        raise EvenhandError(f"--only takes {', '.join(COPIES)}, not '{','.join(names)}'.")
    return [name for name in COPIES if name in names or (single_file and name == "single-file")]


def check_exportable(pipe: Pipeline, copies: Collection[str] = FOLDERS) -> None:
    """Refuse what can't be exported. This is cheap, so that it can come before any work."""
    if "single-file" in copies:
        check_single_file(pipe)
    for name, part in weighted_parts(pipe).items():
        if getattr(part, "hf_quantizer", None):
            raise EvenhandError(f"The {name} is quantised. Prune first, and quantise the result.")
        keys = list(part.state_dict())
        for sign, advice in _FOREIGN.items():
            if any(sign in key for key in keys):
                raise EvenhandError(f"The {name} can't be exported while it holds {advice}.")


def export(pipe: Pipeline, folder: Path, copies: Collection[str] = FOLDERS) -> None:
    """Write these copies and plan.json into a folder that the caller stages."""
    check_exportable(pipe, copies)
    original, part = families.denoiser(pipe), family_of(pipe).part
    plan = plan_of(pipe) or Plan(base="unknown", method="unknown", removed=[])
    if set(plan.removed) != set(removed := removed_blocks(original)):  # as after two rounds
        plan = plan.model_copy(update={"removed": removed})
    plan = plan.model_copy(update={"cache": caching.step_cache_of(original)})
    # The guard judged the images that the cache gives, and the stock forms draw others.
    stock_plan = plan.model_copy(update={"guard": None}) if plan.cache else plan
    folder.mkdir(parents=True, exist_ok=True)
    write_plan(plan, folder)
    with folders.quietly(), progress("Exporting", len(copies)) as advance:
        for name in copies:
            target = folder / COPIES[name]
            if name == "single-file":
                write_single_file(pipe, stock_plan, target)
            else:
                _save_other_parts(pipe, target)
                _copy_extras(pipe, target)
                write_plan(plan if name == "model" else stock_plan, target)
                network = as_stored(pipe, part)
                remove_blocks(network, [])
                _forget_path(network)
                if name == "model":
                    _save_small(network, target / part)
                else:
                    pruned.with_stock_shapes(network).save_pretrained(target / part)
                own_code = name == "model" and _needs_code(network)
                _save_index(pipe, target, CODE if own_code else "diffusers")
            advance(1)


def _forget_path(part: Denoiser) -> None:
    """Drop the source's path from the part's configuration, or diffusers would publish it."""
    if hasattr(part, "register_to_config"):
        config = {key: value for key, value in part.config.items() if key != "_name_or_path"}
        del part._internal_dict
        part.register_to_config(**config)


def _save_other_parts(pipe: Pipeline, folder: Path) -> None:
    weighted = weighted_parts(pipe)
    for name, part in pipe.components.items():
        if part is None:
            continue
        if original := unchanged_tokenizer(pipe, name):
            # Saved anew, it would lose the files that earlier releases of transformers read.
            _copy_files(original, folder / name)
        elif name != family_of(pipe).part:
            stored = as_stored(pipe, name) if name in weighted else part
            _forget_path(stored)
            stored.save_pretrained(folder / name)


def _save_small(network: Denoiser, folder: Path) -> None:
    """Save the small form, with one removed weight left empty to stop the stock class.

    Were they all just missing, it would warn, and then compute with whatever is in memory.
    """
    present = network.state_dict()
    missing = [key for key in pruned.stock_outline(network).state_dict() if key not in present]
    marker = {key: torch.zeros(0, dtype=network.dtype) for key in missing[:1]}
    with network.register_state_dict_post_hook(lambda _, weights, *__: weights.update(marker)):
        type(network).save_pretrained(network, folder)
    if _needs_code(network):
        # From the hub, diffusers fetches only the one file that the index names.
        loader, cache = (Path(str(m.__file__)).read_text("utf-8") for m in (pruned, caching))
        code = re.sub(f"(?m)^from {caching.__name__} import .*", lambda _: cache, loader)
        (folder / f"{CODE}.py").write_text(code, encoding="utf-8")


def _needs_code(network: Denoiser) -> bool:
    return bool(removed_blocks(network) or caching.step_cache_of(network))


def _save_index(pipe: Pipeline, folder: Path, library: str) -> None:
    family = family_of(pipe)
    index = json.loads(pipe.to_json_string())
    index.pop("_name_or_path", None)
    if kind := index.get("feature_extractor", [None, None])[1]:  # not the backend that we ran
        index["feature_extractor"][1] = kind.removesuffix("Pil")
    index |= {"_class_name": family.pipeline, family.part: [library, family.network.__name__]}
    (folder / INDEX).write_text(json.dumps(index, indent=2) + "\n", encoding="utf-8")


def _copy_extras(pipe: Pipeline, target: Path) -> None:
    """Copy the source's profile, card and licence, and the folders that its profile may name."""
    if (source := source_folder(pipe)) is None:
        return
    skipped = {INDEX, PLAN, *pipe.components, *folders.read_json(source / INDEX)}
    # Otherwise they hold the same weights in other forms, as in SDXL's and SD 3.5's repositories.
    with_folders = (source / PROFILE_FILE).is_file()
    for path in source.iterdir():
        if path.name in skipped or path.name.startswith(".") or path.suffix == ".partial":
            continue
        if path.is_file() and folders.is_text(path.name):
            shutil.copyfile(path, target / path.name)
        elif with_folders and path.is_dir() and not _is_output(path, target):
            _copy_files(path, target / path.name)


def _copy_files(source: Path, target: Path) -> None:
    for file in filter(Path.is_file, source.rglob("*")):
        copied = target / file.relative_to(source)
        copied.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copied)  # without the permissions of a read-only source


def _is_output(folder: Path, target: Path) -> bool:
    """Return whether the folder holds results, which users also keep inside a model's folder."""
    return target.resolve().is_relative_to(folder.resolve()) or any(folder.rglob(INDEX))


def unchanged_tokenizer(pipe: Pipeline, name: str) -> Path | None:
    """Return the part's source folder, if it is a tokenizer and still reads text alike."""
    part, source = getattr(pipe, name), source_folder(pipe)
    if not (name.startswith("tokenizer") and source and (source / name).is_dir()):
        return None
    read = [
        (each.get_vocab(), each.special_tokens_map, each.model_max_length)
        for each in (part, type(part).from_pretrained(source / name))
    ]
    return source / name if read[0] == read[1] else None
