"""The flags by which a command takes a language model, and evenhand claims prompt."""

import functools
import inspect
import json
import logging
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from evenhand import EvenhandError
from evenhand.cli.claims import options as its
from evenhand.cli.claims import reading
from evenhand.cli.output import finish
from evenhand.runs import absolute_if_folder, check_output_file

if TYPE_CHECKING:
    from evenhand.claims import Corpus
    from evenhand.claims.llm.llm_coder import LlmCoder

log = logging.getLogger(__name__)
app = typer.Typer()

_flag = functools.partial(Option, rich_help_panel="A language model as the coder")
Rules = Annotated[
    Path | None, _flag(metavar="FILE", help="A text file of your own rules, to add to the prompt.")
]
Unmasked = Annotated[bool, _flag("--llm-unmasked", help="Show the model people's names.")]
Requests = Annotated[
    bool, _flag("--llm-requests", help="Send nothing: write the requests to --out as a batch file.")
]
Answers = Annotated[
    list[Path] | None, _flag(metavar="FILE", help="A batch's answers. Repeat it for more files.")
]


@dataclass(frozen=True)
class LlmFlags:
    llm: Annotated[
        str | None, _flag(metavar="MODEL", help="Let this large language model do the coding.")
    ] = None
    llm_url: Annotated[
        str | None,
        _flag(metavar="URL", help="Its OpenAI-compatible server. A key comes from OPENAI_API_KEY."),
    ] = None
    llm_allow_remote: Annotated[
        bool, _flag("--llm-allow-remote", help="Send text to another computer without asking.")
    ] = False
    llm_rules: Rules = None
    llm_unmasked: Unmasked = False
    llm_context: Annotated[
        int | None,
        _flag(metavar="TOKENS", min=1, help="Its context length on the server. Default: 16000."),
    ] = None
    llm_parallel: Annotated[
        int | None, _flag(metavar="N", min=1, max=256, help="Requests at a time. Default: 4.")
    ] = None
    llm_option: Annotated[
        list[str] | None,
        _flag(metavar="KEY=VALUE", help="A further setting of each request; null removes one."),
    ] = None

    def coder(
        self,
        codebook: Path | None,
        tagger: str | None,
        model: Path | None = None,
        answers: Sequence[Path] = (),
        sends: bool = True,
    ) -> "LlmCoder | None":
        """Return the coder that the flags describe, or None without --llm. Nothing is sent yet."""
        if self.llm is None:
            if given := [each.name for each in fields(self) if getattr(self, each.name)]:
                flag = given[0].replace("_", "-")
                raise EvenhandError(f"--{flag} is for a language model. Name one with --llm.")
            if answers or not sends:
                raise EvenhandError("A batch is for a language model. Name one with --llm.")
            return None
        if model:
            raise EvenhandError("--model and --llm each name a coder. Give one of them.")
        if sends and not (self.llm_url or answers):
            raise EvenhandError(
                "There is no default server. Give its address with --llm-url, such as "
                "http://localhost:11434/v1 for Ollama."
            )
        from evenhand.claims.codebook import read_codebook
        from evenhand.claims.llm.batch_files import read_answers
        from evenhand.claims.llm.llm_coder import CONTEXT, PARALLEL, LlmCoder, read_rules
        from evenhand.claims.llm.server import Address

        options = its.pairs("--llm-option", "seed", self.llm_option)
        return LlmCoder(
            self.llm,
            Address(self.llm_url, self.llm) if self.llm_url else None,
            read_codebook(codebook) if codebook else None,
            read_rules(self.llm_rules),
            masked=not self.llm_unmasked,
            tagger=tagger and absolute_if_folder(tagger),
            context=self.llm_context or CONTEXT,
            parallel=self.llm_parallel or PARALLEL,
            options={key: _value(values[-1]) for key, values in options.items()},
            answers=read_answers(answers),
        )

    def ask(self, coder: "LlmCoder", amount: Callable[[], str]) -> None:
        """Go on only if the text stays here, or the user agrees. `amount` says how much it is."""
        from evenhand.claims.llm.consent import destination

        if not coder.address or not coder.address.recipient:
            return
        notice = f"{destination(coder)} {amount()}"
        if self.llm_allow_remote:
            log.info("%s", notice)
        elif not sys.stdin.isatty():
            raise EvenhandError(f"Nothing was sent. {notice} To agree, add --llm-allow-remote.")
        elif not typer.confirm(f"{notice}\nSend it?", default=False, err=True):
            raise EvenhandError("Nothing was sent.")


def about(tokens: int) -> str:
    rounded = round(tokens, 2 - len(str(tokens)))
    return f"The requests are about {rounded:,} tokens, less those that were answered before."


def write_batch(
    coder: "LlmCoder", corpus: "Corpus", out: Path, force: bool, inputs: Sequence[Path]
) -> None:
    from evenhand.claims.llm.batch_files import write_requests

    if out.suffix.lower() != ".jsonl":
        raise EvenhandError(f"A batch of requests is a .jsonl file, and {out} is none. Rename it.")
    check_output_file(out, force, inputs)
    write_requests(coder.open_requests(corpus), out, force)


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def with_llm_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the fields of `LlmFlags` as flags, which it gets in its parameter `llm`."""
    flags, signature = inspect.signature(LlmFlags).parameters, inspect.signature(command)

    @functools.wraps(command)
    def gathering(**given: Any) -> None:
        llm = LlmFlags(**{name: given.pop(name) for name in flags})
        command(**given, llm=llm)

    own = [each for each in signature.parameters.values() if each.name != "llm"]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *flags.values())]
    vars(gathering)["__signature__"] = signature.replace(parameters=parameters)
    gathering.__annotations__ = {each.name: each.annotation for each in parameters}
    return gathering


@app.command()
def prompt(
    inputs: Annotated[
        list[Path] | None,
        Argument(metavar="[INPUT...]", help="Also show these articles as they would be sent."),
    ] = None,
    codebook: Annotated[
        Path | None, Option(metavar="FILE", help="The concepts: a table or .dna.")
    ] = None,
    tagger: its.Tagger = None,
    llm_rules: Rules = None,
    llm_unmasked: Unmasked = False,
) -> None:
    """Show what a language model is told when it codes. Nothing is sent."""
    from evenhand.claims.coder import SplitArticle

    corpus = reading.read(*inputs) if inputs else None
    flags = LlmFlags("any", llm_rules=llm_rules, llm_unmasked=llm_unmasked, llm_context=10**9)
    coder = flags.coder(codebook, tagger, sends=False)
    assert coder
    print(coder.instructions.text)
    for article in corpus or ():
        for question in coder.questions(SplitArticle.of(article)):
            print(f"\n--- {article.id}\n{question.request.body['messages'][-1]['content']}")
    finish(corpus)
