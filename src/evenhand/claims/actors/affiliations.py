"""A person's organisation from the rest of the corpus, where their own article gives none."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime
from itertools import pairwise
from typing import TYPE_CHECKING

from evenhand.claims.actors.organizations import Organizations
from evenhand.claims.actors.spelling import folded
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.languages.states import GOVERNMENT, is_government
from evenhand.claims.schema import Article, Claim

if TYPE_CHECKING:
    from evenhand.claims.actors.aliases import Aliases

log = logging.getLogger(__name__)

INFERRED = "organization_from"  # a claim's variable, set where its article gave no organisation

Sighting = tuple[str, str]  # a day, or "" if unknown, and the organisation stated then
Name = tuple[str, ...]

_HALF_WEIGHT, _REACH = 180, 5 * 365  # days between two articles
_UNDATED = 730  # days that count as lying between them, where one has no date
_CLEAR = 0.6  # the share of the weight that an organisation needs
_WORD = re.compile(r"\w+")


def is_stated(claim: Claim) -> bool:
    """Tell whether the claim's own article, or a person, gave its actor an organisation."""
    is_inferred = INFERRED in (claim.variables or {})
    return bool(claim.organization) and claim.organization != claim.actor and not is_inferred


def _is_vague(name: str) -> bool:
    """Tell whether it is a government of no state in particular."""
    found = GOVERNMENT.fullmatch(name)
    return bool(found and not found.lastindex)


def _is_party(name: str) -> bool:
    return any(name.lower() in rules.parties for rules in RULES.values())


def _yields_to_party(name: str) -> bool:
    """Tell whether it is a government of parties. A Swiss minister speaks for the whole Council."""
    found = GOVERNMENT.fullmatch(name)
    return bool(found and not found["swiss"])


class Affiliations:
    """Whom the articles of a corpus say that people speak for, and when."""

    def __init__(
        self,
        articles: Callable[[], Iterable[Article]],
        coder: str | None = None,
        aliases: "Aliases | None" = None,
        by_rule: bool = False,
    ) -> None:
        """Read the corpus, twice if anyone lacks an organisation.

        Args:
            articles: Gives the articles anew at each call. Their order makes no difference.
            coder: The one coding to read and to complete. By default, all.
            aliases: A table that has been applied to the claims, and so must be to the texts.
            by_rule: Whether only rules gave the claims their organisations. A government that a
                person or a table gave is never replaced by a party.
        """
        self._coder, self._aliases = coder, aliases
        self._may_yield = _yields_to_party if by_rule else _is_vague
        self._seen: defaultdict[Name, Counter[Sighting]] = defaultdict(Counter)
        self._by_surname: defaultdict[str, set[Name]] = defaultdict(set)
        spellings: defaultdict[Name, set[str]] = defaultdict(set)
        lacking: set[Name] = set()
        for article in articles():
            for claim in self._claims(article):
                if claim.actor and claim.actor_kind in ("person", None):
                    name = self._name(claim.actor, article)
                    spellings[name].add(claim.actor)
                    lacking.update([name] if self._is_open(claim) else [])
        for name in spellings:
            if len(name) > 1:
                self._by_surname[name[-1]].add(name)
        wanted = set(filter(None, map(self._full, lacking)))
        by_last_word: defaultdict[str, set[str]] = defaultdict(set)
        for spelling in (each for name in wanted for each in spellings[name] if " " in each):
            by_last_word["".join(_WORD.findall(spelling)[-1:])].add(spelling)
        for article in articles() if wanted else ():
            for name, organization in self._stated_in(article, by_last_word).items():
                if name in wanted:
                    self._seen[name][_day(article), self._usual(organization, article)] += 1

    def completed(self, articles: Iterable[Article]) -> Iterator[Article]:
        """Yield the articles, with an organisation for each person of whom the corpus is clear."""
        count = 0
        for article in articles:
            found = {
                id(claim): organization
                for claim in self._claims(article)
                if self._is_open(claim) and (organization := self._organization(claim, article))
            }
            count += len(found)
            claims = [_with(c, found[id(c)]) if id(c) in found else c for c in article.claims or []]
            yield article.model_copy(update={"claims": claims}) if found else article
        if count:
            log.info(f"Claims given their speaker's organisation from other articles: {count:,}.")

    def _is_open(self, claim: Claim) -> bool:
        lacks_one = not claim.organization or self._may_yield(claim.organization)
        return bool(claim.actor) and claim.actor_kind == "person" and lacks_one

    def _claims(self, article: Article) -> Iterator[Claim]:
        return (c for coding, c in article.coded_claims() if self._coder in (None, coding.coder))

    def _name(self, actor: str, article: Article) -> Name:
        return tuple(folded(self._usual(actor, article)))

    def _usual(self, name: str, article: Article) -> str:
        return self._aliases.canonical(name, article.date) if self._aliases else name

    def _full(self, name: Name) -> Name | None:
        """Return the name, or for a surname the one full name that ends in it."""
        if len(name) != 1:
            return name
        fitting = self._by_surname.get(name[0], set())
        return next(iter(fitting)) if len(fitting) == 1 else None

    def _stated_in(self, article: Article, wanted: Mapping[str, set[str]]) -> dict[Name, str]:
        """Return each person's organisation in an article, also if they claim nothing there."""
        text, stated = article.text, {}
        if present := sorted(wanted.keys() & set(_WORD.findall(text))):
            organizations = Organizations(text, RULES[guess_language(text)])
            for spelling in (each for word in present for each in sorted(wanted[word])):
                pattern = r"\s+".join(map(re.escape, spelling.split()))
                spans = [
                    each.span() for each in re.finditer(rf"(?<![\w-]){pattern}(?![\w-])", text)
                ]
                if organization := organizations.of_person(spans):
                    stated[self._name(spelling, article)] = organization
        for claim in self._claims(article):
            if claim.actor and claim.organization and is_stated(claim):
                name = self._name(claim.actor, article)
                stated[self._full(name) or name] = claim.organization
        return stated

    def _organization(self, claim: Claim, article: Article) -> str | None:
        name = self._full(self._name(claim.actor or "", article))
        found = likeliest(self._seen.get(name, {}), _day(article)) if name else None
        if not (found and claim.organization):
            return found
        is_better = _is_party(found) or (_is_vague(claim.organization) and not _is_vague(found))
        return found if is_better else None


