import re
import unicodedata

import pytest
import torch

from benchmarks import masking as benchmark
from evenhand import EvenhandError
from evenhand.claims.languages import RULES
from evenhand.claims.masking.bilstm_tagger import BundledTagger
from evenhand.claims.masking.masker import Masker, mask_article, pronoun_spans
from evenhand.claims.masking.taggers import load_tagger
from evenhand.claims.methods import Method
from evenhand.claims.schema import Article
from evenhand.claims.sentences import normalise, replace_spans
from tests.toy import read_jsonl, write_jsonl
from training.tagger_network import TaggerNetwork

NAMES = Masker(Method.MASK_NAME, "de", "bundled")
BOTH = Masker(Method.MASK_NAME_PRON, "de", "bundled")


@pytest.fixture
def spacy_model():
    pytest.importorskip("de_core_news_sm", reason="run: python -m spacy download de_core_news_sm")


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Özoğuz verlangt ein neues Gesetz.", "[MASK] verlangt ein neues Gesetz."),
        ("SPD-Chef Gabriel will eine Quote.", "SPD-Chef [MASK] will eine Quote."),
        ("Merkels Vorschlag findet Beifall.", "[MASK] Vorschlag findet Beifall."),
        ("Ursula von der Leyen widerspricht.", "[MASK] widerspricht."),
        ("Danke Frau Lindner, was wollen Sie?", "Danke Frau [MASK], was wollen Sie?"),
        ("Das sagte Johanna Mikl-Leitner in Wien.", "Das sagte [MASK] in Wien."),
        ("Das sagte George W. Bush gestern.", "Das sagte [MASK] gestern."),
        ("Das sagte Horst See-\nhofer gestern.", "Das sagte [MASK] gestern."),
        ("Das sagte Horst See\u00adhofer gestern.", "Das sagte [MASK] gestern."),
        (unicodedata.normalize("NFD", "Das sagte Jürgen Öztürk."), "Das sagte [MASK]."),
        ("Die SPD fordert in Berlin mehr Geld.", "Die SPD fordert in Berlin mehr Geld."),
    ],
)
def test_a_whole_name_becomes_one_placeholder(text, masked):
    assert NAMES.mask([text]) == [masked]


def test_pronouns_get_the_same_placeholder_as_names():
    text = "Sie dankte Angela Merkel, und er gab ihr recht; ihr Plan bleibt."
    assert BOTH.mask([text]) == [
        "[MASK] dankte [MASK], und [MASK] gab [MASK] recht; ihr Plan bleibt."
    ]


@pytest.mark.parametrize("method", ["standard", "adversarial", "sample-weighting"])
def test_the_other_methods_mask_nothing(method):
    text = "Er dankte Angela Merkel."
    assert Masker(Method(method), "de", "never loaded").mask([text]) == [text]


def test_a_tagger_from_the_hub_stays_on_the_cpu_beside_a_gpu(monkeypatch):
    monkeypatch.setattr("transformers.pipelines.base.is_torch_cuda_available", lambda: True)
    load_tagger.cache_clear()
    masker = Masker(Method.MASK_NAME_PRON, "en", "dslim/bert-base-NER")
    text = "She told Tony Blair that the US must back him."
    assert masker.mask([text]) == ["[MASK] told [MASK] that the US must back [MASK]."]


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Labour leader <Bronwen Thackwray> told the BBC that <she> wants a vote in London."),
        ("en", "“The tax must go,” <Okwuosa> said, and Mr. <Pennycook> agreed."),
        ("en", "The Federal Council rejects <Gülşen Karadoğan>'s motion."),
        ("fr", "Selon <Jean-Yves Le Quéffelec>, la CGT s’oppose à la réforme en Bretagne."),
        ("fr", "Le plan d'<Anselme Vuillermoz> est injuste, a-t-<elle> dit à M. <Okwuosa>."),
    ],
)
def test_english_and_french_with_their_own_tagger(language, marked):
    masker = Masker(Method.MASK_NAME_PRON, language, RULES[language].tagger)
    assert masker.mask([re.sub("[<>]", "", marked)], "_") == [re.sub("<.*?>", "_", marked)]


def test_the_english_first_person_is_no_name():
    texts = ["I think that is wrong.", "As I said, I want a vote."]
    assert Masker(Method.MASK_NAME, "en", "bundled:en-fr").mask(texts) == texts


