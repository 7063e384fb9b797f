"""Run a coder over a project. It does only what is missing, so a stopped run carries on."""

from collections.abc import Iterable, Iterator, Sequence

from evenhand.claims.actors.affiliations import Affiliations
from evenhand.claims.coder import code_corpus
from evenhand.claims.corpus import Corpus
from evenhand.claims.detector import coder_for
from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.concepts import as_codebook
from evenhand.claims.project.database import Project, batches
from evenhand.claims.project.entities import directory
from evenhand.claims.project.history import Step
from evenhand.claims.project.index import rank_rare_actors, writing
from evenhand.claims.project.suggestions import show_model, store_suggestions
from evenhand.claims.review.detectors import Detectors
from evenhand.claims.review.jobs import Outcome
from evenhand.claims.schema import Article, Record
from evenhand.numerals import counted

_HAS_READ = "EXISTS (SELECT 1 FROM readings WHERE article = number AND model = ? AND codebook IS ?)"


def suggest(detectors: Detectors, name: str, author: str) -> Outcome:
    """Have a coder's suggestions shown for every article, and say what it found."""
    project, offer = detectors.project, detectors.offer(name)
    with project.transaction() as db:
        concepts = directory(db).concepts
    digest = offer.reading(concepts)
    model, step = offer.info.name, Step("run", author, f"Ran {name}")
    detectors.use(name)
    try:
        for batch in batches(project.numbers(f"model != ? AND {_HAS_READ}", model, model, digest)):
            with writing(project) as db:
                for number in batch:
                    show_model(ArticleState(db, number), step, model)
        if unread := project.numbers(f"NOT {_HAS_READ}", model, digest):
            coder = coder_for(offer.open(), as_codebook(concepts) if digest else None, True)
            coded = code_corpus(coder, Corpus(lambda: _articles(project, unread), len(unread)))
            _store(project, step, unread, (_noted(article, digest) for article in coded))
            # Where an article gives a speaker no organisation, the others may.
            read = project.numbers(_HAS_READ, model, digest)
            known = Affiliations(lambda: _articles(project, read, model), by_rule=True)
            _store(project, step, read, known.completed(_articles(project, read, model)))
    finally:
        rank_rare_actors(project)
    return Outcome(_findings(project, name, model, digest, len(unread)))


def _articles(project: Project, numbers: Sequence[int], model: str = "") -> Iterator[Article]:
    """Yield them with that model's claims, and nobody else's."""
    for batch in batches(numbers):
        with project.transaction() as db:
            found = [_record(ArticleState(db, number), model) for number in batch]
        yield from map(Article.model_validate, found)


def _record(state: ArticleState, model: str) -> Record:
    if not (reading := state.readings.get(model)):
        return state.record
    code = state.names.concepts.code
    claims = [
        claim
        | ({"categories": list(map(code, claim["categories"]))} if claim.get("categories") else {})
        for claim in reading.claims
    ]
    return state.record | {"codings": [reading.coding], "claims": claims}


def _store(
    project: Project, step: Step, numbers: Sequence[int], articles: Iterable[Article]
) -> None:
    for pairs in batches(zip(numbers, articles, strict=True), 10):
        with writing(project) as db:
            for number, article in pairs:
                store_suggestions(ArticleState(db, number), step, article)


def _noted(article: Article, digest: str | None) -> Article:
    codings = [each.model_copy(update={"codebook": digest}) for each in article.all_codings()]
    return article.model_copy(update={"codings": codings}) if digest else article


def _findings(project: Project, name: str, model: str, digest: str | None, tried: int) -> str:
    ((read, claims, with_claims),) = project.rows(
        "SELECT count(*), coalesce(sum(claims), 0), coalesce(sum(claims > 0), 0) FROM readings "
        "WHERE model = ? AND codebook IS ?",
        *(model, digest),
    )
    failed = project.value("SELECT count(*) FROM articles") - read
    news = [
        f"{name} found {counted(claims, 'claim')} in {with_claims:,} of {counted(read, 'article')}."
    ]
    if read and not claims:
        news.append("Check that it suits the articles' language, or choose another detector.")
    if digest and claims:
        query = "SELECT count(*) FROM statements WHERE status = 'open' AND concept IS NULL"
        news.append(f"Open suggestions that fit no concept: {project.value(query):,}.")
    if failed:
        news.append(f"It could not code {counted(failed, 'article')}. Run it again to retry.")
    elif tried < read:
        news.append(
            f"It had read {read - tried:,} before." if tried else "It had read them all before."
        )
    return " ".join(news)
