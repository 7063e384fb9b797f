"""What the look of an article shows: its quotations, notes of applause and lists."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property

from evenhand.claims.languages.rules import LanguageRules
from evenhand.claims.sentences import LIST_MARK, Span

_MARK = re.compile(r"[\"„“”«»]|\n\s*\n")
_WRAP = re.compile(
    r"(?<![-:\u00ad\r])\n(?![^\n]{1,100}:(?:\n|$))|[\u00a0\u202f]"
)  # but for headings
_LONGEST_QUOTATION = 2000  # characters; beyond that, a closing mark was lost


def covering(spans: Sequence[Span], offset: int) -> Span | None:
    """Return the span that holds `offset`, of some that are in order and apart."""
    at = bisect_right(spans, offset, key=lambda span: span[0])
    return spans[at - 1] if at and offset < spans[at - 1][1] else None


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def unwrapped(text: str, sentences: Sequence[Span]) -> str:
    """Return the text with a space for each line break inside a sentence. No offset moves."""
    ordered = sorted(sentences)
    return _WRAP.sub(lambda gap: " " if covering(ordered, gap.start()) else gap[0], text)


class Layout:
    def __init__(self, text: str, sentences: Sequence[Span], rules: LanguageRules) -> None:
        self.text, self.sentences, self.rules = text, sentences, rules

    def sentence(self, number: int) -> str:
        return self.text[slice(*self.sentences[number])]

    def opens_line(self, number: int) -> bool:
        if not number:
            return True
        return "\n" in self.text[self.sentences[number - 1][1] : self.sentences[number][0]]

    @cached_property
    def paragraphs(self) -> list[range]:
        """The sentences of each. A headline is one too."""
        firsts = [n for n in range(len(self.sentences)) if self.opens_line(n)]
        return list(map(range, firsts, [*firsts[1:], len(self.sentences)]))

    @cached_property
    def notes(self) -> list[Span]:
        return [note.span() for note in self.rules.genres.note.finditer(self.text)]

    def is_note(self, number: int) -> bool:
        start, end = self.sentences[number]
        return bool(covering(self.notes, start) and covering(self.notes, end - 1))

    @cached_property
    def quotations(self) -> list[Span]:
        """Those of three words or more, with their marks. Shorter ones are names or irony."""
        text, found = self.text, _quoted(self.text, self.rules.spaces_quotations)
        fewest = 4 if self.rules.spaces_quotations else 2
        return [span for span in found if text.count(" ", *span) >= fewest]

    def quotations_in(self, number: int) -> list[Span]:
        start, end = self.sentences[number]
        first = bisect_right(self.quotations, start, key=lambda span: span[1])
        last = bisect_right(self.quotations, end - 1, key=lambda span: span[0])
        return self.quotations[first:last]

    def says(self, pattern: re.Pattern[str], number: int) -> bool:
        """Tell whether the writer's own words in a sentence match."""
        found = pattern.finditer(self.text, *self.sentences[number])
        return any(not covering(self.quotations, each.start()) for each in found)

    @cached_property
    def lead_ins(self) -> dict[int, int]:
        """For each sentence in a list, the one that introduces the list."""
        found: dict[int, int] = {}
        lead_in, is_marked = None, False
        for number in range(1, len(self.sentences)):
            own, before = self.sentence(number), self.sentence(number - 1)
            has_mark = bool(LIST_MARK.match(own))
            if not self.opens_line(number) and not has_mark:
                pass  # the item goes on
            elif number - 1 not in found and (has_mark or before.endswith(":")):
                lead_in, is_marked = number - 1, has_mark
            elif is_marked != has_mark:
                lead_in = None
            # Where the marks were lost, items are lines without a full stop.
            if not is_marked and (not self.opens_line(number) or own[-1] in '.!?:"“”«»)'):
                lead_in = None
            if lead_in is not None:
                found[number] = lead_in
        return found

    def scores_with_lists(self, scores: Sequence[float]) -> list[float]:
        """Give the items in a list of demands its best score: alone, they have no verb to go by."""
        best = dict.fromkeys(filter(self.announces_demands, set(self.lead_ins.values())), 0.0)
        for item, lead_in in self.lead_ins.items():
            if lead_in in best:
                best[lead_in] = max(best[lead_in], scores[lead_in], scores[item])
        lifted = list(scores)
        for item, lead_in in self.lead_ins.items():
            if self.opens_line(item) or LIST_MARK.match(self.sentence(item)):
                lifted[item] = best.get(lead_in, scores[item])
        return lifted

    def claims(self, scores: Sequence[float], threshold: float) -> list[int]:
        """Return the sentences that are claims: a list's items, and not its bare lead-in."""
        lifted = enumerate(self.scores_with_lists(scores))
        return [n for n, score in lifted if score >= threshold and not self.only_announces(n)]

    def only_announces(self, number: int) -> bool:
        """Tell whether a sentence leads to a list of demands, and takes no side of its own."""
        if self.lead_ins.get(number + 1) != number or not self.announces_demands(number):
            return False
        own = self.sentence(number)
        return self._sides(own) < 2 and (own.endswith(":") or not self._sides(own))

    def announces_demands(self, number: int) -> bool:
        own = self.sentence(number)
        return bool(self._sides(own) or self.rules.genres.demands.search(own))

    def _sides(self, sentence: str) -> int:
        grammar = self.rules.grammar
        return len(grammar.supporting.findall(sentence)) + len(grammar.opposing.findall(sentence))


def _quoted(text: str, is_spaced: bool) -> Iterator[Span]:
    """Pair the marks by their place, since each country points them its own way."""
    opened: int | None = None
    for mark in _MARK.finditer(text):
        at = mark.start()
        follows_space = not at or text[at - 1].isspace() or text[at - 1] in "([:"
        opens = mark[0] == "„" or (follows_space and text[at + 1 : at + 2].strip())
        if is_spaced and mark[0] in "«»":
            opens = mark[0] == "«"
        if opened is not None and at - opened < _LONGEST_QUOTATION:
            yield opened, at if opens or mark[0].isspace() else at + 1
        opened = at if opens and not mark[0].isspace() else None
