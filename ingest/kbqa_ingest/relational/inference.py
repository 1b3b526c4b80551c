"""Finds undeclared foreign keys. Names must agree with values, or the values be unmistakable."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from kbqa_ingest.relational.evidence import (
    Column,
    Evidence,
    HeaderIndex,
    evidence_for,
    must_be_hierarchy,
    subject_of,
)
from kbqa_ingest.relational.links import new_link
from kbqa_ingest.relational.names import drop_chance_name
from kbqa_ingest.relational.overlap import (
    Overlap,
    Samples,
    all_values,
    has_cycle,
    is_unique,
    refers_to_itself,
    whole_overlap,
)
from kbqa_ingest.relational.person_links import person_links
from kbqa_ingest.relational.table import Table
from kbqa_ingest.relational.wording import stem_of

_NAMED_SHARE = 0.5
"""Of a column's values, this many must be found where its name clearly refers to a table."""
_FEWEST_VALUES = 3
_CHANCE = 1e-6
"""How unlikely it must be that numbers are all keys of another table by accident."""
_SPARSE_IDS, _SPARSE_NUMBERS = 0.5, 0.05
_MANY_ROWS = 50
_MAX_KEY_COLUMNS = 4


class Candidate(NamedTuple):
    evidence: Evidence
    overlap: Overlap
    target: Column

    def rank(self, source: Column) -> tuple[object, ...]:
        """The highest wins."""
        target = self.target
        is_near = _origin(source.table) == _origin(target.table)
        is_named = self.evidence >= Evidence.SAME_HEADER
        return (
            is_named,
            is_near and is_named,
            self.evidence,
            self.overlap.share,
            target.is_key,
            is_near,
            _owner(target),
        )


def infer_links(tables: Sequence[Table]) -> None:
    loaded = [table for table in tables if table.parts]
    sources = [column for table in loaded for column in _sources(table)]
    by_name = HeaderIndex(sources)
    targets = [column for table in tables for column in _targets(table, by_name)]
    stored = [column for table in tables if not table.parts for column in _sources(table)]
    fresh = [target for target in targets if target.table.parts]
    sources += [
        each for each in stored if any(evidence_for(each, target) > Evidence.ROLE for target in fresh)
    ]
    found = _candidates(sources, targets) if sources and targets else {}
    chosen = [
        (source, best.target)
        for source in sources
        if source in found and (best := _best(source, found[source]))
    ]
    for source, target in sorted(chosen, key=lambda pair: not pair[1].is_key):
        if not _repeats_link(source, target):
            _add_link(source.table, [source.header], target.table, [target.header])
    _infer_composite_links(loaded)
    _infer_person_links(tables)
    for table in loaded:
        drop_chance_name(table)


def _infer_person_links(tables: Sequence[Table]) -> None:
    texts = [column for table in tables for column in _sources(table) if _kind(column) == "text"]
    for source, target in person_links(texts, tables, may_link):
        if not _repeats_link(source, Column(target, target.schema.name[0])):
            _add_link(source.table, [source.header], target, target.schema.name)


def _sources(table: Table) -> Iterator[Column]:
    if table.schema.mapping.links is None:
        yield from unlinked_columns(table)


def unlinked_columns(table: Table) -> Iterator[Column]:
    """Those whose cells could be keys."""
    linked = {header for link in table.schema.links for header in link.columns}
    lists = {header for part in table.parts for header in part.sheet.lists}
    skipped = linked | lists
    for header in table.headers:
        if header not in skipped and _kind(Column(table, header)) in ("text", "number", "identifier"):
            yield Column(table, header)


def _kind(column: Column) -> str:
    table = column.table
    if not table.parts:
        kind = next(each.kind for each in table.schema.columns if each.header == column.header)
        return "text" if kind == "name" else kind
    survey = table.survey(column.header)
    return "amount" if survey.unit else survey.kind


