"""Sentences from templates, in which only the verb and the measure decide the stance.

The debates hold too few double negations to learn them: to reject the end of something is to be
for it.
"""

import random
from collections.abc import Iterator

from evenhand.claims.stance.passages import Passage
from evenhand.claims.stance.trainer import Example

_THINGS = """Studiengebühren:tuition fees,Tierversuche:animal tests,Nachtflüge:night flights
Plastiktüten:plastic bags,Überwachungskameras:surveillance cameras,Privatschulen:private schools
Sonntagsverkäufe:Sunday sales,Grenzkontrollen:border checks,Waffenexporte:arms exports
Agrarsubventionen:farm subsidies,Spielhallen:gambling halls,Werkverträge:subcontracts
Parteispenden:party donations,Schulnoten:school marks,Pestizide:pesticides,Zölle:tariffs
Frauenquoten:quotas for women,Boni:bonuses,Leihroller:rental scooters,Treibjagden:driven hunts
Volksentscheide:referendums,Nachtzüge:night trains,Landkliniken:rural hospitals
Fallpauschalen:flat fees,Wahlcomputer:voting machines,Parkgebühren:parking fees
Gentests:genetic tests,Schneekanonen:snow cannons,Minijobs:casual jobs,Drohnen:drones"""
THINGS = [each.split(":") for each in _THINGS.replace("\n", ",").split(",")]

# For German and for English: what is said, by whether it is for (1) or against (-1).
# {n} is the thing and {m} the measure, and {N} and {M} are their German datives.
_MEASURES = (
    {
        1: "die Einführung von {N}|den Erhalt der {n}|die Zulassung von {N}"
        "|die Beibehaltung der {n}|eine Aufhebung des Verbots von {N}|die Rückkehr zu {N}"
        "|die Förderung von {N}",
        -1: "ein Verbot von {N}|die Abschaffung der {n}|den Ausstieg aus den {N}|das Aus für {n}"
        "|einen Verzicht auf {n}|ein Ende der {n}|einen Stopp für {n}|die Streichung der {n}"
        "|ein Moratorium für {n}|eine Abkehr von {N}|den Abbau der {n}|die Schließung der {n}",
    },
    {
        1: "the introduction of {n}|the retention of {n}|an end to the ban on {n}|a return to {n}",
        -1: "a ban on {n}|the abolition of {n}|a phase-out of {n}|an end to {n}|the repeal of {n}"
        "|a moratorium on {n}|cuts to {n}|a withdrawal from {n}",
    },
)
_VERBS = (
    {
        1: "fordert {m}|verlangt {m}|unterstützt {m}|befürwortet {m}|spricht sich für {m} aus"
        "|drängt auf {m}|setzt sich für {m} ein|stimmte für {m}|hält {m} für überfällig"
        "|hält an {M} fest|hat nichts gegen {m}|verteidigt {m}|protestiert für {m}",
        -1: "lehnt {m} ab|lehnte {m} entschieden ab|ist gegen {m}|wehrt sich gegen {m}"
        "|warnt vor {M}|protestiert gegen {m}|spricht sich gegen {m} aus"
        "|wies die Forderung nach {M} zurück"
        "|hält {m} für falsch|will {m} verhindern|schließt {m} aus|hält nichts von {M}"
        "|bekämpft {m}|kritisiert {m}|erteilte {M} eine Absage|stimmte gegen {m}",
    },
    {
        1: "demands {m}|calls for {m}|backs {m}|voted for {m}|welcomed {m}|has no objection to {m}",
        -1: "rejects {m}|opposes {m}|warns against {m}|dismissed calls for {m}|ruled out {m}"
        "|voted against {m}|is fighting {m}|called {m} a mistake",
    },
)
_CONCEPTS = (
    {
        1: "{n}|{n} sollen bleiben|{n} sollen weiter genutzt werden|Es soll weiterhin {n} geben"
        "|{n} sollen erlaubt sein|Kein Verbot von {N}",
        -1: "{n} sollen abgeschafft werden|{n} sollen verboten werden|Keine {n}|Verbot von {N}",
    },
    {
        1: "{n}|{n} should stay|{n} should be allowed|Keep {n}",
        -1: "{n} should be abolished|{n} should be banned|No {n}|Ban on {n}",
    },
)
_ACTORS = (
    "Der Verband|Die Gewerkschaft|Ministerin X|X|Die Opposition|Der Verein|Die Kammer|Er|Sie",
    "The union|X|The minister|The council|The opposition|She",
)
_DATIVES = {"ein": "einem", "einen": "einem", "eine": "einer", "die": "der"}


def contrasts(generator: random.Random) -> Iterator[Example]:
    def pick(
        tables: tuple[dict[int, str], ...], language: int, thing: list[str]
    ) -> tuple[str, int]:
        sign = -1 if generator.random() < (0.6 if tables is _MEASURES else 0.5) else 1
        name = thing[language]
        dative = name + "n" * (name.endswith(("e", "er")) and not language)
        text = generator.choice(tables[language][sign].split("|"))
        return text.replace("{n}", name).replace("{N}", dative), sign

    def sentence(language: int, thing: list[str]) -> tuple[Passage, str, int, int]:
        (measure, direction), (verb, side) = (pick(t, language, thing) for t in (_MEASURES, _VERBS))
        article, rest = measure.split(" ", 1)
        said = verb.format(m=measure, M=f"{_DATIVES.get(article, 'dem')} {rest}")
        actor = generator.choice(_ACTORS[language].split("|"))
        label = rest if article != "cuts" else measure
        return Passage(f"{actor} {said}.", actor=(0, len(actor))), label, side, side * direction

    while True:
        language, (thing, other) = int(generator.random() < 0.25), generator.sample(THINGS, 2)
        passage, measure, side, stance = sentence(language, thing)
        before, unrelated, *_ = sentence(language, other)
        pairs = {measure: side, unrelated: 0}
        for topic in thing, thing, other:
            text, sign = pick(_CONCEPTS, language ^ (generator.random() < 0.25), topic)
            pairs[text[0].upper() + text[1:]] = sign * stance * (topic is thing)
        context = before.text * (generator.random() < 0.5)
        yield Example(Passage(passage.text, context, passage.actor), [*pairs], [*pairs.values()])
