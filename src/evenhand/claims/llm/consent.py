"""What a user must know before text leaves the computer."""

from evenhand.claims.llm.llm_coder import LlmCoder


def destination(coder: LlmCoder) -> str:
    """Return sentences on where the articles' text goes, and in what form."""
    address = coder.address
    if not address or not address.recipient:
        return f"The model {coder.model} runs on this computer, and your articles stay here."
    names = "with" if not coder.masked else "with placeholders for"
    text = (
        f"The articles' text, {names} people's names, goes to {address.recipient}, for the "
        f"model {coder.model}. An archive's licence may forbid that."
    )
    if not address.is_loopback and address.url.lower().startswith("http:"):
        text += " The connection is not encrypted."
    return text
