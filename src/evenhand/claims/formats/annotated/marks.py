"""Labelled spans, as every annotation tool has them, and the claims that they make up."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from evenhand.claims.formats import cells
from evenhand.claims.formats.cells import unreadable_date
from evenhand.claims.formats.hints import LABELS, Hints
from evenhand.claims.formats.source import Probe, Records, Source
from evenhand.claims.schema import Article, Record, present, shared_codings
from evenhand.errors import UnreadableFileError
from evenhand.tables import to_iso
from evenhand.tables.grids import as_text
from evenhand.tables.headers import plain, positions_of

# Labelled spans, as every annotation tool has them.

Label = tuple[str, ...]  # a code after the codes that it is filed under


@dataclass(eq=False)
class Mark:
    start: int
    end: int
    labels: list[Label] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)  # what the coder filled in
    links: list["Mark"] = field(default_factory=list)  # the marks that a relation joins it to
    coder: str | None = None
    score: float | None = None

    def link(self, other: "Mark") -> None:
        self.links.append(other)
        other.links.append(self)

    def overlaps(self, other: "Mark") -> bool:
        return self.coder == other.coder and self.start < other.end and other.start < self.end


@dataclass(frozen=True)
class Document:
    place: str
    article: Record
    marks: Sequence[Mark]
    codings: Sequence[Record] = ()  # where the tool says who finished the text


@contextmanager
def expecting(tool: str, place: str) -> Iterator[None]:
    """For taking apart a record that ought to have the tool's shape."""
    try:
        yield
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = (
            f"{error} is missing" if isinstance(error, KeyError) else "a value is of the wrong kind"
        )
        raise UnreadableFileError(
            f"{place}: not as {tool} writes it ({cause}). Export it again."
        ) from None


# Which labels mark a claim, its actor, its polarity or its category.

ACTORS = ("actor", "person", "organization")
POLARITIES = {"for": 1, "against": -1}
_WORDS_IN_A_CLAUSE = 5


class Roles:
    """Settled for a whole file, so that all its documents are read alike."""

    def __init__(self, documents: Iterable[Document], hints: Hints) -> None:
        self._hints = hints
        self.has_claim_label = "claim" in hints.roles.values()
        self._names_are_actors = True
        has_clauses = False
        for document in documents:
            for mark in document.marks:
                roles = self.of(mark)
                words = re.findall(r"\w+", document.article["text"][mark.start : mark.end])
                self.has_claim_label |= "claim" in roles
                has_clauses |= len(words) >= _WORDS_IN_A_CLAUSE and roles.keys().isdisjoint(ACTORS)
        # Where only names and dates are marked, PERSON is a category like DATE.
        self._names_are_actors = self.has_claim_label or has_clauses

    def of(self, mark: Mark) -> dict[str, list[str]]:
        """Each role that the mark has, with the names that its labels give."""
        roles: dict[str, list[str]] = {}
        for label in mark.labels:
            role, name = self._role(label)
            roles.setdefault(role, []).extend([name] if name else [])
        return roles

    def is_claim(self, mark: Mark) -> bool:
        roles = self.of(mark)
        if self.has_claim_label:
            return "claim" in roles
        return "category" in roles or not roles

    def _role(self, label: Label) -> tuple[str, str | None]:
        """'Merkel' filed under 'Akteure' is an actor's name, and 'Obergrenze' a category's."""
        for depth, code in reversed(list(enumerate(label, 1))):
            role = self._hints.role(code)
            if role and depth < len(label):
                return role, label[-1]
            is_guessed_name = role in ACTORS[1:] and plain(code) not in self._hints.roles
            if role and role != "category" and (self._names_are_actors or not is_guessed_name):
                return role, None
            if role:
                break
        return "category", label[-1]


# Put a document's marks together into claims.

_FIELDS = ("actor", "person", "organization", "categories", "polarity")


def assembled(marks: Sequence[Mark], roles: Roles) -> Iterator[tuple[Mark, list[Mark]]]:
    """Each claim's mark, with those that describe it: linked to it, or else overlapping it."""
    heads = [mark for mark in marks if roles.is_claim(mark)]
    # 'pro' alone marks a claim too, where no other does.
    heads += [
        mark
        for mark in marks
        if roles.of(mark).keys() & POLARITIES.keys()
        and not roles.has_claim_label
        and not any(mark.overlaps(head) or head in mark.links for head in heads)
    ]
    taken = set(heads)
    others = [m for m in marks if m not in taken and roles.of(m).keys() != {"ignore"}]
    for head in sorted(heads, key=lambda mark: (mark.start, mark.end)):
        linked = [mark for mark in others if mark in head.links]
        near = [mark for mark in others if mark.overlaps(head) and mark not in linked]
        if any(not roles.of(mark).keys().isdisjoint(ACTORS) for mark in linked):
            near = [mark for mark in near if roles.of(mark).keys().isdisjoint(ACTORS)]
        yield head, linked + sorted(near, key=lambda mark: mark.start)


