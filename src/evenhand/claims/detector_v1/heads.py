"""The actor head and the polarity head, and the word states that they read."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import torch
from torch import Tensor, nn

from evenhand.claims.actors.resolver import Mention
from evenhand.claims.classifier.config import TrainingConfig
from evenhand.claims.languages import RULES
from evenhand.claims.masking.masker import Masker
from evenhand.claims.methods import Method
from evenhand.claims.schema import KINDS, Polarity
from evenhand.claims.sentences import Span
from evenhand.claims.tokenizer import Tokenizer, Vocabulary, Window, pad
from evenhand.threads import one_thread

# Sentences as the statement heads read them: masked, with one encoder state for each word.

_LONGEST_SENTENCE = 3000  # characters; what is longer is a table or a list

StatesOf = Callable[[list[Window]], Iterable[tuple[Window, Tensor]]]  # in any order


class Role(IntEnum):
    """What kind of word a placeholder hides. The heads are never told whose name it is."""

    WORD = 0
    NAME = 1
    PRONOUN = 2


@dataclass(frozen=True)
class Words:
    spans: list[Span]  # in the sentence
    roles: list[Role]
    states: Tensor


class WordReader:
    def __init__(self, recipe: TrainingConfig, vocabulary: Vocabulary, hidden_size: int) -> None:
        # Whatever the detector's method: a head that can't see a name can't favour it.
        self.masker = Masker(Method.MASK_NAME_PRON, recipe.language, recipe.tagger)
        self._tokenizer, self._hidden_size = Tokenizer(vocabulary, self.masker), hidden_size

    def read(self, sentences: Sequence[str], states_of: StatesOf) -> dict[str, Words]:
        texts = list(dict.fromkeys(sentences))
        aligned = self._tokenizer.align([text[:_LONGEST_SENTENCE] for text in texts])
        states = [
            torch.zeros(len(each.spans), self._hidden_size, dtype=torch.half) for each in aligned
        ]
        uses: dict[Window, list[tuple[Tensor, list[int | None]]]] = {}
        for each, target in zip(aligned, states, strict=True):
            for window, words in each.windows:
                uses.setdefault(window, []).append((target, words))
        for window, tokens in states_of(list(uses)):
            for target, words in uses[window]:
                _average_into(target, tokens, words)
        return {
            text: Words(each.spans, self._roles(text, each.spans, each.hidden), own)
            for text, each, own in zip(texts, aligned, states, strict=True)
        }

    def _roles(self, text: str, words: list[Span], hidden: list[Span]) -> list[Role]:
        pronouns = RULES[self.masker.language].pronouns
        roles = {
            (start, end): Role.PRONOUN if text[start:end].lower() in pronouns else Role.NAME
            for start, end in hidden
        }
        return [roles.get(word, Role.WORD) for word in words]


@one_thread()
def _average_into(states: Tensor, tokens: Tensor, word_of_token: list[int | None]) -> None:
    rows = [row for row, word in enumerate(word_of_token) if word is not None]
    words = torch.tensor([word_of_token[row] for row in rows], dtype=torch.long)
    distinct, which, pieces = words.unique(return_inverse=True, return_counts=True)
    sums = torch.zeros(len(distinct), states.shape[1]).index_add(0, which, tokens[rows].cpu())
    states[distinct] = (sums / pieces[:, None]).half()


# A claim among its neighbouring sentences: the input of the statement heads.

# 97% of the actors in coded German news are named within this reach.
SENTENCES_BEFORE, SENTENCES_AFTER = 4, 1


@dataclass(frozen=True)
class Neighbour:
    distance: int  # in sentences from the claim, whose own are at 0
    offset: int  # in the article
    text: str


def neighbourhood(text: str, sentences: Sequence[Span], first: int, last: int) -> list[Neighbour]:
    """Return the sentences around a claim that runs from sentence `first` to `last`."""
    stop = min(len(sentences), last + SENTENCES_AFTER + 1)
    return [
        Neighbour(min(n - first, 0) + max(n - last, 0), sentences[n][0], text[slice(*sentences[n])])
        for n in range(max(0, first - SENTENCES_BEFORE), stop)
    ]


def own_sentences(neighbours: Sequence[Neighbour]) -> list[Neighbour]:
    return [each for each in neighbours if not each.distance]


class Passage:
    def __init__(self, neighbours: Sequence[Neighbour], words: Mapping[str, Words]) -> None:
        self._parts = [(each, words[each.text]) for each in neighbours]
        self.spans: list[Span] = [
            (each.offset + start, each.offset + end)
            for each, own in self._parts
            for start, end in own.spans
        ]
        self.distances = [each.distance for each, own in self._parts for _ in own.spans]

    def __len__(self) -> int:
        return len(self.spans)

    @cached_property
    def roles(self) -> list[int]:
        return [int(role) for _, own in self._parts for role in own.roles]

    def states(self) -> Tensor:
        """Join the words' states anew, since neighbouring claims share most of their sentences."""
        return torch.cat([own.states for _, own in self._parts]).float()

    def words_left_in_sentence(self, word: int) -> int:
        return bisect_right(self.distances, self.distances[word]) - word

    def words_in(self, span: Span | None) -> list[int]:
        if span is None:
            return []
        return [n for n, (start, end) in enumerate(self.spans) if start < span[1] and span[0] < end]


# The small recurrent network that both statement heads are built on.

WIDTH = 192


