"""The three small heads that read a passage's token states: score, actors and polarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, gelu

from evenhand.claims.detector_v2.pieces import Role
from evenhand.claims.schema import KINDS, Kind

# 97% of the actors in coded German news are named within this many sentences.
BEFORE, AFTER = 4, 1
_CONTEXT_BEFORE = 2  # that a score looks at
_WIDTH, _ATTENTION_HEADS, _DROPOUT = 192, 4, 0.1
_WITHOUT_CONTEXT = 0.25  # of the sentences in training, so that a lone claim stands on its own
_NEVER = -1e4
_LONGEST_MENTION = 24  # tokens
_FURTHER_ACTOR = 0.4  # the probability from which a second mention counts


@dataclass(frozen=True)
class Passage:
    """Consecutive sentences, whose tokens are in one row."""

    middle: Tensor  # the states of a middle layer, which knows syntax and topic best
    top: Tensor
    roles: Tensor
    lengths: Sequence[int]

    @cached_property
    def sentence(self) -> Tensor:
        """Each token's sentence."""
        return torch.repeat_interleave(self.roles.new_tensor(self.lengths))

    def distances(self, sentences: Sequence[int]) -> Tensor:
        """Return how many sentences each token comes after each of these."""
        return self.sentence - self.sentence.new_tensor(sentences)[:, None]

    def pooled(self, features: Tensor) -> Tensor:
        """Return each sentence's largest and mean features."""
        parts = features.split(list(self.lengths))
        return torch.stack([torch.cat([each.amax(0), each.mean(0)]) for each in parts])


class ScoreHead(nn.Module):
    """A sentence's own words decide, and it may look at the words around it."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        width = min(_WIDTH, hidden_size)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(hidden_size, width), nn.GELU())
        self.own = nn.Linear(2 * width, width)
        self.attention = nn.MultiheadAttention(width, _ATTENTION_HEADS, add_zero_attn=True)
        self.nearness = nn.Embedding(_CONTEXT_BEFORE + 1 + AFTER, _ATTENTION_HEADS)
        self.out = nn.Sequential(nn.GELU(), nn.Linear(width, 1))
        nn.init.zeros_(self.attention.out_proj.weight)

    def forward(self, passage: Passage) -> Tensor:
        """Return each sentence's log odds of being a claim."""
        words = self.narrow(passage.top)
        own = self.own(passage.pooled(words))
        distances = passage.distances(range(len(own)))
        near = distances.clamp(-_CONTEXT_BEFORE, AFTER)
        hidden = (distances != near) | (distances == 0)
        if self.training:
            hidden |= torch.rand_like(own[:, :1]) < _WITHOUT_CONTEXT
        bias = self.nearness(near + _CONTEXT_BEFORE).permute(2, 0, 1).masked_fill(hidden, _NEVER)
        around, _ = self.attention(own, words, words, attn_mask=bias, need_weights=False)
        log_odds: Tensor = self.out(own + around)[:, 0]
        return log_odds


class Pointed(NamedTuple):
    """The tokens that name an actor, counted through the passage."""

    first: int
    last: int
    kind: Kind | None


class ActorHead(nn.Module):
    """Points at the first token of a sentence's actor, and follows the name to its end."""

    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        width = min(_WIDTH, hidden_size)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(hidden_size, width))
        self.roles = nn.Embedding(len(Role), width)
        self.nearby = nn.Conv1d(width, width, 5, padding=2)
        self.norm = nn.LayerNorm(width)
        self.sentences = nn.Linear(2 * width, 2 * width)  # as the claim, and as the name's place
        self.key = nn.Linear(width, width)
        self.distance = nn.Embedding(BEFORE + 1 + AFTER, width)
        # Two scores: the best start among all, and whether a token starts any actor's name.
        self.start = nn.Linear(width, 2)
        self.ends = nn.Linear(width, 1)
        self.kind = nn.Linear(width, len(KINDS))

    def loss(self, passage: Passage, actors: dict[int, list[Pointed]]) -> Tensor:
        """Return the summed loss, given the actors of some sentences."""
        words, starts = self._starts(passage, list(actors))
        wanted, ends = torch.zeros_like(starts[..., 0]), self.ends(words)[:, 0]
        for row, own in enumerate(actors.values()):
            wanted[row, [each.first for each in own]] = 1
        loss = cross_entropy(starts[..., 0], wanted / wanted.sum(1, keepdim=True), reduction="sum")
        loss += binary_cross_entropy_with_logits(starts[..., 1], wanted, reduction="sum") / 3
        for first, last, kind in dict.fromkeys(each for own in actors.values() for each in own):
            is_last = (torch.arange(first, last + 1) == last).to(ends)
            loss += binary_cross_entropy_with_logits(
                ends[first : last + 1], is_last, reduction="sum"
            )
            if kind:
                kinds = self.kind(words[first : last + 1].mean(0))
                loss -= kinds.log_softmax(0)[KINDS.index(kind)] / 2
        return loss

    def find(self, passage: Passage, sentences: Sequence[int]) -> list[list[Pointed]]:
        """Return the actors of these sentences, the surest first."""
        words, starts = self._starts(passage, sentences)
        places, ends = passage.sentence.tolist(), self.ends(words)[:, 0].sigmoid().tolist()
        found = []
        for own in starts:
            best, actors = int(own[:, 0].argmax()), list[Pointed]()
            further = (own[:, 1].sigmoid() >= _FURTHER_ACTOR).nonzero()[:, 0].tolist()
            # Actors who speak together are named together.
            for first in [best, *(each for each in further if places[each] == places[best])]:
                last = _likeliest_end(first, ends, places)
                if all(last < each.first or each.last < first for each in actors):
                    kind = self.kind(words[first : last + 1].mean(0)).argmax()
                    actors.append(Pointed(first, last, KINDS[int(kind)]))
            found.append(actors if own[best, 0] > _NEVER else [])
        return found

    def _starts(self, passage: Passage, sentences: Sequence[int]) -> tuple[Tensor, Tensor]:
        words = self.narrow(passage.middle) + self.roles(passage.roles)
        words = self.norm(words + gelu(self.nearby(words.T)).T)
        as_claim, as_place = self.sentences(passage.pooled(words)).chunk(2, 1)
        distances = passage.distances(sentences)
        near = distances.clamp(-BEFORE, AFTER)
        keys = self.key(words) + as_place[passage.sentence]
        pairs = gelu(as_claim[list(sentences), None] + keys + self.distance(near + BEFORE))
        hidden = (distances != near) | (passage.roles == Role.NOTHING)
        return words, self.start(pairs).masked_fill(hidden[..., None], _NEVER)


def _likeliest_end(first: int, ends: Sequence[float], places: Sequence[int]) -> int:
    chances, going_on = {}, 1.0
    for last in range(first, min(first + _LONGEST_MENTION, len(ends))):
        if places[last] == places[first]:
            chances[last], going_on = going_on * ends[last], going_on * (1 - ends[last])
    return max(chances, key=chances.__getitem__)


class PolarityHead(nn.Module):
    def __init__(self, hidden_size: int) -> None:
        super().__init__()
        width = min(_WIDTH, hidden_size)
        self.narrow = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(hidden_size, width), nn.GELU())
        self.against = nn.Linear(3 * width, 1)

    def forward(self, sentence: Tensor, actor: Sequence[int]) -> Tensor:
        """Return the log odds of "against". Two actors in one sentence may disagree."""
        words = self.narrow(sentence)
        named = words[list(actor)].sum(0) / max(1, len(actor))
        log_odds: Tensor = self.against(torch.cat([words.amax(0), words.mean(0), named]))[0]
        return log_odds
