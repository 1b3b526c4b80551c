"""Finds the columns that refer to people by name, though names are split in two or shared by namesakes."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from kbqa.messages import either
from kbqa_ingest.relational import full_names
from kbqa_ingest.relational.evidence import Column, Evidence, evidence_for, is_of_people, is_person
from kbqa_ingest.relational.overlap import Overlap, Samples, overlap_with
from kbqa_ingest.relational.table import Table

_FEWEST_NAMES = 3


def person_links(
    texts: Sequence[Column], tables: Sequence[Table], may_link: Callable[[Table, Table], bool]
) -> Iterator[tuple[Column, Table]]:
    """Each of the columns that refers to people, with their table."""
    wanted = {
        target: sources
        for target in filter(_lists_people, tables)
        if (sources := [each for each in texts if may_link(each.table, target) and _may_refer(each, target)])
    }
    if not wanted:
        return
    samples = Samples(
        list(dict.fromkeys(each for some in wanted.values() for each in some)), texts[0].table.scratch
    )
    found: defaultdict[Column, dict[Table, Overlap]] = defaultdict(dict)
    for target, sources in wanted.items():
        names = f"FROM {target.scratch.table(full_names.all_spellings(target))}"
        for source in (each for each in samples.overlaps(names) if each in sources):
            if _refers(source, target, overlap := overlap_with(source.table, [source.header], names)):
                found[source][target] = overlap
    yield from ((source, best) for source, fits in found.items() if (best := _best(source, fits)))


def _lists_people(table: Table) -> bool:
    name = table.schema.name
    if not name or not table.headers.keys() >= set(name):
        return False
    is_list = not table.parts or table.survey(name[0]).mostly_distinct
    return len(name) > 1 or (is_list and is_of_people(table))


def _is_named(source: Column, target: Table) -> bool:
    """Whether its header has the table's name."""
    return evidence_for(source, Column(target, "name")) in (Evidence.ENDING, Evidence.TABLE_NAME)


def _may_refer(source: Column, target: Table) -> bool:
    """Any loaded text may be a first name and surname. Other columns are read only if their header fits."""
    table = source.table
    if source.header in table.schema.name and (table is target or not source.is_name):
        return False
    is_loaded = bool(table.parts and target.parts)
    is_open = is_loaded and len(target.schema.name) > 1 and not source.is_name
    if source.is_name and is_of_people(table):
        return False  # a customer may have the name of an employee
    return is_open or is_person(source.header) or _is_named(source, target)


def _refers(source: Column, target: Table, overlap: Overlap) -> bool:
    if source.table is target and full_names.is_own_name(target, source.header):
        return False
    if _is_named(source, target):
        return overlap.share >= 0.5
    if is_person(source.header) and len(target.schema.name) > 1:
        return overlap.is_nearly_whole or (overlap.share > 0.5 and overlap.found > 1)
    return overlap.is_nearly_whole and (overlap.found >= _FEWEST_NAMES or is_person(source.header))


def _best(source: Column, fits: dict[Table, Overlap]) -> Table | None:
    """None, with a notice, where two tables fit alike."""
    ranks = {each: (_is_named(source, each), fit.share, each is source.table) for each, fit in fits.items()}
    best, *others = (each for each, rank in ranks.items() if rank == max(ranks.values()))
    if others:
        next(each for each in (source.table, best) if each.parts).notice(
            f"{source.header} of {source.table} is no link, since its names are in both {best.schema.table} "
            f"and {others[0].schema.table}. "
            + either('Give it under "links" in a --mapping.', "Choose its link in the preview.")
        )
    return None if others else best
