"""Small files and models in place of those that the docs' examples name. All is fiction."""

import json
import lzma
import shutil
import tempfile
from functools import partial
from pathlib import Path

from diffusers import StableDiffusionPipeline

from evenhand import claims, diffusion, tables
from evenhand.claims.detector import read_info
from evenhand.claims.languages import RULES
from evenhand.claims.llm.chat import Reply
from evenhand.claims.llm.server import Server
from evenhand.claims.review import server
from evenhand.claims.review.random_sample import draw_sample
from evenhand.diffusion.evaluation import quality, speed
from evenhand.diffusion.models import costs, locating
from evenhand.diffusion.pruning import prune, search
from tests.claims.llm.mock_server import completion, reading
from tests.claims.review.office import FINISH, Office, added
from tests.toy import CODEBOOK, TINY_ENCODER, toy_debate, write_jsonl

CODED = "coded.dna other-coded.dna uk-iraq.dna test.jsonl news.jsonl swiss.jsonl claims.jsonl"
BRIEF = {"gate_steps": 2, "repair_steps": 2, "train_batch_size": 2, "images_per_cell": 1}
FEW = {
    "prompts": ["a cook"],
    "images_per_prompt": 2,
    "guard_budget": 1,
    "sampler": {"steps": 2, "batch_size": 8},
}


class StandIns:
    """Each is made when an example first names it."""

    def __init__(self, folder, monkeypatch):
        (folder / "work").mkdir()
        monkeypatch.chdir(folder / "work")
        self._coded = write_jsonl(folder / "coded.jsonl", map(debate, range(30)))
        self._model = shutil.copytree(locating.MINIATURE, folder / "miniature")
        profile = self._model / "profile.json"
        profile.write_text(json.dumps(json.loads(profile.read_text()) | FEW))
        make_config = prune.make_config
        monkeypatch.setattr(prune, "make_config", lambda given: make_config(given | BRIEF))
        monkeypatch.setattr(locating, "MINIATURE", self._model)
        monkeypatch.setattr(RULES["de"], "encoder", str(TINY_ENCODER))
        monkeypatch.setattr(quality, "DINOV2", self._model / "clip")
        monkeypatch.setattr(costs, "PATIENCE", 0)
        monkeypatch.setattr(speed, "ROUNDS", 1)
        monkeypatch.setattr(search, "_MOST_IMAGES", 1)
        monkeypatch.setattr(server, "serve", lambda shown, *_: code_a_sample(shown.project.path))
        monkeypatch.setattr(Server, "reply", lambda _, asked: Reply.of(reply_to(asked.body)))
        self.names = {
            "claims": claims,
            "diffusion": diffusion,
            "StableDiffusionPipeline": StableDiffusionPipeline,
            **dict.fromkeys(["pipe", "pruned"], diffusion.load(self._model)),
        }
        self._makers = {
            **dict.fromkeys(CODED.split(), lambda path: claims.read(self._coded).save(path)),
            **dict.fromkeys(["nexis", "factiva", "articles"], self._articles),
            **dict.fromkeys(["found.jsonl", "detected.jsonl"], self._detected),
            **dict.fromkeys(["pruned", "DIR/model"], self._pruned),
            **dict.fromkeys(["balanced", "QUANTISED_IMAGES"], self._images),
            "nexis.zip": lambda path: shutil.make_archive(
                path.stem, "zip", self._articles(folder / "zip")
            ),
            "swissdox.tsv.xz": lambda path: path.write_bytes(lzma.compress(b"id\ttext\n1\tJa.")),
            "coding.xlsx": partial(
                tables.write, [["Fundstelle", "Akteur"], ["mehr Busse", "Brandl"]]
            ),
            "codebook.csv": lambda path: path.write_text(CODEBOOK),
            "codebook.xlsx": partial(tables.write, [row.split(",") for row in CODEBOOK.split()]),
            "rules.txt": lambda path: path.write_text("Count only parties as actors."),
            "answers.jsonl": self._answers,
            "prompts.txt": lambda path: path.write_text("a cook\n"),
        }

    def arguments(self, words):
        """Those of one command, with its inputs in place."""
        words = [word for word in words[words.index("evenhand") + 1 :] if word != "&&"]
        self.supply(w for before, w in zip(["", *words], words, strict=False) if before != "--out")
        if words[1] in ("count", "validate") and not Path(words[2]).exists():
            self.supply(["detected.jsonl"])
            code_a_sample(Path(words[2]), claims.read("detected.jsonl"))
        return list(map(self._word, words))

    def supply(self, names):
        for path in map(Path, names):
            if path.as_posix() in self._makers and not path.exists():
                self._makers[path.as_posix()](path)

    def _word(self, word):
        if word == "CODER":
            return read_info(Path("iraq-model")).name
        if word.startswith("sentence-transformers/"):
            return TINY_ENCODER
        return self._model if word in ("MODEL", "$SD") else word

    def _articles(self, path):
        path.mkdir()
        for article in claims.read(self._coded):
            (path / f"{article.id}.txt").write_text(article.text)
        return path

    def _detected(self, path):
        self.supply(["articles"])
        claims.load().detect(claims.read("articles")).save(path)

    def _answers(self, path):
        requests = map(json.loads, Path("requests.jsonl").read_text("utf-8").splitlines())
        answers = (each | {"response": {"body": reply_to(each["body"])}} for each in requests)
        write_jsonl(path, answers)

    def _pruned(self, path):
        diffusion.prune(
            self._model, remove=1, method="fairprune", single_file=True, out=path.parts[0]
        )

    def _images(self, path):
        path.mkdir()
        self.names["pipe"]("a cook", num_inference_steps=2).images[0].save(path / "cook.png")
        (path / "metadata.csv").write_text("file_name,text,seed\ncook.png,a cook,0\n")


def reply_to(request):
    return completion(reading(request))


def debate(number):
    article = toy_debate(number)
    text = article["text"] + " Die SPD fordert mehr Busse."
    party = {"start": len(article["text"]) + 1, "end": len(text), "actor": "SPD", "polarity": 1}
    own = [*article["claims"], party | {"categories": ["20", "22"]}]
    return article | {"text": text, "claims": [each | {"organization": "SPD"} for each in own]}


def code_a_sample(project, articles=()):
    """What the reader does on the review page."""
    office = Office(Path(tempfile.mkdtemp(dir="..")), project)
    if articles:
        office.add(*(each.to_dict() for each in articles))
    if office.project.numbers("draw IS NULL"):
        draw_sample(office.project, 3, seed=0)
    for number in office.queue("sample"):
        office.step(number, added(start=0, end=10), FINISH)