class BiLSTM(nn.Module):
    """The network under both heads. A head tells it of each word's place through a `mark`."""

    def __init__(self, hidden_size: int, marks: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(hidden_size, WIDTH)
        self.roles = nn.Embedding(len(Role), WIDTH)
        self.marks = nn.Embedding(marks, WIDTH)
        self.opening = nn.Parameter(torch.zeros(WIDTH))
        self.onward = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)
        self.backward = nn.LSTM(WIDTH, WIDTH // 2, batch_first=True)

    def forward(
        self, passages: Sequence[Passage], marks: Sequence[Sequence[int]]
    ) -> tuple[Tensor, Tensor]:
        """Return features and their mask. Position 0 precedes the passage: word n is at n + 1."""
        states = torch.cat([each.states() for each in passages])

        def flat(rows: Sequence[Sequence[int]]) -> Tensor:
            return torch.tensor([x for row in rows for x in row], dtype=torch.long)

        words = self.narrow(states) + self.roles(flat([each.roles for each in passages]))
        words = words + self.marks(flat(marks))
        rows = words.split([len(each) for each in passages])
        inputs, mask = pad([torch.cat([self.opening[None], row]) for row in rows], states.device)
        # Each row is reversed within its own length, so padding never reaches a real word.
        order = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1])).abs()
        mirror = (torch.arange(len(passages))[:, None], order)
        both = self.onward(inputs)[0], self.backward(inputs[mirror])[0][mirror]
        return torch.cat(both, -1), mask


# The actor head: points at the words that name a claim's actors.

_NEVER = -1e4  # the score of padding
_LONGEST_NAME = 10  # words
_FURTHER_ACTOR = 0.4  # the probability from which a second mention counts


class ActorPointer(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.reader = BiLSTM(hidden_size, SENTENCES_BEFORE + 1 + SENTENCES_AFTER)
        # Two scores: the best start among all, and whether a word starts any actor's name.
        self.start = nn.Sequential(nn.Linear(WIDTH, 96), nn.GELU(), nn.Linear(96, 2))
        # For a start and an end: whether they fit, and the kind of actor.
        self.end = nn.Sequential(nn.Linear(2 * WIDTH, 96), nn.GELU(), nn.Linear(96, 1 + len(KINDS)))

    @torch.inference_mode()
    def find(self, passages: Sequence[Passage]) -> list[list[Mention]]:
        """Return each passage's actors, the surest first."""
        features, _, starts = self._starts(passages)
        firsts = [
            (row, first)
            for row, passage in enumerate(passages)
            for first in _first_words(passage, starts[row])
        ]
        found: list[list[Mention]] = [[] for _ in passages]
        if not firsts:
            return found
        for (row, first), ends, kinds in zip(
            firsts, *self._ends(passages, features, firsts), strict=True
        ):
            last, spans = int(ends.argmax()), passages[row].spans
            start, end = spans[first][0], spans[first + last][1]
            if all(end <= each.span[0] or each.span[1] <= start for each in found[row]):
                found[row].append(Mention((start, end), KINDS[int(kinds[last].argmax())]))
        return found

    def _starts(self, passages: Sequence[Passage]) -> tuple[Tensor, Tensor, Tensor]:
        marks = [[SENTENCES_BEFORE + each for each in passage.distances] for passage in passages]
        features, mask = self.reader(passages, marks)
        return features, mask, self.start(features).masked_fill(~mask[..., None], _NEVER)

    def _ends(
        self, passages: Sequence[Passage], features: Tensor, firsts: Sequence[tuple[int, int]]
    ) -> tuple[Tensor, Tensor]:
        """Score each word after a (passage, first word) as the last, and the kinds of actor."""
        rows, words = torch.tensor(firsts).T[..., None]
        steps = torch.arange(_LONGEST_NAME)
        candidates = features[rows, (words + 1 + steps).clamp(max=features.shape[1] - 1)]
        scores = self.end(torch.cat([candidates[:, :1].expand_as(candidates), candidates], -1))
        room = torch.tensor([passages[row].words_left_in_sentence(word) for row, word in firsts])
        return scores[..., 0].masked_fill(steps >= room[:, None], _NEVER), scores[..., 1:]


def _first_words(passage: Passage, starts: Tensor) -> list[int]:
    best = int(starts[:, 0].argmax()) - 1
    if best < 0:
        return []
    further = (starts[1:, 1].sigmoid() >= _FURTHER_ACTOR).nonzero()[:, 0].tolist()
    # Actors who speak together are named together.
    return [best, *(each for each in further if passage.distances[each] == passage.distances[best])]


# The polarity head: is the actor for or against what the sentence names?


@dataclass(frozen=True)
class Stance:
    passage: Passage
    actor: Span | None  # two actors in one sentence may disagree


class PolarityHead(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        self.reader = BiLSTM(hidden_size, marks=2)
        self.against = nn.Linear(WIDTH, 1)

    def forward(self, stances: Sequence[Stance]) -> Tensor:
        """Return the log odds of "against"."""
        marks = []
        for each in stances:
            actor = each.passage.words_in(each.actor)
            marks.append([int(word in actor) for word in range(len(each.passage))])
        features, mask = self.reader([each.passage for each in stances], marks)
        logits: Tensor = self.against(features.masked_fill(~mask[..., None], -torch.inf).amax(1))
        return logits[:, 0]

    @torch.inference_mode()
    def decide(self, stances: Sequence[Stance]) -> list[Polarity]:
        return [-1 if logit > 0 else 1 for logit in self(stances).tolist()]


class Heads(nn.Module):
    """The two heads, which stay on the CPU. Either is missing if no claim could teach it."""

    def __init__(self, hidden_size: int, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        stored = {name.partition(".")[0] for name in weights}
        self.actors = ActorPointer(hidden_size) if "actors" in stored else None
        self.polarity = PolarityHead(hidden_size) if "polarity" in stored else None
        self.load_state_dict(weights)
        self.eval()
