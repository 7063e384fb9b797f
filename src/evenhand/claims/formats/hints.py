"""The words from which columns and labels are guessed, and what the user says in their place."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from evenhand.errors import EvenhandError
from evenhand.tables import DateOrder
from evenhand.tables.decoding import checked_encoding
from evenhand.tables.headers import bare, plain

# The English and German words from which columns and labels are guessed, the likeliest first.
#
# Letter case, spaces and punctuation don't matter when they are compared.


def _lists(**words: str) -> dict[str, list[str]]:
    return {key.removesuffix("_"): names.split() for key, names in words.items()}


ARTICLE_HEADINGS = _lists(
    text="""full_text volltext article_text artikeltext document_text dokumenttext text body content
        inhalt body_text maintext plain_text fließtext texts article artikel beitrag speech rede
        article_body content_rendered texte""",
    article_id="""article_id artikel_id document_id doc_id dokument_id text_id artikel_nr
        artikelnummer article_no article_number dokumentnummer dokument_nr""",
    id="id nr nummer no number lfd_nr",
    date="""date datum pubtime publication_date pub_date published published_at date_published
        date_publish erscheinungsdatum veröffentlichungsdatum publikationsdatum veröffentlicht
        erscheinungstag datum_der_veröffentlichung date_of_publication article_date artikeldatum
        document_date datetime time timestamp web_publication_date publish_date date_time_pub""",
    source="""source quelle zeitung newspaper medium_name medium publication publikation outlet
        document_source source_name source_title""",
    title="title titel headline überschrift schlagzeile head article_title artikeltitel "
    "document_title dokumenttitel web_title headline_main title_rendered titre",
    section="section ressort rubrik rubric document_section section_name",
    author="author autor autorin authors autoren byline verfasser document_author "
    "author_name byline_original",
    group="group gruppe",
)
STATEMENT_HEADINGS = _lists(
    quote="""quote quotation zitat claim_text statement_text textstelle passage textpassage segment
        coded_segment codiertes_segment kodiertes_segment statement aussage excerpt auszug beleg
        originalzitat wörtliches_zitat quotation_content zitatinhalt quote_text wortlaut
        claim forderung sentence satz""",
    claim_id="claim_id statement_id aussage_id",
    document="""document dokument document_name dokumentname file filename datei dateiname
        article artikel""",
    actor="""actor akteur akteurin actor_name akteursname name_des_akteurs actors akteure claimant
        speaker speaker_name sprecher sprecherin""",
    person="person person_name",
    organization="""organization organisation organization_name organisation_name org institution
        party partei""",
    actor_kind="actor_kind actor_type akteurstyp akteursart",
    categories="""categories category kategorien kategorie concept concepts konzept konzepte codes
        code kode claim_category claim_code forderungskategorie category_1 kategorie_1 concept_1
        konzept_1 code_1 frame claim forderung""",
    polarity="""polarity polarität agreement zustimmung stance haltung pro_contra pro_kontra
        dafür_dagegen for_against zustimmung_ablehnung agree position support""",
    score="score",
    start="start start_position start_offset",
    end="end stop_position end_position end_offset stop",
    actor_start="actor_start",
    actor_end="actor_end",
    coder="coder kodierer codierer kodiererin codiererin annotator created_by erstellt_von",
    kind="kind",
    complete="complete",
)
HEADINGS = ARTICLE_HEADINGS | STATEMENT_HEADINGS

LABELS = _lists(
    claim="claim claims statement statements demand forderung forderungen aussage aussagen",
    actor="actor actors speaker claimant akteur akteure akteurin sprecher",
    person="person persons per personen",
    organization="organization organizations organisation organisations organisationen org",
    for_="""for pro yes y true support supports agree agreement positive pos + ja j wahr dafür für
        zustimmung zustimmend positiv befürwortung befürwortend unterstützung
        unterstützend in_favour in_favor""",
    against="""against contra con no n false oppose opposes opposition disagree disagreement
        negative neg - – − nein falsch dagegen gegen kontra ablehnung ablehnend negativ""",
    category="",
    ignore="neutral ambivalent unclear unklar teils_teils ?",
)
ROLE_OF_LABEL = {plain(name): role for role, names in LABELS.items() for name in names}

# What the user says where a guess would be wrong or impossible.

_OTHER_NAMES = {"category": "categories", "concept": "categories", "quotation": "quote"}


@dataclass(frozen=True)
class Hints:
    columns: Mapping[str, str] = field(default_factory=dict)  # each key's heading; "" for none
    roles: Mapping[str, str] = field(default_factory=dict)  # by the label's plain spelling
    date_order: DateOrder | None = None
    encoding: str | None = None  # of the files that aren't plainly Unicode

    @classmethod
    def checked(
        cls,
        columns: Mapping[str, str] | None,
        labels: Mapping[str, str | Iterable[str]] | None,
        date_order: str | None,
        encoding: str | None = None,
    ) -> Self:
        columns = {key.lower(): name for key, name in (columns or {}).items()}
        columns = {_OTHER_NAMES.get(key, key): name for key, name in columns.items()}
        labels = {role.lower(): names for role, names in (labels or {}).items()}
        _check_choices("--column", columns, HEADINGS)
        _check_choices("--label", labels, LABELS)
        _check_choices("--date-order", [date_order] if date_order else [], list(DateOrder))
        roles = {
            plain(name): role
            for role, names in labels.items()
            for name in ([names] if isinstance(names, str) else names)
        }
        order = DateOrder(date_order) if date_order else None
        return cls(columns, roles, order, checked_encoding(encoding) if encoding else None)

    def headings(self) -> dict[str, list[str]]:
        """Each key's possible headings. One that the user has named is guessed for no other."""
        taken = {plain(name) for name in self.columns.values()}
        guessed = {
            key: [name for name in names if plain(name) not in taken]
            for key, names in HEADINGS.items()
        }
        return guessed | {
            key: [name, *guessed[key]] if name else [] for key, name in self.columns.items()
        }

    def role(self, label: str) -> str | None:
        guessed = ROLE_OF_LABEL.get(plain(label))
        if not guessed and "(" not in label:  # 'Forderung (Wohnen)' says more than its role
            guessed = ROLE_OF_LABEL.get(bare(label))
        return self.roles.get(plain(label)) or guessed


def _check_choices(flag: str, given: Iterable[str], choices: Iterable[str]) -> None:
    for word in given:
        if word not in choices:
            raise EvenhandError(f"{flag} doesn't know '{word}'. Choose from: {', '.join(choices)}.")
