"""Whose statements count, where an article has been coded more than once."""

from collections import defaultdict
from collections.abc import Sequence

from evenhand.claims.corpora.articles import Claim, Coding
from evenhand.claims.networks.settings import Settings

Claims = Sequence[tuple[Coding, Claim]]


def counted(codings: Sequence[Coding], claims: Claims, settings: Settings) -> list[bool]:
    """For each claim of an article, whether it counts."""
    if named := settings.coders:
        counts = [coding.coder in named or claim.coder in named for coding, claim in claims]
    elif len(codings) > 1:
        counts = _most_trusted(codings, claims)
    else:
        counts = [True] * len(claims)
    is_shared = sum(len(coding.names) for coding in codings) > 1
    return _without_echoes(claims, counts) if is_shared and not settings.dna_compatible else counts


def _most_trusted(codings: Sequence[Coding], claims: Claims) -> list[bool]:
    """Each coding in order of trust adds the passages that none before it has marked."""
    counts = [False] * len(claims)
    for trusted in _by_trust(codings):
        marked = [claim for (_, claim), taken in zip(claims, counts, strict=True) if taken]
        for index, (coding, claim) in enumerate(claims):
            if coding.coder == trusted.coder:
                counts[index] = not any(_overlap(claim, other) for other in marked)
    return counts


def _by_trust(codings: Sequence[Coding]) -> list[Coding]:
    """People first. The latest model fills in, unless a person has coded the whole article."""
    complete = [each for each in codings if each.kind == "reference" and each.complete]
    partial = [each for each in codings if each.kind == "reference" and not each.complete]
    models = [each for each in codings if each.kind == "predicted"]
    return complete[:1] + partial if complete else partial + models[-1:]


def _without_echoes(claims: Claims, counts: list[bool]) -> list[bool]:
    """Where two coders found the same statement in a passage, it counts once, and as a person's."""
    counts = counts.copy()
    heard: defaultdict[object, list[tuple[str, Claim]]] = defaultdict(list)
    for index in sorted(range(len(claims)), key=lambda n: claims[n][0].kind == "predicted"):
        coding, claim = claims[index]
        coder = claim.coder or coding.coder
        same = heard[claim.actor, frozenset(claim.categories or []), claim.polarity]
        counts[index] &= not any(by != coder and _overlap(claim, other) for by, other in same)
        if counts[index]:
            same.append((coder, claim))
    return counts


def _overlap(one: Claim, other: Claim) -> bool:
    return one.start < other.end and other.start < one.end
