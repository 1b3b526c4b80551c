"""Which columns name a table's rows. A row needs no name, and a quantity is never one."""

from kbqa.abbreviations import unabbreviated
from kbqa_ingest.relational import name_cells, wording
from kbqa_ingest.relational.evidence import Column, is_of_people, is_person, subject_of
from kbqa_ingest.relational.keys import has_doubtful_key
from kbqa_ingest.relational.overlap import whole_overlap
from kbqa_ingest.relational.table import Table
from kbqa_ingest.tabular import headers

# A table that opens with such a column, without repeats, is a list of these things.
_THINGS = """person employee student member customer player author artist product item company organization
    organisation school team country city place film movie book song album game species element nation
    province state county town club brand model"""
_PARTIES = ("customer", "employee", "member", "student", "player", "person", "product")
"""Rows of other things, such as orders, often open with these."""
_ATTRIBUTES = """type kind category class group status stage priority method reason note notes comment
    comments location venue region department colour color date day month time result score from to home away
    team opponent winner"""
"""These tell of a row, but are not what it is."""
_DESCRIPTIONS = ("address", "description", "subject", "summary")
_WEAK_NAMES = ("title", "label")
"""These may also be a job title, or a record label."""
_JOBS = frozenset({"job", "vacancy", "position", "role", "post", "posting", "opening"})
_FEWEST_ROWS, _FEWEST_NUMBERED_ROWS = 3, 5
_FEWEST_EVENTS = 10
"""The payees of a few dated payments differ only by chance."""


def choose_name(table: Table) -> None:
    schema = table.schema
    if schema.mapping.name is not None:
        schema.name = schema.mapping.name
        return
    if table.is_rewritten and not _keeps_stored_name(table):
        schema.name = _inferred(table)
    schema.inferred += ["name"] if schema.name else []


def _keeps_stored_name(table: Table) -> bool:
    """Other cells must not change it, since changed rows with no key are known again by their names."""
    stored = table.stored.schema if table.stored else None
    return bool(
        stored
        and stored.rows
        and stored.name
        and {each.header for each in stored.columns} == set(table.headers)
    )


def drop_chance_name(table: Table) -> None:
    """A few dated rows, as of leave, are not named by the employees to whom they link."""
    schema = table.schema
    if table.is_rewritten and "name" in schema.inferred and not _keeps_stored_name(table):
        is_link = any(link.columns == schema.name for link in schema.links)
        if is_link and table.has_dates and not is_of_people(table) and is_person(schema.name[0]):
            schema.name = []
            schema.inferred.remove("name")


def _inferred(table: Table) -> list[str]:
    linked = {column for link in table.declared.foreign_keys for column in link.columns}
    columns = [
        each for each in table.headers if each not in linked and (table.survey(each).cells or not table.rows)
    ]
    texts = [header for header in columns if table.survey(header).kind in ("text", "empty")]
    plain_names = [each for each in headers.NAMES if each not in _WEAK_NAMES]
    name = headers.find(texts, plain_names) or headers.find(columns, ["name"])
    if (parts := _name_parts(texts, "", name)) and name in (None, parts[0]):
        return parts
    return [name] if name else _without_name_column(table, texts) or _abbreviated_name(table, texts)


def _abbreviated_name(table: Table, texts: list[str]) -> list[str]:
    """As `dept_nm` or `ttl`. Only where no id depends on it: the key is sure, and no stored column goes."""
    is_stored_nameless = table.stored and not table.stored.schema.name
    if len(table.schema.key) != 1 or has_doubtful_key(table) or is_stored_nameless:
        return []
    in_full = {unabbreviated(headers.plain(each)): each for each in texts}
    if parts := _name_parts([*in_full], ""):
        return [in_full[each] for each in parts]
    found: dict[str, str] = {}
    for text, header in in_full.items():
        owner, last = headers.plain(header).rpartition(" ")[0], text.rpartition(" ")[2]
        is_own = owner in ("", "full") or _is_subject(owner, table)
        if is_own and text != headers.plain(header) and _is_distinct(header, table):
            found.setdefault(last, header)
    if "name" in found:
        return [found["name"]]
    if (title := found.get("title")) and not (is_of_people(table) or name_cells.are_job_titles(table, title)):
        return [title]
    return [text] if (text := found.get("description", "")) and _is_worded(text, table) else []


