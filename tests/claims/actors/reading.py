from evenhand.claims.actors.resolver import ActorResolver, Header
from evenhand.claims.sentences import split_sentences


def claimants(text, part=None, **header):
    """Of the sentence that holds `part`, or of the last one, where no head points at anyone."""
    sentences = split_sentences(text)
    number = max(n for n, span in enumerate(sentences) if (part or "") in text[slice(*span)])
    return ActorResolver(text, sentences, "any", ["de"], Header(**header)).claimants(number)


def names(text, part=None, **header):
    return [each.actor.name for each in claimants(text, part, **header) if each.actor]


def sides(text, part=None):
    """As in "+SPD -FDP"."""
    signs = {1: "+", -1: "-", None: "?"}
    return " ".join(signs[each.side] + each.actor.name for each in claimants(text, part))