def claims_of(
    head: Mark, companions: list[Mark], text: str, roles: Roles, source: Source
) -> list[Record]:
    """One for each actor, as in DNA."""
    known, variables = _fields(head, source)
    categories, polarity = cells.split_categories(known.get("categories", "")), None
    for mark in (head, *companions):
        found = roles.of(mark)
        categories += found.get("claim", []) + found.get("category", [])
        categories += [name for role in POLARITIES for name in found.get(role, [])]
        polarity = polarity or next((n for role, n in POLARITIES.items() if role in found), None)
    try:
        polarity = cells.polarity(known.get("polarity", ""), source.hints) or polarity
    except ValueError:
        variables["polarity"] = known["polarity"]
        problem = f"{source.path}: '{known['polarity']}' is neither for nor against."
        source.ask("labels", problem, known["polarity"], cells.STANCES)
        source.doubts.append(f"{problem} Add --label for=NAME or --label against=NAME.")
    claim: Record = {
        "start": head.start,
        "end": head.end,
        "polarity": polarity,
        "score": head.score,
    }
    claim |= {"categories": list(dict.fromkeys(categories)), "coder": head.coder}
    filled_in = cells.actor_fields(*(known.get(key, "") for key in ACTORS))
    actors = _actors(head, companions, text, roles) or [{}]
    return [
        present(claim | actor | filled_in | {"variables": variables})
        for actor in actors[: 1 if filled_in else None]
    ]


def _actors(head: Mark, companions: list[Mark], text: str, roles: Roles) -> list[Record]:
    """Of those merely mentioned inside the claim, the first is taken to speak."""
    chosen: dict[str, list[Record]] = {role: [] for role in ACTORS}
    for mark in (head, *companions):
        for role, names in roles.of(mark).items():
            if role not in ACTORS:
                continue
            chosen[role] += [{"actor": name} for name in names]
            if not names and mark is not head and (mark in head.links or not chosen[role]):
                name = " ".join(text[mark.start : mark.end].split())
                chosen[role].append({"actor": name, "actor_span": (mark.start, mark.end)})
    organizations = [each["actor"] for each in chosen["organization"]]
    affiliation = {"organization": organizations[0]} if len(organizations) == 1 else {}
    speakers = chosen["actor"] + [each | {"actor_kind": "person"} for each in chosen["person"]]
    return [each | affiliation for each in speakers] or [
        each | {"actor_kind": "organization", "organization": each["actor"]}
        for each in chosen["organization"]
    ]


def _fields(mark: Mark, source: Source) -> tuple[dict[str, str], Record]:
    names, headings = list(mark.fields), source.hints.headings()
    positions = positions_of(names, {key: headings[key] for key in _FIELDS})
    source.columns |= {key: names[at] for key, at in positions.items()}
    others = {
        name: mark.fields[name] for at, name in enumerate(names) if at not in positions.values()
    }
    return {key: mark.fields[names[at]] for key, at in positions.items()}, others


# What was uploaded to an annotation tool along with a text.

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
        refusal = unreadable_date(place, known.pop("date"), error)
        source.doubts.append(str(refusal))
        for question in refusal.questions:
            source.ask(question.option, question.problem, choices=question.choices)
    known["id"] = known.pop("article_id", "") or known.get("id") or default_id
    return present(others | known) | {"text": known.get("text", "")}


# Annotated documents as articles, with an account of the marks that were not used.


def articles(source: Source, documents: Callable[[Source], Iterator[Document]]) -> Records:
    """`documents` is called twice, first to see which labels the file uses."""
    roles = Roles(documents(Source(source.path, source.name, source.hints)), source.hints)
    unused: Counter[str] = Counter()
    labels: Counter[str] = Counter()
    seen: Counter[str] = Counter()
    for document in documents(source):
        text, marks = document.article["text"], []
        for mark in document.marks:
            if 0 <= mark.start < mark.end <= len(text):
                marks.append(mark)
            else:
                source.skipped.append(
                    f"{document.place}: the span {mark.start} to {mark.end} is empty or lies "
                    "outside the text."
                )
        used: set[Mark] = set()
        claims = []
        for mark, companions in assembled(marks, roles):
            used |= {mark, *companions}
            claims += claims_of(mark, companions, text, roles, source)
        unused.update(m.labels[-1][-1] if m.labels else "no label" for m in marks if m not in used)
        labels.update(label[-1] for mark in marks for label in mark.labels)
        coders = [claim["coder"] for claim in claims if "coder" in claim]
        codings = list(document.codings) or shared_codings(coders)
        coded = present({"codings": codings}) | {"claims": claims} if claims or codings else {}
        seen.update(documents=1, uncoded=not coded, claims=len(claims))
        yield document.place, document.article | coded
    way_out = "Add --label claim=NAME or --label actor=NAME"
    if unused:
        listed = ", ".join(f"{label} ({count:,})" for label, count in unused.most_common())
        source.skipped.append(f"{source.path}: spans that belong to no claim: {listed}. {way_out}.")
        for label in unused.keys() - {"no label"}:
            source.ask("labels", f"{source.path}: '{label}' belongs to no claim.", label, LABELS)
    if seen["claims"] and not roles.has_claim_label:
        source.doubts.append(
            f"{source.path}: no label is named 'Claim', so each labelled span is read as one, with "
            f"its label as category. {way_out} if that is wrong."
        )
        for label, _ in labels.most_common():
            source.ask("labels", f"{source.path}: no label is named 'Claim'.", label, LABELS)
    if 0 < seen["uncoded"] < seen["documents"]:
        source.doubts.append(
            f"{source.path}: texts without claims count as not yet coded: {seen['uncoded']:,}."
        )


# Files that annotation tools put beside their exports, and that hold no texts.


def recognises_settings(probe: Probe) -> bool:
    root = r"(<\?xml[^>]*>\s*)?<(typeSystemDescription|View)[\s>]"
    return bool(re.match(root, probe.text))


def read_settings(source: Source) -> Records:
    source.skipped.append(f"{source.path}: it describes labels, and holds no articles.")
    return iter(())
