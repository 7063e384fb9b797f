"""Which state an article is about, so that two countries' governments aren't merged."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from functools import cached_property, lru_cache

# What each language's rules call one. A group matches where the name tells of which state.
GOVERNMENT = re.compile(
    r"(?:Bundesregierung|Landesregierung|Regierung|Gouvernement)(?: (.+))?|(?:(.+) )?Government"
    r"|(?P<swiss>Bundesrat|Federal Council|Conseil fédéral)"
)


def is_government(name: str) -> bool:
    return bool(GOVERNMENT.fullmatch(name))


class States:
    def __init__(self, forms: Mapping[str, str], cues: Mapping[str, str]) -> None:
        """Take the words that name each state, and those that only show whose politics it is."""
        self._signs, self._at_home = {**forms, **cues}, set(cues.values())
        self._counts = lru_cache(maxsize=1)(self._count)  # an article asks many times

    def of_article(self, text: str, among: Collection[str] = ()) -> str | None:
        """Return the state whose politics an article is plainly about."""
        counts = self._counts(text)
        if among:
            counts = Counter({state: counts[state] for state in among})
        (state, most), (_, second), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
        # A wrong country is worse than none, and one abroad is often just the subject.
        is_plain = most > 2 * second and (
            state in self._at_home or (most >= 5 and most > 4 * second)
        )
        return state if is_plain else None

    @cached_property
    def _sign(self) -> re.Pattern[str]:
        phrases = sorted(
            (each for each in self._signs if not each.isalnum()), key=len, reverse=True
        )
        return re.compile("".join(rf"{re.escape(each)}(?!\w)|" for each in phrases) + r"\w+")

    def _count(self, text: str) -> Counter[str]:
        return Counter(filter(None, map(self._signs.get, self._sign.findall(text))))
