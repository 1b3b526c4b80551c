"""The defined words of one question: what the parser is shown, and what becomes of its queries."""

from collections.abc import Iterator, Sequence
from math import exp, log1p

from kbqa import phrasing
from kbqa.glossary.directions import as_owned, is_directed_noun
from kbqa.glossary.expanding import Expander, narrowed, overall
from kbqa.glossary.hints import overreaches, shows_direction
from kbqa.glossary.joined import joined_columns
from kbqa.glossary.wordings import asks_whether, tokens_of
from kbqa.glossary.words import Sort, Use
from kbqa.linking.question import Question, Span
from kbqa.models import parser_inputs
from kbqa.parsing.decoding import Decoded
from kbqa.parsing.features import FOLLOWS
from kbqa.parsing.parser import Parse
from kbqa.parsing.rules import Malformed
from kbqa.parsing.schema import SchemaGraph
from kbqa.parsing.virtual import Additions, virtual_key
from kbqa.query import tree as t
from kbqa.query.paths import followed_relations
from kbqa.query.schema import label_stems
from kbqa.values import ValueKind

_PLAIN_NOUN = "assistants"
"""What the parser reads for a noun that is an alias. It would take "direct reports" for "reports to"."""
_OTHER_QUESTIONS = frozenset({"who", "whom", "whose", "which", "when", "where", "why", "all", "any", "list"})
_MOST_RULED_OUT = 0.9


