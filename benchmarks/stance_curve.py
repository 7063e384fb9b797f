"""The stance model against the number of pairs that it has learned from, on topics left out.

    python -m benchmarks.stance_curve DATA --work runs/stance --out docs/claims/stance-curve.png

WORK is that of `python -m training.stance`, which keeps the cross-encoder at several points.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from safetensors.torch import load_file

from evenhand.claims.stance.judge import Judge
from evenhand.claims.stance.model import CROSS_ENCODER, RETRIEVER, StanceModel
from training.stance.debates import Debate, debates

SOURCES = {
    "debatenet": "DEbateNet, coded by people",
    "labelled": "real news, model-labelled",
    "written": "model-written debates",
}
_PASSAGES = 150  # of each source


def figures(judge: Judge, left_out: Sequence[Debate], described: bool = False) -> list[float]:
    """How often the likeliest concept is right, and the balanced stance on the right ones."""
    coded = [(d, each) for d in left_out for each in d.passages if any(each.stances.values())]
    chosen, right, sides = random.Random(0).sample(coded, _PASSAGES), [], {1: [], -1: []}
    for debate in left_out:
        own = [each for home, each in chosen if home is debate]
        judge.use(debate.codebook(described))
        passages = [each.passage for each in own]
        for each, verdicts in zip(own, judge.ranking(passages), strict=True):
            right.append(any(each.stances.get(int(v.categories[0])) for v in verdicts[:1]))
            for verdict in verdicts:
                if stance := each.stances.get(int(verdict.categories[0])):
                    sides[stance].append(verdict.polarity == stance)
    return [np.mean(right), np.mean([np.mean(each) for each in sides.values()])]


def plot(curve: dict[int, dict[str, list[float]]], out: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    titles = "The likeliest concept is right", "Stance, balanced"
    for number, (axes, title) in enumerate(zip(figure.subplots(1, 2), titles, strict=True)):
        for (source, label), marker in zip(SOURCES.items(), "os^", strict=True):
            values = [own[source][number] for own in curve.values()]
            axes.plot([each / 1000 for each in curve], values, marker=marker, label=label)
        axes.set(title=title, xlabel="thousands of pairs learned from", ylim=(0, 1))
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right", fontsize="small")
    figure.savefig(out, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True)
    given, bundled = parser.parse_args(), StanceModel.read()
    left_out = [each for each in debates(given.data) if each.left_out]
    by_source = {source: [d for d in left_out if d.source == source] for source in SOURCES}
    files = {int(each.stem.split("-")[1]): each for each in given.work.glob("pairs-*")}
    curve = {}
    for pairs in [0, *sorted(files)]:
        adapters = {RETRIEVER: bundled.adapter(RETRIEVER)}
        adapters[CROSS_ENCODER] = load_file(files[pairs]) if pairs else {}
        judge = Judge(bundled.with_adapters(adapters), left_out[0].codebook())
        curve[pairs] = {source: figures(judge, own) for source, own in by_source.items()}
        print(pairs, curve[pairs], flush=True)
    print("Model-written, with descriptions:", figures(judge, by_source["written"], True))
    plot(curve, given.out)


if __name__ == "__main__":
    main()
