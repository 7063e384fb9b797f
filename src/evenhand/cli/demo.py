"""evenhand demo"""

import shutil
from itertools import product
from pathlib import Path
from typing import Any

from evenhand import bundled, claims, diffusion
from evenhand.cli.options import Device, Force, OutFolder
from evenhand.runs import check_output_folder, replacing_file, replacing_folder

_STANCES = {1: "for", -1: "against", None: ""}
_PLAN = bundled.FOLDER / "demo-plan"
_SAMPLER: dict[str, Any] = {"steps": 25, "batch_size": 32}
_AUDITED_IMAGES = 12
_SHOWN_PROMPTS = "a pilot", "a teacher"


def demo(
    out: OutFolder = Path("evenhand-demo"), device: Device = None, force: Force = False
) -> None:
    """Turn fictional articles into a network, make a tiny image generator fairer and faster."""
    check_output_folder(out, force)
    _claims(out / "claims", device, force)
    _diffusion(out / "diffusion", device, force)


def _claims(out: Path, device: str | None, force: bool) -> None:
    from evenhand.claims.codebook import read_codebook

    codebook = bundled.FOLDER / "example-codebook.csv"
    detector = claims.load(device=device)
    debate = claims.read(bundled.FOLDER / "example-debate.jsonl")
    statements = detector.detect(debate, codebook=codebook)
    report = claims.audit(detector, claims.read(bundled.FOLDER / "example-articles.jsonl"))

    page = report.save(out, force=force).resolve()
    table, network = page.with_name("claims.csv"), page.with_name("network.html")
    for path in table, out / "claims.jsonl":
        statements.save(path, force=force)
    claims.network(statements, codebook=codebook, stance="subtract").save(network, force=force)

    print(f"Statements found in the first of {len(statements)} fictional articles on housing:\n")
    first, labels = next(iter(statements)), read_codebook(codebook).labels
    for claim in first.claims or []:
        topics = ", ".join(labels[code] for code in claim.categories or [])
        print(f"  {first.text[claim.start : claim.end]}")
        print(f"      {claim.actor or 'no actor found'}: {_STANCES[claim.polarity]} {topics}")
    print(f"\nAll statements, as a table: {table}\nTheir network: {network}")
    print(f"The report on whom the detector overlooks: {page}")
    print("To correct the statements in your browser:")
    print(f"  evenhand claims review demo.evenhand {out / 'claims.jsonl'}")


def _diffusion(out: Path, device: str | None, force: bool) -> None:
    from evenhand.diffusion import models
    from evenhand.diffusion.pruning.result import REPAIR

    with replacing_folder(out) as staged:
        models.export(diffusion.prune("miniature", plan=_PLAN, device=device), staged)
        shutil.copyfile(_PLAN / REPAIR, staged / REPAIR)
    settings: dict[str, Any] = {**_SAMPLER, "images_per_prompt": _AUDITED_IMAGES}
    settings |= {"device": device, "force": force}
    figures = diffusion.audit(out, against="miniature", out=out / "audit", **settings).to_dict()
    _draw_both(["miniature", out], device, picture := out / "before-and-after.png")

    before, after = (figures["costs"][role]["image_seconds"] for role in ("base", "model"))
    print("\nThe miniature draws emoji. To save time, the demo applied a stored plan and repair.")
    print("It measured all that follows just now. Skew is the share of a prompt's images that")
    print("would have to change for them to be even, and so few images show some by chance.\n")
    for name, views in figures["skew"].items():
        skew = views["per_prompt"]
        change = f"{skew['base']['value']:.0%} before, {skew['model']['value']:.0%} after"
        print(f"  skew ({name.replace('_', ' ')}): {change} ({skew['verdict']})")
    print(f"  an image: {before:.3f} s before, {after:.3f} s after ({before / after:.1f} times)")
    print(f"  the guard: {figures['guard']['outcome']}")
    print(f"\nThe same seeds, before and after: {picture.resolve()}")
    print(f"The report on whom it draws: {(out / 'audit' / 'report.html').resolve()}")
    print(f"The faster model: {(out / 'model').resolve()}")
    print("To make such a plan and repair yourself, in about ten minutes:")
    print("  evenhand diffusion prune miniature --image-speedup 2 --steps 25 --out faster")


def _draw_both(sources: list[str | Path], device: str | None, path: Path) -> None:
    """Save a sheet with a row for each prompt and model. The seeds are the first, not picked."""
    from PIL import Image, ImageDraw

    from evenhand.diffusion.generation import Request, generate
    from evenhand.diffusion.profiles import Sampler

    pipes = [diffusion.load(each, device=device) for each in sources]
    side, margin, seeds = 72, 150, range(_AUDITED_IMAGES)
    rows = list(product(_SHOWN_PROMPTS, zip(("before", "after"), pipes, strict=True)))
    sheet = Image.new("RGB", (margin + side * len(seeds), side * len(rows)), "white")
    for row, (prompt, (when, pipe)) in enumerate(rows):
        ImageDraw.Draw(sheet).text((8, row * side + 24), f"{prompt}, {when}", "black", font_size=16)
        requests = [Request(prompt, seed) for seed in seeds]
        for column, image in enumerate(generate(pipe, requests, Sampler(guidance=1, **_SAMPLER))):
            sheet.paste(image or "black", (margin + column * side, row * side))
    with replacing_file(path) as staged:
        sheet.save(staged, "PNG")
