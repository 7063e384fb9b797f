"""A table with one article a row."""

from evenhand.claims.corpora.articles import Article
from evenhand.claims.formats import Record, Records, Source, present
from evenhand.claims.formats.archives import swissdox
from evenhand.claims.formats.tabular.cells import Dates
from evenhand.tables import Row, Table


def read(table: Table, source: Source, name: str) -> Records:
    dates = Dates(table, source.hints.date_order)
    id_of = table.codes("id")
    for number, row in enumerate(table, 1):
        about = described(row, dates)
        if not about and not row["text"]:
            source.skipped.append(f"{row.place}: it has no text, title or date.")
            continue
        record = {
            f"other_{key}" if key in Article.model_fields else key: cell
            for key, cell in row.others.items()
        }
        record |= {"id": id_of(row) or row["id"] or f"{name}-{number}", **about}
        yield row.place, swissdox.cleaned(record | {"text": row.cells.get("text", "")})


def described(row: Row, dates: Dates) -> Record:
    about = {key: row.value(key) for key in ("source", "title", "section", "author", "group")}
    return present({"date": dates.of(row), **about})
