"""Follow each of people's statements through the model's steps, and find the worst concepts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from evenhand.audit import ClusterBootstrap, Estimate, Resampled, rate
from evenhand.claims.actors.spelling import stems
from evenhand.claims.validation.pairs import Pair, Statement, edges_of

STEPS = ("detection", "actor", "organization", "concept", "stance")


@dataclass(frozen=True)
class Share:
    """So many of so many, with an interval over articles. The field names are JSON keys."""

    count: int
    of: int
    share: Estimate | None


@dataclass(frozen=True)
class ConceptFigures:
    """Counts of distinct edges in each article. The field names are JSON keys."""

    concept: str
    coded: int
    predicted: int
    agreed: int
    f1: Estimate | None
    mistaken_for: str | None  # what the model most often gave in its place


def _has_actor(coded: Statement, predicted: Statement) -> bool:
    ours, theirs = coded.claim, predicted.claim
    if not ours.actor or (theirs.actor and stems(ours.actor) == stems(theirs.actor)):
        return True
    # Coders spell a name in their own way, so pointing at their words is right as well.
    if (a := ours.actor_span) and (b := theirs.actor_span) and a[0] < b[1] and b[0] < a[1]:
        return True
    is_collective = stems(ours.actor) == stems(coded.organization or "")
    return is_collective and coded.organization == predicted.organization


def _steps(coded: Statement, predicted: Statement) -> tuple[bool, ...]:
    """Whether each of STEPS is right. What people left open can't be wrong."""
    return (
        True,
        _has_actor(coded, predicted),
        coded.organization in (None, predicted.organization),
        coded.concept in (None, predicted.concept),
        coded.stance in (None, predicted.stance),
    )


@dataclass(frozen=True)
class _Followed:
    coded: Statement
    closest: Statement | None  # of the model's in the same passage, the one that gets furthest
    right: tuple[bool, ...]

    @classmethod
    def of(cls, coded: Statement, predicted: Sequence[Statement]) -> "_Followed":
        near = [each for each in predicted if coded.overlaps(each)]
        closest = max(near, key=lambda each: _steps(coded, each), default=None)
        return cls(coded, closest, _steps(coded, closest) if closest else (False,) * len(STEPS))

    @property
    def lost_at(self) -> str:
        return next((step for step, ok in zip(STEPS, self.right, strict=True) if not ok), "none")


class Comparison:
    """All figures come from the same resamples of the articles."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._pairs = pairs
        self._followed = [[_Followed.of(each, p.predicted) for each in p.coded] for p in pairs]
        self._bootstrap = ClusterBootstrap([pair.group for pair in pairs])

    def losses(self) -> dict[str, Share]:
        """Return people's statements by the first step that is wrong, or `none`."""

        def lost_at(step: str) -> Share:
            return _share(self._ratio(lambda f: f.lost_at == step, lambda f: True))

        return {step: lost_at(step) for step in (*STEPS, "none")}

    def steps(self, has_stances: bool) -> dict[str, Share]:
        """Return how often each step is right, whatever became of the others."""
        made = [len(pair.predicted) for pair in self._pairs]
        on_passage = [sum(any(map(s.overlaps, p.coded)) for s in p.predicted) for p in self._pairs]

        def step(n: int, is_coded: Callable[[Statement], object]) -> Resampled:
            return self._ratio(lambda f: f.right[n], lambda f: f.closest and is_coded(f.coded))

        def stance(*sides: int) -> Resampled:
            return self._ratio(
                lambda f: f.right[4],
                lambda f: has_stances and f.right[3] and f.coded.stance in sides,
            )

        ratios = {
            "recall": self._ratio(lambda f: f.right[0], lambda f: True),
            "precision": self._bootstrap.ratio(on_passage, made),
            "actor": step(1, lambda coded: coded.claim.actor),
            "organization": step(2, lambda coded: coded.organization),
            "concept": step(3, lambda coded: coded.concept),
            "stance": stance(1, -1),
            "stance_for": stance(1),
            "stance_against": stance(-1),
        }
        return {name: _share(ratio) for name, ratio in ratios.items()}

    def concepts(self, labels: Mapping[str, str]) -> list[ConceptFigures]:
        """Return each concept's figures, those with the most errors first."""
        tallies = []
        for pair in self._pairs:
            coded, predicted = edges_of(pair.coded), edges_of(pair.predicted)
            sides = coded, predicted, coded & predicted
            tallies.append([Counter(concept for _, concept, _ in side) for side in sides])
        instead: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        for each in (each for own in self._followed for each in own):
            if each.closest and each.closest.concept and not each.right[3]:
                instead[each.coded.concept][labels[each.closest.concept]] += 1
        found = []
        for concept, label in labels.items():
            ours, theirs, agreed = ([t[side][concept] for t in tallies] for side in range(3))
            sizes = [a + b for a, b in zip(ours, theirs, strict=True)]
            if any(sizes):
                f1 = rate(self._bootstrap.ratio([2 * n for n in agreed], sizes))
                other = next((name for name, _ in instead[concept].most_common(1)), None)
                found.append(ConceptFigures(label, sum(ours), sum(theirs), sum(agreed), f1, other))
        return sorted(found, key=lambda c: (2 * c.agreed - c.coded - c.predicted, c.concept))

    def _ratio(
        self, counts: Callable[[_Followed], bool], among: Callable[[_Followed], object]
    ) -> Resampled:
        chosen = [list(filter(among, own)) for own in self._followed]
        return self._bootstrap.ratio([sum(map(counts, own)) for own in chosen], [*map(len, chosen)])


def _share(ratio: Resampled) -> Share:
    count = round(ratio.value * ratio.items) if ratio.items else 0
    return Share(count, round(ratio.items), rate(ratio))
