"""Put the statements of tables into their articles, which any of the inputs may hold."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import ValidationError

from evenhand.claims.formats.source import QuotedClaim, Source
from evenhand.claims.quotations import Finder, letters
from evenhand.claims.schema import Article, Record, present, shared_codings
from evenhand.claims.sentences import Span
from evenhand.claims.store import Origin, Store
from evenhand.errors import UnreadableFileError, describe_invalid

_WORD = re.compile(r"[^\W_]+")
_SUFFIX = re.compile(r"\.(txt|docx?|pdf|rtf|html?)$", re.IGNORECASE)


class Alignment:
    """A statement whose article isn't there goes into one that is made of the quotations."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._named: dict[object, list[str]] = defaultdict(list)
        self._finder = "", Finder("")
        for article in store:
            if (origin := store.origin(article.id)) and not is_excerpts(article):
                names = (origin.id, origin.id.rpartition("/")[2], article.title or "")
                for name in {
                    (origin.file, origin.id),
                    (origin.id,),
                    *filter(None, map(letters, names)),
                }:
                    self._named[name].append(article.id)

    def place(self, source: Source, file_number: int) -> int:
        """Returns the number of articles that had to be added."""
        named = [self._named_by(statement, file_number) for statement in source.statements]
        holders = self._search(
            [s for s, ids in zip(source.statements, named, strict=True) if not ids]
        )
        found: dict[str, list[tuple[QuotedClaim, Span]]] = defaultdict(list)
        lost, with_gap, without_article = [], set(), 0
        for statement, ids in zip(source.statements, named, strict=True):
            if place := self._best_place(statement, ids or holders[statement.place], source):
                found[place[0]].append((statement, place[1]))
                continue
            if ids:
                with_gap.add(ids[0])
                statement = _apart_from(self._store[ids[0]], statement, source)
            without_article += not ids
            lost.append(statement)
        for article_id, placed in found.items():
            article = self._store[article_id]
            self._store.replace(with_claims(article, placed, article_id not in with_gap))
        if without_article:
            way_out = "Check their ids" if self._named else "Give the articles as input too"
            source.doubts.append(
                f"{source.path}: statements without their article: {without_article:,}. They serve "
                f"for networks, but training needs the text around them. {way_out}."
            )
        added = 0
        for article in articles_of(lost, source.name):
            free = self._store.free_id(article.id, source.name)
            origin = Origin(file_number, str(source.path), article.id)
            self._store.add(article.model_copy(update={"id": free}), origin)
            added += 1
        return added

    def _named_by(self, statement: QuotedClaim, file_number: int) -> list[str]:
        """By id, file name or title. Its own file comes first: two may each count from 1."""
        given, title = statement.article.get("id", ""), statement.article.get("title", "")
        if own := self._named.get((file_number, given)):
            return own
        for name in ((given,), letters(_SUFFIX.sub("", given)), letters(title)):
            ids = self._named.get(name, [])
            fitting = [each for each in ids if _may_be(self._store[each], statement)]
            if ids := fitting or [each for each in ids if self._spans(each, statement)]:
                return ids
        return []

    def _search(self, statements: Sequence[QuotedClaim]) -> dict[str, list[str]]:
        """The articles that hold each quotation, by the statement's place."""
        by_longest_word: dict[str, list[QuotedClaim]] = defaultdict(list)
        for statement in statements:
            if words := _WORD.findall(statement.quotation.casefold()):
                by_longest_word[max(words, key=len)].append(statement)
        holders: dict[str, list[str]] = defaultdict(list)
        for article in self._store if by_longest_word and self._named else ():
            finder = Finder(article.text)
            for word in by_longest_word.keys() & _WORD.findall(article.text.casefold()):
                for statement in by_longest_word[word]:
                    if _may_be(article, statement) and finder.find(statement.quotation):
                        holders[statement.place].append(article.id)
        return holders

    def _spans(self, article_id: str, statement: QuotedClaim) -> list[Span]:
        if self._finder[0] != article_id:  # an article's statements mostly follow each other
            self._finder = article_id, Finder(self._store[article_id].text)
        start, end = statement.claim.get("start", -1), statement.claim.get("end", -1)
        if not statement.quotation and 0 <= start < end <= len(self._finder[1].text):
            return [(start, end)]
        return self._finder[1].find(statement.quotation)

    def _best_place(
        self, statement: QuotedClaim, ids: Sequence[str], source: Source
    ) -> tuple[str, Span] | None:
        places = [(each, span) for each in ids for span in self._spans(each, statement)]
        if (start := statement.claim.get("start")) is not None:
            places.sort(key=lambda place: abs(place[1][0] - start))
        elif len(places) > 1:
            source.doubts.append(
                f"{statement.place}: the quotation stands in {len(places)} places. "
                f"The first, in article '{places[0][0]}', is used."
            )
        return places[0] if places else None


