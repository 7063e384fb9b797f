import pytest

from evenhand import claims
from evenhand.claims.languages import RULES, guess_language, warn_of_other_languages
from evenhand.claims.schema import Article

TEXTS = {
    "de": "Die Ministerin will die Steuern für arme Familien senken. Die Opposition lehnt das ab, "
    "weil dem Staat dann das Geld für Schulen fehle.",
    "en": "The minister wants to cut taxes for poor families. The opposition is against it, "
    "because the state would then lack money for schools.",
    "fr": "La ministre veut baisser les impôts des familles pauvres. L'opposition s'y refuse, "
    "car l'État manquerait alors d'argent pour les écoles.",
    "Spanish": "La ministra quiere bajar los impuestos de las familias pobres. La oposición lo "
    "rechaza, porque al Estado le faltaría dinero para las escuelas.",
    "Dutch": "De minister wil de belasting voor arme gezinnen verlagen. De oppositie is daartegen, "
    "omdat de staat dan geen geld meer heeft voor scholen.",
    "Russian": "Министр хочет снизить налоги для бедных семей. Оппозиция выступает против, "
    "потому что государству тогда не хватит денег на школы.",
}


@pytest.mark.parametrize("language", RULES)
def test_the_text_decides_against_what_is_expected(language):
    assert guess_language(TEXTS[language], ["de"]) == language
    assert guess_language(TEXTS[language].split(". ")[0], ["de"]) == language


@pytest.mark.parametrize("text", ["", "Bayern München 3:0", "12 34 " * 50])
def test_where_nothing_tells_it_is_what_is_expected_or_german(text):
    assert (guess_language(text), guess_language(text, ["fr"])) == ("de", "fr")


def test_characters_that_the_library_refuses_do_no_harm():
    assert guess_language("\x00\x0b\x85\ud83d\uffff\U0001fffe<b " + TEXTS["fr"]) == "fr"


def test_a_fourth_language_is_named_with_its_articles(caplog):
    articles = [Article(id=f"in-{name}", text=text) for name, text in TEXTS.items()]
    articles += [Article(id=f"more-{n}", text=TEXTS["Dutch"]) for n in range(11)]
    articles += [Article(id="headline", text="La ministra quiere bajar los impuestos")]
    warn_of_other_languages(articles, list(RULES))
    dutch, spanish, russian = caplog.messages
    assert (
        "is German, English or French, but these articles seem to be in Dutch: in-Dutch," in dutch
    )
    assert "more-8 and 2 more." in dutch
    assert "in Spanish: in-Spanish." in spanish
    assert "in Russian: in-Russian." in russian


@pytest.mark.parametrize(("language", "name"), [("de", "news"), ("fr", "wikinews-fr")])
def test_real_articles(real_data, language, name):
    guesses = [guess_language(each.text) for each in claims.read(real_data / f"{name}.jsonl")]
    assert guesses.count(language) > 0.995 * len(guesses)
