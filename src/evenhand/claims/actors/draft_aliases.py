"""Draft the table of aliases and affiliations from the names in a corpus."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta

from evenhand.claims.actors.affiliations import Sighting, career, is_stated
from evenhand.claims.actors.aliases import COLUMNS
from evenhand.claims.actors.organizations import introduced
from evenhand.claims.actors.spelling import folded, stems
from evenhand.claims.corpus import describe
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.schema import Article
from evenhand.errors import EvenhandError


def draft_actors(corpus: Iterable[Article]) -> list[Sequence[object]]:
    """Return a header and rows: the most quoted actors first, each followed by its aliases."""
    claims: Counter[str] = Counter()
    kinds: defaultdict[str, Counter[str]] = defaultdict(Counter)
    sightings: defaultdict[str, Counter[Sighting]] = defaultdict(Counter)
    long_forms: defaultdict[str, set[tuple[str, ...]]] = defaultdict(set)
    for article in corpus:
        for short, span in introduced(article.text, RULES[guess_language(article.text)]):
            long_forms[short].add(tuple(stems(article.text[slice(*span)])))
        stated_here = set()  # an article is one witness, however many claims it has
        for claim in article.claims or []:
            if claim.actor:
                claims[claim.actor] += 1
                kinds[claim.actor].update(filter(None, [claim.actor_kind]))
            if claim.actor and claim.organization and claim.organization != claim.actor:
                kinds[claim.organization]["organization"] += 1
            if claim.actor and claim.organization and is_stated(claim):
                stated_here.add((claim.actor, claim.organization))
        for person, organization in sorted(stated_here):
            sightings[person][(article.date or "")[:10], organization] += 1
    if not claims:
        raise EvenhandError(
            f"{describe(corpus)}: no claim has an actor. Run `evenhand claims detect` first."
        )
    kind = {name: max(own, key=own.__getitem__, default="") for name, own in kinds.items()}
    names = sorted(
        kind, key=lambda name: (-claims[name], -kinds[name].total(), name.isupper(), name)
    )
    actor = _merged_people([n for n in names if kind[n] == "person"])
    actor |= _merged_others([n for n in names if kind[n] != "person"], long_forms)
    aliases: defaultdict[str, list[str]] = defaultdict(list)
    for name in names:
        aliases[actor[name]].append(name)

    rows: list[Sequence[object]] = [(*COLUMNS, "claims", "stated")]
    for name, own in sorted(
        aliases.items(), key=lambda each: -sum(map(claims.__getitem__, each[1]))
    ):
        seen = [(day, actor[org]) for alias in own for day, org in sightings[alias].elements()]
        stated = ", ".join(f"{org} ({n})" for org, n in Counter(o for _, o in seen).most_common())
        first, *later = _affiliations(seen)
        rows.append((name, name, kind[name], *first, claims[name], stated))
        rows += [(name, name, kind[name], *each, None, None) for each in later]
        rows += [(alias, name, *[None] * 4, claims[alias], None) for alias in own if alias != name]
    return rows


def _merged_people(names: Sequence[str]) -> dict[str, str]:
    """Map each name to its fullest form. A short form joins one only if it fits no second."""
    spelling: dict[tuple[str, ...], str] = {}
    by_surname: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
    for name in names:
        if (parts := _name_parts(name)) not in spelling:
            spelling[parts] = name
            by_surname[parts[-1]].append(parts)

    def fullest(parts: tuple[str, ...]) -> tuple[str, ...]:
        genitive = (*parts[:-1], parts[-1].removesuffix("s"))
        for form in (parts, genitive):
            fitting = [f for f in by_surname[form[-1]] if f != parts and _shortens(form, f)]
            ends = [f for f in fitting if not any(f != g and _shortens(f, g) for g in fitting)]
            if fitting:
                return ends[0] if len(ends) == 1 else parts
            if len(parts) > 1:  # Anna Peters is not Anna Peter
                break
        return parts

    return {name: spelling[fullest(_name_parts(name))] for name in names}


def _name_parts(name: str) -> tuple[str, ...]:
    surname, _, given = name.partition(",")
    return tuple(p for p in folded(f"{given} {surname}") if p not in ("dr", "prof")) or (name,)


def _shortens(short: tuple[str, ...], full: tuple[str, ...]) -> bool:
    """Tell whether each word of `short` is in `full`, in order, whole or as its initial."""
    rest = iter(full)
    return all(any(word in (each, each[0]) for each in rest) for word in short)


def _merged_others(
    names: Sequence[str], long_forms: Mapping[str, set[tuple[str, ...]]]
) -> dict[str, str]:
    """Map inflected forms and abbreviations to the most frequent of them."""
    spelling: dict[tuple[str, ...], str] = {}
    merged = {}
    for name in names:
        forms = long_forms.get(name, set())
        party = next(filter(None, (r.synonyms.get(name.lower()) for r in RULES.values())), name)
        key = next(iter(forms)) if len(forms) == 1 else tuple(stems(party)) or (name,)
        merged[name] = spelling.setdefault(key, name)
    return merged


def _affiliations(seen: Sequence[Sighting]) -> Iterator[tuple[str | None, str | None, str | None]]:
    """Yield dated rows where one organisation followed another for good, else the most stated."""
    if not (jobs := career(seen)):
        witnesses = [*{each for each in seen if each[0]}, *(each for each in seen if not each[0])]
        counts = Counter(organization for _, organization in witnesses)
        yield max(sorted(counts), key=counts.__getitem__, default=None), None, None
        return
    changes = [date.fromisoformat(day) for day, _ in jobs[1:]]
    starts = [None, *map(str, changes)]
    ends = [*(str(day - timedelta(1)) for day in changes), None]
    yield from zip((organization for _, organization in jobs), starts, ends, strict=True)
