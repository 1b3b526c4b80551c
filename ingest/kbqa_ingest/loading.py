"""Load, remove, and see how a source would be read.

A source is a file, a folder, "-" for standard input, an `rdflib.Graph` or a networkx graph. The further
keyword arguments are the fields of `ReadOptions`.
"""

from __future__ import annotations

import time
from contextlib import closing
from typing import TYPE_CHECKING, Any

from kbqa import ntriples
from kbqa.ids import canonical_relation
from kbqa.store.protocol import Term, WriteMode, WriteReport
from kbqa_ingest.options import ReadOptions
from kbqa_ingest.pipeline import Pipeline, Progress
from kbqa_ingest.rejects import OnReject
from kbqa_ingest.report import LoadReport, Preview, ReadReport, RemoveReport

if TYPE_CHECKING:
    from kbqa import KnowledgeBase

_SAMPLE_TRIPLES = 20
_SAMPLE_FROM_A_BATCH = 3


def load(
    kb: KnowledgeBase,
    *sources: object,
    replace: bool = False,
    progress: Progress | None = None,
    on_reject: OnReject | None = None,
    **options: Any,
) -> LoadReport:
    """Add the triples of all the sources, or with `replace` swap the graph for them. It is all or nothing."""
    started = time.monotonic()
    mode: WriteMode = "replace" if replace else "add"
    read, written = _write(kb, sources, mode, ReadOptions(**options), progress, on_reject)
    seconds = round(time.monotonic() - started, 2)
    return LoadReport(
        **dict(read), triples=written.triples, added=written.changed, total=written.total, seconds=seconds
    )


def remove(
    kb: KnowledgeBase, *sources: object, progress: Progress | None = None, **options: Any
) -> RemoveReport:
    """Take the triples of all the sources out. It is all or nothing."""
    read, written = _write(kb, sources, "remove", ReadOptions(**options), progress)
    return RemoveReport(**dict(read), removed=written.changed, total=written.total)


def preview(
    *sources: object, replace: bool = False, progress: Progress | None = None, **options: Any
) -> Preview:
    """Read the sources as `load` would, and store nothing."""
    pipeline = Pipeline(sources, ReadOptions(**options), "replace" if replace else "add", progress)
    sample: list[str] = []
    for batch in pipeline.batches():
        for row in batch[: min(_SAMPLE_FROM_A_BATCH, _SAMPLE_TRIPLES - len(sample))].to_pylist():
            object = Term(row["object"], row["datatype"], row["language"])
            sample.append(ntriples.line(row["subject"], row["relation"], object))
    return Preview(**dict(pipeline.report), statements=pipeline.statements, sample=sample)


def _write(
    kb: KnowledgeBase,
    sources: tuple[object, ...],
    mode: WriteMode,
    options: ReadOptions,
    progress: Progress | None,
    on_reject: OnReject | None = None,
) -> tuple[ReadReport, WriteReport]:
    pipeline = Pipeline(sources, options, mode, progress, on_reject)
    name_predicates = [canonical_relation(predicate) for predicate in options.name_predicates]
    # Unless told otherwise a replace keeps the stored ones, or a routine upload could leave a graph nameless.
    keeps_stored = not name_predicates and not options.forget_name_predicates
    with closing(pipeline.batches()) as batches:
        written = kb.store.write(batches, mode, None if keeps_stored else name_predicates)
    if mode == "replace" and keeps_stored and written.name_predicates:
        pipeline.report.notices.append(
            f"Names still come from {', '.join(written.name_predicates)}, as an earlier load asked. "
            "To read such triples as facts, replace again with --forget-name-predicates."
        )
    return pipeline.report, written
