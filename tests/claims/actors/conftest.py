import re

import pytest

from evenhand.claims.masking import masker

NAMES = re.compile(r"(?:(?:Anna|Jonas|Kurt) )?(?:Brandls?|Weidner|Lenz)|Nikos Tsaris")


@pytest.fixture
def a_tagger_that_never_errs(monkeypatch):
    def tag(texts):
        return [[name.span() for name in NAMES.finditer(text)] for text in texts]

    monkeypatch.setattr(masker, "load_tagger", lambda name: tag)
