"""Take over people's codings from a file that has no history, such as DNA's or a spreadsheet.

Each claim is traced to the one that it was written from. A value that the claim has had before is
out of date, and changes nothing. A new value replaces the present one if it was evidently made
from it. Otherwise both have changed, and that is a conflict.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from evenhand.claims.project.article import ArticleState
from evenhand.claims.project.decisions import IMPORTED, WHOLE_ARTICLE, Decision, is_finished
from evenhand.claims.project.history import Address, Step, digest, record
from evenhand.claims.schema import Article, Coding, Record, present, sampling_info

_IN_TABLES = ("start", "end", "actor", "actor_kind", "organization", "polarity", "categories")


@dataclass(frozen=True)
class Adoption:
    state: ArticleState
    step: Step
    tally: Counter[str]
    is_table: bool  # it has only some of a claim's keys
    is_export: bool  # of this project, so a claim that it lacks may be newer than the file

    def take(self, article: Article) -> None:
        state = self.state
        by_id = {
            (state.claim_id(coder, each), each.claim.get("coder", coder)): (coder, each)
            for coder, own in state.codings.items()
            for each in own.values()
            if each.claim
        }
        for coding in (each for each in article.all_codings() if each.kind == "reference"):
            untraced, traced = [], list[tuple[str, str]]()
            for claim in (c for owner, c in article.coded_claims() if owner.coder == coding.coder):
                given = state.names.stored(claim.to_dict())
                coder, known = by_id.get((claim.id or "", claim.coder or coding.coder), ("", None))
                if known and claim.start < known.claim["end"] and known.claim["start"] < claim.end:
                    self._compare(coder, known, given, is_traced=True)
                    traced.append((coder, known.subject))
                else:
                    untraced.append(given)
            # A table doesn't say which coders shared one coding.
            if untraced or not traced or any(coder == coding.coder for coder, _ in traced):
                self._take_rest(coding, untraced, [s for c, s in traced if c == coding.coder])
                seen = (origin := sampling_info(article)) and origin.saw_suggestions
                if seen and not state.saw_suggestions(coding.coder):
                    record(state.db, self.step, Address("seen", state.key, coding.coder), True)

    def _take_rest(self, coding: Coding, claims: list[Record], traced: list[str]) -> None:
        coder, own = coding.coder, self.state.codings.get(coding.coder, {})
        spare = {s: each for s, each in own.items() if each.claim and s not in traced}
        subjects = list(traced)
        tests: list[Callable[[Decision, Record], bool]] = [
            lambda known, given: self._gist(known.claim) == self._gist(given),
            lambda known, given: self._gist(given) in self._gists(known),
            lambda known, given: not self.is_export and _from_same_passage(known, given),
        ]
        for test in tests:
            for given in list(claims):
                if known := next((each for each in spare.values() if test(each, given)), None):
                    self._compare(coder, spare.pop(known.subject), given, is_traced=False)
                    subjects.append(known.subject)
                    claims.remove(given)
        for given in claims:
            subject = f"{IMPORTED}{digest(given, length=10)}"
            while subject in own or subject in subjects:
                subject += "+"
            self._record(coder, subject, {"verdict": "accepted", "claim": given}, "claims")
            subjects.append(subject)
        for gone in spare.values() if coding.complete and not self.is_export else []:
            if gone.change.action == "file" and gone.verdict == "accepted":
                self._record(
                    coder, gone.subject, {"verdict": "rejected", "claim": gone.claim}, "removed"
                )
        whole, finish = own.get(WHOLE_ARTICLE), {"verdict": "finished", "claims": sorted(subjects)}
        # They have coded it twice, once here and once elsewhere.
        is_twice = (
            claims and not traced and is_finished(own) and whole and whole.change.action != "file"
        )
        if coding.complete and not whole and not (self.is_table and own):
            self._record(coder, WHOLE_ARTICLE, finish, "finished")
        elif coding.complete and is_twice:
            self._record(coder, WHOLE_ARTICLE, finish, "contested")
        about, described = coding.to_dict(), self.state.register("coding", coder).value
        if (subjects or coding.complete) and not (self.is_export and own) and described != about:
            record(self.state.db, self.step, Address("coding", self.state.key, coder), about)

    def _compare(self, coder: str, known: Decision, given: Record, is_traced: bool) -> None:
        gist, earlier = self._gist(given), self._gists(known)
        is_back = known.verdict == "rejected" and known.change.action == "file"
        if gist in earlier and not (is_back and not self.is_export):
            return
        now = self._gist(known.claim)
        if self.is_table:
            changed = {key: given.get(key) for key in _IN_TABLES if gist.get(key) != now.get(key)}
            given = present(known.claim | changed)
        distances = [_distance(gist, each) for each in earlier if each != now]
        is_from_now = is_traced and all(_distance(gist, now) < each for each in distances)
        replaces = known.change.action == "file" or (is_from_now and known.verdict == "accepted")
        value = present({"verdict": "accepted", "claim": given, "was": known.was})
        self._record(coder, known.subject, value, "changed" if replaces else "contested")

    def _record(self, coder: str, subject: str, value: Record, outcome: str) -> None:
        address = Address("decision", self.state.key, coder, subject)
        record(self.state.db, self.step, address, value, contesting=outcome == "contested")
        self.tally[outcome] += 1

    def _gist(self, claim: Record) -> Record:
        claim = self.state.names.resolved(claim, self.state.row["date"])
        keys = _IN_TABLES if self.is_table else claim.keys() - {"id", "coder", "actor_span"}
        return present({key: claim.get(key) for key in keys})

    def _gists(self, known: Decision) -> list[Record]:
        return [self._gist(each.value["claim"]) for each in known.register.live]


def _from_same_passage(known: Decision, given: Record) -> bool:
    return known.subject.startswith(IMPORTED) and all(
        known.claim[end] == given[end] for end in ("start", "end")
    )


def _distance(one: Record, other: Record) -> int:
    return sum(one.get(key) != other.get(key) for key in one.keys() | other.keys())