def _targets(table: Table, sources: HeaderIndex) -> Iterator[Column]:
    """A loaded table's key and name. Any other column is read only if a name leads to it."""
    columns = [Column(table, header) for header in table.headers]
    first_text = next((each for each in columns[:2] if _kind(each) == "text"), None)
    for place, column in enumerate(columns):
        if column.is_key or column.is_name:
            least = Evidence.NONE if table.parts else Evidence.ROLE
        elif (column == first_text and not table.schema.name) or _may_identify(column, place):
            least = Evidence.SAME_HEADER
        else:
            continue
        others = sources.naming(column) if least >= Evidence.SAME_HEADER else sources.columns
        is_wanted = any(each != column and evidence_for(each, column) >= least for each in others)
        if is_wanted and is_unique(table, [column.header]):
            yield column


def _may_identify(column: Column, place: int) -> bool:
    """In a short table, any column can be without repeats by chance."""
    if column.words in (subject_of(column.table.schema.label), ("label",)):  # nested records refer to a label
        return True
    return column.identifies and (place == 0 or column.is_own or rows_of(column.table) >= _MANY_ROWS)


def _candidates(sources: Sequence[Column], targets: Sequence[Column]) -> dict[Column, list[Candidate]]:
    samples, unique = Samples(sources, sources[0].table.scratch), set(targets)
    found = defaultdict(list)
    for target in targets:
        for source, overlap in samples.overlaps(all_values(target.table, [target.header])).items():
            if source != target and may_link(source.table, target.table):
                candidate = Candidate(evidence_for(source, target), overlap, target)
                if _is_plausible(source, candidate, source in unique):
                    found[source].append(candidate)
    return found


def may_link(table: Table, target: Table) -> bool:
    """Two databases are each whole, however alike their names."""
    are_apart = table.schema.database and target.schema.database and _origin(table) != _origin(target)
    return bool(table.parts or target.parts) and not are_apart


def _is_plausible(source: Column, candidate: Candidate, is_target_too: bool) -> bool:
    evidence, overlap, target = candidate
    if not (target.is_key or target.is_name) and evidence < Evidence.SAME_HEADER:
        return False
    if source.table is target.table and (source.is_key or source.is_name):
        return False
    if source.is_key or source.is_name or (is_target_too and source.words == target.words):
        return _extends(source, candidate)
    is_text_of_rows = overlap.density is None and (target.is_key or target.is_name)
    if evidence >= Evidence.ENDING and (source.identifies or is_text_of_rows):
        return overlap.share >= _NAMED_SHARE
    if evidence and overlap.is_nearly_whole:
        is_own_role = evidence is Evidence.ROLE and source.table is target.table
        return not (is_own_role and must_be_hierarchy(source) and has_cycle(source, target))
    return overlap.is_nearly_whole and _is_unmistakable(source, overlap)


def _extends(source: Column, candidate: Candidate) -> bool:
    """Whether a table's own key is that of another, as where its rows only add columns to those."""
    evidence, overlap, target = candidate
    if not overlap.is_nearly_whole:
        return False
    if source.table.schema.label == target.table.schema.label:
        return False
    subjects = {subject_of(each.table.schema.label) for each in (source, target)}
    if evidence is Evidence.TABLE_NAME and len(subjects) > 1:
        return True
    if evidence >= Evidence.ENDING and not source.is_own:
        return _owner(target) > _owner(source) or evidence is Evidence.ENDING
    is_lesser = _owner(source)[2:] < _owner(target)[2:] and rows_of(source.table) <= rows_of(target.table)
    return source.is_key and target.is_key and is_lesser and _is_unmistakable(source, overlap)


def _is_unmistakable(source: Column, overlap: Overlap) -> bool:
    """Any two columns that count from 1 overlap, but few share words or scattered numbers.

    Heights from 150 to 190 are all among the ids from 100 to 200, so a quantity needs rarer numbers still.
    """
    density = overlap.density or 0
    is_sparse = density <= (_SPARSE_IDS if source.identifies else _SPARSE_NUMBERS)
    return overlap.found >= _FEWEST_VALUES and is_sparse and density**overlap.found < _CHANCE


