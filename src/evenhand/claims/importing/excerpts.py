"""Turn statements into claims: of their article, or of one made of nothing but their quotations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import ValidationError

from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import Record, Statement, present
from evenhand.claims.formats.codings import shared_codings
from evenhand.claims.text.sentences import Span
from evenhand.errors import UnreadableFileError, describe_invalid

Placed = Sequence[tuple[Statement, Span]]


def is_excerpts(article: Article) -> bool:
    return (article.model_extra or {}).get("excerpts") is True


def articles_of(statements: Sequence[Statement], name: str) -> Iterator[Article]:
    by_article: dict[object, list[Statement]] = defaultdict(list)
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


def _claim(statement: Statement, span: Span, article: Article) -> Record:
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


def _checked(record: Record, statement: Statement) -> Article:
    try:
        return Article.model_validate(record)
    except ValidationError as error:
        raise UnreadableFileError(f"{statement.place}: {describe_invalid(error)}.") from None
