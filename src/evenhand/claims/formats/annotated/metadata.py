"""What was uploaded to an annotation tool along with a text."""

from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import Record, Source, present
from evenhand.claims.formats.tabular.cells import unreadable_date
from evenhand.tables import to_iso
from evenhand.tables.grids import as_text
from evenhand.tables.headers import positions_of

_KEYS = ("text", "article_id", "id", "date", "source", "title", "section", "author", "group")


def article_of(values: Record, source: Source, place: str, default_id: str) -> Record:
    names, headings = list(values), source.hints.headings()
    positions = positions_of(names, {key: headings[key] for key in _KEYS})
    source.columns |= {key: names[at] for key, at in positions.items()}
    known = {key: as_text(values[names[at]]) for key, at in positions.items()}
    others = {
        name: values[name]
        for at, name in enumerate(names)
        if at not in positions.values() and name not in Article.model_fields
    }
    try:
        known["date"] = known.get("date", "") and to_iso(known["date"], source.hints.date_order)
    except ValueError as error:
        source.doubts.append(str(unreadable_date(place, known.pop("date"), error)))
    known["id"] = known.pop("article_id", "") or known.get("id") or default_id
    return present(others | known) | {"text": known.get("text", "")}
