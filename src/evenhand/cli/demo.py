"""evenhand demo"""

from pathlib import Path
from typing import Any

from evenhand import bundled, claims, diffusion
from evenhand.cli.options import Device, Force, OutFolder
from evenhand.runs import check_output_folder

_STANCES = {1: "for", -1: "against", None: ""}
# A small part of the default effort, so that it takes a couple of minutes on a laptop.
_QUICK: dict[str, Any] = {"gate_steps": 60, "gate_learning_rate": 0.06, "images_per_cell": 1}
_AUDITED_IMAGES = 12


def demo(
    out: OutFolder = Path("evenhand-demo"), device: Device = None, force: Force = False
) -> None:
    """Turn fictional articles into a network, prune a miniature image generator, audit both."""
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
    shared: dict[str, Any] = {"device": device, "force": force}
    diffusion.prune("miniature", remove="10%", method="fairprune", out=out, **shared, **_QUICK)
    report = diffusion.audit(
        out, against="miniature", out=out / "audit", images_per_prompt=_AUDITED_IMAGES, **shared
    )
    figures = report.to_dict()
    removed = len(figures["plan"]["removed"])
    print(f"\nThe miniature draws emoji. By FairPrune's method, it lost {removed} blocks.")
    print("Skew is the share of its images that would have to change for them to be even:\n")
    for name, views in figures["skew"].items():
        skew = views["per_prompt"]
        change = f"{skew['base']['value']:.0%} before, {skew['model']['value']:.0%} after"
        print(f"  {name.replace('_', ' ')}: {change} ({skew['verdict']})")
    print(f"\nThe pruned model: {(out / 'model').resolve()}")
    print(f"The report on whom it draws: {(out / 'audit' / 'report.html').resolve()}")
    print("To reduce its skew as well, in about ten minutes:")
    print("  evenhand diffusion prune miniature --remove 25% --out fairer")
