"""`claims.network`: from a corpus and a user's choices to a network."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date, time
from os import PathLike
from pathlib import Path

from evenhand.claims.codebooks import Codebook, read_codebook
from evenhand.claims.corpora.articles import Article
from evenhand.claims.networks.concepts import Concepts
from evenhand.claims.networks.network import Network
from evenhand.claims.networks.selection import select
from evenhand.claims.networks.settings import (
    Duplicates,
    NetworkType,
    Normalization,
    Settings,
    Stance,
    TimeUnit,
    moment,
)

Values = str | int | Iterable[str | int]


def network(
    corpus: Iterable[Article],
    *,
    type: NetworkType = "twomode",
    rows: str | None = None,
    columns: str | None = None,
    stance: Stance = "ignore",
    normalize: Normalization = "no",
    duplicates: Duplicates = "include",
    only: Mapping[str, Values] | None = None,
    exclude: Mapping[str, Values] | None = None,
    start: str | date | None = None,
    stop: str | date | None = None,
    time_window: TimeUnit | None = None,
    window_size: int = 1,
    isolates: bool = False,
    min_statements: int = 1,
    min_weight: float | None = None,
    coder: str | Iterable[str] | None = None,
    codebook: str | PathLike[str] | None = None,
    major: bool = False,
    resamples: int | None = None,
    seed: int = 0,
    dna_compatible: bool = False,
) -> Network:
    """A discourse network of the corpus's claims: by default, actors by concepts.

    The arguments are the flags of `evenhand claims network` (docs/claims/networks.md). `only` and
    `exclude` map variables to values, as in `exclude={"organization": ["Senate"]}`.
    """
    actors = "organization" if dna_compatible else "actor"
    settings = Settings(
        type=type,
        rows=rows or ("concept" if columns == actors else actors),
        columns=columns or (actors if rows == "concept" else "concept"),
        stance=stance,
        normalize=normalize,
        duplicates=duplicates,
        only={name: _texts(values) for name, values in (only or {}).items()},
        exclude={name: _texts(values) for name, values in (exclude or {}).items()},
        start=moment("--start", start, time.min),
        stop=moment("--stop", stop, time(23, 59, 59)),
        time_window=time_window,
        window_size=window_size,
        isolates=isolates,
        min_statements=min_statements,
        min_weight=min_weight,
        coders=_texts(coder or []),
        resamples=resamples,
        seed=seed,
        dna_compatible=dna_compatible,
    )
    if isinstance(corpus, Iterator):  # quotations are fetched in a second pass
        corpus = list(corpus)
    codebook_file = Path(codebook) if codebook else None
    concepts = Concepts(read_codebook(codebook_file) if codebook_file else Codebook({}), major)
    return Network(select(corpus, settings, concepts), codebook_file)


def _texts(values: Values) -> list[str]:
    return [str(values)] if isinstance(values, str | int) else [str(value) for value in values]
