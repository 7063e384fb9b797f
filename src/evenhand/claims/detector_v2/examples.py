"""What the detector learns from: labelled passages, varied so that only the claim gives it away.

Left alone, a model learns that famous organisations, political topics and other claims nearby mean
a claim. It then overlooks the rarely quoted, who have none of these.
"""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from evenhand.claims.actors.floor import turns
from evenhand.claims.detector_v2.heads import AFTER, BEFORE
from evenhand.claims.detector_v2.pieces import Role, pieces_of
from evenhand.claims.gold import Band, CodedArticle, all_claims, count_actors
from evenhand.claims.languages import RULES, Language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.metrics import Scores
from evenhand.claims.schema import Claim, Kind, Polarity
from evenhand.claims.sentences import Span
from evenhand.claims.tokenizer import Vocabulary, Window

_PASSAGE_LENGTHS = range(3, 10)  # sentences
_CLAIMLESS = 0.6  # passages without a claim for each with one, in an epoch
_HARD_NON_CLAIMS = 1.3  # for each claim, in an epoch of the second stage
_SWAPPED, _PREFIXED = 0.3, 0.05  # of the organisations, and of the sentences
_RARE_WEIGHT, _LONE_WEIGHT = 1.4, 1.6
LONE_SHARE = 0.15  # of an article's sentences; where fewer are claims, they are lone ones
_LONG_WORD = re.compile(r"[^\W\d_]{7,}")


class Token(NamedTuple):
    id: int
    role: Role = Role.WORD
    mention: Span | None = None  # of the actor that it helps to name


class Stance(NamedTuple):
    mention: Span | None
    kind: Kind | None
    polarity: Polarity | None


@dataclass(frozen=True)
class Example:
    """A piece of a sentence, with its labels."""

    tokens: Sequence[Token]
    is_claim: bool | None  # unknown in a partly coded article
    stances: Sequence[Stance] = ()
    weight: float = 1.0
    sentence: int = 0  # its number in the article

    @property
    def ids(self) -> Window:
        return tuple(each.id for each in self.tokens)

    def tokens_of(self, mention: Span | None) -> list[int]:
        return [n for n, each in enumerate(self.tokens) if mention and each.mention == mention]


@dataclass(frozen=True)
class Labelled:
    """An article's examples, or a passage's."""

    language: Language
    examples: Sequence[Example]

    @property
    def has_claims(self) -> bool:
        return any(each.is_claim for each in self.examples)


def labelled_articles(
    articles: Sequence[CodedArticle], vocabulary: Vocabulary, masker_for: Callable[[str], Masker]
) -> Iterator[Labelled]:
    counts = count_actors(all_claims(articles))
    for article in articles:
        masker = masker_for(article.text)
        yield Labelled(masker.language, list(_examples(article, counts, vocabulary, masker)))


def _examples(
    article: CodedArticle, counts: Counter[str], vocabulary: Vocabulary, masker: Masker
) -> Iterator[Example]:
    # A speaker's heading is found by rule, and says nothing about running text.
    is_transcript = bool(turns(article.text, RULES[masker.language]))
    stances, rare = defaultdict[int, list[Stance]](list), set[int]()
    for claim, numbers in zip(article.claims, article.sentences_of_claims, strict=True):
        for number in numbers.tolist():
            mention = None if is_transcript else _mention(claim, article, number)
            stances[number].append(Stance(mention, claim.actor_kind, claim.polarity))
            if claim.actor and Band.of(counts[claim.actor]) is Band.LOW:
                rare.add(number)
    mentions = {each.mention for own in stances.values() for each in own}
    lone = _LONE_WEIGHT if article.complete and article.is_claim.mean() < LONE_SHARE else 1.0
    for piece in pieces_of(article.text, article.sentences, vocabulary, masker):
        start, end = article.sentences[piece.sentence]
        here = sorted(each for each in mentions if each and each[0] < end and start < each[1])
        named = {token: each for each in here for token in piece.tokens_in(each)}
        pairs = enumerate(zip(piece.ids, piece.roles, strict=True))
        tokens = [Token(each, role, named.get(n)) for n, (each, role) in pairs]
        if own := stances[piece.sentence]:
            weight = lone * (_RARE_WEIGHT if piece.sentence in rare else 1)
            yield Example(tokens, True, own, weight, piece.sentence)
        else:
            yield Example(tokens, False if article.complete else None, sentence=piece.sentence)


def _mention(claim: Claim, article: CodedArticle, number: int) -> Span | None:
    """Return the actor's span. Most tools store none, so the name's nearest mention stands in."""
    if claim.actor_span or not claim.actor:
        return claim.actor_span
    name = re.escape(claim.actor)
    if claim.actor_kind == "person":
        name += "|" + re.escape(claim.actor.split(",")[0].rpartition(" ")[2] or claim.actor)
    pattern = re.compile(rf"(?<!\w)(?:{name})s?(?!\w)")
    before = article.sentences[max(0, number - BEFORE) : number + 1]
    for sentence in [*reversed(before), *article.sentences[number + 1 : number + 1 + AFTER]]:
        if found := pattern.search(article.text, *sentence):
            return found.span()
    return None


