import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand import claims
from evenhand.claims.sentences import split_sentences

# "|" marks the only right cuts. The people are fictional.
CASES = [
    "Der 12. Gewerkschaftstag endet am 9. Mai 2021.| Er war kurz.",
    "»So nicht«, rief Huber.| »Wir wollen Taten.«",
    "Er betont: „Das Gesetz muss weg.“| Dann schwieg er.",
    "«Das genügt nicht.»| Nun ist Bern am Zug.",
    'Sie fragte: "Warum?"| Niemand wusste es.',
    "„Warum nicht?“ fragte sie.| ‚Darum.‘| Schluss.",
    "„Das ist falsch.| Wir wollen mehr“, sagte er.",
    "Die Lehrer:innen fordern gem. Art. 3 Abs. 1 ca. 2,5 Mrd. Euro.",
    "Prof. Dr. H. K. Meier und Mag. Gruber kamen z. B. aus St. Pölten.| Alle blieben.",
    "Es kostet 3 Mio.| Das ist viel.",
    "Das ist nicht seine Art.| Peter weiß das.",
    "Die Zahl stieg auf 92.| Der Anteil sank.",
    "Sie gewannen 2:1.| Trainer Kolb jubelte.",
    "Im Norden (21. Bezirk) regiert Heinrich IV. Müller nicht.",
    "Mehr auf beispiel.de.| Leser schreiben dort.",
    "Wir (...) Bürger wollen das!| Wirklich?| Ja.",
    "Das wurde beschlossen.|Danach ging man.",
    "Regierung plant neue Regeln für Mieter|\nDie Koalition will das Gesetz ändern.",
    "Streit um Mieten|\nMinisterin Huber will das Gesetz noch vor dem Sommer gründlich ändern.",
    "Ohne Punkt|\r\n\r\nHuber fordert mehr.",
    "Der Verband fordert eine schnelle Ein-\nbürgerung aller Kinder.| Das ist neu.",
    "Der Ver\u00adband will mehr Geld für die Schu\u00adlen.| Da\u00adnach sieht man weiter.",
    "Mr. Smith of the U.S. Senate backs bill No. 5.| He said so on Jan. 4.| Others do not.",
    "The number rose to 12.| Ministers were pleased with it.",
    "Das gilt ab 1. 3. für alle, und ab 15. 10. 2016 für Wien.| Es endet am 31. 12.| Das reicht.",
    "Die Zahl stieg auf 12.| 3 Leute fehlten noch.",
    "M. Le Goff et Mme. Roux citent l'art. 3 de la loi.| L'opposition le conteste.",
    "« C'est faux. »| Le ministre s'en va.| « Pourquoi ? », a-t-il demandé.| « Je ne sais pas. »",
    "Il a dit\u00a0: «\u00a0Ça suffit\u202f!\u00a0»| À Paris, on attend le plan B.| C’est tout.",
    "« Nous refusons ! » a lancé J.-P. Roux.| Elle veut des écoles, des routes, etc.| Il dit non.",
]


def sentences(text):
    return [text[start:end] for start, end in split_sentences(text)]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("case", CASES)
def test_cuts(case, form):
    case = unicodedata.normalize(form, case)
    assert sentences(case.replace("|", "")) == [part.strip() for part in case.split("|")]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("width", range(36, 100, 7))
def test_hard_wraps_change_no_cut(width, newline):
    expected = [
        "Die neue Ministerin Anna Huber verlangt vom Bund deutlich höhere Zuschüsse für Schulen.",
        "Viele Gemeinden könnten notwendige Reparaturen an ihren Gebäuden kaum noch bezahlen.",
        "Am 3. Mai berät darüber der Landtag.",
    ]
    text = newline.join(["Mehr Geld", *textwrap.wrap(" ".join(expected), width)])
    assert [" ".join(each.split()) for each in sentences(text)] == ["Mehr Geld", *expected]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.text('aAD3 .!?…„“»«")(\n\r\t\x1c\x85-😀\u0308\u00ad', max_size=40))
def test_sentences_hold_all_the_text_in_order(text):
    found = sentences(text)
    assert "".join("".join(found).split()) == "".join(text.split())
    assert all(each and each == each.strip() for each in found)


def test_agrees_with_the_boundaries_of_real_articles(real_data):
    shared = total = 0
    for article in claims.read(real_data / "news.jsonl"):
        ours = {end for _, end in split_sentences(article.text)}
        theirs = {end for _, end in article.sentences}
        shared, total = shared + len(ours & theirs), total + len(ours) + len(theirs)
    assert 2 * shared / total > 0.99


@pytest.mark.parametrize("word", ["mind", "do", "art", "mill"])
def test_an_english_word_is_not_taken_for_a_german_abbreviation(word):
    first = f"That is what they call their {word}."
    assert split_sentences(f"{first} Labour is against it.")[0] == (0, len(first))
