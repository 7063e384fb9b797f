"""A numbered placeholder for each person in an article, and the way back to the names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from evenhand.claims.actors.spelling import folded, tidy
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.sentences import Span

# Models drop the brackets now and then.
PLACEHOLDER = re.compile(r"\[?\bPerson[ _]?(\d{1,6})\b\]?", re.IGNORECASE)
_LOOKALIKE = re.compile(r"\[(\s*Person[ _]?\d+\s*)\]", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u00ad\u0300-\u036f])*")

Words = tuple[str, ...]


@dataclass(frozen=True)
class Name:
    """A place where a person is named."""

    line: int
    span: Span  # within that line, and without a genitive's s
    person: int  # counted from 1, in the order in which they appear


class Placeholders:
    """The people in the lines of one article. "Anna Brandl" and "Brandls" have one number."""

    def __init__(self, lines: Sequence[str], tagger: str | None, known: Sequence[int] = ()) -> None:
        """Find the names. The lines whose numbers are `known` are each a name and nothing else."""
        self._lines, text = lines, "\n".join(lines)
        language = guess_language(text)
        self._rules = RULES[language]
        tagged = Masker(Method.MASK_NAME, language, tagger or self._rules.tagger).spans(lines)
        for line in known:
            tagged[line] = [(0, len(lines[line]))]
        found = [
            (line, span)
            for line, spans in enumerate(tagged)
            for span in spans
            if folded(lines[line][slice(*span)])
        ]
        self.names = list(self._numbered(sorted([*found, *self._overlooked(found)])))
        self._in_line: dict[int, list[Name]] = defaultdict(list)
        self.of_person: dict[int, list[Name]] = {}
        for name in self.names:
            self._in_line[name.line].append(name)
            self.of_person.setdefault(name.person, []).append(name)

    def in_line(self, line: int) -> list[Name]:
        return self._in_line.get(line, [])

    def masked(self, line: int, part: Span | None = None) -> str:
        """Return a line, or a part of it, with placeholders for the names."""
        text, pieces = self._lines[line], []
        at, end = part or (0, len(text))
        for name in self.in_line(line):
            if name.span[0] < end and at < name.span[1]:
                pieces += [_LOOKALIKE.sub(r"(\1)", text[at : name.span[0]])]
                pieces += [f"[Person {name.person}]"]
                at = name.span[1]
        return "".join([*pieces, _LOOKALIKE.sub(r"(\1)", text[at:end])])

    def full_name(self, person: int) -> str:
        """Return the commonest of a person's names that has a given name, if any has."""
        forms = Counter(tidy(self._text(each.line, each.span)) for each in self.of_person[person])
        return max(forms, key=lambda form: (" " in form, forms[form]))

    def restored(self, text: str) -> str | None:
        """Return a text with names for its placeholders, or None if one stands for nobody."""
        if any(int(each) not in self.of_person for each in PLACEHOLDER.findall(text)):
            return None
        return PLACEHOLDER.sub(lambda each: self.full_name(int(each[1])), text)

    def _text(self, line: int, span: Span) -> str:
        return self._lines[line][slice(*span)]

    def _overlooked(self, found: Sequence[tuple[int, Span]]) -> Iterator[tuple[int, Span]]:
        """Yield the surnames that the tagger found in one sentence and missed in another."""
        taken: dict[int, list[Span]] = defaultdict(list)
        surnames, tagged_alone = set(), Counter[str]()
        for line, span in found:
            taken[line].append(span)
            *given, last = _WORD.findall(self._text(line, span)) or [""]
            if given:
                surnames.add(tidy(last))
            else:
                tagged_alone[tidy(last)] += 1
        free = [
            (line, word.span(), tidy(word[0]))
            for line, text in enumerate(self._lines)
            for word in _WORD.finditer(text)
            if word[0][0].isupper()
            and not any(start < word.end() and word.start() < end for start, end in taken[line])
        ]
        # A word that the tagger mostly leaves alone was its mistake, which must not spread.
        untagged = Counter(word for _, _, word in free)
        surnames |= {word for word, times in tagged_alone.items() if times >= untagged[word]}
        surnames = {
            s for s in surnames if len(s) > 1 and not self._rules.is_function_word(s.lower())
        }
        for line, span, word in free:
            if word in surnames or word.removesuffix("s") in surnames:
                yield line, span

    def _numbered(self, found: Sequence[tuple[int, Span]]) -> Iterator[Name]:
        endings = {folded(self._text(*each))[-1] for each in found}
        places: list[tuple[int, Span, Words]] = []
        for line, (start, end) in found:
            text = self._text(line, (start, end))
            if genitive := re.search(r"['’]s$", text):
                end -= len(genitive[0])
            elif text.endswith("s") and folded(text)[-1][:-1] in endings:
                end -= 1
            places.append((line, (start, end), tuple(folded(self._text(line, (start, end))))))
        forms = dict.fromkeys(words for _, _, words in places)
        longer: dict[Words, list[Words]] = defaultdict(list)
        for cut in (lambda words, n: words[n:], lambda words, n: words[:n]):  # surnames first
            taken = set(longer)
            for words in forms:
                for size in range(1, len(words)):
                    if (short := cut(words, size)) not in taken:
                        longer[short].append(words)
        numbers: dict[Words, int] = {}
        last_named: dict[Words, int] = {}
        for order, (line, span, words) in enumerate(places):
            # Of two people with one surname, it is the one who was named last.
            while words in longer:
                words = max(longer[words], key=lambda each: last_named.get(each, -1))
                last_named[words] = order
            last_named[words] = order
            yield Name(line, span, numbers.setdefault(words, len(numbers) + 1))
