"""What an update reads from the generation as it was."""

from collections.abc import Collection, Iterator, Sequence

from kbqa.store.coding import Note, pack_steps
from kbqa.store.elastic.documents import having_step
from kbqa.store.elastic.reader import Reader
from kbqa.store.update.ports import StoredNode


class ElasticStored:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader

    def find_terms(self, hashes: Collection[int]) -> dict[tuple[str, int], int]:
        return {(doc.text, doc.form): doc.key for doc in self._reader.with_hashes(hashes)}

    def has_facts(self, facts: Sequence[tuple[int, int, int]]) -> list[bool]:
        docs = self._reader.docs(key for subject, _, object in facts for key in (subject, object))

        def has(node: int, code: int, target: int) -> bool:
            return node in docs and docs[node].has_link(code, target)

        return [has(s, relation << 1, o) or has(o, relation << 1 | 1, s) for s, relation, o in facts]

    def has_notes(self, notes: Sequence[Note]) -> list[bool]:
        stored = set(self.notes({note[0] for note in notes}))
        return [note in stored for note in notes]

    def nodes(self, keys: Collection[int]) -> list[StoredNode]:
        return [
            StoredNode(doc.key, doc.kind, doc.prominence, pack_steps(doc.counts()), doc.names)
            for doc in self._reader.docs(keys).values()
        ]

    def notes(self, nodes: Collection[int]) -> Iterator[Note]:
        return (note for doc in self._reader.docs(nodes).values() for note in doc.full_notes())

    def facts_of(self, relations: Collection[int]) -> Iterator[tuple[int, int, int, str, str]]:
        for relation in relations:
            for docs in self._reader.stream(having_step(relation << 1)):
                for subject, _, object in self._reader.whole_facts(docs, (relation << 1).__eq__):
                    yield subject.key, relation, object.key, subject.text, object.text