def _without_name_column(table: Table, texts: list[str]) -> list[str]:
    owners = dict.fromkeys(filter(None, map(_owner_of_part, texts)))
    people = {owner: parts for owner in owners if (parts := _name_parts(texts, owner))}
    if own := [parts for owner, parts in people.items() if _is_subject(owner, table)]:
        return own[0]
    name = _other_name(table, texts)
    return next((parts for parts in people.values() if name in parts), [name] if name else [])


def _name_parts(texts: list[str], owner: str, name: str | None = None) -> list[str]:
    """First name, any middle name and surname, each after the owner's words. "Name" may be the first."""
    first, middle, last = (
        headers.find(texts, [f"{owner} {each}".strip() for each in wanted])
        for wanted in (headers.FIRST_NAMES, headers.MIDDLE_NAMES, headers.SURNAMES)
    )
    first = first or (name if name and headers.plain(name) == "name" else None)
    return [header for header in (first, middle, last) if header] if first and last else []


def _owner_of_part(header: str) -> str:
    """The "tenant" of "Tenant Last Name"."""
    text = headers.plain(header)
    return next((text.removesuffix(f" {each}") for each in headers.SURNAMES if text.endswith(f" {each}")), "")


def _other_name(table: Table, texts: list[str]) -> str | None:
    worded = [each for each in texts if _is_worded(each, table)]
    likely = _likely_name(table, [each for each in worded if not _only_describes(each, table, worded)])
    opening = _opening_text(table, texts)
    if likely and opening and _is_anothers_name(likely, table) and _holds_things(opening, table):
        return opening
    weak = (each for each in worded if headers.plain(each) in _WEAK_NAMES and _is_distinct(each, table))
    return likely or opening or next(weak, None)


def _is_identifier(header: str) -> bool:
    return header.endswith("#") or headers.plain(header).rpartition(" ")[2] in wording.ID_WORDS


def _is_worded(header: str, table: Table) -> bool:
    """Of identifiers, only one such as "Invoice #" in invoices may name the rows."""
    is_own = _is_called_after(headers.plain(header), table) and not headers.is_key(header)
    return is_own or not _is_identifier(header)


def _is_distinct(header: str, table: Table) -> bool:
    return table.survey(header).mostly_distinct


def _only_describes(header: str, table: Table, texts: list[str]) -> bool:
    """As a job title does beside a person's name, and a record label beside a track's."""
    text = headers.plain(header)
    if text not in (*_WEAK_NAMES, "job title") or _is_called_after(text, table):
        return False
    others = [each for each in texts if each != header and _is_distinct(each, table)]
    earlier = [each for each in texts[: texts.index(header)] if each in others]
    is_second = texts[0] in earlier and name_cells.are_words(table, texts[0])
    if not _is_distinct(header, table):
        return text == "label" or is_second or any(map(headers.is_name_like, others))
    if text == "label":
        is_after_name = any(map(headers.is_name_like, earlier)) or (is_second and not table.schema.key)
        return is_after_name or any(_names_own_rows(each, table) for each in others)
    is_job = is_of_people(table) or text == "job title" or name_cells.are_job_titles(table, header)
    return is_job and _JOBS.isdisjoint(_subjects(table)) and (is_second or any(map(is_person, others)))


def _likely_name(table: Table, texts: list[str]) -> str | None:
    own = [header for header in texts if _names_own_rows(header, table)]
    opens_list = texts and _is_distinct(texts[0], table)
    opening = headers.plain(texts[0]) if opens_list else ""
    # "Title" is the name of a work beside its author, but only a job beside an employee.
    has_better = any(
        headers.plain(each) not in _WEAK_NAMES or opening in ("author", "artist") for each in own
    )
    if opening in _THINGS.split() and not (has_better and table.schema.key):
        return None if opening in _PARTIES and _is_about_another(texts[0], table) else texts[0]
    if opens_list and not any(_is_distinct(each, table) for each in own):
        own = [header for header in own if headers.is_name_like(header)]
    named = own or [header for header in texts if headers.is_name_like(header)]
    if not own:  # "Order 98" is a better name than that of its customer
        named = [each for each in named if not (is_person(each) and _is_about_another(each, table))]
    if table.schema.key and not own:
        named = [
            each for each in named if each == texts[0] and opens_list and not _is_about_another(each, table)
        ]
    return next((each for each in named if _is_distinct(each, table)), named[0] if named else None)


