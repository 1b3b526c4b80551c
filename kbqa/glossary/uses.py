"""The defined words of one question: what the parser is shown, and what becomes of its queries."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from kbqa.glossary.expanding import Expander
from kbqa.glossary.words import Use
from kbqa.models.parser_inputs import Sort
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.parser import Parse
from kbqa.parsing.rules import Malformed
from kbqa.parsing.virtual import Additions, virtual_key
from kbqa.query.schema import label_stems


class Uses:
    def __init__(self, uses: Sequence[Use]) -> None:
        self._uses, words = uses, {each.word.key: each.word for each in uses}
        self._words = {virtual_key(at): word for at, word in enumerate(words.values())}
        self.keys = tuple(words)
        """Of their entries in the glossary."""
        self.additions = Additions(
            {key: word.virtual for key, word in self._words.items()}, [each.span for each in uses]
        )

    def expanded(self, decoded: Sequence[Decoded], parse: Parse) -> Iterator[Decoded]:
        """Without the queries that pass over one of the words."""
        meanings = {key: word.meaning for key, word in self._words.items()}
        expander = Expander(meanings, bool(parse.options.schema.tables), self._speaks_of_rows(parse))
        for each in decoded:
            if each.query is None:
                yield each
            elif self._uses_all(each, parse):
                with suppress(Malformed):
                    yield each._replace(query=expander.query(each.query))

    def _uses_all(self, decoded: Decoded, parse: Parse) -> bool:
        """A follow-up may leave a word of the question before it behind."""
        items, question = parse.options.items, parse.question
        keys = {items[at].key for at in decoded.tokens if at < len(items) and items[at].sort is not Sort.TYPE}
        used = {self._words[key].key for key in keys & self._words.keys()}
        asked = {
            span for _, span in self._uses if question.characters(span)[0] > question.text.rfind(FOLLOWS)
        }
        return asked <= {span for word, span in self._uses if word.key in used}

    def _speaks_of_rows(self, parse: Parse) -> bool:
        labels, stems = parse.options.schema.type_labels, {*parse.question.content.values()}
        types = (word.virtual.start.type for word in self._words.values())
        return any(type is not None and label_stems(labels[type]) <= stems for type in types)