class Uses:
    def __init__(self, uses: Sequence[Use], question: Question, schema: SchemaGraph, as_types: bool) -> None:
        """With `as_types`, "late orders" are read as orders and then narrowed. Else "late" is a column."""
        self._question, self._schema = question, schema
        self.keys = tuple(dict.fromkeys(each.word.key for each in uses))
        """Of their entries in the glossary."""
        self._sets = {each.word: span for each in uses if as_types and (span := self._as_type(each))}
        self._uses = [each for each in uses if each.word not in self._sets]
        words = [each.word for each in self._uses]
        words += [each for word in words for each in joined_columns(word, question, schema)]
        self._words = {virtual_key(at): word for at, word in enumerate(dict.fromkeys(words))}

    @staticmethod
    def ways(uses: Sequence[Use], question: Question, schema: SchemaGraph) -> list["Uses"]:
        """To show them to the parser, the likeliest to be read rightly first."""
        first = Uses(uses, question, schema, as_types=True)
        return [first, *[Uses(uses, question, schema, as_types=False)] * bool(first._sets)] if uses else []

    def bare_total(self) -> t.Query | None:
        """For a question that holds a measure and nothing else, as "what is our revenue?" does."""
        question = self._question
        for word, span in self._uses[:1]:
            if question.content.keys() <= {*span.places} and _OTHER_QUESTIONS.isdisjoint(question.words):
                return overall(word.meaning)
        return None

    @property
    def additions(self) -> Additions:
        types = {span: word.virtual.start.type or 0 for word, span in self._sets.items()}
        nouns = {span: _PLAIN_NOUN for word, span in self._uses if is_directed_noun(word)}
        nouns |= {
            span: phrasing.inflected(self._schema.type_labels[key], self._is_plural(span))
            for span, key in types.items()
        }
        relations = {key: word.virtual for key, word in self._words.items()}
        return Additions(
            relations, [*types, *(each.span for each in self._uses)], types, nouns, self._ingredients()
        )

    def expanded(self, decoded: Sequence[Decoded], parse: Parse) -> list[Decoded]:
        """Without the queries that pass over a word or misuse it. The others share their chance."""
        meanings = {key: word.meaning for key, word in self._words.items()}
        expander = Expander(
            meanings, bool(self._schema.tables), self._speaks_of_rows(), "per" in self._question.words
        )
        kept = [*self._kept(decoded, parse, expander)]
        ruled_out = sum(exp(each.log_chance) for each in decoded) - sum(exp(each.log_chance) for each in kept)
        gain = -log1p(-min(ruled_out, _MOST_RULED_OUT))
        return [each._replace(log_chance=each.log_chance + gain) for each in kept]

    def may_answer(self, query: t.Query) -> bool:
        """Not if it takes more from a hint than the hint's correction showed."""
        hints = ((word.meaning.body.path[0], span) for word, span in self._uses if word.is_hint)
        return all(
            shows_direction(span, step, self._question, self._schema)
            and not overreaches(query, step, self._schema)
            for step, span in hints
        )

    def _kept(self, decoded: Sequence[Decoded], parse: Parse, expander: Expander) -> Iterator[Decoded]:
        for each in decoded:
            try:
                yield each._replace(query=each.query and self._query(each, each.query, parse, expander))
            except Malformed:
                continue

    def _query(self, decoded: Decoded, query: t.Query, parse: Parse, expander: Expander) -> t.Query:
        """A follow-up may leave a word of the question before it behind."""
        items = parse.options.items
        keys = {
            items[at].key
            for at in decoded.tokens
            if at < len(items) and items[at].sort is not parser_inputs.Sort.TYPE
        }
        used = {span for word, span in self._uses for key in keys if self._words.get(key) == word}
        if any(self._is_asked(span) and span not in used for _, span in self._uses):
            raise Malformed
        # One example is too little to tell what a word means of things that only joins lead to.
        if self._uses and self._uses[0].word.is_hint and not followed_relations(query) <= keys:
            raise Malformed
        nouns = {
            key: span
            for word, span in self._uses
            for key, own in self._words.items()
            if own == word and is_directed_noun(word)
        }
        query = expander.query(as_owned(query, nouns, self._question))
        for word in self._sets:
            query = narrowed(query, word.virtual.start.type, word.meaning.body, self._schema)
        return query

    def _is_asked(self, span: Span) -> bool:
        return self._question.characters(span)[0] > self._question.text.rfind(FOLLOWS)

    def _as_type(self, use: Use) -> Span | None:
        """All the words of a set's name, unless the question speaks of its type elsewhere too."""
        type, question, tokens = use.word.virtual.start.type, self._question, tokens_of(self._question.text)
        if use.word.meaning.sort is not Sort.SET or type is None or not self._is_asked(use.span):
            return None
        runs = [*tokens.runs_of(tokens_of(use.word.name).texts)]
        nouns = tokens.runs_of(tokens_of(self._schema.type_labels[type]).texts)
        is_alone = len(runs) == 1 and all(each[0] in runs[0] for each in nouns)
        return question.span_at(*tokens.extent(runs[0])) if is_alone else None

    def _is_plural(self, span: Span) -> bool:
        last = self._question.words[span.stop - 1]
        return phrasing.inflected(last, False) != last

    def _ingredients(self) -> frozenset[int]:
        """The numbers of a measure, and in a yes-or-no question the dates of a set, unless they are named.

        The parser would multiply revenue by quantity once more.
        """
        is_claim = asks_whether(tokens_of(self._question.text))
        bodies = (
            word.meaning.body
            for word, _ in self._uses
            if is_claim or word.meaning.sort in (Sort.MEASURE, Sort.TOTAL)
        )
        steps = {
            node.path[-1] for body in bodies for node in t.descendants(body) if isinstance(node, t.Follow)
        }
        schema, stems = self._schema, self._stems()
        kinds = (ValueKind.NUMBER, ValueKind.DATE)[: 1 + is_claim]
        keys = (step.relation for step in steps & schema.ends.keys() if schema.ends[step].kind in kinds)
        return frozenset(key for key in keys if stems.isdisjoint(label_stems(schema.relations[key].label)))

    def _stems(self) -> frozenset[str]:
        """Also those of its abbreviations in full, since a label's are."""
        return label_stems(" ".join(self._question.words)).union(self._question.content.values())

    def _speaks_of_rows(self) -> bool:
        labels, stems = self._schema.type_labels, self._stems()
        types = (word.virtual.start.type for word in self._words.values())
        return any(type is not None and label_stems(labels[type]) <= stems for type in types)
