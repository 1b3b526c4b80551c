"""Load, remove, and see how a source would be read.

A source is a file, a folder, "-" for standard input, the URL of a database or of a SPARQL endpoint, a data
frame or a dict of them, an `rdflib.Graph` or a networkx graph. The further keyword arguments are the fields
of `ReadOptions`.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from kbqa import ntriples
from kbqa.errors import InputError
from kbqa.ids import canonical_relation
from kbqa.messages import flag, joined, message_of
from kbqa.store.errors import StoreMissing
from kbqa.store.protocol import Snapshot, Term, WriteMode, WriteReport
from kbqa.vocabulary import TABLES
from kbqa_ingest.history import History
from kbqa_ingest.logged import logged_write
from kbqa_ingest.options import Choice, Intent, ReadOptions
from kbqa_ingest.pipeline import Pipeline, Progress
from kbqa_ingest.reading import OR_FORCE
from kbqa_ingest.rejects import OnReject
from kbqa_ingest.relational.mapping import write_mapping
from kbqa_ingest.report import WOULD_BE_REFUSED, LoadReport, Preview, Refused, RemoveReport, counted

if TYPE_CHECKING:
    import pyarrow as pa

    from kbqa import KnowledgeBase

_SAMPLE_TRIPLES = 20
_SAMPLE_FROM_A_BATCH = 3


def load(
    kb: KnowledgeBase,
    *sources: object,
    replace: bool = False,
    refresh: bool = False,
    append: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    on_reject: OnReject | None = None,
    before_commit: Callable[[], None] | None = None,
    **options: Any,
) -> LoadReport:
    """Add the triples and tables of all the sources. It is all or nothing.

    `replace` swaps the whole graph for them. `refresh` makes each table match its source, and `append` keeps
    the stored rows that it lacks. `force` lets a replace or a refresh delete more than seems to be meant.
    `before_commit` is the last chance to stop the load, by raising.
    """
    started = time.monotonic()
    choice = Choice(_intent(replace=replace, refresh=refresh, append=append), force)
    pipeline = Pipeline(sources, ReadOptions(**options), choice, progress, on_reject, History(kb.store))
    written = _write(kb, pipeline, "replace" if replace else "add", before_commit)
    return LoadReport(
        **dict(pipeline.report),
        triples=written.triples,
        added=written.changed,
        removed=written.removed,
        total=written.total,
        seconds=round(time.monotonic() - started, 2),
    )


def remove(
    kb: KnowledgeBase, *sources: object, progress: Progress | None = None, **options: Any
) -> RemoveReport:
    """Take the triples and the rows of all the sources out. It is all or nothing."""
    pipeline = Pipeline(sources, ReadOptions(**options), Choice("remove"), progress, None, History(kb.store))
    written = _write(kb, pipeline, "remove")
    return RemoveReport(**dict(pipeline.report), removed=written.changed, total=written.total)


def preview(
    *sources: object,
    kb: KnowledgeBase | None = None,
    replace: bool = False,
    refresh: bool = False,
    append: bool = False,
    force: bool = False,
    progress: Progress | None = None,
    on_reject: OnReject | None = None,
    **options: Any,
) -> Preview:
    """Read the sources as `load` would, into `kb` or else into an empty graph, and store nothing.

    A `mapping` file that does not exist is written.
    """
    choice = Choice(_intent(replace=replace, refresh=refresh, append=append), force, is_dry_run=True)
    mapping = options.get("mapping")
    is_unwritten = isinstance(mapping, str | Path) and not Path(mapping).exists()
    unwritten = Path(options.pop("mapping")) if is_unwritten else None
    history = History(kb.store if kb else None)
    with closing(Pipeline(sources, ReadOptions(**options), choice, progress, on_reject, history)) as pipeline:
        try:
            sample = _sample(pipeline.batches(partial(_published, kb)))
        except InputError as error:
            raise Refused(message_of(error), pipeline.report) from error
        finally:
            pipeline.note_first_rows()
        pipeline.save_rejects()
    notices = pipeline.report.notices
    with _published(kb if replace else None) as graph:
        if graph and (refusal := _replace_refusal(pipeline, graph.info().triples, pipeline.statements)):
            notices.append(WOULD_BE_REFUSED + refusal)
    if unwritten:
        write_mapping(pipeline.report.tables, unwritten)
        notices.append(f"The mapping is written to {unwritten}. Correct it, and load with it.")
    return Preview(**dict(pipeline.report), statements=pipeline.statements, sample=sample)


def _sample(batches: Iterable[pa.RecordBatch]) -> list[str]:
    sample: list[str] = []
    for batch in batches:
        for row in batch[: min(_SAMPLE_FROM_A_BATCH, _SAMPLE_TRIPLES - len(sample))].to_pylist():
            object = Term(row["object"], row["datatype"], row["language"])
            if row["subject"] != TABLES:
                sample.append(ntriples.line(row["subject"], row["relation"], object))
    return sample


def _intent(**flags: bool) -> Intent:
    given = [name for name, is_given in flags.items() if is_given]
    if given[1:]:
        raise InputError(joined(" and ", map(flag, given[:2])) + " say different things. Use only one.")
    return cast(Intent, given[0]) if given else "load"


@contextmanager
def _published(kb: KnowledgeBase | None) -> Iterator[Snapshot | None]:
    with ExitStack() as stack:
        try:
            graph = stack.enter_context(kb.store.snapshot()) if kb else None
        except StoreMissing:
            graph = None
        yield graph


def _write(
    kb: KnowledgeBase, pipeline: Pipeline, mode: WriteMode, before_commit: Callable[[], None] | None = None
) -> WriteReport:
    options = pipeline.options
    name_predicates = [canonical_relation(predicate) for predicate in options.name_predicates]
    # Unless told otherwise a replace keeps the stored ones, or a routine upload could leave a graph nameless.
    keeps_stored = not name_predicates and not options.forget_name_predicates
    with closing(pipeline), closing(pipeline.batches(partial(_published, kb))) as batches:
        written = logged_write(
            kb.store,
            batches,
            mode,
            None if keeps_stored else name_predicates,
            removals=pipeline.outdated(),
            approve=partial(_approve, pipeline, before_commit),
        )
    pipeline.history.save()
    if mode == "replace" and keeps_stored and written.name_predicates:
        pipeline.report.notices.append(
            f"Names still come from {', '.join(written.name_predicates)}, as an earlier load asked. "
            "To read such triples as facts, replace again with " + flag("forget-name-predicates") + "."
        )
    pipeline.report.notices += kb.glossary_notices()
    return written


def _approve(pipeline: Pipeline, before_commit: Callable[[], None] | None, written: WriteReport) -> None:
    if pipeline.intent == "replace" and (
        refusal := _replace_refusal(pipeline, written.before, written.total)
    ):
        raise InputError(refusal)
    pipeline.save_rejects()
    if before_commit:
        before_commit()


def _replace_refusal(pipeline: Pipeline, before: int, after: int) -> str | None:
    """A file that is cut at a line break looks whole, so only the sizes can show it."""
    faults = ["over half of the graph would go"] if 2 * after < before else []
    faults += [each.placed(fault) for each in pipeline.readings if (fault := each.fault())]
    if pipeline.force or not (before and faults):
        return None
    return (
        flag("replace")
        + f" would swap {counted(before, 'triple')} for {after:,}: "
        + joined("; ", faults[:5])
        + ". Check the files"
        + OR_FORCE
    )
