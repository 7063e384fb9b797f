"""Store what models have found. Each one's claims are kept, and the latest one's are shown."""

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.history import Address, Step, record
from evenhand.claims.schema import Article, rejected_from


def store_suggestions(
    state: ArticleState, step: Step, article: Article, replace: bool = True
) -> int:
    """Store an article's predicted codings, and return how many claims came with them.

    Without `replace`, a model that has read the article before keeps its claims.
    """
    stored = 0
    for coding in article.all_codings():
        if coding.kind != "predicted" or (coding.coder in state.readings and not replace):
            continue
        own = [claim for owner, claim in article.coded_claims() if owner.coder == coding.coder]
        own = sorted(own + rejected_from(coding), key=lambda c: (c.start, c.end, c.actor or ""))
        claims = [state.names.stored(claim.to_dict()) | {"coder": coding.coder} for claim in own]
        about = {key: value for key, value in coding.to_dict().items() if key != "rejected"}
        before = state.readings.get(coding.coder)
        if not before or (before.coding, before.claims) != (about, claims):
            address = Address("suggestions", state.key, subject=coding.coder)
            record(state.db, step, address, {"coding": about, "claims": claims})
            stored += len(claims)
    return stored


def show_model(state: ArticleState, step: Step, model: str) -> None:
    """Make an earlier model's suggestions the latest again."""
    earlier = state.readings[model]
    value = {"coding": earlier.coding, "claims": earlier.claims}
    record(state.db, step, Address("suggestions", state.key, subject=model), value)
