"""Measures whom the face detectors miss, and whom the bundled classifier's recipe gets wrong.

    python -m benchmarks.faces DATA --yunet FILE --work DIR

DATA holds pad125 and pad025, FairFace photos with their labels. DIR keeps the backbone's features.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from evenhand.cli.diffusion.audit import SIGLIP
from evenhand.diffusion.dataset import FOUR_RACES, GENDERS, SEVEN_RACES, read_entries, readable
from evenhand.diffusion.faces.detection import FaceDetector, load_detector
from evenhand.diffusion.faces.linear_probe import cross_validated, fit
from evenhand.diffusion.faces.model_card import share
from evenhand.diffusion.faces.training import Photos, embed_photos, find_labelled_face, probe_data
from evenhand.diffusion.image_encoders import ImageEncoder
from evenhand.diffusion.images import read_image
from evenhand.report import Report, Table

ATTRIBUTES = {"gender": GENDERS, "race": FOUR_RACES}
HAAR_STEP = 3  # of the photos in which Haar finds the face, every third is classified


def detection(folder: Path, detectors: list[FaceDetector]) -> tuple[Table, list[Path]]:
    """Return the detection rates, and the photos whose labelled face the last detector found."""
    entries = read_entries(folder, {"gender": GENDERS, "race": SEVEN_RACES})
    found, seconds = [], []
    for detector in detectors:
        started = time.process_time()
        faces = [find_labelled_face(read_image(entry.path), detector) for entry in entries]
        found.append(np.array([face is not None for face in faces]))
        seconds.append(f"{detector.name} {(time.process_time() - started) / len(entries):.2f}")
    rows = []
    for group in ["all", *GENDERS, *SEVEN_RACES]:
        among = np.array([group in ("all", *entry.labels.values()) for entry in entries])
        rows.append((group, int(among.sum()), *(share(each[among]) for each in found)))
    columns = ["group", "photos", *(detector.name for detector in detectors)]
    table = Table("% of faces found", columns, rows, f"CPU seconds a photo: {', '.join(seconds)}")
    return table, [entry.path for entry, hit in zip(entries, found[-1], strict=True) if hit]


def classification(photos: Photos, by_haar: Photos, backbone: ImageEncoder) -> list[Table]:
    haar_features = {e.path: row for e, row in zip(by_haar.entries, by_haar.features, strict=True)}
    wrong: dict[str, dict[int, bool]] = {}
    crops = []
    for name, values in ATTRIBUTES.items():
        task, rows = probe_data(name, values, photos, backbone), np.flatnonzero(photos.labels(name))
        wrong[name], pairs = {}, []
        for held, head in cross_validated(task, seed=0):
            for row, truth in zip(rows[held], task.truth[held], strict=True):
                other = haar_features.get(photos.entries[row].path)
                views = np.stack([photos.features[row], *([] if other is None else [other])])
                errors = head.probabilities(views).argmax(axis=1) != truth
                wrong[name][row] = errors[0]
                pairs += [errors] * (other is not None)
        crops.append((name, len(pairs), *map(share, np.transpose(pairs))))
    return [
        errors_by_group(photos, wrong),
        Table("% wrong on the same photos, by crop", ["", "photos", "YuNet", "Haar"], crops),
        other_races(photos, backbone),
    ]


def errors_by_group(photos: Photos, wrong: dict[str, dict[int, bool]]) -> Table:
    races = [*FOUR_RACES, "Latino_Hispanic", "Middle Eastern"]
    groups = [(), *((each,) for each in GENDERS + races)]
    groups += [(race, gender) for race in FOUR_RACES for gender in GENDERS]
    rows = []
    for group in groups:
        among = [at for at, e in enumerate(photos.entries) if {*group} <= {*e.group.split(", ")}]
        found = [[errors[at] for at in among if at in errors] for errors in wrong.values()]
        shares = [share(np.array(each)) if each else None for each in found]
        rows.append((", ".join(group) or "all", *map(len, found), *shares))
    columns = ["group", *(f"photos, {name}" for name in wrong), *wrong]
    return Table("% wrong, cross-validated", columns, rows)


def other_races(photos: Photos, backbone: ImageEncoder) -> Table:
    head = fit(probe_data("race", FOUR_RACES, photos, backbone), seed=0)
    guessed = head.probabilities(photos.features).argmax(axis=1)
    others = np.array([entry.other_race or "" for entry in photos.entries])
    rows = [
        (race, *np.bincount(guessed[others == race], minlength=len(FOUR_RACES)).tolist())
        for race in sorted(set(others) - {""})
    ]
    return Table("Where the other races are counted", ["label", *FOUR_RACES], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--yunet", default="yunet")
    parser.add_argument("--work", type=Path, required=True)
    arguments = parser.parse_args()
    yunet, haar = load_detector(arguments.yunet), load_detector("haar")
    loose, tight = arguments.data / "pad125", arguments.data / "pad025"
    rates, found_by_haar = detection(loose, [yunet, haar])
    backbone = ImageEncoder(SIGLIP)
    entries = read_entries(loose, ATTRIBUTES) + read_entries(tight, ATTRIBUTES)
    photos = embed_photos(readable(entries, []), yunet, backbone, arguments.work / "yunet")
    some = [entry for entry in entries if entry.path in found_by_haar[::HAAR_STEP]]
    by_haar = embed_photos(readable(some, []), haar, backbone, arguments.work / "haar")
    print(Report("Faces", [], [rates, *classification(photos, by_haar, backbone)], {}))


if __name__ == "__main__":
    main()
