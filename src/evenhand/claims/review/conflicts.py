"""What two copies changed in different ways, and a person's choice between them."""

from pydantic import BaseModel

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.database import Database
from evenhand.claims.project.decisions import WHOLE_ARTICLE, accepted
from evenhand.claims.project.entities import Directory, directory
from evenhand.claims.project.history import Address, Change, Register, Step, record, register
from evenhand.claims.project.sample import draws_up_to
from evenhand.claims.review.editing import ConflictError, shown_claim
from evenhand.claims.schema import Record
from evenhand.numerals import counted

_MOST_SHOWN = 100
_FIELDS = {"into": "what it is merged into", "listed": "its place in the codebook"}


class Choice(BaseModel):
    address: Address
    version: str | None  # None keeps all claims of an article that was finished twice


def list_conflicts(db: Database) -> list[Record]:
    query = "SELECT kind, target, coder, subject FROM conflicts ORDER BY kind, target LIMIT ?"
    return [_described(db, Address(*row)) for row in db.execute(query, [_MOST_SHOWN]).fetchall()]


def _described(db: Database, address: Address) -> Record:
    found, names = register(db, address), directory(db)
    about: Record = {"address": address}
    if address.kind == "decision":
        state = _state(db, address)
        about |= {"what": f"{address.coder} on “{state.row['heading']}”", "article": state.number}
        shown = [_decision(state, address, each) for each in found.versions]
    elif address.kind == "sample":
        about["what"] = "Two copies each drew a random sample, and only one can count"
        shown = [_sample(found, each) for each in found.versions]
    else:
        entities = names.of(address.kind)
        name = entities.fields.get(address.target, {}).get("name", address.target)
        about["what"] = (
            f"The {address.kind} {name}: {_FIELDS.get(address.subject, f'its {address.subject}')}"
        )
        shown = [{"words": _field(names, address, each.value)} for each in found.versions]
    versions = [
        each
        | {"id": c.id, "author": c.author, "time": c.time, "holds": c is found.current}
        | {"from_file": c.action == "file"}
        for each, c in zip(shown, found.versions, strict=True)
    ]
    return about | {"versions": versions, "whole": address.subject == WHOLE_ARTICLE}


def _state(db: Database, address: Address) -> ArticleState:
    row = db.execute("SELECT number FROM articles WHERE key = ?", (address.target,)).fetchone()
    return ArticleState(db, row["number"] if row else 0)


def _decision(state: ArticleState, address: Address, change: Change) -> Record:
    value, own = change.value, state.codings.get(address.coder, {})
    words = value["verdict"].title()
    if address.subject == WHOLE_ARTICLE:
        claims = [own[s].claim for s in value.get("claims", []) if s in own]
        words += f" with {counted(len(claims), 'claim')}" * ("claims" in value)
    else:
        claims = [value["claim"]]
    text = state.record["text"]
    shown = [shown_claim(state, c) | {"text": text[c["start"] : c["end"]]} for c in claims]
    return {"words": words, "claims": shown}


def _sample(found: Register, change: Change) -> Record:
    size = sum(len(draw["drawn"]) for draw in draws_up_to(change, found))
    return {"words": f"A sample of {counted(size, 'article')}"}


def _field(names: Directory, address: Address, value: object) -> str:
    if value is None:
        return "None"
    if address.subject == "listed" and isinstance(value, int):
        return f"Number {value + 1}"
    if address.subject in ("into", "parent"):
        return str(names.of(address.kind).fields.get(str(value), {}).get("name", value))
    if address.subject == "affiliations" and isinstance(value, list):
        return "; ".join(
            " ".join(
                [each["organization"], *(f"{k} {each[k]}" for k in ("from", "until") if each[k])]
            )
            for each in value
        )
    return "; ".join(value) if isinstance(value, list) else str(value)


def settle(db: Database, choice: Choice, author: str) -> Step:
    address, found = choice.address, register(db, choice.address)
    is_whole = address.kind == "decision" and address.subject == WHOLE_ARTICLE
    chosen = next((each for each in found.versions if each.id == choice.version), None)
    if len(found.versions) < 2 or not (chosen or (is_whole and choice.version is None)):
        raise ConflictError("That conflict has changed or is settled already.")
    step = Step("edit", author, f"Settled a conflict: {_described(db, address)['what']}")
    value = chosen.value if chosen else {"verdict": "finished"}
    if chosen and address.kind == "sample":
        value = {"follows": chosen.id, "stratum": value["stratum"], "drawn": []}
    if is_whole and value["verdict"] == "finished":
        standing = accepted(_state(db, address).codings[address.coder])
        theirs = {s for each in found.versions for s in each.value.get("claims", [])}
        unwanted = theirs - set(value.get("claims", theirs))
        for each in (each for each in standing if each.subject in unwanted):
            rejected = each.change.value | {"verdict": "rejected"}
            record(db, step, address._replace(subject=each.subject), rejected)
        value = value | {"claims": sorted({each.subject for each in standing} - unwanted)}
    record(db, step, address, value)
    return step