def rows_of(table: Table) -> int:
    return table.rows if table.parts else table.schema.rows


def _owner(column: Column) -> tuple[bool, bool, bool, int]:
    """Of the tables that have a column, the one with the highest of these is what it identifies."""
    is_subject = column.words == subject_of(column.table.schema.label)
    return column.is_own or is_subject, column.is_key, bool(column.table.schema.name), rows_of(column.table)


def _origin(table: Table) -> str:
    """Its database, workbook or folder, as far as the name of its part tells."""
    name = next((part.name for part in table.schema.parts), "")
    return name.rpartition(":")[0] or name.rpartition("/")[0]


def _best(source: Column, candidates: list[Candidate]) -> Candidate | None:
    """None where weak evidence fits two tables alike, or where the whole column belies its sample."""
    best, *others = sorted(candidates, key=lambda each: each.rank(source), reverse=True)
    for rival in others[:1] if best.evidence < Evidence.ENDING else ():
        # Where both hold the same unusual values, one table only adds columns to the other.
        is_extension = _is_unmistakable(source, best.overlap) or rival.target.words == best.target.words
        is_owner = is_extension and _owner(best.target)[:3] > _owner(rival.target)[:3]
        if rival.rank(source)[:-1] == best.rank(source)[:-1] and not is_owner:
            return None
    whole = whole_overlap(source.table, [source.header], best.target.table, [best.target.header])
    if source.table is best.target.table and refers_to_itself(source, best.target):
        return None
    holds = whole.share >= _NAMED_SHARE if best.evidence else whole.is_nearly_whole
    return best if holds else None


def _repeats_link(source: Column, target: Column) -> bool:
    """As `station_name` does beside `station_id`."""
    links = (link for link in source.table.schema.links if link.table == target.table.schema.table)
    stems = {stem_of(link.columns[0]) for link in links}
    return not target.is_key and (source.words in stems or source.words[:-1] in stems)


def _add_link(table: Table, columns: list[str], target: Table, references: list[str]) -> None:
    link = new_link(columns, target, references)
    link.inferred = True
    table.schema.links.append(link)


def _infer_composite_links(tables: Sequence[Table]) -> None:
    """Where a table has another's key or opening columns, and no single links explain them."""
    having = defaultdict(list)
    for table in tables:
        for column in (Column(table, header) for header in table.headers):
            having[column.words].append(column)
    for target in sorted(tables, key=lambda each: -len(each.headers)):
        key = target.schema.key or list(target.headers)[:_MAX_KEY_COLUMNS]
        if key[1:] and any(Column(target, each).identifies for each in key[:2]):
            for table in dict.fromkeys(column.table for column in having[Column(target, key[0]).words]):
                if table is not target and table.schema.mapping.links is None and may_link(table, target):
                    _try_composite_link(table, target, key)


def _try_composite_link(table: Table, target: Table, key: list[str]) -> None:
    by_words = {Column(table, header).words: header for header in table.headers}
    references = list(takewhile(lambda each: Column(target, each).words in by_words, key))
    columns = [by_words[Column(target, each).words] for each in references]
    links = table.schema.links
    is_explained = {each for link in links for each in link.columns} >= set(columns)
    if len(columns) < max(2, len(target.schema.key)) or is_explained:
        return
    if any(link.table == table.schema.table and link.columns == references for link in target.schema.links):
        return
    is_minimal = is_unique(target, references) and not is_unique(target, references[:-1])
    if is_minimal and whole_overlap(table, columns, target, references).share == 1:
        links[:] = [link for link in links if not (link.inferred and set(link.columns) < set(columns))]
        _add_link(table, columns, target, references)
