"""Read a table of articles, of statements or of labelled sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import islice
from string import digits

from evenhand import tables
from evenhand.claims.formats import cells
from evenhand.claims.formats.archives import news_apis, swissdox
from evenhand.claims.formats.cells import Dates
from evenhand.claims.formats.hints import ARTICLE_HEADINGS, HEADINGS, Hints
from evenhand.claims.formats.source import Probe, QuotedClaim, Records, Source
from evenhand.claims.schema import Article, Record, is_detector, present
from evenhand.errors import Question, UnreadableFileError
from evenhand.tables import Row, Table, parquet, to_iso
from evenhand.tables.dates import AmbiguousDateError
from evenhand.tables.grids import TOP_ROWS, tidy
from evenhand.tables.headers import bare, plain
from evenhand.tables.table import describe_headings

# Tell whether a table holds articles, statements or labelled sentences, in each of its sheets.

_KNOWN = {plain(name) for names in HEADINGS.values() for name in names}
_LONGEST_USUAL_QUOTATION = 1500

Reader = Callable[[Table, Source, str], Records]


def recognises(probe: Probe) -> bool:
    if probe.start.startswith(parquet.SIGNATURE) or "xl/workbook.xml" in probe.members:
        return True
    known = _KNOWN | {plain(name) for name in probe.hints.columns.values() if name}
    for line in probe.text[:10_000].splitlines()[:TOP_ROWS]:
        cells = {bare(cell) for cell in re.split(r"[,;\t|]", line) if 0 < len(cell) < 50}
        if len(cells & known) >= max(2, len(cells) / 3) and len(line) < 30 * len(cells):
            return True
    return bool(probe.first_record)


def read(source: Source) -> Records:
    refusals, is_read = [], False
    for sheet in _sheets(source):
        table, reader = _understood(sheet, source)
        if reader is None:
            refusals.append(_without_text(table))
            continue
        source.columns |= table.columns
        source.doubts += doubts(table, source, reader is read_statements)
        yield from reader(table, source, f"{source.name}-{table.sheet}" if is_read else source.name)
        is_read = True
    if not is_read:
        raise refusals[0]
    source.skipped += map(str, refusals)


def _without_text(table: Table) -> UnreadableFileError:
    problem = (
        f"{table.place}: found no column with the articles' text among {describe_headings(table)}."
    )
    return UnreadableFileError(
        f"{problem} Head it 'text'. Or add --column text=HEADING (for statements, "
        "--column quote=HEADING).",
        Question("", "columns", problem, "text", tuple(table.headings)),
    )


def _sheets(source: Source) -> Iterator[Table]:
    headings = source.hints.headings()
    best = tables.read(source.path, headings, encoding=source.hints.encoding)
    if not best.sheets:
        yield best
    for sheet in best.sheets:
        yield best if sheet == best.sheet else tables.read(source.path, headings, sheet=sheet)


def _understood(table: Table, source: Source) -> tuple[Table, Reader | None]:
    """The table under the keys of its kind, so that all other columns pass through."""
    headings = source.hints.headings()
    about = {key: headings[key] for key in ARTICLE_HEADINGS}
    about["text"] = headings["text"] + headings["quote"]
    labelled = {"is_claim": ["is_claim", "claim", "forderung"], **about, "actor": headings["actor"]}
    if is_labelled(found := table.with_columns(labelled | {"id": []}), source):
        return found, read_sentences
    if _holds_statements(table):
        return table, read_statements
    ids = about.pop("article_id")
    about["id"] = headings["id"] + ids if "id" in source.hints.columns else ids + headings["id"]
    found = table.with_columns(about)
    return found, read_articles if "text" in found.columns else None


def _holds_statements(table: Table) -> bool:
    """Speeches have a speaker and a party, and articles a category, without being statements."""
    keys = table.columns.keys()
    has_actor = bool(keys & {"actor", "person", "organization"})
    if "quote" in keys and (has_actor or keys & {"text", "categories", "article_id", "document"}):
        return True
    if "claim_id" in keys or keys >= {"start", "end"}:
        return True
    is_coded = sum((has_actor, "categories" in keys, "polarity" in keys)) > 1
    if is_coded or plain(table.columns.get("actor", "")).startswith(("actor", "akteur")):
        lengths = [len(row["text"]) for row in islice(table, TOP_ROWS)]
        return sum(lengths) <= _LONGEST_USUAL_QUOTATION * len(lengths)
    return False


# A table with one article a row.


def read_articles(table: Table, source: Source, name: str) -> Records:
    dates = Dates(table, source.hints.date_order)
    id_of, cut_short = table.codes("id"), 0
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
        record["text"] = row.cells.get("text", "")
        if table.is_json:
            record = news_apis.cleaned(record)
            cut_short += news_apis.is_cut_short(record["text"])
        yield row.place, swissdox.cleaned(record)
    if cut_short:
        source.doubts.append(
            f"{table.place}: texts that end in '[+… chars]', as the service gives only their "
            f"beginning: {cut_short:,}."
        )


def described(row: Row, dates: Dates) -> Record:
    about = {key: row.value(key) for key in ("source", "title", "section", "author", "group")}
    return present({"date": dates.of(row), **about})


# A table with one sentence a row, and a column that says whether it is a claim.


def is_labelled(table: Table, source: Source) -> bool:
    """A column 'claim' may as well hold the claim's words or its category."""
    if not {"text", "is_claim"} <= table.columns.keys():
        return False
    try:
        return {cells.polarity(row["is_claim"], source.hints) for row in table} != {None}
    except ValueError:
        return False


