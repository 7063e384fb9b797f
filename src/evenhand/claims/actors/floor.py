"""Who holds the floor: in a record or an interview by turns, in a speech or an op-ed throughout."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from evenhand.claims.actors.layout import Layout
from evenhand.claims.actors.people import People
from evenhand.claims.languages.rules import PERSON, LanguageRules, words
from evenhand.claims.schema import Article
from evenhand.claims.sentences import Span

_HEAD, _FOOT = 6, 3  # paragraphs in which a text says what it is, and whose
_LONGEST_HEADING, _LONGEST_QUESTION = 200, 600  # characters
_PERSON = re.compile(PERSON)
_CREDITS = words("foto bild grafik quelle photo image source crédit")
_SIGNATURE = re.compile(r"(?: \([^()]*\))?(?:,.*[^.]|,[^,]*| (?:ist?|est) .*)?")  # after the name
_ARTICLE, _DEGREES = (
    re.compile(r"the |der |dem |l[ae] |l['’]"),
    re.compile(r"(?:(?:Prof|Dr|Mag)\.? )+"),
)


@dataclass(frozen=True)
class Header:
    """What the corpus knows of an article beside its text."""

    author: str | None = None
    title: str | None = None
    section: str | None = None
    speaker: str | None = None  # of a speech, as a record's heading names them

    @classmethod
    def of(cls, article: Article) -> "Header":
        extra = article.model_extra or {}
        name, party, role = (extra.get(key) for key in ("speaker", "party", "role"))
        name = name or (article.author if party else None)
        about = f" ({party})" if party else f", {role}" if role else ""
        speaker = name + about if isinstance(name, str) else None
        return cls(article.author, article.title, article.section, speaker)


@dataclass(frozen=True)
class Speaker:
    """Someone who is named in a `heading`: the article's text, its title or its author's field."""

    heading: str
    span: Span

    @property
    def name(self) -> str:
        return self.heading[slice(*self.span)]


def turns(text: str, rules: LanguageRules) -> list[re.Match[str]]:
    """Return the headings that give the floor to someone. Most articles have none."""
    for pattern, fewest in rules.speaker_headings:
        found = [each for each in pattern.finditer(text) if _is_a_name(each["name"], rules)]
        # In a conversation someone speaks twice; in a list such as "Foto: …" nobody does.
        repeats = sum(n for n in Counter(each["name"] for each in found).values() if n > 1)
        if len(found) >= fewest and (fewest < 4 or repeats >= fewest):
            return found
        people = [each for each in found if " " in each["name"] or each.groupdict().get("party")]
        is_marked = fewest <= 4 and people and rules.genres.note.search(text)
        if is_marked or any(map(_heads_a_speech, people)):
            return people
    return []


def _is_a_name(name: str, rules: LanguageRules) -> bool:
    first = name.split(" ")[0].lower()
    return first not in _CREDITS and not (" " in name and rules.is_function_word(first))


def _heads_a_speech(heading: re.Match[str]) -> bool:
    """Tell whether "Anna Brandl (SPD):" has a line to itself, or opens the text unquoted."""
    parts = heading.groupdict()
    if not (parts.get("party") or (parts.get("office") and not heading.start())):
        return False
    following = heading.string[heading.end() : heading.end() + 20].lstrip()[:1]
    return (heading[0][-1] in "\r\n" or not heading.start()) and following not in '"„“«»'


def _after(pattern: re.Pattern[str], text: str, start: int) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


class Floor:
    def __init__(self, layout: Layout, people: People, header: Header) -> None:
        self._layout, self._people, self._header = layout, people, header
        self._text, self._rules, self._genres = layout.text, layout.rules, layout.rules.genres
        self._turns = turns(layout.text, layout.rules)

    def holder(self, number: int) -> Speaker | None:
        """Return who speaks at a sentence. Nobody does in a news report."""
        if self.is_question(number):
            return None
        if turn := self._turn(number):
            is_answer = self._genres.answer_heading.fullmatch(turn["name"])
            return self._guest if is_answer else Speaker(self._text, turn.span("name"))
        if self._questions and self._guest:
            has_begun = number > min(self._questions)
            return self._guest if has_begun or self._layout.quotations_in(number) else None
        return None if self._turns else self.author

    def is_question(self, number: int) -> bool:
        """Tell whether an interviewer speaks."""
        if turn := self._turn(number):
            # A paper that interviews someone writes its own name in capitals.
            is_paper = turn["name"].isupper() and " " not in turn["name"]
            is_paper = is_paper and turn["name"] in self._askers
            return bool(is_paper or self._genres.question_heading.fullmatch(turn["name"]))
        return number in self._questions and bool(self._guest)

    def is_heading(self, number: int) -> bool:
        """Tell whether a sentence only says who speaks or writes."""
        start, end = self._layout.sentences[number]
        if (turn := self._turn(number)) and turn.start() <= start and end <= turn.end():
            return True
        author = None if self._turns else self.author
        if not author:
            return False
        is_byline = author.heading is self._text and start <= author.span[0] < end
        is_label = self._genres.opinion.fullmatch(self._text, start, end)
        return bool(is_byline or is_label or number in self._closing_lines)

    def introduces_guest(self, number: int) -> bool:
        """Tell whether a sentence is as "Anna Brandl über den Verkehr" above an interview."""
        if not self._questions or not self._guest or number >= min(self._questions):
            return False
        return bool(self._genres.standfirst.search(self._layout.sentence(number)))

    def _turn(self, number: int) -> re.Match[str] | None:
        end = self._layout.sentences[number][1] - 1
        at = bisect_right(self._turns, end, key=lambda turn: turn.start())
        return self._turns[at - 1] if at else None

    @cached_property
    def _askers(self) -> set[str]:
        """Those whose turns mostly end in a question."""
        ends = [*(turn.start() for turn in self._turns[1:]), len(self._text)]
        balance: Counter[str] = Counter()
        for turn, end in zip(self._turns, ends, strict=True):
            balance[turn["name"]] += 1 if self._text[turn.end() : end].rstrip()[-1:] == "?" else -1
        return {name for name, count in balance.items() if count >= 0}

    def _span(self, paragraph: range) -> Span:
        return self._layout.sentences[paragraph[0]][0], self._layout.sentences[paragraph[-1]][1]

    def _lines(self, paragraphs: list[range]) -> list[Span]:
        return [s for s in map(self._span, paragraphs) if s[1] - s[0] < _LONGEST_HEADING]

    @cached_property
    def _questions(self) -> set[int]:
        """The interviewer's sentences, where no heading marks them."""
        layout, genres, header = self._layout, self._genres, self._header
        if self._turns or "?" not in self._text:
            return set()
        asked: list[range] = []
        addressed = 0
        for paragraph in layout.paragraphs[:-1]:
            start, end = self._span(paragraph)
            own = self._text[start:end]
            is_answer = asked and asked[-1].stop == paragraph.start
            if is_answer or end - start > _LONGEST_QUESTION or layout.quotations_in(paragraph[-1]):
                continue
            to_guest = 2 if genres.address.search(own) else int(bool(genres.you.search(own)))
            is_prompt = to_guest and not self._rules.first_person.search(own)
            is_headline = not paragraph.start and not to_guest
            if (own.endswith("?") and not is_headline) or (asked and is_prompt):
                asked.append(paragraph)
                addressed += to_guest * own.endswith("?")
        if not asked or any(layout.says(genres.salutation, n) for n in range(asked[0].start)):
            return set()
        head = self._text[: min(self._span(asked[0])[0], 1000)]
        is_called_so = genres.interview.search(f"{header.title} {header.section} {head}")
        answers = [
            paragraph.stop for paragraph in asked if not layout.quotations_in(paragraph.stop)
        ]
        is_interview = answers and (addressed >= 2 or is_called_so) and not self._is_opinion
        return {number for paragraph in asked for number in paragraph} if is_interview else set()

    @cached_property
    def _guest(self) -> Speaker | None:
        """The one whom the questions address, or else the one whom the opening names most."""
        text, sentences = self._text, self._layout.sentences
        for number in sorted(self._questions):
            if found := self._genres.address.search(self._layout.sentence(number)):
                start = sentences[number][0]
                return Speaker(text, (start + found.start("name"), start + found.end("name")))
        end = self._turns[0].start() if self._turns else sentences[min(self._questions)][0]
        opening = f"{self._header.title} {self._header.section} {text[:end]}"
        if self._turns and not (
            self._genres.interview.search(opening) or self._genres.you.search(text)
        ):
            return None  # a paper answers its own questions
        named: dict[str, list[Span]] = {}
        for start, stop in self._people.named_in((0, end)) or self._people.named_in((0, len(text))):
            line = text[max(0, start - 40) : start].rpartition("\n")[2]
            name = self._people.full_name((start, stop)) or ""
            if not self._genres.interviewer.search(line) and name != self._header.author:
                named.setdefault(name, []).append((start, stop))
        # A guest does not speak of themselves by name.
        later = {self._people.full_name(span) for span in self._people.named_in((end, len(text)))}
        best = max(named, key=lambda name: (name not in later, len(named[name])), default=None)
        return None if best is None else Speaker(text, named[best][0])

    @cached_property
    def author(self) -> Speaker | None:
        """The author of a speech or an opinion piece. A reporter claims nothing."""
        if self._header.speaker:
            return self._name_at(self._header.speaker, 0)
        field = self._header.author
        listed = self._name_at(field, _after(self._genres.byline, field, 0)) if field else None
        is_personal = self._is_personal
        if is_personal and (speaker := next(self._named_as_speaker(), None)):
            return speaker
        writer = self._byline or listed or self._signed
        if not writer:
            return None
        if self._is_opinion or self._is_addressed or self._has_closing_line(writer):
            return writer
        party = re.match(r" [(\[]([^()]+)[)\]]", writer.heading[writer.span[1] :][:60])
        if party and party[1].lower() in self._rules.parties and writer is listed:
            return writer
        is_credited = self._byline or listed
        return writer if is_credited and is_personal and not self._reports else None

    def _name_at(self, heading: str, start: int) -> Speaker | None:
        """Return the person or organisation that is named from `start` on, after any titles."""
        nouns = self._rules.nouns
        end = min(start + _LONGEST_HEADING, heading.find("\n", start) % (len(heading) + 1))
        start = _after(_ARTICLE, heading, start)
        named = self._people.named_in((start, end)) if heading is self._text else []
        if named and named[0][0] - start < 80 and " " in heading[slice(*named[0])]:
            return Speaker(heading, named[0])
        while title := nouns.title.match(heading, start, end):
            link = nouns.title_to_name.match(heading, title.end(), end)
            if not link or not _PERSON.match(heading, link.end(), end):
                break
            start = link.end()
        start = _after(_DEGREES, heading, start)
        found = self._rules.organization_words.match(heading, start, end)
        if not (found and self._rules.is_body(found[0])):
            found = _PERSON.match(heading, start, end)
        return Speaker(heading, (start, start + len(found[0].rstrip(".")))) if found else None

    def _named_as_speaker(self) -> Iterator[Speaker]:
        """Yield the X of "Rede von X", at the top of the text or in its title."""
        title = self._header.title or ""
        lines = [(self._text, span) for span in self._lines(self._layout.paragraphs[:_HEAD])]
        for heading, (start, end) in [*lines, (title, (0, len(title)))]:
            found = self._genres.speech.match(heading, start, end)
            if found and (speaker := self._name_at(heading, found.end())):
                yield speaker
        if self._is_addressed and not self._header.author:
            for _, line in lines:
                if self._genres.salutation.match(self._text, *line):
                    break
                yield from (Speaker(self._text, span) for span in self._people.named_in(line))

    @cached_property
    def _byline(self) -> Speaker | None:
        paragraphs = self._layout.paragraphs
        for start, end in self._lines([*paragraphs[:_HEAD], *paragraphs[-_FOOT:]]):
            found = self._genres.byline.match(self._text, start, end)
            if found and (writer := self._name_at(self._text, found.end())):
                rest = self._text[writer.span[1] : end]
                if " " in writer.name and not re.match(r" [a-zäöü]{4}", rest):
                    return writer
        return None

    @cached_property
    def _signed(self) -> Speaker | None:
        """Whoever has a line to themselves, or is introduced by the last one."""
        paragraphs = self._layout.paragraphs
        for start, end in self._lines([*paragraphs[:-_FOOT:-1], *paragraphs[:_HEAD]]):
            for name in self._people.named_in((start, min(end, start + 12)))[:1]:
                rest = self._text[name[1] : end]
                if _SIGNATURE.fullmatch(rest) and " " in self._text[slice(*name)]:
                    return Speaker(self._text, name)
        return None

    @cached_property
    def _closing_lines(self) -> list[int]:
        return self._lines_on(self.author) if self.author else []

    def _lines_on(self, writer: Speaker) -> list[int]:
        opening = re.compile(rf"\W*(?:\w+\. )*{re.escape(writer.name)}(?: \(|,| (?:ist?|est) )")
        return [
            paragraph[0]
            for paragraph in self._layout.paragraphs[1:][-_FOOT:]
            if opening.match(own := self._layout.sentence(paragraph[0]))
            or self._genres.the_author.match(own)
        ]

    def _has_closing_line(self, writer: Speaker) -> bool:
        """Tell whether the end introduces the writer, as a paper does only for a guest."""
        is_credited = self._byline or self._header.author
        return bool(is_credited and self._lines_on(writer) and not self._reports)

    @cached_property
    def _is_opinion(self) -> bool:
        labels = [self._text[slice(*s)] for s in self._lines(self._layout.paragraphs[:_HEAD])]
        labels += filter(None, (self._header.title, self._header.section))
        return any(map(self._genres.opinion.match, labels))

    @cached_property
    def _is_addressed(self) -> bool:
        """Whether it opens by greeting an audience."""
        opening = self._layout.sentences[: 2 * _HEAD]
        return any(self._genres.salutation.match(self._text, *span) for span in opening)

    @cached_property
    def _is_personal(self) -> bool:
        """Whether the writer greets an audience, or says "I" or "we" in every tenth sentence."""
        numbers = range(len(self._layout.sentences))
        own = sum(self._layout.says(self._rules.first_person, number) for number in numbers)
        return self._is_addressed or own > len(numbers) / 10

    @cached_property
    def _reports(self) -> bool:
        """Whether it gives others' words as a reporter does, whatever became of the marks."""
        return len(self._genres.reporting.findall(self._text)) > len(self._layout.sentences) / 25
