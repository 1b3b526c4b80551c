"""How strongly the names of two columns, and of their tables, say that one refers to the other."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from kbqa.english import singulars
from kbqa.phrasing.words import is_plural
from kbqa_ingest.relational import wording
from kbqa_ingest.relational.keys import is_own_identifier
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_AFFIXES = _set("ref tbl dim fact lookup lu t tb list info data master detail details")
_GENERIC = wording.ID_WORDS | _set("name title type index label")
_COUNTS = _set("n num number no count total sum avg average min max per of")
_SUPERIORS = _set("manager mgr supervisor super boss reports superior")
_SAME_KIND = _SUPERIORS | _set(
    "parent mentor spouse father mother buddy referrer referred predecessor successor previous next "
    "prerequisite replaces replaced reply"
)
"""Of another row of the same table."""
_STAFF = _set("employee emp staff worker personnel agent faculty instructor professor teacher")
_PEOPLE = _STAFF | _set("person people user member")
_AT_WORK = _set(
    "manager mgr supervisor boss head lead director rep representative salesperson advisor adviser officer "
    "clerk assignee assigned approver"
)
_ROLES = _AT_WORK | _set("owner author creator sender recipient reviewer reporter by")
_PERSONS = (_PEOPLE | _ROLES | _SAME_KIND) - _set(
    "parent previous next prerequisite replaces replaced reply predecessor successor super"
) | _set(
    "contact attendee delegate participant colleague volunteer applicant candidate guest patient pupil "
    "student tenant landlord borrower donor client customer supplier vendor payee payer buyer seller trainer "
    "tutor coach"
)
"""And the firms that deal with them."""


class Evidence(IntEnum):
    NONE = 0
    ROLE = 1
    """`manager_id` among employees, or `owner_id` beside a table of users."""
    HINT = 2
    """`dept_id` for departments, or `item_id` for order items."""
    ENDING = 3
    """`billing_address_id` for addresses."""
    SAME_HEADER = 4
    TABLE_NAME = 5
    """`customer_id` or `Customer` for customers."""


class Column(NamedTuple):
    table: Table
    header: str

    @property
    def words(self) -> tuple[str, ...]:
        return _words(self.header)

    @property
    def identifies(self) -> bool:
        words = self.words
        return wording.stem_of(self.header) != words or (len(words) > 0 and words[-1].endswith(("id", "no")))

    @property
    def is_key(self) -> bool:
        return self.table.schema.key == [self.header]

    @property
    def is_name(self) -> bool:
        return self.table.schema.name == [self.header]

    @property
    def is_own(self) -> bool:
        """Whether it is called after its own table, or after nothing."""
        return not wording.stem_of(self.header) or is_own_identifier(self.header, self.table)


@lru_cache(maxsize=2**14)
def _words(text: str) -> tuple[str, ...]:
    return tuple(headers.plain(text).split())


@lru_cache(maxsize=2**12)
def subject_of(label: str) -> tuple[str, ...]:
    """The words that say what a table's rows are."""
    words = _words(label.rpartition(".")[2])
    return tuple(word for word in words if word not in _AFFIXES) or words


def _forms(words: tuple[str, ...]) -> set[str]:
    text = "".join(words)
    return {text, *singulars(text), *(["person"] if text == "people" else [])} - {""}


class HeaderIndex:
    """Spares a load of many tables the comparison of every column with every other."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self.columns = columns
        self._by_text: defaultdict[str, list[Column]] = defaultdict(list)
        for column in columns:
            for text in _forms(column.words) | _forms(_stem(column, column)):
                self._by_text[text].append(column)

    def naming(self, target: Column) -> list[Column]:
        """Those that may have its header, or its table's name."""
        texts = _forms(target.words) | _forms(subject_of(target.table.schema.label))
        return [column for text in texts for column in self._by_text.get(text, ())]


def _stem(source: Column, target: Column) -> tuple[str, ...]:
    """What is left of the header without the part that says which column it holds."""
    words, referenced = source.words, target.words
    stem = wording.stem_of(source.header)
    if stem != words:
        return stem
    if words[1:] and words[-1:] == referenced[-1:] and words[-1] in _GENERIC:
        return words[:-1]
    if words[1:] and words[-1].isdigit():
        return _stem(Column(source.table, " ".join(words[:-1])), target)
    return (*words[:-1], words[-1][:-2]) if source.identifies and len(words[-1]) > 2 else words


def evidence_for(source: Column, target: Column) -> Evidence:
    stem, subject = _stem(source, target), subject_of(target.table.schema.label)
    if not stem or not subject:
        return Evidence.NONE
    endings = [_forms(stem[start:]) for start in range(len(stem))]
    is_telling = not _GENERIC.issuperset(target.words)
    is_count = not source.identifies and is_plural(stem[-1])  # as "Employees" is, in a table of firms
    if endings[0] & _forms(subject) and not is_count:
        return Evidence.TABLE_NAME
    if is_telling and "".join(source.words) == "".join(target.words):
        return Evidence.SAME_HEADER
    if not source.identifies and (is_count or not _COUNTS.isdisjoint(stem)) and stem[-1] != "to":
        return Evidence.NONE
    if any(forms & _forms(subject) for forms in endings):
        return Evidence.ENDING
    if (
        is_telling
        and len(source.words) > len(target.words)
        and source.words[-len(target.words) :] == target.words
    ):
        return Evidence.ENDING
    if source.identifies and _hints_at(stem, subject, target):
        return Evidence.HINT
    return Evidence.ROLE if _is_role(stem, source, target) else Evidence.NONE


def _hints_at(stem: tuple[str, ...], subject: tuple[str, ...], target: Column) -> bool:
    own = wording.stem_of(target.header)
    if subject[-1] in stem or stem[-1] in subject or (own and own[-1] in stem):
        return True
    initials = "".join(word[0] for word in subject)
    return len(stem) == 1 and (stem[0] == initials or wording.abbreviates(stem[0], subject[-1]))


def _is_role(stem: tuple[str, ...], source: Column, target: Column) -> bool:
    is_role_alone = stem[-1] in (*_SAME_KIND, *_ROLES, "to")
    if not (target.is_key or target.is_name) or not (source.identifies or is_role_alone):
        return False
    subject = subject_of(target.table.schema.label)[-1]
    if source.table is not target.table:
        return not _ROLES.isdisjoint(stem) and subject in (*_PEOPLE, "account")
    # A customer's account manager is no customer.
    is_of_staff = stem[-1] in _SUPERIORS and len(stem) > 1 and subject not in _PEOPLE
    return not _SAME_KIND.isdisjoint(stem) and not is_of_staff


def is_person(header: str) -> bool:
    """As "Line Manager", "Assigned To" and "Contact Name" are."""
    words = [word for word in _words(header) if word not in ("name", "full", "first", "last", "to")]
    return not _PERSONS.isdisjoint(words[-1:]) or words[:2] == ["head", "of"]


def is_of_people(table: Table) -> bool:
    subject = subject_of(table.schema.label)[-1:]
    return not (_PERSONS | {"team", "crew", "directory", "roster"}).isdisjoint(_forms(subject))


def must_be_hierarchy(source: Column) -> bool:
    """Whether only a tree shows that it leads into its own table. A shop's manager is seldom a shop."""
    subject = subject_of(source.table.schema.label)
    are_people = not _PEOPLE.isdisjoint(subject[-1:])
    return "parent" in source.words or not (are_people or _SUPERIORS.isdisjoint(source.words))