def read_sentences(table: Table, source: Source, name: str) -> Records:
    """Each sentence becomes an article, and those of one real article share a group."""
    dates = cells.Dates(table, source.hints.date_order)
    for number, row in enumerate(table, 1):
        if not (text := row["text"]):
            source.skipped.append(f"{row.place}: it has no text.")
            continue
        record = {"id": f"{name}-{number}", "text": text, "sentences": [(0, len(text))]}
        about = present({"group": row["article_id"], "variables": row.others})
        claim = {"start": 0, "end": len(text), **cells.actor_fields(row.value("actor"), "", "")}
        coded: dict[int | None, Record] = {1: {"claims": [claim]}, -1: {"claims": []}, None: {}}
        verdict = cells.polarity(row["is_claim"], source.hints)
        yield row.place, record | about | described(row, dates) | coded[verdict]


# A table with one statement a row: a coding sheet, DNA's event list, or what `detect` wrote.

_ACTORS = ("actor", "person", "organization")
_NO_ACTOR = ("", "total", "sum", "summe", "gesamt")  # a row of totals may close the table


def read_statements(table: Table, source: Source, name: str) -> Records:
    """Yields the articles, if their whole text stands beside the quotations."""
    sheet = _Sheet(table, source)
    ids: dict[object, str] = {}
    texts: set[bytes] = set()
    for row in table:
        article = present({"id": sheet.article_id(row)}) | described(row, sheet.dates)
        if has_text := sheet.has_articles and row["text"]:
            digest = sha256(repr((article.get("id") or article, row["text"])).encode()).digest()
            key = article.get("id") or digest
            if key not in ids:
                ids[key] = article.get("id") or row["id"] or f"{name}-{len(ids) + 1}"
                yield row.place, article | {"id": ids[key], "text": row.cells["text"]}
            elif digest not in texts:
                source.doubts.append(
                    f"{row.place}: '{key!s}' had another text above, which is used."
                )
            texts.add(digest)
            article["id"] = ids[key]
        if sheet.is_statement(row):
            source.statements.append(sheet.statement(row, article))
        elif not has_text:
            source.skipped.append(f"{row.place}: it has neither a quotation nor an actor.")
    if unquoted := sum(not (s.quotation or "start" in s.claim) for s in source.statements):
        problem = (
            f"{table.place}: statements without a quotation get their actor and category as "
            f"text: {unquoted:,}."
        )
        source.doubts.append(
            f"{problem} If there is such a column, name it with --column quote=HEADING."
        )
        if unused := [name for name in table.headings if name not in table.columns.values()]:
            source.ask("columns", problem, "quote", unused)


