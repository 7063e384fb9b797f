"""A server that speaks OpenAI's chat protocol: where it is, and what its errors mean."""

import ipaddress
import json
import os
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from evenhand.claims.llm.chat import NotAnswered, Reply, Request, error_text, printable, refusal
from evenhand.errors import EvenhandError, needs_extra

if TYPE_CHECKING:
    import openai

KEY = "OPENAI_API_KEY"
_EXAMPLE = "http://localhost:11434/v1"
_MINUTES = 30  # for one answer: a laptop is slow, and takes its requests in turn
_SHORTEST_SECRET = 8  # characters; a local server takes any word for a key


@dataclass(frozen=True)
class Address:
    """Where requests for a model go."""

    url: str
    model: str

    def __post_init__(self) -> None:
        # These may be a secret, so the message doesn't repeat the address.
        if re.search(r"[@?#]", self.url):
            raise EvenhandError(
                f"The server's address may hold no password and no query. Put the key in {KEY}."
            )
        try:
            parts = urlsplit(self.url)
            is_whole = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_whole = False
        if not is_whole or re.search(r"[\s\\]", self.url):
            raise EvenhandError(f"'{self.url}' is not a server's address. Write it as {_EXAMPLE}.")

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_loopback(self) -> bool:
        try:
            address = ipaddress.ip_address(self.host)
        except ValueError:
            return self.host == "localhost"
        return address.is_loopback or address.is_unspecified  # servers announce 0.0.0.0

    @property
    def recipient(self) -> str | None:
        """Who gets the text, or None if it stays on this computer."""
        if not self.is_loopback:
            return self.host
        # A local Ollama passes these models' requests on.
        return "Ollama's cloud" if re.search(r"[:-]cloud$", self.model, re.I) else None


class Server:
    """A connection to the server. The client retries, and waits as a rate limit asks."""

    def __init__(self, address: Address) -> None:
        try:
            import openai
        except ImportError as error:
            raise EvenhandError(f"A language model's server {needs_extra('llm')}.") from error
        self._address, self._key = address, os.environ.get(KEY, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):  # or the client's error would quote it
            raise EvenhandError(f"{KEY} holds a space or a special character. Copy the key again.")
        self._client = openai.OpenAI(
            base_url=address.url,
            api_key=self._key or "none",
            timeout=openai.Timeout(60 * _MINUTES, connect=10),
            max_retries=2 if address.recipient is None else 6,
            # A redirect, or a proxy before a local server, would take the text elsewhere unasked.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not address.is_loopback
            ),
        )

    def close(self) -> None:
        self._client.close()

    def reply(self, request: Request) -> Reply:
        """Return the reply. After an EvenhandError, unlike NotAnswered, no request can succeed."""
        import openai

        body = dict(request.body)
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=body.pop("model"), messages=body.pop("messages"), extra_body=body
            )
        except openai.APIStatusError as error:
            raise self._meaning(error.status_code, self._parsed(error.response.text)) from None
        except openai.APIConnectionError as error:
            raise self._no_connection(error) from None
        return Reply.of(self._parsed(response.text))

    def _parsed(self, text: str) -> Any:
        """Return a reply's body without the key, which some servers repeat."""
        if len(self._key) >= _SHORTEST_SECRET:
            text = text.replace(self._key, "[key]")
        try:
            return json.loads(text)
        except (ValueError, RecursionError):
            return text

    def _no_connection(self, error: "openai.APIConnectionError") -> Exception:
        import openai

        if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return EvenhandError(
                f"No server answers at {self._address.url} ({printable(str(error.__cause__))}). "
                "Start it, or correct the address."
            )
        if isinstance(error, openai.APITimeoutError):
            return NotAnswered(
                f"no answer came within {_MINUTES} minutes",
                "Send fewer requests at once with --llm-parallel.",
            )
        return NotAnswered("the server broke off the connection")

    def _meaning(self, status: int, body: object) -> Exception:
        url, model, whole = self._address.url, self._address.model, str(body).lower()
        if status == 401 or re.search(r"(invalid|incorrect)[ _]api[ _]key|key not valid", whole):
            if not self._key:  # the server's own words may hold a part of the key
                return EvenhandError(f"The server at {url} wants a key. Put it in {KEY}.")
            return EvenhandError(f"The server at {url} refuses the key in {KEY}. Correct it.")
        if status == 402 or (status in (400, 403, 429) and re.search("quota|credit", whole)):
            return EvenhandError(
                f"The account at {url} has no quota left. It said: {error_text(body).rstrip('.')}. "
                "Add credit or wait, then run this again: the answers so far are kept."
            )
        if 300 <= status < 400:
            return EvenhandError(
                f"{url} redirects to another address, and text is sent only where you say. "
                "Give the final address."
            )
        unknown = r"model_not_found|(invalid|unknown|no) model|model.{0,200}(not found|not exist)"
        if status in (400, 404) and re.search(unknown, whole):
            return EvenhandError(f"The server at {url} has no model '{model}'.{self._offer()}")
        if status in (404, 405):
            return EvenhandError(
                f"The server at {url} takes no chat requests there, or none for '{model}'. The "
                f"address usually ends in /v1, as in {_EXAMPLE}."
            )
        return refusal(body, status)

    def _offer(self) -> str:
        import openai

        try:
            listing = self._client.with_options(max_retries=0, timeout=10).models.with_raw_response
            names = sorted(str(each["id"]) for each in self._parsed(listing.list().text)["data"])
        except (openai.OpenAIError, TypeError, KeyError):
            names = []
        if not names:
            return " Correct the name, or load the model there."
        return f" It has {printable(', '.join(names[:20]))}{' and more' * (len(names) > 20)}."
