"""The name of an organisation or group, from its mention in an article."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain

from evenhand.claims.actors.spelling import tidy
from evenhand.claims.languages.rules import CAPITAL, LanguageRules
from evenhand.claims.languages.states import is_government
from evenhand.claims.sentences import Span

_REACH = 120  # characters on either side of a name
_TAKEN_UP = 350  # characters back to the body that "sein Direktor" stands for
_MENTIONS = 30  # of one person, among which they are introduced
_BRACKETS = re.compile(r"(?:\s?[(\[][^()\[\]]{1,60}[)\]]){1,2}")
_PARTS = re.compile(r"[,;/]|(?<=^[A-Z])-|(?<=\.) (?=[A-Z])")
_OFFICE = re.compile(
    r", ((?:\w+\.? ){0,2}?[\w-]+)(?: (?:de[rs]|für|beim?|im|of|for|du?|de)\b| ?:|$)"
)
_IN_BRACKETS = re.compile(rf" \(({CAPITAL}\w*{CAPITAL}\w?)\)")
_ARENA = re.compile(r"^EU$|(?i:parli?ament|bundestag|(?:bundes|national|stände)rat|senat|congress)")
_NAME_BEFORE = re.compile(r"(?:[\w-]+ ){0,6}[A-ZÄÖÜ][\w-]+$")


def introduced(text: str, rules: LanguageRules) -> Iterator[tuple[str, Span]]:
    """Yield each abbreviation with the span of its long form. "Brandl (SPD)" is none."""
    for short in _IN_BRACKETS.finditer(text):
        end = short.start()
        if (start := rules.long_form(short[1], text, end)) is not None:
            yield short[1], (start, end)
            continue
        before = _NAME_BEFORE.search(text, max(0, end - 100), end)
        if not before:
            continue
        letters = re.compile(".*?".join(short[1]), re.IGNORECASE)
        starts = [
            word.start() for word in re.compile(r"(?<!\S)[A-ZÄÖÜ]").finditer(text, *before.span())
        ]
        fitting = [start for start in starts if letters.match(text, start, end)]
        if fitting and not _has_stray_word(text[fitting[-1] : end], short[1]):
            yield short[1], (fitting[-1], end)


def _has_stray_word(name: str, short: str) -> bool:
    """Tell whether a word's initial is missing from `short`, as Peter Brandl's B is from SPD."""
    return any(word[0].isupper() and word[0] not in short.upper() for word in name.split())


@cache
def _patterns(rules: LanguageRules) -> list[re.Pattern[str]]:
    return list(map(re.compile, rules.affiliations))


def _without_suffix(name: str, rules: LanguageRules) -> str:
    return rules.affiliation_suffix.sub("", name) if rules.affiliation_suffix else name


class Organizations:
    """The organisations of one article. What takes a pass over its text is done once."""

    def __init__(self, text: str, rules: LanguageRules) -> None:
        self._text, self._rules = text, rules

    def name(self, span: Span) -> str:
        rules = self._rules
        name = rules.around_organization.sub("", tidy(self._text[slice(*span)]))
        if party := rules.parties.get(_without_suffix(name, rules).lower()):
            return party
        if long_form := self._long_forms.get(name):
            span, name = long_form, tidy(self._text[slice(*long_form)])
        return rules.organization_name(name, self._text, span[0])

    def of_person(self, mentions: Sequence[Span]) -> str | None:
        """Return the organisation that the words around any mention of one person give."""
        mentions = mentions[:_MENTIONS]
        found = chain(
            (self._in_brackets(end) for _, end in mentions),
            (self._stated(each, span) for each in _patterns(self._rules) for span in mentions),
            (self._implied(self._before(start)) for start, _ in mentions),
            (self._in_apposition(end) for _, end in mentions),
            (self._named_earlier(start) for start, _ in mentions),
        )
        return next(filter(None, found), None)

    def of_speaker(self, name: Span) -> str | None:
        """Return the party or office in a heading such as "Anna Brandl (Talau) (SPD):"."""
        office = _OFFICE.match(self._text, name[1])
        return self.of_person([name]) or (self._implied(f"{office[1]} ") if office else None)

    def of_title(self, title: Span) -> str | None:
        """Return whom someone speaks for who has no name but "ein Sprecher des Verbands"."""
        # The patterns need a name, so the title becomes an apposition to one, or precedes it.
        apposition = Organizations(f"X, {self._text[title[0] : title[1] + _REACH]}", self._rules)
        return apposition.of_person([(0, 1)]) or self.of_person([(title[1] + 1, title[1] + 1)])

    def of_author(self, name: str) -> str | None:
        """Return the organisation from a closing line such as "Die Autorin leitet den Verein"."""
        either = rf"{re.escape(name)}|{self._rules.genres.the_author.pattern}"
        found = re.compile(either).finditer(self._text)
        return self.of_person([each.span() for each in found])

    def _before(self, start: int) -> str:
        return self._text[max(0, start - _REACH) : start].replace("\n", " ")

    def _implied(self, title: str) -> str | None:
        is_past = self._rules.former.search(title)
        office = self._rules.public_office(title, self._text)
        return None if is_past and office not in self._rules.parties.values() else office

    def _in_apposition(self, end: int) -> str | None:
        """Read "X, the prime minister of Iraq"."""
        found = self._rules.apposition and self._rules.apposition.match(
            self._text, end, end + _REACH
        )
        return self._implied(f"{found[1]} ") if found else None

    def _named_earlier(self, start: int) -> str | None:
        """Read "Der Verband ist dagegen. Das sei zu teuer, sagte Direktorin X"."""
        rules, title = self._rules, self._before(start)
        if not (post := rules.bare_post and rules.bare_post.search(title)):
            return None
        end = start - len(post[0])
        kinds = [rules.nouns.party, *[rules.nouns.organization] * (not post["party"])]
        named = [
            m for each in kinds for m in each.finditer(self._text, max(0, end - _TAKEN_UP), end)
        ]
        names = [self.name(m.span()) for m in named if not rules.is_place(m[0])]
        # A government or a parliament is what such a person speaks about.
        bodies = {
            name
            for name in names
            if rules.is_employer(name, "") and not (is_government(name) or _ARENA.search(name))
        }
        return bodies.pop() if len(bodies) == 1 and not rules.former.search(title) else None

    def _in_brackets(self, end: int) -> str | None:
        """Read "(SPD)", "(fdp., Zürich)", "(BE/SP)" and "(Talau) (Grüne)"."""
        rules, found = self._rules, _BRACKETS.match(self._text, end)
        if not found:
            return None
        brackets = re.findall(r"[^()\[\]]*\w[^()\[\]]*", " ".join(found[0].split()))
        parts = [p.strip(" .") for each in brackets[::-1] for p in _PARTS.split(each)]
        if party := next(
            filter(None, (rules.parties.get(p.lower()) for p in brackets + parts)), ""
        ):
            return party
        for part in parts:
            if re.fullmatch(r"[a-z]{2,4}", part) and f"{part}." in found[0]:
                return part.upper()  # as the Neue Zürcher Zeitung writes a party
            is_name = rules.organization_words.fullmatch(part) and not rules.is_place(part)
            if is_name and rules.is_employer(part, "") and not rules.nouns.title.search(part):
                start = self._text.find(part, end, found.end())
                return self.name((start, start + len(part))) if start > 0 else part
        return None

    def _stated(self, pattern: re.Pattern[str], span: Span) -> str | None:
        text, rules, (start, end) = self._text, self._rules, span
        if pattern.pattern.endswith("$"):
            found = pattern.search(text, max(0, start - _REACH), start)
        else:
            found = pattern.match(text, end, end + _REACH)
        if not found:
            return None
        first, words = found.start("org"), _without_suffix(found["org"], rules)
        name = self.name((first, first + len(words)))
        if name.lower() in rules.parties:
            return name
        if rules.is_place(words):
            return None
        is_past = rules.former.search(text, max(0, found.start() - 30), first)
        return name if not is_past and rules.is_employer(name, self._before(start)) else None

    @cached_property
    def _long_forms(self) -> dict[str, Span]:
        return dict(introduced(self._text, self._rules))