def topics(
    articles: Sequence[CodedArticle], languages: Sequence[Language], vocabulary: Vocabulary
) -> dict[Language, list[Window]]:
    """Return headings such as "Mindestlohn:", made of the words that claims are about."""
    generator, found = random.Random(0), defaultdict[Language, list[Window]](list)
    for article, language in zip(articles, languages, strict=True):
        for claim in article.claims:
            words = _LONG_WORD.findall(article.text, claim.start, claim.end)
            nouns = [each for each in words if each.istitle() and each not in (claim.actor or "")]
            if chosen := (nouns if language == "de" else words):
                heading = ", ".join(generator.choices(chosen, k=generator.randint(1, 2))) + ":"
                ids = vocabulary.tokenizer.encode(heading, add_special_tokens=False).ids
                found[language].append(tuple(ids))
    return found


class Variation:
    """Cuts articles into passages, anew for each epoch, and varies what should not matter."""

    def __init__(
        self, articles: Sequence[Labelled], topics: dict[Language, list[Window]], window: int
    ) -> None:
        self._articles, self._topics, self._window = articles, topics, window
        names = defaultdict[tuple[Language, Kind], set[Window]](set)
        for article in articles:
            for name, kind in _organizations(article.examples).items():
                names[article.language, kind].add(name)
        self._names = {key: sorted(own) for key, own in names.items()}  # each once: most are rare

    def epoch(self, generator: random.Random, with_non_claims: bool) -> list[Sequence[Example]]:
        claiming, claimless, loose = list[Labelled](), list[tuple[float, Labelled]](), []
        for article in self._articles:
            is_loose = len(article.examples) == 1 and article.has_claims
            for passage in _cut(article, generator):
                if is_loose and with_non_claims:
                    loose.append(passage)
                elif passage.has_claims:
                    claiming.append(passage)
                elif with_non_claims and passage.examples[0].is_claim is not None:
                    # Those near claims are the hard ones, and are drawn first.
                    claimless.append((generator.random() / (1 + 2 * article.has_claims), passage))
        claimless.sort(key=lambda pair: pair[0])
        drawn = [each for _, each in claimless[: 1 + int(_CLAIMLESS * len(claiming + loose))]]
        generator.shuffle(drawn)
        passages = claiming + _planted(loose, drawn, generator)
        generator.shuffle(passages)
        return [self._varied(each, generator) for each in passages]

    def hardest(self, generator: random.Random, scores: Scores) -> list[Example]:
        """Return an epoch of the second stage: the claims, and what the first took for such."""
        claims, others = list[Example](), list[tuple[float, Example]]()
        for article, own in zip(self._articles, scores, strict=True):
            for passage in _cut(article, generator):
                for each in self._varied(passage, generator):
                    if each.is_claim:
                        claims.append(each)
                    elif each.is_claim is not None:
                        others.append((generator.expovariate(own[each.sentence] + 1e-9), each))
        others.sort(key=lambda pair: pair[0])
        drawn = claims + [each for _, each in others[: int(_HARD_NON_CLAIMS * len(claims))]]
        generator.shuffle(drawn)
        return drawn

    def _varied(self, passage: Labelled, generator: random.Random) -> Sequence[Example]:
        examples = passage.examples
        for name, kind in _organizations(examples).items():
            others = self._names.get((passage.language, kind))
            if others and generator.random() < _SWAPPED:
                other = generator.choice(others)
                examples = [_swapped(each, name, other) for each in examples]
        if headings := self._topics.get(passage.language):
            examples = [
                _prefixed(each, generator.choice(headings))
                if generator.random() < _PREFIXED
                else each
                for each in examples
            ]
        pairs = zip(examples, passage.examples, strict=True)
        return [new if len(new.tokens) <= self._window else old for new, old in pairs]


def _cut(article: Labelled, generator: random.Random) -> Iterator[Labelled]:
    start = 0
    while start < len(article.examples):
        end = start + generator.choice(_PASSAGE_LENGTHS)
        yield Labelled(article.language, article.examples[start:end])
        start = end


def _planted(
    loose: Sequence[Labelled], hosts: Sequence[Labelled], generator: random.Random
) -> list[Labelled]:
    """Put claims that come without their article among non-claims, or being alone would tell."""
    waiting = defaultdict[Language, list[Labelled]](list)
    for each in loose:
        waiting[each.language].append(each)
    passages = []
    for host in hosts:
        # The host's mentions are of claims outside it, and their spans might be the guest's.
        examples = [
            replace(each, tokens=[Token(*token[:2]) for token in each.tokens])
            for each in host.examples
        ]
        if guests := waiting[host.language]:
            examples.insert(generator.randint(0, len(examples)), guests.pop().examples[0])
        passages.append(Labelled(host.language, examples))
    return passages + [each for own in waiting.values() for each in own]


def _organizations(examples: Sequence[Example]) -> dict[Window, Kind]:
    kinds = {s.mention: s.kind for each in examples for s in each.stances if s.kind != "person"}
    found: dict[Window, Kind] = {}
    for example in examples:
        for mention in dict.fromkeys(each.mention for each in example.tokens):
            if mention and (kind := kinds.get(mention)):
                found[tuple(example.tokens[n].id for n in example.tokens_of(mention))] = kind
    return found


def _swapped(example: Example, name: Window, other: Window) -> Example:
    ids, tokens, at = example.ids, list[Token](), 0
    while at < len(ids):
        if ids[at : at + len(name)] == name:
            tokens += [Token(each, Role.WORD, example.tokens[at].mention) for each in other]
            at += len(name)
        else:
            tokens.append(example.tokens[at])
            at += 1
    return replace(example, tokens=tokens)


def _prefixed(example: Example, heading: Window) -> Example:
    return replace(example, tokens=[example.tokens[0], *map(Token, heading), *example.tokens[1:]])
