"""One spelling for a name, and a looser key under which its variants meet."""

import re
import unicodedata

from evenhand.claims.sentences import is_normal, normalise

_TRANSLITERATION = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ı": "i", "ø": "o", "ł": "l"})
_ARTICLES = ("der", "die", "das", "des", "the", "le", "la", "les", "l")


def tidy(name: str) -> str:
    """Return a name without line breaks, soft hyphens, quotation marks or a possessive's mark."""
    name = name if is_normal(name) else normalise(name)[0]
    name = " ".join(re.sub('["„“”«»‹›‚‘]', "", name).split())
    return re.sub(r"['’]s?$", "", name)


def folded(name: str) -> list[str]:
    """Return a name's words, blind to case, accents and punctuation: Erdoğan is Erdogan."""
    letters = unicodedata.normalize("NFKD", tidy(name).casefold().translate(_TRANSLITERATION))
    return re.findall(r"[^\W_]+", "".join(c for c in letters if not unicodedata.combining(c)))


def stems(name: str) -> list[str]:
    """Return a name's `folded` words, blind to inflection too: "der Grünen" is "die Grüne"."""
    kept = [word for word in folded(name) if word not in _ARTICLES]
    return [re.sub(r"(?<=\w{4})(?:e[mnrs]?|s)$", "", word) for word in kept or folded(name)]