def _apart_from(article: Article, statement: QuotedClaim, source: Source) -> QuotedClaim:
    if statement.quotation:
        source.doubts.append(
            f"{statement.place}: the quotation is not in article '{article.id}', so it is kept "
            "apart and that article counts as incompletely coded. Check its wording."
        )
    about = {key: getattr(article, key) for key in ("id", "date", "source", "title")}
    about["group"] = article.group or article.id
    return replace(statement, article=statement.article | present(about))


def _may_be(article: Article, statement: QuotedClaim) -> bool:
    """The same agency story in another paper, or on another day, is not the coded article."""
    day = statement.article.get("date", "")[:10]
    source, own_source = letters(statement.article.get("source", "")), letters(article.source or "")
    is_same_source = source in own_source or own_source in source
    is_same_day = (article.date or day).startswith(day)
    return is_same_day and is_same_source and not is_excerpts(article)


# Turn statements into claims: of their article, or of one made of nothing but their quotations.

Placed = Sequence[tuple[QuotedClaim, Span]]


def is_excerpts(article: Article) -> bool:
    return (article.model_extra or {}).get("excerpts") is True


def articles_of(statements: Sequence[QuotedClaim], name: str) -> Iterator[Article]:
    by_article: dict[object, list[QuotedClaim]] = defaultdict(list)
    for index, statement in enumerate(statements):
        about = statement.article
        described = (
            (about["title"], about.get("date"), about.get("source")) if "title" in about else ()
        )
        by_article[about.get("id") or described or index].append(statement)
    for number, together in enumerate(by_article.values(), 1):
        text, placed = "", []
        spans: dict[tuple[object, str], Span] = {}
        for statement in together:
            words = statement.quotation or _in_place_of_quotation(statement.claim)
            key = (statement.claim.get("start"), words)
            if key not in spans:
                text += "\n\n" if text else ""
                spans[key] = (len(text), len(text) + len(words))
                text += words
            placed.append((statement, spans[key]))
        about = {key: value for each in reversed(together) for key, value in each.article.items()}
        record = {"id": f"{name}-{number}", **about, "text": text, "excerpts": True}
        yield with_claims(_checked(record, together[0]), placed, complete=False)


def with_claims(article: Article, placed: Placed, complete: bool) -> Article:
    """A statement takes the place of the claim that it was written from."""
    claims = [_claim(statement, span, article) for statement, span in placed]
    again = {_identity(claim) for claim in claims}
    kept = [
        claim.to_dict() | {"coder": claim.coder or coding.coder}
        for coding, claim in article.coded_claims()
    ]
    known = [coding.to_dict() for coding in article.all_codings()]
    listed = {name for coding in article.all_codings() for name in coding.names}
    models = dict.fromkeys(s.claim["coder"] for s, _ in placed if s.predicted)
    known += [
        {"coder": m, "kind": "predicted", "complete": True} for m in models if m not in listed
    ]
    codings = shared_codings((claim["coder"] for claim in claims), known)
    if not complete or not all(statement.complete for statement, _ in placed):
        codings = [c if c in known else c | {"complete": False} for c in codings]
    coded = {"claims": [c for c in kept if _identity(c) not in again] + claims, "codings": codings}
    described = {key: value for s, _ in placed for key, value in s.article.items()}
    return _checked(described | article.to_dict() | coded, placed[0][0])


def _claim(statement: QuotedClaim, span: Span, article: Article) -> Record:
    claim = dict(statement.claim)
    if mention := claim.pop("actor_span", None):
        start, end = (offset + span[0] - claim["start"] for offset in mention)
        is_inside = span[0] <= start < end <= span[1]
        is_unmoved = span[0] == claim["start"] and not is_excerpts(article)
        if is_inside or (is_unmoved and 0 <= start < end <= len(article.text)):
            claim["actor_span"] = (start, end)
    return present(claim | {"start": span[0], "end": span[1]})


def _identity(claim: Record) -> tuple[object, ...]:
    return claim["start"], claim["end"], claim.get("id") or claim["coder"]


def _in_place_of_quotation(claim: Record) -> str:
    """A claim needs some text to cover."""
    parts = claim.get("actor"), ", ".join(claim.get("categories", []))
    return f"[{': '.join(filter(None, parts))}]"


def _checked(record: Record, statement: QuotedClaim) -> Article:
    try:
        return Article.model_validate(record)
    except ValidationError as error:
        raise UnreadableFileError(f"{statement.place}: {describe_invalid(error)}.") from None
