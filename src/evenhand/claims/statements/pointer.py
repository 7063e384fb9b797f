"""The actor head: points at the words that name a claim's actors."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from evenhand.claims.actors.cast import Mention
from evenhand.claims.corpora.articles import KINDS
from evenhand.claims.statements.passages import SENTENCES_AFTER, SENTENCES_BEFORE, Passage
from evenhand.claims.statements.sequences import WIDTH, PassageReader

_NEVER = -1e4  # the score of padding
_LONGEST_NAME = 10  # words
_FURTHER_ACTOR = 0.4  # the probability from which a second mention counts


PointerExample = tuple[Passage, list[Mention]]


class ActorPointer(nn.Module):
    def __init__(self, encoder_width: int) -> None:
        super().__init__()
        self.reader = PassageReader(encoder_width, SENTENCES_BEFORE + 1 + SENTENCES_AFTER)
        # Two scores: the best start among all, and whether a word starts any actor's name.
        self.start = nn.Sequential(nn.Linear(WIDTH, 96), nn.GELU(), nn.Linear(96, 2))
        # For a start and an end: whether they fit, and the kind of actor.
        self.end = nn.Sequential(nn.Linear(2 * WIDTH, 96), nn.GELU(), nn.Linear(96, 1 + len(KINDS)))

    def loss(self, examples: Sequence[PointerExample]) -> Tensor:
        passages = [passage for passage, _ in examples]
        features, mask, starts = self._starts(passages)
        names = [
            (row, passage.words_in(mention.span), mention.kind)
            for row, (passage, mentions) in enumerate(examples)
            for mention in mentions
        ]
        wanted = torch.zeros(mask.shape)
        for row, words, _ in names:
            wanted[row, words[0] + 1] = 1
        wanted[wanted.sum(1) == 0, 0] = 1  # position 0: nobody
        loss = cross_entropy(starts[..., 0], wanted / wanted.sum(1, keepdim=True), reduction="sum")
        any_start = starts[..., 1][mask]
        loss += binary_cross_entropy_with_logits(any_start, wanted[mask], reduction="sum") / 2
        if names:
            ends, kinds = self._ends(passages, features, [(row, w[0]) for row, w, _ in names])
            longest = (ends > _NEVER).sum(1) - 1
            last = torch.tensor([len(words) - 1 for _, words, _ in names]).minimum(longest)
            coded = torch.tensor([KINDS.index(kind) if kind else -1 for *_, kind in names])
            guessed = kinds[torch.arange(len(names)), last]
            loss += cross_entropy(ends, last, reduction="sum")
            loss += cross_entropy(guessed, coded, ignore_index=-1, reduction="sum") / 2
        return loss / len(examples)

    @torch.inference_mode()
    def find(self, passages: Sequence[Passage]) -> list[list[Mention]]:
        """Each passage's actors, the surest first."""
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
        """For each (passage, first word): each further word's score as the last, and the kinds'."""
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