def _is_anothers_name(header: str, table: Table) -> bool:
    """As "Trainer Name" is, in a list of courses."""
    is_foreign = headers.is_name_like(header) and not _names_own_rows(header, table)
    return is_foreign and (not _is_distinct(header, table) or (is_person(header) and not is_of_people(table)))


def _opening_text(table: Table, texts: list[str]) -> str | None:
    """A table that opens with different texts, perhaps after a number or code, is a list of those."""
    first, second, *_ = [*table.headers, "", ""]
    if second in texts and _follows_identifier(second, first, table, texts):
        return second
    if first not in texts or table.schema.key or headers.is_key(first):
        return None
    return first if _is_list(first, table, texts, _FEWEST_ROWS) else None


def _follows_identifier(header: str, first: str, table: Table, texts: list[str]) -> bool:
    """A row with a key is shown as "Invoice 98", so its next column must say what it is, and not whose."""
    if first != _identifier(table) or _is_identifier(header) or not _holds_things(header, table):
        return False
    owner, _, last = headers.plain(header).rpartition(" ")
    if last in _DESCRIPTIONS and (not owner or _is_subject(owner, table)):
        is_of_event = last == "description" and table.has_dates and wording.stem_of(first)
        return not is_of_event and _is_list(header, table, texts, _FEWEST_ROWS)
    is_open = not (wording.stem_of(first) or table.declared.columns or last in _PARTIES)
    return is_open and _is_list(header, table, texts, _FEWEST_NUMBERED_ROWS)


def _holds_things(header: str, table: Table) -> bool:
    """Rather than codes, or the parties and circumstances of an event."""
    last = headers.plain(header).rpartition(" ")[2]
    return not (is_person(header) or last in _ATTRIBUTES.split()) and name_cells.are_words(table, header)


def _is_list(header: str, table: Table, texts: list[str], fewest: int) -> bool:
    holds_things = _holds_things(header, table)
    is_own = not set(Column(table, header).words).isdisjoint(subject_of(table.schema.label))
    are_events = table.has_dates and not (holds_things or is_own)
    if table.survey(header).cells < (_FEWEST_EVENTS if are_events else fewest):
        return False
    may_repeat = holds_things or (is_person(header) and not table.has_dates)
    if not (table.is_unique([header]) or (may_repeat and name_cells.seldom_repeat(table, header))):
        return False
    # The home team does not name a match, though it may differ in each.
    others = (whole_overlap(table, [each], table, [header]) for each in texts if each != header)
    return not any(overlap.share > 0.5 for overlap in others)


def _subjects(table: Table) -> set[str]:
    """The words for what the rows are."""
    return {*headers.plain(table.schema.label).split(), *wording.stem_of(_identifier(table))}


def _identifier(table: Table) -> str:
    """Its key of one column, or else an opening column such as "Job No" that has no repeats, or nothing."""
    key, first = table.schema.key, next(iter(table.headers))
    if key:
        return "" if key[1:] else key[0]
    return first if _is_identifier(first) and table.is_unique([first]) else ""


def _is_called_after(text: str, table: Table) -> bool:
    return text in (headers.plain(table.schema.label), headers.plain(table.schema.table))


def _is_subject(owner: str, table: Table) -> bool:
    return owner.replace(" ", "") == headers.plain(table.schema.label).replace(" ", "") or any(
        wording.abbreviates(owner.split()[-1], word) for word in _subjects(table)
    )


def _names_own_rows(header: str, table: Table) -> bool:
    """As "City" does in cities.csv or after "City Code", and "Title", "film_name" or "FName" in films.csv."""
    text = headers.plain(header)
    if text in _WEAK_NAMES or _is_called_after(text, table):
        return True
    identifier = _identifier(table)
    if text and header != identifier and tuple(text.split()) == wording.stem_of(identifier):
        return True
    owner = text.removesuffix("name").removesuffix("title").strip()
    return owner not in (text, "") and _is_subject(owner, table)


def _is_about_another(header: str, table: Table) -> bool:
    """As "Customer" is, beside a key that is called "order_id"."""
    is_called = bool(wording.stem_of(_identifier(table)))
    return is_called and headers.plain(header).split()[0] not in _subjects(table)