def test_numpy_runs_the_network_that_torch_trained(tmp_path):
    torch.manual_seed(0)
    pieces = ["[UNK]", "Anna", "Brand", "##l", "will", "mehr", "."]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces))
    network = TaggerNetwork(torch.randn(len(pieces), 6), tmp_path / "vocab.txt", 4, 5).eval()
    network.save(tmp_path / "saved")
    words = ["Anna", "Brandl", "will", "mehr", "Geld", "."]
    sentences = [words[:2], [], words, words[::-1], words[3:4], words * 3] * 30
    found = BundledTagger(tmp_path / "saved").probabilities(sentences)
    for own, true in zip(found, network.probabilities(sentences), strict=True):
        assert own == pytest.approx(true, abs=2e-4)  # the weights are stored in float16


@pytest.mark.parametrize(
    "marked",
    [
        "<Elle> dit qu'<il> <lui> doit la vérité, a-t-<il> ajouté.",
        "<J>’ai un rendez-vous avec <eux> : <nous> voulons leur accord.",
        "M. Roux veut la loi, mais <elle> <la> rejette et <ils> <leur> disent non.",
        "A-t-<elle> la majorité à 3 m de l'île ?",
    ],
)
def test_french_pronouns(marked):
    text = marked.replace("<", "").replace(">", "")
    masked = replace_spans(text, list(pronoun_spans(text, "fr")), "_")
    assert masked == re.sub("<.*?>", "_", marked)


def test_the_papers_tagger(spacy_model):
    masker = Masker(Method.MASK_NAME, "de", "spacy")
    assert masker.mask(["Heute fordert Angela Merkel mehr."]) == ["Heute fordert [MASK] mehr."]


def test_a_missing_spacy_pipeline_says_how_to_get_it():
    with pytest.raises(EvenhandError, match="python -m spacy download xx_none"):
        load_tagger("spacy:xx_none")


def test_spans_cover_the_same_words_in_a_masked_article():
    text = "😀 Er kam. Angela Merkel fordert, dass Horst Seehofer geht. Gut."
    start, end = text.index("Angela"), text.index(" Gut")
    claim = {"start": start, "end": end, "actor_span": [start + 7, start + 13], "note": "kept"}
    masked = mask_article(Article(id="a", text=text, claims=[claim]), BOTH)
    parts = ["😀 [MASK] kam.", "[MASK] fordert, dass [MASK] geht.", "Gut."]
    assert [masked.text[a:b] for a, b in masked.sentences] == parts
    (moved,) = masked.claims
    assert masked.text[moved.start : moved.end] == parts[1]
    assert masked.text[slice(*moved.actor_span)] == "[MASK]"
    assert moved.note == "kept"


def test_mask_gives_each_article_its_own_language(run, tmp_path):
    texts = ["Er dankte Angela Merkel für die Hilfe.", "Selon Anne Roux, il a tort sur la taxe."]
    source = write_jsonl(tmp_path / "a.jsonl", ({"id": t[:2], "text": t} for t in texts))
    run("claims", "mask", source, "--method", "mask-name-pron", "--out", tmp_path / "b.jsonl")
    assert [each["text"] for each in read_jsonl(tmp_path / "b.jsonl")] == [
        "[MASK] dankte [MASK] für die Hilfe.",
        "Selon [MASK], [MASK] a tort sur la taxe.",
    ]


def test_typesetting_is_undone():
    text = "Ein-\nbürgerung,  Bundes-\nund Landes\u00adgeld fu\u0308r den CSU-\nChef"
    assert normalise(text)[0] == "Einbürgerung, Bundes- und Landesgeld für den CSU-Chef"


def test_the_bundled_tagger_hides_more_real_names_than_spacy(real_data, spacy_model):
    truth = benchmark.names(real_data / "uner-pud.iob2")
    ours, theirs = (
        benchmark.measure(truth, Masker(Method.MASK_NAME, "de", name).spans([t for t, _ in truth]))
        for name in ("bundled", "spacy")
    )
    assert ours[0].value > max(0.85, theirs[0].value)
    assert ours[1].value > 0.65


def test_real_pronouns(real_data):
    truth = benchmark.pronouns(real_data / "ud-gsd-test.conllu")
    recall, precision = benchmark.measure(truth, [list(pronoun_spans(t, "de")) for t, _ in truth])
    assert recall.value > 0.98
    assert precision.value > 0.95
