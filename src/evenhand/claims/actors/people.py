"""The people in one article, and which of them a short form or a title stands for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from evenhand.claims.actors.affiliations import stated_organization
from evenhand.claims.actors.spelling import folded, tidy
from evenhand.claims.text.language import Language, words
from evenhand.claims.text.sentences import Span

_PARTICLES = words("van von de del della di da du le la al el bin ibn")
_NEAR = 600  # characters back to a name that a bare title can stand for
_OWNED_NOUN = re.compile(r" (?:(?!(?:ein|sein|ihr|dies|kein)e)[a-zäöüß]{3,}e[mnrs]? )?[A-ZÄÖÜ]")
_AFTER_VERB = re.compile(r"\b[a-zäöüß]{3,}te? $")
_DEFINITE = re.compile(r"\b(?i:de[mnrs]|die|the)\s+(?:\w+\s+)?$")
_RANK = re.compile(r"^(?:bundes|vize|landes|staats)|(?:in|e?n|e?r|e?s|e)$")
_GO_BETWEEN = re.compile(r"(?i:sprecher|spokes|anw[aä]lt|vertreter)")


@dataclass(frozen=True)
class _Mention:
    span: Span
    name: str
    parts: list[str]


class People:
    def __init__(self, text: str, names: Sequence[Span], language: Language) -> None:
        """`names` are the tagger's, in order."""
        self._text, self._language = text, language
        self._spans_of: dict[str, list[Span]] = {}
        names = [span for name in names if (span := _capitalised_part(text, name))]
        for start, end in names:
            self._spans_of.setdefault(tidy(text[start:end]).split(" ")[-1], []).append((start, end))
        spelled = ((span, self._nominative(tidy(text[slice(*span)]))) for span in names)
        self._mentions = [_Mention(span, name, folded(name)) for span, name in spelled]

    def full_name(self, span: Span) -> str | None:
        """The longest form of the name at `span`. None if it is no one's name."""
        name = self._nominative(tidy(self._text[slice(*span)]))
        parts = folded(name)
        is_short = " " not in name or name.split(" ")[0].lower() in _PARTICLES
        longer = [m for m in self._mentions if is_short and len(m.parts) > len(parts) > 0]
        # Some are known by their first word: "Ban" is Ban Ki-moon.
        found = [m for m in longer if m.parts[-len(parts) :] == parts] or [
            m for m in longer if m.parts[: len(parts)] == parts
        ]
        # One that holds another whole name has a title, or a neighbour, stuck to it.
        whole = {m.name for m in self._mentions if " " in m.name and m.name != name}
        clean = [m for m in found if not any(each in m.name for each in whole - {m.name})]
        if found:
            return _nearest(clean or found, span).name
        for mention in self._mentions:  # the tagger knew "Manfred", but took "Wolf" for a noun
            if " " not in mention.name and self._text.startswith(f" {name}", mention.span[1]):
                return f"{mention.name} {name}"
        return name if any(m.parts == parts for m in self._mentions) else None

    def holder(self, title: Span) -> str | None:
        """Who "die Kanzlerin" is: one named with that title, or else the last one named."""
        if beside := [m for m in self._mentions if m.span[0] == title[1] + 1]:
            return self.full_name(beside[0].span)
        stems = [_RANK.sub("", word) for word in folded(self._text[slice(*title)])]
        titled = [m for m in self._mentions if all(s in self._description(m.span) for s in stems)]
        before = self._text[max(0, title[0] - 40) : title[0]]
        # "Der Minister" takes up a name. "Der ungarische Minister" and "der Sprecher" are new.
        is_bare = " " not in self._text[slice(*title)] and not _GO_BETWEEN.search(" ".join(stems))
        if not titled and is_bare and _DEFINITE.search(before):
            titled = [m for m in self._mentions if 0 < title[0] - m.span[0] < _NEAR]
        if not titled or re.search(r"\b(?i:eine?[mnrs]?|an?)\s+$", before):
            return None
        return self.full_name(_nearest(titled, title).span)

    def organization(self, name: str) -> str | None:
        parts = folded(name)
        own = [m.span for m in self._mentions if m.parts in (parts, parts[-len(m.parts) :])]
        return stated_organization(self._text, own, self._language)

    def _description(self, span: Span) -> str:
        """The two words before a name, and the apposition after it."""
        start, end = span
        before = re.search(r"(?:[\w-]+,? +){0,2}$", self._text[max(0, start - 80) : start])
        after = re.match(r", [^,.]*", self._text[end : end + 80])
        return " ".join(folded(" ".join(each[0] for each in (before, after) if each)))

    def _nominative(self, name: str) -> str:
        """ "Merkels" is Merkel, but "Tsipras" is Tsipras."""
        last = name.split(" ")[-1]
        if self._language != "de" or not last.endswith("s") or last.endswith("ss"):
            return name
        owns_a_noun = [
            _OWNED_NOUN.match(self._text, end)
            and not _AFTER_VERB.search(self._text, max(0, start - 30), start)
            for start, end in self._spans_of.get(last, [])
        ]
        is_genitive = last[:-1] in self._spans_of or (owns_a_noun and all(owns_a_noun))
        return name[:-1] if is_genitive else name


def _capitalised_part(text: str, span: Span) -> Span | None:
    """The tagger errs on the side of too much, as in "der Mahrer"."""
    kept = [
        word
        for word in re.compile(r"\S+").finditer(text, *span)
        if not word[0].islower() or word[0] in _PARTICLES
    ]
    return (kept[0].start(), kept[-1].end()) if kept else None


def _nearest(mentions: Sequence[_Mention], span: Span) -> _Mention:
    """The last one before `span`, or else the first one after it."""
    earlier = [mention for mention in mentions if mention.span[0] <= span[0]]
    return earlier[-1] if earlier else mentions[0]