class _Sheet:
    """What has to be known of the whole table to understand a row."""

    def __init__(self, table: Table, source: Source) -> None:
        self._hints = source.hints
        self.dates = cells.Dates(table, source.hints.date_order)
        ids: Counter[str] = Counter()
        self._categories, self._article_ids = table.codes("categories"), table.codes("article_id")
        self._zero_is_neutral = self._has_probabilities = False
        text_is_longer = has_quotations = False
        for row in table:
            ids[row["id"]] += 1
            self._zero_is_neutral |= cells.number(row["polarity"]) == -1
            self._has_probabilities |= 0 < (cells.number(row["score"]) or 0) < 1
            text_is_longer |= len(row["text"]) >= len(row["quote"]) > 0
            has_quotations |= bool(row["quote"])
        self._id_is_articles = any(count > 1 for each, count in ids.items() if each)
        # A column 'Artikel' beside the quotations holds either the text or the article's name.
        is_named_only = plain(table.columns.get("text", "")) in ("article", "artikel")
        self._text_is_name = is_named_only and has_quotations and not text_is_longer
        self.has_articles = {"text", "quote"} <= table.columns.keys() and not self._text_is_name
        self._quotation_key = "quote" if "quote" in table.columns else "text"
        self._category_heading = plain(table.columns.get("categories", "")).rstrip(digits)

    def article_id(self, row: Row) -> str:
        by_name = row["text"] if self._text_is_name else row["document"]
        return self._article_ids(row) or by_name or (row["id"] if self._id_is_articles else "")

    def is_statement(self, row: Row) -> bool:
        has_actor = any(row.value(key).lower() not in _NO_ACTOR for key in _ACTORS)
        has_only_offsets = self._quotation_key not in row.cells and bool(row["start"])
        return bool(self.quotation(row)) or has_actor or has_only_offsets

    def quotation(self, row: Row) -> str:
        """Space around it is part of it only if the offsets say so."""
        cell = row.cells.get(self._quotation_key, "")
        start, end = cells.offset(row["start"]), cells.offset(row["end"])
        return cell if start is not None and end == start + len(cell) else cell.strip()

    def statement(self, row: Row, article: Record) -> QuotedClaim:
        score, coder, kind = cells.number(row["score"]), row.value("coder"), row["kind"].lower()
        is_unsigned_guess = not coder and not kind and self._has_probabilities
        predicted = kind == "predicted" or is_unsigned_guess or is_detector(coder)
        start, *rest = (cells.offset(row[k]) for k in ("start", "end", "actor_start", "actor_end"))
        end, mention = rest[0], rest[1:]
        actor = (row.value(key) for key in ("actor", "person", "organization", "actor_kind"))
        others = dict(row.others)
        further = [tidy(others.pop(name)) for name in row.others if self._is_category(name)]
        coded = map(cells.split_categories, [self._categories(row), *further])
        claim = {
            "id": row["claim_id"] or ("" if self._id_is_articles else row["id"]),
            "start": start,
            "end": end,
            **cells.actor_fields(*actor),
            "actor_span": None if None in (start, *mention) else mention,
            "polarity": self._polarity(row),
            "categories": [code for codes in coded for code in codes],
            "score": score,
            "coder": coder or ("model" if predicted else "reference"),
        }
        variables = others | _unused(row, present(claim))
        variables.pop("excerpts", None)  # our own mark, which is set anew
        article = article | present({"duplicate_of": variables.pop("duplicate_of", None)})
        complete = self._hints.role(row["complete"]) != "against"
        claim = present(claim | {"variables": variables})
        return QuotedClaim(row.place, self.quotation(row), article, claim, predicted, complete)

    def _is_category(self, heading: str) -> bool:
        """'Code 2' beside 'Code' or 'Code 1'."""
        stem = plain(heading).rstrip(digits)
        return bool(stem) and stem == self._category_heading and heading[-1].isdecimal()

    def _polarity(self, row: Row) -> int | None:
        cell = row["polarity"]
        if self._zero_is_neutral and cells.number(cell) == 0:
            return None
        try:
            return cells.polarity(cell, self._hints)
        except ValueError:
            problem = f"{row.place}: can't tell whether '{cell:.40}' is for or against."
            raise UnreadableFileError(
                f"{problem} Add --label for={cell:.40}, against={cell:.40} or ignore={cell:.40}; "
                "or --column polarity= if the column is something else.",
                Question("", "labels", problem, cell, cells.STANCES),
            ) from None


def _unused(row: Row, claim: Record) -> Record:
    """Cells under a known heading that turned out to hold something else."""
    unused = [key for key in ("actor_kind", "score", "start", "end") if key not in claim]
    unused += ["kind"] if row["kind"].lower() not in ("predicted", "reference") else []
    unused += ["person"] if row["person"] != claim.get("actor") else []
    return present({key: row.value(key) for key in unused})


# Point out a column that is missed under a heading which we don't know.

_OF_THE_CODING = re.compile("erstellt|bearbeitet|[ck]odiert|created|modified|coded", re.IGNORECASE)


def doubts(table: Table, source: Source, holds_statements: bool) -> Iterator[str]:
    hints = source.hints
    others: dict[str, list[str]] = defaultdict(list)
    for row in islice(table, TOP_ROWS):
        for heading, cell in row.others.items():
            others[heading] += [] if _OF_THE_CODING.search(heading) else [cell]
    filled = {name: values for name, values in others.items() if set(values) - {"0"}}
    fits: dict[str, Callable[[str], bool]] = {"date": _is_date}
    if holds_statements:
        fits["polarity"] = lambda cell: _is_polarity(cell, hints)
        fits["categories"] = lambda cell: not (_is_date(cell) or _is_polarity(cell, hints))
    for key, fit in fits.items():
        if key in table.columns or key in hints.columns:
            continue
        if names := [name for name, values in filled.items() if all(map(fit, values))]:
            problem = f"{table.place}: no column is read as the {key}."
            source.ask("columns", problem, key, names)
            named = " or ".join(f"'{name}'" for name in names[:5])
            yield f"{problem} If {named} is that column, add --column {key}=HEADING."


def _is_polarity(cell: str, hints: Hints) -> bool:
    return cells.number(cell) in (1, 0, -1) or hints.role(cell) in ("for", "against", "ignore")


def _is_date(cell: str) -> bool:
    """Any number of five digits could be a spreadsheet's date, so numbers don't count."""
    try:
        return cells.number(cell) is None and len(cell) < 50 and bool(to_iso(cell))
    except ValueError as error:
        return isinstance(error, AmbiguousDateError)
