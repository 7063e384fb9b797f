"""Arguments and flags that several claims commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from evenhand.claims.languages import Language as LanguageCode
from evenhand.claims.methods import Method
from evenhand.errors import EvenhandError

Inputs = Annotated[
    list[Path],
    Argument(
        metavar="INPUT...",
        help="Archive exports, documents, tables or coded projects; also folders and zips.",
    ),
]
Corpora = Annotated[list[Path], Argument(metavar="CORPUS...", help="Coded articles.")]
OutFile = Annotated[
    Path,
    Option(
        metavar="FILE", help="A table (.xlsx, .csv, .tsv, .parquet), a corpus (.jsonl) or .dna."
    ),
]
Delimiter = Annotated[str, Option(help="Between the cells of a .csv. German Excel expects ';'.")]
Model = Annotated[
    Path | None, Option(metavar="DIR", help="A trained detector. Default: the bundled one.")
]
Coder = Annotated[
    str | None, Option(help="Whose coding is the truth. Default: the first reference coding.")
]
MethodName = Annotated[Method, Option(metavar="M", help=f"One of: {', '.join(Method)}.")]
Language = Annotated[
    LanguageCode | None, Option(help="de, en or fr. Default: guessed from the text.")
]
Tagger = Annotated[
    str | None,
    Option(
        help="What finds names: bundled, spacy, spacy:PIPELINE, or a named-entity model's hub name "
        "or folder. Default: bundled for German, bundled:en-fr for English and French."
    ),
]
Encoder = Annotated[
    str | None, Option(help="A hub name or folder. With one, the paper's classifier is trained.")
]
ModelEncoder = Annotated[
    Path | None,
    Option(
        metavar="DIR", help="A folder with the detector's encoder, where it can't be downloaded."
    ),
]
ModelTagger = Annotated[str | None, Option(help="A person tagger in place of the detector's own.")]
Exact = Annotated[
    bool, Option("--exact", help="Compute in float32: slower than int8, or than half on a GPU.")
]
Full = Annotated[
    bool, Option("--full", help="Fine-tune every weight, as in the paper. Slow without a GPU.")
]
Layers = Annotated[
    int | None, Option(min=1, help="Top layers to adapt with LoRA. Default: 2, or 7 with --afresh.")
]
Epochs = Annotated[int | None, Option(min=1, help="Passes over the claims. Default: 2.")]
LearningRate = Annotated[
    float | None,
    Option(help="Default: 0.0003 from the bundled detector, 0.00003 with --full, else 0.001."),
]
Descriptions = Annotated[
    Path | None,
    Option(metavar="FILE", help="The concepts to judge statements against: a table or .dna."),
]
StanceEncoder = Annotated[
    Path | None,
    Option(
        metavar="DIR",
        help="A folder with the encoder of the stance model and of the detector's second stage, "
        "where it can't be downloaded.",
    ),
]
Embedder = Annotated[
    str | None,
    Option(
        help="The sentence-embedding model for categories: a hub name or folder. Default: "
        "paraphrase-multilingual-MiniLM-L12-v2."
    ),
]


def pairs(flag: str, usual_key: str, settings: list[str] | None) -> dict[str, list[str]]:
    """The values of a flag that is given as KEY=VALUE, perhaps several times."""
    values: dict[str, list[str]] = {}
    for setting in settings or []:
        key, equals, value = setting.partition("=")
        if not equals:
            raise EvenhandError(f"{flag} takes a pair such as {flag} '{usual_key}={setting}'")
        values.setdefault(key.strip(), []).append(value)
    return values
