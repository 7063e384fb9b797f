"""A request and a reply in OpenAI's chat format, and the ways in which they go wrong."""

import hashlib
import json
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel, Field, ValidationError

from evenhand.claims.llm.excerpts import tokens

MORE_CONTEXT = (
    "Give the model a longer context on the server. Or tell Evenhand its length with --llm-context."
)
_TOO_LONG = re.compile(r"context[ _-]?(length|size|window|overflow)|n_ctx|prompt is too long", re.I)
_SMALLEST_CONTEXT = 1000  # tokens; some servers count only what they hadn't cached


def digest(content: object, length: int = 16) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:length]


class NotAnswered(Exception):
    """One request has no usable answer. Others may still get one."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause.rstrip('.')}. {advice}".strip())
        self.cause, self.advice = cause, advice


class Unusable(NotAnswered):
    """The model answered, but wrongly, so it is worth asking again."""


@dataclass(frozen=True)
class Request:
    body: dict[str, Any]

    @cached_property
    def id(self) -> str:
        """A digest of all that is sent, so that no answer is taken for another question's."""
        return digest(self.body, 32)

    @property
    def tokens(self) -> int:
        return sum(tokens(message["content"]) for message in self.body["messages"])

    def again(self, fault: Unusable) -> "Request":
        """Return the request with a word on the fault, or the model would only repeat itself."""
        system, user = self.body["messages"]
        note = f"\n\nAn earlier answer to this could not be used: {fault.cause}. Take care."
        return Request(
            self.body | {"messages": [system | {"content": system["content"] + note}, user]}
        )


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Reply(BaseModel):
    """What is kept of a chat completion."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: Usage | None = None

    @classmethod
    def of(cls, body: object) -> "Reply":
        try:
            return cls.model_validate(body)
        except ValidationError:
            # LM Studio and OpenRouter can send an error under the status 200.
            if isinstance(body, dict) and body.get("error"):
                raise refusal(body) from None
            raise NotAnswered("the reply is not a chat completion") from None

    def text(self, request: Request) -> str:
        """Return what the model wrote, unless it didn't see all of the request or didn't finish."""
        choice, read = self.choices[0], self.usage and self.usage.prompt_tokens
        # Ollama cuts a prompt without a word, to the context's length or one less, or to half.
        # A whole prompt that is this long by chance is longer when it is asked again.
        is_counted = read and read >= _SMALLEST_CONTEXT
        if read and is_counted and (read % 1024 in (0, 1023) or read < request.tokens * 0.58):
            raise Unusable(
                f"the server seems to have cut the request, of about {request.tokens:,} tokens, "
                f"to {read:,}",
                MORE_CONTEXT,
            )
        if choice.finish_reason == "length":
            raise Unusable("the answer broke off for lack of room", MORE_CONTEXT)
        if choice.message.refusal or choice.finish_reason == "content_filter":
            raise Unusable("the model or its provider refused to answer")
        return choice.message.content or ""


def error_text(error: object) -> str:
    """Return the message of a server's error, on one line. Servers nest it in several ways."""
    while isinstance(error, dict) and (inner := error.get("error") or error.get("message")):
        error = inner
    return printable(str(error))[:300]


def printable(text: str) -> str:
    """Return foreign text on one line, without the characters that control a terminal."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def refusal(error: object, status: int | None = None) -> NotAnswered:
    """Return a server's error for one request, with the way out where it is known."""
    said, advice = error_text(error), ""
    if _TOO_LONG.search(str(error)):
        advice = MORE_CONTEXT
    elif "temperature" in said:
        advice = "Leave that setting out with --llm-option temperature=null."
    elif re.search("response_format|json_schema", said):
        advice = "To ask without a schema, add --llm-option response_format=null."
    elif status == 429:
        advice = "Send fewer requests at once with --llm-parallel."
    elif status == 403:
        advice = "Check that the key in OPENAI_API_KEY may use this model."
    return NotAnswered(f"the server said{f' (status {status})' if status else ''}: {said}", advice)
