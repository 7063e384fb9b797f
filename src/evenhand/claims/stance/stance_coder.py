"""The coder for a codebook: a detector names the actors, and the stance model judges each one."""

import hashlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING

from evenhand.claims.codebook import Codebook
from evenhand.claims.coder import (
    Coder,
    CoderInfo,
    Prediction,
    Select,
    SplitArticle,
    Statement,
    Verdict,
    predict,
)
from evenhand.claims.languages import RULES, guess_language
from evenhand.claims.masking.masker import Masker
from evenhand.claims.masking.taggers import in_int8
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article, Claim
from evenhand.claims.stance.model import StanceModel
from evenhand.claims.stance.passages import Passage, passages_of

if TYPE_CHECKING:
    from evenhand.claims.int8.network import Array
    from evenhand.claims.stance.judge import Judge

_LEAST_FOR_A_PERSONS_FURTHER_CONCEPT = 0.8  # the likeliest is always taken
_LEAST_FOR_A_FURTHER_CONCEPT = 0.5


@dataclass
class StanceCoder:
    """It keeps the detector's name, so that its coding replaces one made with another codebook."""

    detector: Coder
    model: StanceModel
    codebook: Codebook
    remembers: bool = False  # its embeddings and verdicts, for a later run

    @cached_property
    def info(self) -> CoderInfo:
        info, book = self.detector.info, self.codebook
        concepts = hashlib.sha256(repr((book, book.concepts)).encode()).hexdigest()[:16]
        return replace(
            info,
            settings={**info.settings, "stance": self.model.settings},
            manifest={**info.manifest, "stance": self.model.identity, "codebook": concepts},
            categories={code: book.parents.get(code, code) for code in book.concepts},
            training_articles=info.training_articles.union(self.model.config.training_articles),
        )

    @cached_property
    def judge(self) -> "Judge":
        from evenhand.claims.stance.judge import Judge
        from evenhand.claims.stance.memo import Memo

        return Judge(self.model, self.codebook, Memo() if self.remembers else None)

    def predict(
        self, articles: Iterable[SplitArticle], select: Select | None = None
    ) -> Iterator[Prediction]:
        """Yield a statement for each actor and concept. A claim that fits none stays as it is."""
        from evenhand.claims.stance.judge import is_worth_reading

        judge, threshold = self.judge, self.detector.info.threshold or 0.0
        waiting: deque[tuple[set[int], Array]] = deque()

        def claims_and_candidates(article: SplitArticle, scores: Sequence[float]) -> list[int]:
            layout = article.resolver(self.info.tagger, self.info.languages).layout
            claims = set(select(article, scores) if select else layout.claims(scores, threshold))
            places = [(span, None) for span in article.sentences]
            masker = self.masker(article.text)
            relevance = judge.relevance(
                passages_of(article.text, article.sentences, places, masker)
            )
            waiting.append((claims, relevance))
            least = self.model.config.least_relevance
            relevant = (n for n, row in enumerate(relevance) if is_worth_reading(row, least))
            return sorted(claims.union(relevant))

        for article, found in predict(self.detector, articles, claims_and_candidates):
            statements = self._judged(article, found.statements, *waiting.popleft())
            yield replace(found, statements=list(statements))

    def _judged(
        self,
        article: SplitArticle,
        found: Sequence[Statement],
        claims: set[int],
        relevance: "Array",
    ) -> Iterator[Statement]:
        # What nobody says is the journalist's account, unless the detector takes it for a claim.
        said = [each for each in found if each.actor or each.sentence in claims]
        places = [(article.sentences[s.sentence], s.actor.span if s.actor else None) for s in said]
        passages = passages_of(article.text, article.sentences, places, self.masker(article.text))
        verdicts = self.judge.verdicts(passages, relevance[[each.sentence for each in said]])
        for statement, own in zip(said, verdicts, strict=True):
            taken = _taken(own, self.model.config.threshold, _LEAST_FOR_A_FURTHER_CONCEPT)
            yield from (replace(statement, **verdict._asdict()) for verdict in taken)
            if not taken and statement.sentence in claims:
                yield replace(statement, categories=())

    def classify(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict]]:
        """Return the concepts that each claim takes a side on. A model's claim often has none."""
        by_model = [_is_predicted(*each) for each in claims]
        predicted = [each for each, is_model in zip(claims, by_model, strict=True) if is_model]
        coded = [each for each, is_model in zip(claims, by_model, strict=True) if not is_model]
        passages = self.passages(predicted)
        of_model = iter(self.judge.verdicts(passages, self.judge.relevance(passages)))
        of_person = iter(self.likeliest(coded))
        return [
            _taken(next(of_model), self.model.config.threshold, _LEAST_FOR_A_FURTHER_CONCEPT)
            if is_model
            else _taken(next(of_person), 0, _LEAST_FOR_A_PERSONS_FURTHER_CONCEPT)
            for is_model in by_model
        ]

    def likeliest(self, claims: Sequence[tuple[Article, Claim]]) -> list[list[Verdict]]:
        """Return a few concepts for each claim, the likeliest first, given that one is right."""
        return self.judge.ranking(self.passages(claims))

    def passages(self, claims: Sequence[tuple[Article, Claim]]) -> list[Passage]:
        passages = []
        for _, pairs in groupby(claims, lambda pair: id(pair[0])):
            articles, own = zip(*pairs, strict=True)
            text, places = articles[0].text, [((c.start, c.end), c.actor_span) for c in own]
            passages += passages_of(text, articles[0].sentence_spans(), places, self.masker(text))
        return passages

    def masker(self, text: str) -> Masker:
        """Return a masker. In the detector's language it has its tagger, which remembers."""
        info = self.detector.info
        language = guess_language(text, info.languages)
        tagger = (language in info.languages and info.tagger) or RULES[language].tagger
        return Masker(Method.MASK_NAME, language, tagger if self.model.exact else in_int8(tagger))


def _taken(ranked: Sequence[Verdict], least: float, least_further: float) -> list[Verdict]:
    """Return the verdicts that count. A further one needs more, as near concepts score alike."""
    return [
        each
        for n, each in enumerate(ranked)
        if (each.score or 0) >= (least_further if n else least)
    ]


def _is_predicted(article: Article, claim: Claim) -> bool:
    predicted = [each.names for each in article.all_codings() if each.kind == "predicted"]
    first = article.all_codings()[0].coder if article.claims else None
    return any((claim.coder or first) in names for names in predicted)
