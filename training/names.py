"""Names that a tagger would rarely meet in its training data, put together at random."""

import importlib
import random
import unicodedata

GERMAN = "de_DE de_AT de_CH".split()
_OTHER = """az_AZ cs_CZ da_DK en_IN en_KE en_NG en_PK en_TH en_US es_ES et_EE fi_FI fr_DZ fr_FR
    ha_NG hr_HR hu_HU id_ID ig_NG it_IT ja_JP lt_LT nl_NL pl_PL pt_BR ro_RO sl_SI sv_SE sw tr_TR
    tr_TR uz_UZ vi_VN yo_NG zh_CN zu_ZA""".split()
_PARTICLES = ["von", "von der", "van", "van der", "de", "de la", "zu", "al -", "Al -", "El", "bin"]


def _is_latin(name: str) -> bool:
    return name.isalpha() and all("LATIN" in unicodedata.name(letter) for letter in name)


def _names_of(locale: str, prefix: str) -> list[str]:
    provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
    lists = [value for key, value in vars(provider).items() if prefix in key and "names" in key]
    names = {name for each in lists if isinstance(each, tuple | list | dict) for name in each}
    return sorted(name for name in names if isinstance(name, str) and _is_latin(name))


class NameMaker:
    def __init__(
        self,
        surnames_in_text: list[str],
        ordinary_words: list[str],
        seed: int,
        home: list[str] = GERMAN,
    ) -> None:
        self._random = random.Random(seed)
        self._surnames_in_text, self._ordinary_words = surnames_in_text, ordinary_words
        pools = {
            locale: (_names_of(locale, "first"), _names_of(locale, "last"))
            for locale in home + _OTHER
        }
        self._pools = [pools[locale] for locale in home * 7 + _OTHER if all(pools[locale])]
        self._syllables = _names_of("zh_CN", "last")

    def make(self, full: bool) -> list[str]:
        """The words of a full name or a surname."""
        chance, choice = self._random.random, self._random.choice
        firsts, lasts = choice(self._pools)
        surname = [choice(self._surnames_in_text if chance() < 0.2 else lasts)]
        if chance() < (0.08 if full else 0.06):  # such as Kurz, Pilz or Lang
            surname = [choice(self._ordinary_words)]
        elif chance() < 0.1:  # half of one name and half of another: in nobody's vocabulary
            other = choice(lasts)
            surname = [surname[0][: len(surname[0]) // 2 + 1] + other[len(other) // 2 :]]
        if chance() < 0.08:
            surname += ["-", choice(lasts)]
        elif chance() < 0.06:
            surname = choice(_PARTICLES).split() + surname
        if not full:
            return surname
        first = [choice(firsts)]
        if chance() < 0.14:
            first += choice([["-", choice(firsts)], [choice(firsts)], [choice(lasts)]])
        elif chance() < 0.03:  # family name first, as in Korean and Chinese
            syllables = self._syllables
            return [choice(syllables), choice(syllables), "-", choice(syllables).lower()]
        elif chance() < 0.03:
            first += [choice(firsts)[0], "."]
        return first + surname
