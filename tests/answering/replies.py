"""Replies to query trees, also to those that no question gives."""

from kbqa.answering.answers import Answers
from kbqa.notation.reading import read_query
from kbqa.reply import Reply


def reply_to(kb, notation):
    with kb.store.snapshot() as graph:
        answerer = kb.answerer(graph)
        executor = answerer.executor(graph)
        query = read_query(notation, executor)
        told = Answers(executor, answerer.paths.schema).of(query, executor.run(query))
    rest = {"confidence": 1, "reason": None, "reading": None, "alternatives": []}
    return Reply(question=notation, **told._asdict(), **rest)
