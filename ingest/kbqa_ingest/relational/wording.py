"""What tables and links are called."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from kbqa.english import singulars
from kbqa.ids import spaced
from kbqa.phrasing.words import is_plural, without_s
from kbqa_ingest.tabular import headers

ID_WORDS = frozenset({*headers.KEYS, "code", "no", "nr", "num", "number", "ref", "fk", "guid", "ssn", "isbn"})
"""The last word of a header that identifies something."""

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    "|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_DATE_OR_NUMBER = re.compile(
    rf"(?<![a-z])(?:{_MONTH}|[qhvw]\d+|(?:part|page)[\W_]*\d+)(?![a-z])|\d+(?:T\d+Z?)?", re.I
)
_CLOSING_NUMBERS = re.compile(rf"(?:[\W_]+(?:{_MONTH}|[qhvw]?\d+|part|page)|(?:19|20)\d\d)+\)?$", re.I)
_OPENING_DATE = re.compile(rf"^(?:(?:19|20)\d\d[-_.\d]*|(?:{_MONTH}|q[1-4])(?:[\W_]+\d+)*)[\W_]+(?=\w)", re.I)
_UNCLEAR_PLURAL = re.compile(
    r"(?:[kv]ies|ics|news|uses|xes|oes|yses|ies(?<=^.ies)|children|people|data|sms|os"
    r"|(?:the|cri|gno|synop|alia|len|^[go]a)ses|(?:ind|matr|vert|append)ices|(?:[ae]l|wol|ea|oa|ie|kni|wi|^li)ves"
    r"|zzes|(?:ni|ca)ches)$"
)


def without_numbers(name: str) -> str:
    """What is the same in the names of a table's parts."""
    return " ".join(re.findall(r"[^\W_]+", _DATE_OR_NUMBER.sub(" ", name))).casefold()


def without_date(name: str) -> str:
    """What the table of a part such as sales_2024 or 2024-03-sales is called."""
    return _OPENING_DATE.sub("", _CLOSING_NUMBERS.sub("", name)) or name


def table_label(name: str, columns: Collection[str]) -> str:
    """Singular where that is sure: by a header, as "movie_id" in movies, or by a regular ending."""
    *before, last = (spaced(name) or name).split(" ")
    word = last.lower()
    used = {each for header in columns for each in headers.plain(header).split()}
    singular = next((each for each in singulars(word) if each in used), None)
    if singular is None and len(word) > 3 and is_plural(word) and not _UNCLEAR_PLURAL.search(word):
        singular = without_s(word)
    if singular:
        last = singular.upper() if last.isupper() else singular.capitalize() if last.istitle() else singular
    return " ".join([*before, last])


@lru_cache(maxsize=2**14)
def stem_of(header: str) -> tuple[str, ...]:
    """The words that say what a column identifies: "ship via" for ShipVia, and "manager" for manager_id."""
    words = headers.plain(header).split()
    if words[-1:] and words[-1] in ID_WORDS:
        return tuple(words[:-1])
    return tuple(words[1:] if words[:1] in (["id"], ["fk"]) else words)


def link_label(columns: Sequence[str], references: Sequence[str], target: str) -> str:
    """From the column's own words, or else from the label of the table that it refers to."""
    target_words = headers.plain(target) or target
    if len(columns) > 1:
        own = [stem_of(each) for each, other in zip(columns, references, strict=True) if each != other]
        shared = [word for word in own[0] if all(word in stem for stem in own)] if own[1:] else []
        return " ".join(shared) or target_words
    words = stem_of(columns[0])
    text, whole = "".join(words), headers.plain(columns[0]).replace(" ", "")
    # An abbreviation, as in "stuid" or "dept_id", says less than the table's label.
    short = text.removesuffix("id") if text == whole else text
    is_short = len(words) < 2 and short != whole and abbreviates(short, target_words.replace(" ", ""))
    return target_words if is_short or not words else " ".join(words)


def abbreviates(short: str, word: str) -> bool:
    """Whether it is the word, its start, or its first letter and some of the others, as in "dept"."""
    letters = iter(word)
    return word.startswith(short) or (
        short[:1] == word[:1] and len(short) <= 5 and all(letter in letters for letter in short)
    )