def _day(article: Article) -> str:
    return str(datetime.fromisoformat(article.date).date()) if article.date else ""


def _with(claim: Claim, organization: str) -> Claim:
    variables = (claim.variables or {}) | {INFERRED: "corpus"}
    return claim.model_copy(update={"organization": organization, "variables": variables})


def likeliest(seen: Mapping[Sighting, int], day: str) -> str | None:
    """Return the organisation on a day, by a vote in which nearer articles count for more."""
    votes: defaultdict[str, float] = defaultdict(float)
    for (then, organization), count in sorted(seen.items()):
        apart = _days_between(then, day) if then and day else _UNDATED
        if apart <= _REACH:
            votes[organization] += count / (1 + (apart / _HALF_WEIGHT) ** 2)
    # A minister stays a member of their party, and must not be split between the two in a network.
    precise = {name: vote for name, vote in votes.items() if not _is_vague(name)} or votes
    others = {name: vote for name, vote in precise.items() if not is_government(name)}
    is_partisan = any(map(_is_party, others)) and all(
        map(_yields_to_party, precise.keys() - others.keys())
    )
    for choice in (others, precise) if is_partisan else (precise, others):
        best = max(choice, key=choice.__getitem__, default=None)
        if best and choice[best] >= _CLEAR * sum(choice.values()):
            return best
    return None


def _days_between(one: str, other: str) -> int:
    return abs((date.fromisoformat(one) - date.fromisoformat(other)).days)


_FEWEST_DAYS = 2  # on which each job must be stated
_SHORTEST_CAREER = 60  # days from the first article on one job to the last on the next


def career(seen: Sequence[Sighting]) -> list[Sighting]:
    """Return each organisation with its first day, if one plainly followed another.

    Each must be stated on two days at least, and none again once the next has begun. One that is
    stated on a single day is a stray mention, and a government office is held beside a party.
    """
    days: defaultdict[str, list[str]] = defaultdict(list)
    for day, organization in sorted({each for each in seen if each[0]}):
        days[organization].append(day)
    jobs = [name for name, own in days.items() if len(own) >= _FEWEST_DAYS]
    if any(map(_is_party, jobs)):
        jobs = [name for name in jobs if not is_government(name)]
    for old, new in pairwise(jobs):
        is_brief = _days_between(days[old][0], days[new][-1]) < _SHORTEST_CAREER
        if days[old][-1] >= days[new][0] or is_brief:
            return []
    return [(days[name][0], name) for name in jobs] if len(jobs) > 1 else []
